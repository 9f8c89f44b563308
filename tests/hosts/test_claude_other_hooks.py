import json

import pytest

from inrun.hosts.claude import config
from inrun.hosts.claude.other_hooks import OtherHook, OtherHooks
from tests.support.server import Server

MASKING = {"PostToolUse": [{"matcher": "Read", "hooks": [{"type": "command", "command": "mask"}]}]}
SETTINGS = {"hooks": MASKING}
INSTALLED = {
    "home/.claude/settings.json": {"enabledPlugins": {"mask@own": True}},
    "home/.claude/plugins/installed_plugins.json": {"plugins": {"mask@own": [{"installPath": "ROOT/mask"}]}},
}
PLACES = {
    "user": {"home/.claude/settings.json": SETTINGS},
    "project": {"repository/part/.claude/settings.json": SETTINGS},
    "local": {"repository/part/.claude/settings.local.json": SETTINGS},
    "local, at the root": {"repository/.claude/settings.local.json": SETTINGS},
    "local, in the main checkout": {"main/.claude/settings.local.json": SETTINGS},
    "managed": {"managed/managed-settings.json": SETTINGS},
    "managed, in a part": {"managed/managed-settings.d/10-mask.json": SETTINGS},
    "managed, by a server": {"home/.claude/remote-settings.json": SETTINGS},
    "plugin": INSTALLED | {"mask/hooks/hooks.json": SETTINGS},
    "manifest": INSTALLED | {"mask/.claude-plugin/plugin.json": SETTINGS},
    "manifest's path": INSTALLED
    | {"mask/.claude-plugin/plugin.json": {"hooks": ["./more.json"]}, "mask/more.json": SETTINGS},
    "marketplace": INSTALLED
    | {
        "home/.claude/plugins/known_marketplaces.json": {"own": {"installLocation": "ROOT/own"}},
        "own/.claude-plugin/marketplace.json": {"plugins": [{"name": "mask", **SETTINGS}]},
    },
    "plugin folders": {
        "home/.claude/settings.json": {"env": {"CLAUDE_CODE_PLUGIN_DIRS": "/absent:ROOT/mask"}},
        "mask/hooks/hooks.json": SETTINGS,
    },
    "skills folder": {"home/.claude/skills/mask/.claude-plugin/plugin.json": SETTINGS},
}


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_text(text.replace("ROOT", str(tmp_path)))

    return write


@pytest.fixture
def hooks(tmp_path, monkeypatch, write):
    monkeypatch.setattr(config, "MANAGED_FOLDER", tmp_path / "managed")
    write({"repository/.git": "gitdir: ROOT/main/.git/worktrees/one\n"})
    hooks = OtherHooks(tmp_path / "home/.claude", tmp_path / "repository/part")
    assert hooks.now() == []
    return hooks


@pytest.mark.parametrize("place", PLACES)
def test_a_hook_is_found_as_soon_as_it_is_listed(hooks, write, place):
    write(PLACES[place])
    assert [hook.matcher for hook in hooks.now()] == ["Read"]


@pytest.mark.parametrize("place", PLACES)
def test_a_file_that_cannot_be_read_may_hold_a_hook_for_any_tool(hooks, write, place):
    write(PLACES[place] | {list(PLACES[place])[-1]: "{broken"})
    assert [hook.covers("Bash") for hook in hooks.now()] == [True]


def test_hooks_that_cannot_replace_a_result_do_not_count(hooks, write):
    unawaited = {"PostToolUse": [{"hooks": [{"command": "log", "async": True}]}]}
    write(PLACES["plugin"])
    settings = {"hooks": unawaited | {"PreToolUse": MASKING["PostToolUse"]}}
    write({"home/.claude/settings.json": settings | {"enabledPlugins": {"mask@own": False}}})
    assert hooks.now() == []


def test_unchanged_files_are_not_read_again(hooks, write, monkeypatch):
    write(PLACES["plugin"])
    found = hooks.now()
    monkeypatch.delattr(config, "read_settings")
    assert hooks.now() == found != []


@pytest.mark.parametrize(
    ("matcher", "covered"),
    [
        ("", "Read Bash mcp__db__Read"),
        ("*", "Read Bash mcp__db__Read"),
        ("Read", "Read"),
        ("Edit|Write", ""),
        ("Edit, Bash", "Bash"),
        ("Rea.", "Read mcp__db__Read"),
        ("^(Edit|Bash)$", "Bash"),
        ("mcp__.*", "mcp__db__Read"),
        ("(unclosed", "Read Bash mcp__db__Read"),
        ("(.*)*x", "Read Bash mcp__db__Read"),
    ],
)
def test_a_matcher_covers_the_tools_that_it_may_run_for(tmp_path, matcher, covered):
    assert (
        list(filter(OtherHook(tmp_path, matcher).covers, ["Read", "Bash", "mcp__db__Read"]))
        == covered.split()
    )


def test_serve_names_each_hook_that_costs_folds(sandbox):
    formatting = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "format"}]}
    listed = {"hooks": {"PostToolUse": [formatting, *MASKING["PostToolUse"]]}}
    file = sandbox.write(sandbox.home / ".claude/settings.json", json.dumps(listed))
    said = Server(sandbox, "--optimize", "--host", "claude-code").process.stdout
    [line] = [line for line in said.splitlines() if "PostToolUse" in line]
    assert f'no result of "Read" is folded: {file} holds' in line
