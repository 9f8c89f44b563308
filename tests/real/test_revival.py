"""Without a service manager, a session brings back a server that was killed, and is folded itself."""

import re
import time
from types import SimpleNamespace

import psutil
import pytest

from inrun.hosts.claude.mod.files import PLUGIN
from inrun.install.service import SCRIPT
from inrun.probe import ClaudeCode, Edit, OpenCode, Read, Wait
from inrun.server_client import ask
from inrun.settings import Folders
from tests.conftest import versions_of
from tests.real.claude.terminal import Terminal
from tests.support.files import source
from tests.support.histories import DAY, tool_session
from tests.support.start_script import kill_the_server, start_by_script
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

CLAUDE_KINDS = pytest.mark.parametrize("mod", [True, False], ids=["mod", "settings hooks"])
OPENCODES = pytest.mark.parametrize("binary", ["opencode_binary", "opencode2_binary"])


@pytest.fixture
def task(sandbox, model):
    file = sandbox.write("a.py", source())
    # Settings hooks need the transcript to have kept up.
    return lambda: model.script(Read(file), Edit(file, "value_060", "other_060"), Wait(0.5), Read(file))


def is_folded(script):
    return len(script.last.results[-1]) < len(script.last.results[0]) / 2


def claude(binary, sandbox, model, mod):
    host = ClaudeCode(binary, sandbox, model)
    host.configure({"enabledPlugins": {PLUGIN: mod}})
    return host


def assert_outlives(process):
    process.stop()  # Its group and its descendants too.
    assert_serves()


def assert_serves():
    """Without the host's key."""
    assert ask(Folders.of_user(), "GET", "/status")["pid"] == SCRIPT.pid()
    assert "dummy" not in psutil.Process(SCRIPT.pid()).environ().values()


@CLAUDE_KINDS
def test_claude_code(sandbox, model, task, claude_binary, mod):
    host = claude(claude_binary, sandbox, model, mod)
    for number in range(3 * mod):
        at = time.time() - 10 * DAY
        tool_session(f"a{number}", at, ["ScheduleWakeup"], [], sandbox.home / ".claude/projects/-p-shop")
    start_by_script("--optimize", "--host", "claude-code", *["--defer-tools"] * mod)
    if mod:
        eventually(Folders.of_user().deferrals.exists)
    kill_the_server()

    run = host.run(script := task())
    assert (is_folded(script), run.process.stderr) == (True, "")
    assert ("Workflow" in script.requests[0].prompt.tools) != mod
    assert_outlives(run.process)


@pytest.mark.thorough
def test_a_new_session_in_an_old_terminal(sandbox, model, task, claude_binary):
    host = claude(claude_binary, sandbox, model, mod=True)
    start_by_script("--optimize", "--host", "claude-code")
    terminal = Terminal(SimpleNamespace(host=host, sandbox=sandbox, model=model, check=lambda _: None))
    first = terminal.play()
    kill_the_server()

    terminal.enter("/clear")
    eventually(lambda: first.marker not in terminal.screen.rpartition("Claude Code")[2])
    terminal.enter((script := task()).prompt)
    eventually(lambda: script.finished)
    assert is_folded(script)
    terminal.press("C-c")
    terminal.close()
    assert_serves()


@OPENCODES
def test_a_new_session_in_an_old_opencode(sandbox, model, task, request, binary):
    host = OpenCode(request.getfixturevalue(binary), sandbox, model)
    start_by_script("--optimize", "--host", "opencode")
    server = host.serve()
    server.new_session().play("Hello.")
    kill_the_server()

    server.new_session().send(script := task())
    assert is_folded(script)
    assert_outlives(server.process)


@OPENCODES
@pytest.mark.thorough
def test_opencode_run_with_no_socket(sandbox, model, task, request, binary):
    host = OpenCode(request.getfixturevalue(binary), sandbox, model)
    start_by_script("--optimize", "--host", "opencode")
    kill_the_server()
    Folders.of_user().socket.unlink()

    host.run(model.script("Hello."), env={"INRUN_DISABLE": "1"})
    assert SCRIPT.pid() is None
    run = host.run(script := task())
    assert is_folded(script)
    assert_outlives(run.process)


@pytest.mark.thorough
@pytest.mark.parametrize("kind", ["mod", "settings hooks", "opencode_binary", "opencode2_binary"])
def test_a_script_that_hangs_is_run_once_and_costs_no_error(sandbox, model, task, request, host_binary, kind):
    if kind.startswith("opencode"):
        host = OpenCode(request.getfixturevalue(kind), sandbox, model)
    else:
        host = claude(host_binary(versions_of("claude")[0]), sandbox, model, kind == "mod")
    start_by_script("--optimize", "--host", "all")
    kill_the_server()
    runs = sandbox.write("runs", "")
    # It ends with the sandbox.
    SCRIPT.file.write_text(f"echo run | tee -a {runs} >&2; while [ -e {runs} ]; do sleep 0.2; done\n")

    host.run(model.script("Hello."), env={"INRUN_DISABLE": "1"})
    assert runs.read_text() == ""
    run = host.run(script := task())
    assert (script.finished, run.process.stderr, runs.read_text()) == (True, "", "run\n")
    for transcript in sandbox.home.glob(".claude/projects/*/*.jsonl"):
        assert not re.search(r'"type":"hook_(\w*error\w*|cancelled)"', transcript.read_text())
