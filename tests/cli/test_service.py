"""Fakes shadow every manager's command, so that no test reaches the machine's own."""

import os
import plistlib
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from inrun import __version__
from inrun.install import service as installer
from inrun.install.service.systemd import Systemd
from inrun.settings import Folders
from tests.support.older import OLDER_VERSION, older_inrun
from tests.support.server import Server, inrun, inrun_json
from tests.support.settings import write_settings

FAKE = Path(__file__).parents[1] / "support/fake_manager.py"
AWKWARD = """my 100%h $HOME ${x} "é" it's \\ ; <&>"""
AGENT = f"gui/{os.getuid()}/inrun.server"

on_both_managers = pytest.mark.parametrize("command", ["systemctl", "launchctl"])
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs systemd-analyze")


class Fakes:
    def __init__(self, sandbox):
        self._state = sandbox.root / "manager"
        self._state.mkdir()
        for name in ("systemctl", "journalctl", "launchctl"):
            command = shlex.join([sys.executable, "-P", str(FAKE), str(self._state), name])
            sandbox.write(sandbox.bin / name, f'#!/bin/sh\nexec {command} "$@"\n').chmod(0o755)

    def make_work(self, *names):
        (self._state / "working").write_text(" ".join(names))

    @property
    def changing_calls(self):
        calls = (self._state / "calls").read_text().splitlines()
        return [call for call in calls if not {"show", "print"} & set(call.split())]


@pytest.fixture
def command():
    return "systemctl"


@pytest.fixture(autouse=True)
def fakes(sandbox, command):
    fakes = Fakes(sandbox)
    fakes.make_work(command)
    yield fakes
    fakes.make_work("systemctl")
    sandbox.run([sandbox.bin / "systemctl", "--user", "stop", "inrun.service"])


def service(sandbox, *arguments):
    process = inrun(sandbox, "service", *arguments)
    assert process.exit_code == 0, process.stderr
    return process.stdout


def status(sandbox):
    return inrun_json(sandbox, "service", "status")


def live_through_every_command(sandbox):
    service(sandbox, "install", "--optimize")
    running = status(sandbox)
    assert (running["running"], running["server"]["pid"]) == (True, running["pid"])
    service(sandbox, "stop")
    assert [status(sandbox)[name] for name in ("installed", "running", "server")] == [True, False, None]
    assert "folding" in service(sandbox, "start")
    assert inrun(sandbox, "uninstall").exit_code == 0
    assert [status(sandbox)[name] for name in ("installed", "server")] == [False, None]
    return running["file"]


def test_systemd_gets_the_right_calls_from_install_to_uninstall(sandbox, fakes):
    file = live_through_every_command(sandbox)
    verbs = ["stop", "reset-failed", "start", "stop", "reset-failed", "start", "stop", "disable"]
    assert fakes.changing_calls == [
        f"systemctl --user enable {file}",
        *(f"systemctl --user {verb} inrun.service" for verb in verbs),
    ]


@on_both_managers
def test_uninstall_stops_and_removes_it_without_the_journal(sandbox):
    service(sandbox, "install")
    (Folders.of_user().journal / "edits.json").unlink()
    assert inrun(sandbox, "uninstall").exit_code == 0
    assert installer.installed_manager() is None
    assert installer.usable_manager().pid() is None


@pytest.mark.parametrize("command", ["launchctl"])
def test_launchd_gets_the_right_calls_from_install_to_uninstall(sandbox, fakes):
    file = live_through_every_command(sandbox)
    run = [f"launchctl bootstrap gui/{os.getuid()} {file}", f"launchctl bootout {AGENT}"]
    assert fakes.changing_calls == [f"launchctl enable {AGENT}", *run, *run]


@on_both_managers
def test_its_command_line_serves_this_shells_folders_whatever_they_are_called(sandbox):
    folder = sandbox.home / AWKWARD
    sandbox.env |= {"XDG_CONFIG_HOME": str(folder), "CLAUDE_CONFIG_DIR": str(folder / "claude")}
    service(sandbox, "install", "--optimize", "--host", "all", "--working-set", "off")

    assert status(sandbox)["server"]["optimize"]
    assert (folder / "opencode/plugins/inrun.js").exists()
    assert (folder / "claude/settings.json").exists()


@on_both_managers
@pytest.mark.thorough
def test_installing_again_restarts_it_only_if_the_flags_changed(sandbox):
    service(sandbox, "install")
    first = status(sandbox)["server"]
    service(sandbox, "install")
    assert status(sandbox)["server"] == first
    service(sandbox, "install", "--optimize")
    assert (first["optimize"], status(sandbox)["server"]["optimize"]) == (False, True)


def test_after_an_upgrade_status_names_the_old_server_and_start_replaces_it(sandbox):
    older = older_inrun(sandbox)
    assert inrun(sandbox, "service", "install", env=older).exit_code == 0
    [problem] = status(sandbox)["problems"]
    assert OLDER_VERSION in problem
    assert "inrun service start" in problem

    shutil.rmtree(older["PYTHONPATH"])
    service(sandbox, "start")
    after = status(sandbox)
    assert (after["server"]["version"], after["problems"]) == (__version__, [])


def test_after_a_move_status_and_start_give_the_command_that_mends_the_service(sandbox, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/moved/python")
    installer.install(Systemd(), Folders.of_user(), ["--optimize"])
    problem = "/moved/python, which is gone. Run `inrun service install --optimize`"

    process = inrun(sandbox, "service", "start")
    assert (process.exit_code, problem in process.stderr) == (1, True)
    assert problem in service(sandbox, "status")


def verified(sandbox, unit):
    runtime = {"XDG_RUNTIME_DIR": str(sandbox.root / "tmp")}
    return sandbox.run(["systemd-analyze", "--user", "--man=no", "verify", unit], runtime)


@on_linux
def test_the_unit_passes_systemds_own_check(sandbox):
    sandbox.env["CLAUDE_CONFIG_DIR"] = str(sandbox.home / AWKWARD)
    service(sandbox, "install", "--optimize")
    process = verified(sandbox, status(sandbox)["file"])
    assert (process.exit_code, process.stderr) == (0, "")


@on_linux
def test_a_python_in_an_awkward_folder_is_started_through_a_shell(sandbox):
    unit = Systemd().definition([f"/{AWKWARD}/python"], {"A": "$b %c\n"}, Folders.of_user())
    process = verified(sandbox, sandbox.write("inrun.service", unit))

    assert (process.exit_code, process.stderr) == (0, "")
    assert '"/my 100%%h $$HOME $${x} \\x22é\\x22' in unit
    assert 'Environment="A=$b %%c\\x0a"' in unit


@pytest.mark.parametrize("command", ["launchctl"])
def test_the_agent_starts_at_login_and_again_only_after_a_failure(sandbox):
    service(sandbox, "install", "--no-optimize")
    agent = plistlib.loads(Path(status(sandbox)["file"]).read_bytes())
    assert (agent["RunAtLoad"], agent["KeepAlive"]) == (True, {"SuccessfulExit": False})
    assert agent["ProgramArguments"][-3:] == ["serve", "--supervised", "--no-optimize"]


def test_beside_another_server_it_says_so_and_gives_the_manager_no_reason_to_restart_it(sandbox):
    other = f"running (pid {Server(sandbox).process.pid})"
    assert other in inrun(sandbox, "service", "install").stderr
    assert other in service(sandbox, "status")
    assert inrun(sandbox, "serve", "--supervised").exit_code == 0
    assert other in service(sandbox, "logs")


def test_a_bad_setting_is_told_before_anything_is_installed(sandbox):
    write_settings("optimise = true")
    assert "optimise" in inrun(sandbox, "service", "install").stderr
    assert not status(sandbox)["installed"]


def test_logs_work_without_a_journal_and_add_it_where_there_is_one(sandbox, fakes):
    service(sandbox, "install")
    assert "Ready: observing" in service(sandbox, "logs")
    fakes.make_work("systemctl", "journalctl")
    assert "a line of the journal" in service(sandbox, "logs")


def test_with_no_manager_it_says_how_to_run_the_server_by_hand(sandbox, fakes):
    fakes.make_work()
    process = inrun(sandbox, "service", "install", "--optimize")

    assert process.exit_code == 1
    assert "Run `inrun serve --optimize`" in process.stderr
    assert "`inrun setup`" in process.stderr
    assert [status(sandbox)[name] for name in ("manager", "installed")] == [None, False]


def test_starting_before_installing_names_the_command_to_run(sandbox):
    assert "inrun setup" in inrun(sandbox, "service", "start").stderr
