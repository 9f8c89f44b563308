"""What is exported. The rounds run in the test's process; test_metrics_process.py has the real server."""

import logging
import os
import time
from contextlib import closing

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse

from inrun.history import Filters
from inrun.hosts.running import Coverage as Row
from inrun.live.savings_report import savings_report
from inrun.server.metrics import running_now as coverage
from inrun.server.metrics.config import export_of
from inrun.server.metrics.rounds import Rounds
from inrun.server.metrics.series import public_name
from inrun.settings import Folders, Options
from inrun.store import Store
from inrun.store.requests import LiveSession
from inrun.trace import Carried, SentRequest, Usage
from tests.support import histories, rollouts
from tests.support import opencode2_histories as v2
from tests.support.histories import NOON, SONNET, answer, append, lines, transcript, user
from tests.support.metrics_receiver import Receiver
from tests.support.settings import write_settings

DELTA, CUMULATIVE = 1, 2
TEMPORALITY = "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE"


class Exporter:
    def __init__(self, receiver):
        self.receiver, self._rounds = receiver, None

    def start(self, route=""):
        self.close()
        folders = Folders.of_user()
        self._rounds = Rounds(folders, export_of(folders, Options(otlp_endpoint=self.receiver.url + route)))
        return self.export(1)

    def export(self, times=2):
        """Twice, since a new series is zero at first. The latest that was taken."""
        for _ in range(times):
            self._rounds.run_one()
        return self.receiver.taken[-1] if self.receiver.taken else None

    def close(self):
        if self._rounds:
            self._rounds.close()


@pytest.fixture
def exporter():
    with closing(Receiver()) as receiver, closing(Exporter(receiver)) as exporter:
        yield exporter


def now():
    return time.time() - NOON + 1


def send(session, *carried, project="/p/shop", at=None):
    with closing(Store(Folders.of_user().database)) as store:
        for each in carried:
            name = f"{session}-{len(store.requests.of(session))}"
            usage = Usage(input=10, output=5, cache_read=9000, cache_write=1000)
            request = SentRequest(name, at or time.time(), "1", "anthropic", SONNET, usage, each)
            store.requests.add(LiveSession(session, "opencode", project), request)


def reported_savings():
    with closing(Store(Folders.of_user().database)) as store:
        return savings_report(store)["totals"]


def test_cost_and_tokens_are_those_of_inrun_sessions_since_export_began(exporter):
    began = time.time()
    cached = {"cache_read_input_tokens": 700, "cache_creation_input_tokens": 30}
    before = [user(), answer("old")]
    transcript("a", *before)
    exporter.start()
    shared = [*before, answer("new", now(), usage=cached)]
    transcript("a", *shared)
    transcript("b", *shared, answer("forked", now() + 1, output=3, model="claude-haiku-4-5"))
    histories.opencode_database(histories.opencode_session("ses_1", histories.opencode_answer(now())))

    sent, listed = exporter.export(), histories.totals(filters=Filters(since=began))

    assert sent.total("inrun.requests") == listed.requests == 3
    assert sent.total("inrun.cost.usd") == pytest.approx(listed.cost_usd)
    for kind in ("input", "output", "cache_read", "cache_write"):
        assert sent.total("inrun.tokens", kind=kind) == getattr(listed.usage, kind) > 0
    assert sent.total("inrun.requests", agent_host="opencode", model=SONNET) == 1
    assert sent.total("inrun.tokens", model="claude-haiku-4-5", kind="output") == 3


def test_codex_is_counted_too(exporter):
    exporter.start()
    rollouts.write(
        rollouts.meta(), *rollouts.turn(), rollouts.recorded("r1", 900, cached=600), at=time.time() + 1
    )

    assert exporter.export().total("inrun.tokens", agent_host="codex", kind="cache_read") == 600


def test_an_upgrade_of_opencode_adds_only_the_requests_made_after_it(exporter):
    exporter.start()
    at = now()
    histories.opencode_database(histories.opencode_session("ses_1", histories.opencode_answer(at, output=1)))
    assert exporter.export().total("inrun.tokens", kind="output") == 1
    v2.database(v2.session("ses_1", v2.answer(at, output=1), v2.answer(at + 1, output=2)))
    assert exporter.export().total("inrun.tokens", kind="output") == 3


def test_an_unpriced_request_is_counted_and_has_no_cost_until_it_gets_a_price(exporter):
    exporter.start()
    transcript("a", answer("m", now(), model="lab/home-made"))

    sent = exporter.export()
    assert sent.total("inrun.unpriced.requests", model="home-made") == 1
    assert sent.points("inrun.cost.usd") == []

    write_settings('[prices."lab/home-made"]\ninput = 1e4\noutput = 0')
    sent = exporter.export()
    assert (sent.total("inrun.cost.usd"), sent.total("inrun.requests")) == (1, 1)


def test_savings_are_those_of_inrun_savings_and_can_fall_below_zero(exporter):
    exporter.start()
    send("real", Carried(folded=400))
    send("watched", Carried(), Carried(observed_folded=80_000))
    assert exporter.export().total("inrun.saved.usd", mode="real") > 0
    send("real", Carried(folded=400, for_refetch=True))

    sent, totals = exporter.export(), reported_savings()

    assert totals["usd_saved"] < 0 < totals["would_have"]["usd_saved"]
    for mode, part in (("real", totals), ("observed", totals["would_have"])):
        assert sent.total("inrun.saved.usd", mode=mode) == pytest.approx(part["usd_saved"], abs=1e-6)
        assert round(sent.total("inrun.saved.tokens", mode=mode)) == part["billed_tokens_saved"]
    assert round(sent.total("inrun.billed.tokens")) == totals["billed_input_tokens"]
    assert not sent.metrics["inrun.saved.usd"].is_monotonic


def test_what_a_session_saved_before_export_began_stays_out(exporter):
    send("s", Carried(), Carried(folded=40_000), at=time.time() - 60)
    before = reported_savings()["billed_tokens_saved"]
    exporter.start()
    send("s", Carried(folded=40_000))

    growth = reported_savings()["billed_tokens_saved"] - before
    assert exporter.export().total("inrun.saved.tokens", mode="real") == pytest.approx(growth, abs=1)


def test_a_counter_starts_at_zero_and_goes_on_across_a_restart(exporter):
    exporter.start()
    file = transcript("a", answer("first", now()))
    [zero], before = exporter.export(1).points("inrun.requests"), exporter.export(1)
    exporter.close()
    append(file, lines(answer("while stopped", now())))

    after = exporter.start()

    [one], [two] = before.points("inrun.requests"), after.points("inrun.requests")
    assert [point.as_double for point in (zero, one, two)] == [0, 1, 2]
    assert zero.start_time_unix_nano == two.start_time_unix_nano
    assert after.resource == before.resource
    requests = after.metrics["inrun.requests"]
    assert (requests.is_monotonic, requests.aggregation_temporality) == (True, CUMULATIVE)


def test_deltas_count_each_request_once_across_an_outage_and_a_restart(exporter):
    os.environ[TEMPORALITY] = "Delta"
    exporter.start()
    file = transcript("a", answer("first", now()))
    send("s", Carried(folded=400))
    exporter.export()
    exporter.receiver.status = 400
    append(file, lines(answer("in the outage", now())))
    exporter.export()
    exporter.receiver.status = 200
    exporter.start()
    last = exporter.export(1)

    points = [point for sent in exporter.receiver.taken for point in sent.points("inrun.requests")]
    assert [point.as_double for point in points] == [0, 1, 1, 0]
    assert [p.start_time_unix_nano for p in points[1:]] == [p.time_unix_nano for p in points[:-1]]
    assert last.metrics["inrun.requests"].aggregation_temporality == DELTA
    assert last.metrics["inrun.saved.usd"].aggregation_temporality == CUMULATIVE


def test_no_counter_falls_when_history_goes_or_a_price_is_lowered(exporter):
    exporter.start()
    gone = transcript("a", answer("a", now()))
    transcript("b", answer("b", now()))
    cost = exporter.export().total("inrun.cost.usd")
    exporter.close()
    gone.unlink()
    Folders.of_user().history.unlink()
    write_settings(f'[prices."{SONNET}"]\ninput = 0\noutput = 0')

    assert exporter.start().total("inrun.cost.usd") == cost > 0


def test_a_project_that_opts_out_adds_nothing_more(exporter):
    exporter.start()
    file = transcript("a", answer("first", now()))
    send("s", Carried(folded=400))
    before = exporter.export()
    write_settings('exclude = ["/p"]')
    append(file, lines(answer("second", now())))
    send("s", Carried(folded=4000))

    after = exporter.export()

    for name in ("inrun.requests", "inrun.cost.usd", "inrun.saved.tokens"):
        assert after.total(name) == before.total(name) > 0


def test_a_session_that_has_settled_is_not_read_again(exporter, monkeypatch):
    exporter.start()
    send("s", Carried(folded=400))
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    saved = exporter.export().total("inrun.saved.tokens")
    monkeypatch.setattr("inrun.store.requests.Requests.of", lambda *_: pytest.fail("read again"))

    assert exporter.start().total("inrun.saved.tokens") == saved > 0


def test_processes_are_counted_by_host_and_coverage_without_those_opted_out(exporter, monkeypatch):
    write_settings('exclude = ["/secret"]')
    found = [("opencode", "/p", True)] * 2 + [("claude-code", "/p", False), ("claude-code", "/secret", True)]
    rows = [Row(1, host, "", None, folder, "", "", covered, "", "") for host, folder, covered in found]
    monkeypatch.setattr(coverage, "scan", lambda *_: rows)
    monkeypatch.setattr(coverage, "ask", lambda *_: {"callers": {}, "optimize": False})

    sent = exporter.start()

    assert sent.total("inrun.processes", agent_host="opencode", covered="true") == 2
    assert sent.total("inrun.processes", agent_host="claude-code", covered="false") == 1
    assert (sent.total("inrun.processes"), len(sent.points("inrun.processes"))) == (3, 6)
    assert sent.total("inrun.servers", optimize="false") == sent.total("inrun.servers") == 1


def test_nothing_that_is_sent_names_a_path_a_session_or_the_machine(exporter):
    os.environ["OTEL_EXPERIMENTAL_RESOURCE_DETECTORS"] = "process,host,os"
    exporter.start()
    transcript("5ec2e7", user("a private prompt"), answer("m", now(), model="/home/private/x.gguf"))
    send("private-session", Carried(folded=400), project="/p/private")

    sent = exporter.export()

    assert sent.total("inrun.requests", model="other") == 1
    assert set(sent.resource) == {"service.name", "service.instance.id"}
    assert [word for word in (b"private", b"5ec2e7", b"shop") if word in sent.body] == []


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("claude-opus-4-5[1m]", "claude-opus-4-5[1m]"),
        ("qwen3-coder:30b", "qwen3-coder:30b"),
        ("anthropic/claude-sonnet-4.5", "claude-sonnet-4.5"),
        (
            "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.x-v1:0",
            "us.anthropic.x-v1:0",
        ),
        ("arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2", "other"),
        ("arn:aws:bedrock:us-east-1:123456789012:a1b2", "other"),
        ("ft:gpt-4o:acme::a1b2", "other"),
        ("projects/acme/locations/eu/endpoints/12", "other"),
        ("/home/ann/llama", "other"),
        ("~/llama", "other"),
        ("./llama", "other"),
        (r"C:\Users\ann\llama", "other"),
        ("ann.Q4_K_M.gguf", "other"),
        ("Ann's own model", "other"),
        ("", "other"),
    ],
)
def test_a_model_is_named_only_by_a_plain_id(model, name):
    assert public_name(model) == name


def test_a_failure_is_logged_once_without_the_path_of_the_url_and_so_is_its_end(exporter, caplog):
    caplog.set_level(logging.INFO)
    exporter.receiver.status = 401
    exporter.start("/s3cret")
    exporter.export()
    exporter.receiver.status = 200
    assert exporter.export().path == "/s3cret/v1/metrics"
    os.environ["OTEL_EXPORTER_OTLP_TIMEOUT"] = "0.2"
    exporter.receiver.status = None
    exporter.start("/s3cret")

    _, refused, mended, _, _ = caplog.messages
    assert "401" in refused and "OTEL_EXPORTER_OTLP_HEADERS" in refused
    assert mended == f"Metrics reach {exporter.receiver.url} again."
    assert "s3cret" not in caplog.text


def partial_success(rejected, message="too old"):
    partial = {"rejected_data_points": rejected, "error_message": message}
    body = ExportMetricsServiceResponse(partial_success=partial).SerializeToString()
    return 200, {"Content-Type": "application/x-protobuf"}, body


def requests_sent_after(exporter, reply, temporality="delta"):
    """One request is made, two exports get the reply, and the next is accepted. What that one counts."""
    os.environ[TEMPORALITY] = temporality
    exporter.start()
    file, receiver = transcript("a", answer("first", now())), exporter.receiver
    exporter.export()
    append(file, lines(answer("second", now())))
    receiver.status, receiver.headers, receiver.body = reply
    exporter.export()
    receiver.status, receiver.headers, receiver.body = 200, {}, b""
    return exporter.export(1).total("inrun.requests")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((302, {"Location": "/login?next=s3cret"}, b""), "HTTP 302, a redirect"),
        ((307, {"Location": "/elsewhere"}, b""), "HTTP 307, a redirect"),
        ((304, {}, b""), "HTTP 304"),
        ((200, {"Content-Type": "text/html; charset=utf-8"}, b"<h1>Sign in</h1>"), "not OTLP, but text/html"),
        ((200, {}, b"<h1>Sign in</h1>"), "not OTLP"),
        ((200, {"Content-Type": "application/json"}, b"<h1>Sign in</h1>"), "not OTLP"),
        (partial_success(1000), "rejected all"),
    ],
)
def test_an_export_of_which_nothing_arrived_is_logged_and_goes_with_the_next(exporter, caplog, reply, cause):
    assert requests_sent_after(exporter, reply) == 1
    [complaint] = caplog.messages
    assert cause in complaint and "s3cret" not in complaint
    assert exporter.receiver.calls == 6


@pytest.mark.parametrize(
    ("reply", "temporality", "sent_next"),
    [
        (partial_success(1), "delta", 0),
        (partial_success(1), "cumulative", 2),
        (
            (
                200,
                {"Content-Type": "application/json"},
                b'{"partialSuccess": {"rejectedDataPoints": "1", "errorMessage": "too old"}}',
            ),
            "delta",
            0,
        ),
    ],
)
def test_a_partial_success_is_logged_and_not_retried(exporter, caplog, reply, temporality, sent_next):
    assert requests_sent_after(exporter, reply, temporality) == sent_next
    [complaint] = caplog.messages
    assert "rejected 1 of" in complaint and "too old" in complaint


@pytest.mark.parametrize(
    ("reply", "warnings"),
    [
        (partial_success(0, "Use shorter names"), 1),
        (partial_success(0, ""), 0),
        ((202, {"Content-Type": "application/json"}, b'{"new": 1}'), 0),
        ((204, {}, b""), 0),
    ],
)
def test_a_success_in_any_form_is_delivered_and_its_warning_is_logged_once(exporter, caplog, reply, warnings):
    assert requests_sent_after(exporter, reply) == 0
    assert ["Use shorter names" in each for each in caplog.messages] == [True] * warnings


def test_an_endpoint_that_asks_for_a_pause_gets_it(exporter, caplog, monkeypatch):
    os.environ["OTEL_EXPORTER_OTLP_TIMEOUT"] = "0.7"  # Less than the SDK's first wait.
    exporter.receiver.status, exporter.receiver.headers = 429, {"Retry-After": "600"}
    exporter.start()
    exporter.receiver.status = 200
    assert exporter.export() is None
    [complaint] = caplog.messages
    assert "HTTP 429" in complaint

    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 600)
    assert exporter.export(1)


def test_a_damaged_ledger_is_named_and_a_new_one_is_started_once_it_is_gone(exporter, caplog):
    ledger = Folders.of_user().metrics
    ledger.parent.mkdir(parents=True)
    ledger.write_text("not a database" * 100)
    exporter.start()
    assert exporter.export() is None
    [complaint] = caplog.messages
    assert str(ledger) in complaint

    ledger.unlink()
    assert exporter.export().resource["service.name"] == "inrun"


def test_a_credential_plugin_signs_each_export(exporter, sandbox, monkeypatch):
    signer = "import requests\nown = requests.Session()\nown.auth = 'me', 'pw'\nsession = lambda: own"
    sandbox.write("signer.py", signer)
    sandbox.write("signer-1.dist-info/METADATA", "Name: signer")
    listing = "[opentelemetry_otlp_credential_provider]\nsigner = signer:session"
    sandbox.write("signer-1.dist-info/entry_points.txt", listing)
    monkeypatch.syspath_prepend(sandbox.project)
    monkeypatch.setenv("OTEL_PYTHON_EXPORTER_OTLP_HTTP_CREDENTIAL_PROVIDER", "signer")
    assert exporter.start().headers["authorization"] == "Basic bWU6cHc="
