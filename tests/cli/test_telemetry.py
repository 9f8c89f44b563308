import json
import time

import pytest

from inrun.errors import InrunError
from inrun.hosts.claude import exporter as telemetry
from inrun.hosts.claude.summaries.seen import check_telemetry
from inrun.settings import Folders
from tests.support.otlp import api_request, export, post, server_port
from tests.support.server import Server, inrun, inrun_json


@pytest.fixture
def settings(sandbox):
    return sandbox.write(sandbox.home / ".claude/settings.json", '{\r\n\t"env": {"MINE": "1"}\r\n}')


def test_on_follows_the_server_keeps_the_full_token_out_and_off_gives_the_old_bytes(sandbox, settings):
    before = settings.read_bytes()
    server = Server(sandbox, "--host", "opencode")
    settings.chmod(0o644)
    assert "readable by others" in inrun(sandbox, "telemetry", "on").stderr
    server.restart("--host", "opencode")
    inrun(sandbox, "telemetry", "on")

    assert telemetry.exporting_port() == server_port()
    assert Folders.of_user().token.read_text() not in settings.read_text()
    assert inrun(sandbox, "telemetry", "off").exit_code == 0
    assert settings.read_bytes() == before


@pytest.mark.parametrize(
    ("own", "shell", "named"),
    [
        ({"env": {"OTEL_LOGS_EXPORTER": "console"}}, {}, "settings.json sets OTEL_LOGS_EXPORTER"),
        ({"otelHeadersHelper": "headers.sh"}, {}, "sets otelHeadersHelper"),
        ({}, {"OTEL_METRICS_EXPORTER": "otlp"}, "shell sets OTEL_METRICS_EXPORTER"),
        ({}, {"OTEL_EXPORTER_OTLP_HEADERS": "key=1"}, r"shell sets OTEL_EXPORTER_OTLP_HEADERS\."),
    ],
)
def test_an_exporter_of_the_users_is_left_alone(settings, monkeypatch, own, shell, named):
    settings.write_text(json.dumps(own))
    for name, value in shell.items():
        monkeypatch.setenv(name, value)

    with pytest.raises(InrunError, match=f"left alone.*{named}"):
        telemetry.turn_on(Folders.of_user(), 1)
    assert settings.read_text() == json.dumps(own)


def test_a_shell_that_inherited_inruns_exporter_is_not_taken_for_the_users(settings, monkeypatch):
    telemetry.turn_on(Folders.of_user(), 1)
    for name, value in json.loads(settings.read_text())["env"].items():
        monkeypatch.setenv(name, value)

    assert telemetry.turn_on(Folders.of_user(), 1) == []


def test_sources_gives_shares_dearest_first_from_a_time_on(sandbox):
    assert "inrun telemetry on" in inrun(sandbox, "sources").stdout
    Server(sandbox)
    old = api_request("a", "agent_summary", at=time.time() - 7200, cost_usd=3.0)
    post(export(old, api_request("b", "[/x]\x1b[2J", cost_usd=1.0)))

    first = inrun_json(sandbox, "sources")["sources"][0]
    assert (first["query_source"], first["requests_pct"], first["cost_pct"]) == ("agent_summary", 50, 75)
    recent = inrun(sandbox, "sources", "--since", "1h").stdout
    assert (r"[/x]\x1b[2J" in recent, "agent_summary" in recent) == (True, False)
    assert "--since cannot be" in inrun(sandbox, "sources", "--since", "soon").stderr


def test_status_and_verify_report_only_the_summaries_since_the_install(sandbox):
    Server(sandbox)
    post(export(api_request("before", "agent_summary")))
    inrun(sandbox, "install-preload")
    assert list(check_telemetry(Folders.of_user())) == []

    post(export(api_request("turn")))
    assert [check.state for check in check_telemetry(Folders.of_user())] == ["pass"]

    post(export(api_request("after", "agent_summary")))
    assert [check.state for check in check_telemetry(Folders.of_user())] == ["warn"]
    assert "1 agent_summary request(s)" in inrun(sandbox, "status").stdout
