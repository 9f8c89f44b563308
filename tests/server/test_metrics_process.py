"""The exporter beside a real server."""

import signal
import socket
from contextlib import closing

import psutil
import pytest

from inrun.server_client import ask
from inrun.settings import Folders
from tests.support.metrics_receiver import Receiver
from tests.support.server import Server, inrun
from tests.support.waiting import eventually


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_exports_with_the_files_variables_no_history_and_a_taken_port(sandbox, receiver):
    sandbox.write(
        Folders.of_user().otlp_variables,
        "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20k3y\n"
        "OTEL_RESOURCE_ATTRIBUTES=team=shop\nOTEL_METRIC_EXPORT_INTERVAL=100\n",
    )
    with socket.create_server(("127.0.0.1", 0)) as taken:
        Server(sandbox, "--optimize", f"--port={taken.getsockname()[1]}", "--otlp-endpoint", receiver.url)
        [second, *_] = eventually(lambda: receiver.taken[1:])

    assert (second.path, second.headers["authorization"]) == ("/v1/metrics", "Bearer k3y")
    assert second.resource["team"] == "shop"
    assert second.total("inrun.servers", optimize="true") == 1


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_an_export_that_hangs_holds_up_nothing_and_ends_with_the_server(sandbox, receiver, ending):
    receiver.status = None
    sandbox.env["OTEL_EXPORTER_OTLP_TIMEOUT"] = "3600"
    server = Server(sandbox, "--otlp-endpoint", receiver.url).process
    assert receiver.was_called.wait(60)
    [exporter] = psutil.Process(server.pid).children()

    assert ask(Folders.of_user(), "GET", "/status")["pid"] == server.pid
    server.send_signal(ending)

    assert server.wait(30) == (0 if ending == signal.SIGTERM else -ending)
    eventually(lambda: has_ended(exporter))


def test_an_export_that_cannot_work_is_told_before_the_hooks_are_installed(sandbox):
    flags = "--host=claude-code", "--otlp-endpoint=http://127.0.0.1:4318"
    refused = inrun(sandbox, "serve", *flags, env={"OTEL_METRIC_EXPORT_INTERVAL": "soon"})

    assert refused.exit_code == 1
    assert "OTEL_METRIC_EXPORT_INTERVAL" in refused.stderr
    assert not (sandbox.home / ".claude").exists()
