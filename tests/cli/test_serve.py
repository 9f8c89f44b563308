import signal
import stat

import pytest

from inrun.settings import Folders
from tests.support.server import Server, inrun, inrun_json


@pytest.fixture
def plugin(sandbox):
    (sandbox.home / ".config/opencode").mkdir(parents=True)
    return sandbox.home / ".config/opencode/plugins/inrun.js"


def test_it_names_the_file_that_it_changed_and_asks_for_a_restart_only_then(sandbox, plugin):
    server = Server(sandbox)
    assert str(plugin) in server.process.stdout
    assert "restart it" in server.process.stdout

    server.restart()
    assert "no restart needed" in server.process.stdout


def test_it_observes_unless_told_to_optimize(sandbox):
    process = sandbox.start(["inrun", "serve"], {"INRUN_OPTIMIZE": "1"})
    process.wait_for_output("ready: folding")
    process.stop()
    assert "observing" in Server(sandbox).process.stdout


def test_it_says_what_trim_all_takes_and_that_it_needs_optimize(sandbox):
    process = Server(sandbox, "--trim-all").process
    assert "--trim-all does nothing without --optimize" in process.stderr
    process.stop()
    assert "old results, inputs and thinking" in Server(sandbox, "--optimize", "--trim-all").process.stdout


def test_a_second_server_says_that_one_is_running(sandbox):
    first = Server(sandbox)
    second = inrun(sandbox, "serve")

    assert (second.exit_code, second.stdout) == (1, "")
    assert f"running (pid {first.process.pid})" in second.stderr
    assert "ready" not in second.stderr
    assert Folders.of_user().socket.exists()


def test_ctrl_c_ends_it_cleanly(sandbox, plugin):
    process = Server(sandbox).process
    process.send_signal(signal.SIGINT)

    assert (process.wait(), process.stderr) == (0, "")
    assert not Folders.of_user().socket.exists()


def test_a_live_working_set_comes_with_a_warning(sandbox):
    assert "cache" in Server(sandbox, "--optimize", "--working-set", "live").process.stderr


@pytest.mark.parametrize("folder", ["data", "long" * 30])
def test_only_the_user_can_reach_the_socket(sandbox, monkeypatch, folder):
    sandbox.env["XDG_DATA_HOME"] = str(sandbox.home / folder)
    monkeypatch.setenv("XDG_DATA_HOME", sandbox.env["XDG_DATA_HOME"])
    Server(sandbox)
    socket = Folders.of_user().socket

    assert socket.is_socket()
    assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    assert inrun(sandbox, "uninstall", "--purge").exit_code == 0
    assert not socket.parent.exists()


def test_uninstall_stops_the_server_and_keeps_the_data_unless_purged(sandbox, plugin):
    server = Server(sandbox)

    assert inrun(sandbox, "uninstall").exit_code == 0
    assert (server.process.wait(), plugin.exists(), Folders.of_user().database.exists()) == (0, False, True)
    inrun(sandbox, "uninstall", "--purge")
    assert not Folders.of_user().data.exists()


def test_savings_before_any_run_are_empty(sandbox):
    assert inrun_json(sandbox, "savings")["sessions"] == []
    assert "Nothing recorded" in inrun(sandbox, "savings").stdout
