import shutil

import psutil
import pytest

from inrun.hosts.claude.summaries import SWITCH
from inrun.hosts.claude.summaries.preload import preload_path, wrapper_path
from inrun.install.coverage import scan
from inrun.install.verified import record_verify
from inrun.probe import Bash, ClaudeCode, OpenCode
from inrun.settings import Folders
from tests.support.orphans import adopting_orphans
from tests.support.server import Server, inrun, inrun_json
from tests.support.waiting import eventually

pytestmark = pytest.mark.host


def working(host, env=None):
    """A session that is in the middle of its task."""
    script = host.model.script(Bash("tail -f /dev/null"))
    process = host.start("-p", script.prompt, env=env)
    eventually(lambda: script.requests)
    return process


def rows(sandbox):
    return {row["pid"]: row for row in inrun_json(sandbox, "status")["processes"]}


def install(sandbox, binary):
    sandbox.put_on_path(binary)
    assert inrun(sandbox, "install-preload").exit_code == 0
    return wrapper_path(Folders.of_user())


def test_a_session_is_covered_only_if_it_loaded_the_preload(sandbox, model, host_binary):
    binary = host_binary("claude-2.1.312")
    wrapped = ClaudeCode(install(sandbox, binary), sandbox, model)
    covered = working(wrapped)
    assert inrun(sandbox, "status", "--strict").exit_code == 0
    bare = ClaudeCode(binary, sandbox, model)
    bypassed = working(bare)
    passing = working(wrapped, {"CC_AGENT_SUMMARY_MODE": "pass"})
    other = working(bare, {"BUN_OPTIONS": f"--preload={sandbox.write('other.js', '')}"})

    found = rows(sandbox)
    states = [found[process.pid]["summaries"] for process in (covered, bypassed, passing, other)]
    assert states == ["off", "on", "on", "unknown"]
    assert [found[covered.pid][name] for name in ("role", "version", "folder")] == [
        "headless",
        "2.1.312",
        str(sandbox.project),
    ]
    strict = inrun(sandbox, "status", "--strict")
    assert strict.exit_code == 1
    assert "{}, {}: Run `inrun setup".format(*sorted([bypassed.pid, other.pid])) in strict.stdout


def test_a_newer_version_is_covered_by_the_settings_and_by_no_variable(sandbox, model, host_binary):
    binary = host_binary("claude-2.1.358")
    host = ClaudeCode(binary, sandbox, model)
    without_switch = host.settings_file.read_text()
    install(sandbox, binary)
    with_switch = host.settings_file.read_text()
    host.settings_file.write_text(without_switch)
    preloaded = working(host, {"BUN_OPTIONS": f"--preload={preload_path(Folders.of_user())}"})
    in_shell = working(host, {SWITCH: "1"})

    found = rows(sandbox)
    assert [found[process.pid]["summaries"] for process in (preloaded, in_shell)] == ["on", "unknown"]
    assert "ignores BUN_OPTIONS" in found[preloaded.pid]["evidence"]
    host.settings_file.write_text(with_switch)
    assert {row["summaries"] for row in rows(sandbox).values()} == {"off"}
    sandbox.write(".claude/settings.local.json", f'{{"env": {{"{SWITCH}": "0"}}}}')
    assert {row["summaries"] for row in rows(sandbox).values()} == {"on"}


@pytest.mark.parametrize(("version", "state"), [("2.1.312", "on"), ("2.1.358", "off")])
def test_a_daemon_from_before_the_install_is_stale_where_the_preload_serves(
    sandbox, model, host_binary, version, state
):
    binary = host_binary(f"claude-{version}")
    script = model.script(Bash("tail -f /dev/null"))
    with adopting_orphans():
        ClaudeCode(binary, sandbox, model).start("--bg", script.prompt).wait()
        eventually(lambda: script.requests and "spare" in {row.role for row in scan(Folders.of_user())})
        install(sandbox, binary)
        by_role = {row["role"]: row for row in rows(sandbox).values()}

    assert by_role.keys() >= {"daemon", "pty host", "spare"}
    assert {(row["version"], row["summaries"]) for row in by_role.values()} == {(version, state)}
    assert ("claude daemon stop --any" in by_role["daemon"]["fix"]) == (state == "on")


def test_a_projects_setting_stops_the_mod_and_is_named(sandbox, model, claude_binary):
    host = ClaudeCode(claude_binary, sandbox, model)
    Server(sandbox, "--optimize")
    earlier = working(host)
    file = sandbox.write(".claude/settings.json", '{"disableAllHooks": true}')
    later = working(host)

    found = rows(sandbox)
    assert [found[each.pid]["hooks"] for each in (earlier, later)] == ["live", "no"]
    assert f"disableAllHooks in {file}" in found[later.pid]["evidence"]


def test_a_process_that_exits_during_the_scan_is_left_out(sandbox, model, host_binary, monkeypatch):
    host = ClaudeCode(host_binary("claude-2.1.358"), sandbox, model)
    leaving, staying = working(host), working(host)
    environ = psutil.Process.environ

    def exit_first(process):
        if process.pid == leaving.pid:
            leaving.stop()
        return environ(process)

    monkeypatch.setattr(psutil.Process, "environ", exit_first)
    assert [row.pid for row in scan(Folders.of_user())] == [staying.pid]


@pytest.mark.thorough
def test_opencode_is_covered_once_its_plugin_has_reached_the_server(sandbox, model, opencode_binary):
    host = OpenCode(opencode_binary, sandbox, model)
    early = host.serve()
    early.new_session().play()
    assert rows(sandbox)[early.process.pid]["hooks"] == "not installed"
    server = Server(sandbox, "--optimize")
    late = host.serve()
    late.new_session().play()

    found = rows(sandbox)
    assert [found[each.process.pid]["covered"] for each in (early, late)] == [False, True]
    assert (found[late.process.pid]["version"], found[late.process.pid]["role"]) == (
        opencode_binary.parents[1].name.removeprefix("opencode-"),
        "headless",
    )
    server.kill()
    assert rows(sandbox)[late.process.pid]["evidence"] == "the server is not running"


def test_on_opencode_2_the_server_is_judged_and_not_its_client(sandbox, model, opencode2_binary):
    script = model.script(Bash("tail -f /dev/null"))
    client = OpenCode(opencode2_binary, sandbox, model).start("run", script.prompt)
    eventually(lambda: script.requests)
    found = rows(sandbox)
    assert (found.pop(client.pid)["hooks"], [row["hooks"] for row in found.values()]) == (
        "n/a",
        ["not installed"],
    )
    assert psutil.Process(*found).cmdline()[1:3] == ["serve", "--stdio"]


def test_it_tells_when_the_host_was_updated_after_the_last_verify(sandbox):
    binary = sandbox.write("claude", "old")
    record_verify(Folders.of_user(), "claude-code", binary, "2.1.312", passed=True)
    assert "passed on 2.1.312, not updated since" in inrun(sandbox, "status").stdout

    shutil.move(sandbox.write("download", "newer"), binary)
    assert "run `inrun verify` again" in inrun(sandbox, "status").stdout
