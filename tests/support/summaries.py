"""Sets up the preload and the wrapper without the command, and stands in for Claude Code."""

from inrun.edits import Editor
from inrun.hosts.claude.summaries import preload as summaries
from inrun.settings import Folders


def deploy():
    folders = Folders.of_user()
    Editor(folders.journal).apply(summaries.FEATURE, summaries.changes(folders))
    return folders


def fake_claude(folder, body='echo "real: $BUN_OPTIONS"'):
    folder.mkdir(parents=True, exist_ok=True)
    script = folder / "claude"
    script.write_text(f"#!/bin/sh\n{body}\n")
    script.chmod(0o755)
    return script


def move_home(sandbox, monkeypatch, name):
    sandbox.home = sandbox.root / name
    sandbox.home.mkdir()
    sandbox.env["HOME"] = str(sandbox.home)
    monkeypatch.setenv("HOME", str(sandbox.home))
