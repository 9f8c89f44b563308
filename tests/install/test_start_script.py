"""The service without systemd or launchd."""

import os
import sys

import psutil
import pytest

from inrun.errors import InrunError
from inrun.hosts.deployed import hook_source
from inrun.install import service
from inrun.install.launcher import ScriptFiles
from inrun.install.service import SCRIPT
from inrun.install.service.systemd import Systemd
from inrun.settings import Folders
from tests.support.server import inrun, inrun_json
from tests.support.settings import write_settings
from tests.support.start_script import kill_the_server, start_by_script
from tests.support.waiting import eventually

AWKWARD = """my=100% $HOME "é" it's \\ ; __ERRORS__"""


@pytest.fixture(autouse=True)
def no_manager(sandbox):
    for name in ("systemctl", "launchctl"):
        sandbox.write(sandbox.bin / name, "#!/bin/sh\nexit 1\n").chmod(0o755)


def as_a_hook(sandbox, env=None):
    return sandbox.start(["/bin/sh", SCRIPT.file], env)


def test_hosts_that_start_at_once_get_one_detached_server_with_nothing_of_theirs(sandbox, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(sandbox.home / AWKWARD))
    assert service.manager_here() is SCRIPT
    service.install(SCRIPT, Folders.of_user(), ["--optimize", "--host", "all"])
    assert service.arguments_of(SCRIPT) == ["--optimize", "--host", "all"]

    hooks = [as_a_hook(sandbox, {"SOME_API_KEY": "dummy"}) for _ in range(3)]
    assert [(hook.wait(), hook.stdout, hook.stderr) for hook in hooks] == [(0, "", "")] * 3
    eventually(Folders.of_user().socket.exists)

    server = psutil.Process(SCRIPT.pid())
    assert (os.getsid(server.pid), server.cwd()) == (server.pid, "/")
    assert server.environ()["CLAUDE_CONFIG_DIR"] == str(sandbox.home / AWKWARD)
    assert "SOME_API_KEY" not in server.environ()
    assert "Not started" not in Folders.of_user().log.read_text()
    # The hooks are left alone, until the user starts it.
    assert not (sandbox.home / AWKWARD).exists()
    assert inrun(sandbox, "service", "start").exit_code == 0
    assert (sandbox.home / AWKWARD / "settings.json").exists()


def test_it_stays_stopped_until_a_start_and_is_gone_after_an_uninstall_without_a_journal(sandbox):
    pid = start_by_script("--optimize")["pid"]
    status = inrun_json(sandbox, "service", "status")
    assert [status[name] for name in ("manager", "installed", "pid", "problems")] == [None, True, pid, []]

    assert inrun(sandbox, "service", "stop").exit_code == 0
    as_a_hook(sandbox).wait()
    assert "Stopped until" in inrun(sandbox, "service", "status").stdout
    assert SCRIPT.pid() is None

    assert "folding" in inrun(sandbox, "service", "start").stdout
    (Folders.of_user().journal / "edits.json").unlink()
    assert inrun(sandbox, "uninstall").exit_code == 0
    assert SCRIPT.pid() is None
    assert not any(map(os.path.exists, vars(ScriptFiles(Folders.of_user())).values()))


def test_after_a_failed_start_hooks_do_not_wait_until_one_has_worked(sandbox):
    service.install(SCRIPT, Folders.of_user(), [])
    write_settings("optimise = true")
    hook, failed = as_a_hook(sandbox), ScriptFiles(Folders.of_user()).failed
    assert (hook.wait(), hook.stdout, hook.stderr, failed.exists()) == (0, "", "", True)
    eventually(lambda: "optimise" in inrun(sandbox, "service", "logs").stdout)

    write_settings("")
    as_a_hook(sandbox).wait()
    assert not Folders.of_user().socket.exists()
    eventually(lambda: not failed.exists())
    kill_the_server()
    assert "Not running" in inrun(sandbox, "service", "status").stdout


def test_a_start_that_fails_names_the_cause(sandbox, monkeypatch):
    monkeypatch.setenv("INRUN_PORT", "70000")
    with pytest.raises(InrunError, match="did not start: port cannot be 70000"):
        start_by_script()
    monkeypatch.setattr(sys, "executable", "/moved/python")
    with pytest.raises(InrunError, match=r"did not start: (.|\n)*/moved/python"):
        start_by_script()
    assert "is gone. Run `inrun setup`" in inrun(sandbox, "service", "start").stderr


def test_installing_one_kind_takes_out_the_other(sandbox):
    service.install(SCRIPT, Folders.of_user(), [])
    sandbox.write(sandbox.bin / "systemctl", "#!/bin/sh\n")
    service.install(service.manager_here(), Folders.of_user(), [])
    assert (Systemd().file.exists(), SCRIPT.file.exists()) == (True, False)
    service.install(SCRIPT, Folders.of_user(), [])
    assert (Systemd().file.exists(), SCRIPT.file.exists()) == (False, True)


@pytest.mark.parametrize("client", ["/usr/bin/perl", "/no/perl"], ids=["perl", "curl"])
def test_the_settings_hook_runs_it_only_as_a_session_starts(sandbox, client):
    runs = sandbox.write("runs", "")
    sandbox.write(SCRIPT.file, f"echo run | tee -a {runs}; echo broken >&2; exit 3\n")
    source = hook_source("claude-hook.sh").replace("/usr/bin/perl", client)
    hook = sandbox.write("hook.sh", source.replace("__INRUN_SOCKET__", str(sandbox.root / "none.sock")))

    for event, disable, count in (("PostToolUse", "", 0), ("SessionStart", "1", 0), ("SessionStart", "", 1)):
        command = ["/bin/sh", "-c", 'printf %s "$1" | . "$0"', hook, f'{{"hook_event_name":"{event}"}}']
        process = sandbox.run(command, {"INRUN_DISABLE": disable})
        assert (process.stdout, process.stderr, runs.read_text()) == ("", "", "run\n" * count)
