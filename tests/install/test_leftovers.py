"""Uninstalling what the journal does not know."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from inrun.cli.app import app
from inrun.hosts.claude.hook_entries import COMMAND
from inrun.hosts.claude.install import ClaudeHooks
from inrun.hosts.opencode.config import long_outputs_folder
from inrun.hosts.opencode.install import plugin_path
from inrun.install.uninstall import uninstall
from inrun.settings import Folders
from tests.install.test_other_homes import install_everything
from tests.support.synced import put, released, synced_files

SETTINGS, SWITCH = ".claude/settings.json", "CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES"
OWN_HOOK = {"type": "command", "command": "say done"}


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def lose_the_journal():
    for folder in {Folders.of_user().data, Folders.of_user().fixed}:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def settings(sandbox):
    return sandbox.home / SETTINGS


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


@pytest.mark.parametrize("lost", ["the data folder", "only the journal"])
def test_every_file_gets_its_bytes_back_but_for_the_switch_which_is_listed(sandbox, monkeypatch, lost):
    before, _ = released(sandbox)
    # With the switch as the user's own, since it stays.
    before[SETTINGS] = before[SETTINGS].replace(b"{", b'{\n  "env": {"%s": "1"},' % SWITCH.encode(), 1)
    put(before, sandbox.home)
    install_everything(monkeypatch)
    monkeypatch.setenv("INRUN_PORT", "47831")
    run("telemetry", "on")
    folders = Folders.of_user()
    lose_the_journal() if lost == "the data folder" else (folders.journal / "edits.json").unlink()

    printed = run("uninstall")
    assert synced_files(sandbox.home) == before
    assert not (sandbox.home / ".claude/skills").exists()
    assert {path.name for path in folders.fixed.rglob("*") if path.is_file()} <= {"edits.lock", "token"}
    assert f'env.{SWITCH} = "1", which may be yours' in printed
    assert "Nothing was" not in printed


def test_what_the_release_installed_in_another_home_goes_and_its_tuned_window_is_listed(sandbox):
    before, after = released(sandbox)
    put(after, sandbox.home)
    printed = run("uninstall")

    left = synced_files(sandbox.home)
    doubtful = {"autoCompactWindow": 200000, "env": {SWITCH: "1"}}
    assert json.loads(left.pop(SETTINGS)) == json.loads(before.pop(SETTINGS)) | doubtful
    assert left == before
    assert "autoCompactWindow = 200000, which may be yours" in printed
    assert not Folders.of_user().data.exists()


@pytest.mark.parametrize("has_journal", [True, False])
def test_the_users_own_hook_inside_inruns_group_stays_with_its_matcher(settings, has_journal):
    ClaudeHooks(Folders.of_user()).install()
    edit(settings, lambda content: content["hooks"]["PreToolUse"][0]["hooks"].insert(0, OWN_HOOK))
    matcher = json.loads(settings.read_text())["hooks"]["PreToolUse"][0]["matcher"]
    if not has_journal:
        lose_the_journal()

    assert "Kept" not in run("uninstall")
    assert json.loads(settings.read_text()) == {
        "hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [OWN_HOOK]}]}
    }


def test_what_the_user_has_changed_stays_and_is_named(sandbox, monkeypatch, settings):
    install_everything(monkeypatch)
    lose_the_journal()
    changed = {"type": "command", "command": f"date >>log; {COMMAND}"}
    edit(settings, lambda content: content["hooks"].update(SessionStart=[{"hooks": [changed]}]))
    zshrc = sandbox.home / ".zshrc"
    zshrc.write_text(zshrc.read_text().replace("# <<< inrun path", "alias c=claude\n# <<< inrun path"))
    plugin_path().write_text(plugin_path().read_text() + "// mine\n")
    note = sandbox.write(sandbox.home / ".claude/skills/inrun/hooks/mine.js", "// mine")

    kept = {each.path.name for each in uninstall(Folders.of_user(), purge=False) if each.action == "kept"}
    assert kept == {"settings.json", ".zshrc", "inrun.js.edited"}
    assert json.loads(settings.read_text())["hooks"] == {"SessionStart": [{"hooks": [changed]}]}
    assert "alias c=claude" in zshrc.read_text()
    assert "completion" not in zshrc.read_text()
    assert list(note.parent.iterdir()) == [note]


def test_someone_elses_file_comes_back_and_is_then_left_alone(sandbox, monkeypatch):
    sandbox.write(plugin_path(), "// theirs")
    install_everything(monkeypatch)
    lose_the_journal()
    for _ in range(2):
        run("uninstall")
        assert [path.read_text() for path in plugin_path().parent.iterdir()] == ["// theirs"]


def test_private_copies_go_without_the_store_that_listed_them(sandbox):
    own = sandbox.write(long_outputs_folder() / "tool_1", "OpenCode's")
    sandbox.write(long_outputs_folder() / "inrun-whole-1", "a secret")
    run("uninstall")
    assert list(own.parent.iterdir()) == [own]


def test_telemetry_off_needs_no_journal_but_leaves_another_exporter(sandbox, settings):
    put(released(sandbox)[1], sandbox.home)
    text = settings.read_text()
    settings.write_text(elsewhere := text.replace("127.0.0.1", "collector.example"))
    run("telemetry", "off")
    assert settings.read_text() == elsewhere
    settings.write_text(text)
    run("telemetry", "off")
    assert json.loads(settings.read_text())["env"] == {SWITCH: "1"}


@pytest.mark.parametrize("command", [("uninstall",), ("tune", "--revert")])
def test_tuned_values_are_listed_and_left(sandbox, settings, command):
    denied = {"deny": ["Workflow", "Read(.env)"]}
    own = {"promptCacheTtl": "1h", "bashOutputMaxChars": 8000, "permissions": denied}
    sandbox.write(settings, json.dumps(own))
    config = {
        "provider": {"p": {"options": {"apiKey": "k"}, "models": {"m": {"limit": {"input": 9}}}}},
        "mcp": {"off": {"enabled": False}, "on": {"enabled": True}},
        "tool_output": {"max_bytes": 9000, "max_lines": 90},
    }
    sandbox.write(sandbox.home / ".config/opencode/opencode.jsonc", f"// mine\n{json.dumps(config)}")
    before = synced_files(sandbox.home)
    lines = run(*command).splitlines()
    assert sorted(line.split(": ")[1].split(", which")[0] for line in lines if line.startswith("Kept")) == [
        "bashOutputMaxChars = 8000",
        "mcp.off.enabled = false",
        'permissions.deny = ["Workflow"]',
        'promptCacheTtl = "1h"',
        "provider.p.models.m.limit.input = 9",
        "tool_output.max_bytes = 9000",
    ]
    assert synced_files(sandbox.home) == before


def test_with_a_whole_journal_the_users_values_are_not_listed(sandbox, settings):
    sandbox.write(settings, '{"autoCompactWindow": 150000}')
    ClaudeHooks(Folders.of_user()).install()
    assert "Kept" not in run("uninstall")


@pytest.mark.parametrize(("text", "actions"), [("{", []), (f"{{{json.dumps(COMMAND)}", ["failed"])])
def test_damaged_settings_are_a_failure_only_if_they_name_inrun(sandbox, settings, text, actions):
    sandbox.write(settings, text)
    assert [outcome.action for outcome in uninstall(Folders.of_user(), purge=False)] == actions
    assert settings.read_text() == text


def test_hooks_in_a_file_of_another_encoding_stay_and_the_encoding_is_named(sandbox, settings):
    text = json.dumps({"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": COMMAND}]}]}})
    sandbox.write(settings, "").write_bytes(text.encode("utf-16"))
    result = CliRunner().invoke(app, ["uninstall"])
    assert (result.exit_code, "UTF-16" in result.output) == (1, True)
    assert settings.read_bytes() == text.encode("utf-16")
