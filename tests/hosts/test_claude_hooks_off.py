"""Which settings turn hooks off. Each order is as Claude Code 2.1.358 has it."""

import json

import pytest
from typer.testing import CliRunner

from inrun.cli.app import app
from inrun.hosts.claude import config
from inrun.hosts.claude.install import ClaudeHooks
from inrun.settings import Folders

OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}
ONLY_MANAGED = {"allowManagedHooksOnly": True}


@pytest.fixture
def files(sandbox, monkeypatch):
    monkeypatch.setattr(config, "MANAGED_FOLDER", sandbox.root / "managed")
    monkeypatch.chdir(sandbox.project)
    return {
        "managed": sandbox.root / "managed/managed-settings.json",
        "part": sandbox.root / "managed/managed-settings.d/10.json",
        "local": sandbox.project / ".claude/settings.local.json",
        "project": sandbox.project / ".claude/settings.json",
        "user": config.settings_file(),
    }


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"project": OFF}, ("disableAllHooks", "project")),
        ({"local": OFF, "project": ON}, ("disableAllHooks", "local")),
        ({"managed": OFF, "local": ON}, ("disableAllHooks", "managed")),
        ({"part": OFF}, ("disableAllHooks", "part")),
        ({"project": ON, "user": OFF}, ("disableAllHooks", "user")),
        ({"managed": ONLY_MANAGED}, ("allowManagedHooksOnly", "managed")),
        ({"local": ON, "project": {"env": {"INRUN_DISABLE": "1"}}}, ("INRUN_DISABLE", "project")),
        ({"local": ON, "project": OFF, "user": OFF}, None),
        ({"managed": ON, "project": OFF}, None),
        ({"project": ONLY_MANAGED}, None),
    ],
)
def test_the_setting_that_decides_is_named_with_its_file(sandbox, files, settings, cause):
    for place, content in settings.items():
        sandbox.write(files[place], json.dumps(content))
    off = ClaudeHooks(Folders.of_user()).off_here()
    assert (off and off.evidence) == (cause and f"{cause[0]} in {files[cause[1]]} turns hooks off")


@pytest.mark.parametrize(
    ("data", "is_obeyed"),
    [
        (json.dumps(OFF).encode("utf-16"), True),
        (b'{"a": "caf\xe9", "disableAllHooks": true}', True),
        (b'{"disableAllHooks": true,}', False),
    ],
)
def test_a_file_counts_if_the_host_can_read_it(sandbox, files, data, is_obeyed):
    sandbox.write(files["project"], "").write_bytes(data)
    assert bool(ClaudeHooks(Folders.of_user()).off_here()) == is_obeyed


def test_status_warns_before_any_session_starts_if_hooks_are_installed(sandbox, files):
    sandbox.write(files["managed"], json.dumps(OFF))
    assert "disableAllHooks" not in CliRunner().invoke(app, ["status"]).stdout
    ClaudeHooks(Folders.of_user()).install()
    output = CliRunner().invoke(app, ["status"]).stdout
    assert f"Ask your administrator to remove disableAllHooks from {files['managed']}." in output
