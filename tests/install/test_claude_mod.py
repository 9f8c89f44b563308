"""The mod's files, and what `replay` takes the installed host to be able to do."""

import json

import pytest

from inrun.edits import Editor
from inrun.fold import FoldStyle
from inrun.history.levers import levers_on
from inrun.hosts.claude.install import ClaudeHooks
from inrun.hosts.claude.mod.files import PLUGIN, mod_folder
from inrun.settings import Folders, Options


def test_it_stands_beside_the_users_plugins_and_leaves_no_trace(sandbox):
    def tree():
        return {path: path.is_file() and path.read_bytes() for path in (sandbox.home / ".claude").rglob("*")}

    settings = sandbox.write(
        sandbox.home / ".claude/settings.json", '{"env": {"CLAUDE_CODE_PLUGIN_DIRS": "/a"}}'
    )
    sandbox.write(sandbox.home / ".claude/skills/theirs/SKILL.md", "Theirs.")
    folders, before = Folders.of_user(), tree()
    ClaudeHooks(folders).install()
    assert (mod_folder() / "hooks/server.js").exists()
    assert json.loads(settings.read_text())["env"] == {"CLAUDE_CODE_PLUGIN_DIRS": "/a"}
    Editor(folders.journal).undo()
    assert tree() == before


@pytest.mark.parametrize(
    ("version", "enabled", "style"),
    [
        (None, True, FoldStyle.INLINE_TABBED),
        ("2.1.312", True, FoldStyle.INLINE_TABBED),
        ("2.1.311", True, FoldStyle.ENDS),
        ("2.1.358", False, FoldStyle.ENDS),
    ],
)
def test_replay_counts_the_mod_only_where_it_would_run(sandbox, version, enabled, style):
    if version:
        sandbox.write(sandbox.bin / "claude", f"#!/bin/sh\necho {version}\n").chmod(0o755)
    sandbox.write(sandbox.home / ".claude/settings.json", json.dumps({"enabledPlugins": {PLUGIN: enabled}}))
    levers = levers_on(Folders.of_user(), "claude-code", Options(trim_all=True))
    assert (levers.style, levers.trim is None) == (style, style is FoldStyle.ENDS)
