"""`inrun verify` on the hooks that a user has deployed."""

import json
import sys
from dataclasses import dataclass

import pytest

from inrun import __version__
from inrun.hosts.claude.install import ClaudeHooks, script_path
from inrun.hosts.claude.mod.files import PLUGIN, mod_folder
from inrun.hosts.opencode.install import OpenCodePlugin, plugin_path
from inrun.install.verified import last_verified
from inrun.proof import savings, serving
from inrun.proof.verify import check_server
from inrun.settings import Folders
from tests.support.summaries import fake_claude

pytestmark = pytest.mark.usefixtures("only_path")

VERIFY = [sys.executable, "-m", "inrun", "verify"]
CHANGES_EVERY_PROMPT = """
export const Clock = async () => ({
  "experimental.chat.system.transform": async (_, output) => { output.system.push(`${Math.random()}`); },
});
"""


@dataclass
class Verified:
    exit_code: int
    checks: dict

    def states(self, host):
        return {name: check["state"] for (of, name), check in self.checks.items() if of == host}


def verify(sandbox):
    process = sandbox.run([*VERIFY, "--json"])
    assert process.stdout, process.stderr
    checks = json.loads(process.stdout)["checks"]
    return Verified(process.exit_code, {(check["host"], check["name"]): check for check in checks})


def edit_settings(sandbox, change):
    file = sandbox.home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    change(settings)
    file.write_text(json.dumps(settings))


@pytest.fixture
def folders():
    return Folders.of_user()


@pytest.fixture
def claude_with_hooks(sandbox, folders, host_binary):
    sandbox.put_on_path(host_binary("claude-2.1.358"))
    ClaudeHooks(folders).install()


@pytest.mark.host
def test_hooks_alone_pass_and_neither_the_users_server_nor_their_other_hooks_are_run(
    sandbox, folders, claude_binary
):
    sandbox.put_on_path(claude_binary)
    ran = sandbox.root / "ran"
    other = {"hooks": [{"type": "command", "command": f": >{ran}"}]}
    with serving(sandbox, "--optimize"):
        edit_settings(sandbox, lambda settings: settings["hooks"]["PostToolUse"].append(other))
        run = verify(sandbox)
    assert run.states("claude-code") == {
        "summaries": "skip",
        "hooks": "pass",
        "fold": "pass",
        "prefix": "pass",
    }
    assert (run.states("opencode"), run.states("inrun")) == ({"fold": "skip"}, {"server": "pass"})
    assert run.exit_code == 0
    assert savings(sandbox)["sessions"] == []
    assert not ran.exists()
    assert run.checks["claude-code", "fold"]["details"]["at_work"] == "mod"


@pytest.mark.host
def test_with_the_mod_switched_off_the_settings_hooks_fold_and_are_named(sandbox, claude_with_hooks):
    edit_settings(sandbox, lambda settings: settings.update(enabledPlugins={PLUGIN: False}))
    fold = verify(sandbox).checks["claude-code", "fold"]
    assert (fold["state"], fold["details"]["at_work"]) == ("pass", "settings hooks")


@pytest.mark.host
@pytest.mark.thorough
def test_each_host_is_judged_and_recorded_by_its_own_deployed_hooks(
    sandbox, folders, claude_with_hooks, opencode_binary
):
    sandbox.put_on_path(opencode_binary)
    OpenCodePlugin(folders).install()
    module = mod_folder() / "hooks/server.js"
    module.write_text(module.read_text().replace("/mod/1/", "/elsewhere/"))
    run = verify(sandbox)
    assert run.states("claude-code") == {
        "summaries": "skip",
        "hooks": "fail",
        "fold": "fail",
        "prefix": "pass",
    }
    assert run.states("opencode") == {"hooks": "pass", "fold": "pass", "prefix": "pass"}
    assert (run.states("inrun"), run.exit_code) == ({"server": "warn"}, 1)
    passed = {host: last.passed for host, last in last_verified(folders).items()}
    assert passed == {"claude-code": False, "opencode": True}
    assert not folders.database.exists()
    assert not folders.outbox.exists()


@pytest.mark.host
@pytest.mark.thorough
def test_a_plugin_that_changes_what_was_sent_fails_the_prefix_check(sandbox, folders, opencode_binary):
    sandbox.put_on_path(opencode_binary)
    OpenCodePlugin(folders).install()
    plugin_path().write_text(plugin_path().read_text() + CHANGES_EVERY_PROMPT)
    run = verify(sandbox)
    assert run.states("opencode") == {"hooks": "fail", "fold": "pass", "prefix": "fail"}
    assert run.states("claude-code") == {"summaries": "skip", "fold": "skip"}


@pytest.mark.host
def test_current_hooks_that_the_settings_turn_off_fail_with_that_cause(sandbox, claude_with_hooks):
    edit_settings(sandbox, lambda settings: settings.update(disableAllHooks=True))
    run = verify(sandbox)
    assert (run.states("claude-code")["hooks"], run.exit_code) == ("pass", 1)
    assert "Remove disableAllHooks" in run.checks["claude-code", "fold"]["fix"]


@pytest.mark.host
def test_a_project_that_turns_hooks_off_is_not_verified(sandbox, claude_with_hooks):
    file = sandbox.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    run = verify(sandbox)
    assert (run.states("claude-code")["fold"], run.exit_code) == ("pass", 1)
    assert f"disableAllHooks in {file}" in run.checks["claude-code", "enabled"]["evidence"]


def test_a_hook_that_names_another_socket_fails_and_is_not_run(sandbox, folders):
    ran = sandbox.root / "ran"
    fake_claude(sandbox.bin, f'[ "$1" = --version ] && echo 2.1.358 || : >{ran}')
    ClaudeHooks(folders).install()
    script = script_path(folders)
    script.write_text(script.read_text().replace(str(folders.socket), str(sandbox.root / "other.sock")))
    process = sandbox.run(VERIFY)
    assert process.exit_code == 1
    assert f"Not run, as {script} does not name {folders.socket}" in process.stdout
    assert "Not checked: claude-code summaries, opencode fold." in process.stdout
    assert not ran.exists()


def test_hooks_without_their_host_prove_nothing(sandbox, folders):
    OpenCodePlugin(folders).install()
    run = verify(sandbox)
    assert (run.states("opencode"), run.exit_code) == ({"fold": "skip"}, 2)


@pytest.mark.parametrize(
    ("change", "state"),
    [
        (lambda settings: settings.update(model="other"), "pass"),
        (lambda settings: settings["hooks"]["PreToolUse"][0].update(matcher="Edit"), "warn"),
        (lambda settings: settings["hooks"].pop("PostToolBatch"), "fail"),
        (lambda settings: settings.update(hooks=[]), "fail"),
    ],
    ids=["other setting", "edited entry", "missing entry", "wrong type"],
)
def test_the_entries_in_the_settings_are_checked(sandbox, folders, change, state):
    ClaudeHooks(folders).install()
    edit_settings(sandbox, change)
    assert ClaudeHooks(folders).check_files().state == state


@pytest.mark.parametrize(
    ("optimize", "version", "state"),
    [(True, __version__, "pass"), (False, __version__, "warn"), (True, "0", "warn")],
)
def test_a_server_that_only_observes_or_is_another_version_is_a_warning(optimize, version, state):
    check, _ = check_server(lambda: {"pid": 1, "version": version, "optimize": optimize, "callers": {}})
    assert check.state == state
