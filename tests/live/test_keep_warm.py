"""The real server, and a stand-in for the mod whose time the test sets."""

import http.client
import json
import socket
from contextlib import closing
from datetime import datetime

import pytest

from inrun.settings import Folders
from tests.support.server import Server, inrun, inrun_json
from tests.support.settings import write_settings
from tests.support.waiting import eventually

READ, WRITE = 0.2e-6, 5e-6
PRICES = '[prices."claude-x"]\ninput = 4\noutput = 20\ncache_read = 0.2\ncache_write = 5\n'
MORNING = datetime.now().replace(hour=0, minute=10).timestamp()


@pytest.fixture
def server(sandbox):
    write_settings(PRICES)
    return Server(sandbox, "--keep-warm")


class OpenSession:
    """`spent` has what each ping was billed."""

    def __init__(self, sandbox, name="s", tokens=200_000):
        self._about = {"session": name, "project": str(sandbox.project), "isInteractive": True}
        self.tokens, self.spent, self._token, self._step = tokens, [], None, 0

    def _ask(self, route, **body):
        with closing(http.client.HTTPConnection("inrun")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(Folders.of_user().socket))
            asked = json.dumps({**self._about, "token": self._token, **body})
            connection.request("POST", f"/claude/mod/1/{route}", asked.encode())
            reply = json.load(connection.getresponse())
        if reply.get("needsView"):
            return self._ask(route, **body, view={})
        self._token = reply["token"]
        return reply

    def request(self, at, read=0):
        self._step += 1
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": self.tokens - read}
        answer = {"id": f"{self._about['session']}{self._step}", "step": self._step, "at": at}
        return self._ask("sync", answers=[answer | {"usage": usage | {"model": "claude-x"}}])

    def pause(self, now, **more):
        return self._ask("pause", **{"now": now, "contextTokens": self.tokens, "mayPing": True, **more})

    def report(self, ping, missed=0, added=0, output=2):
        read, written = self.tokens - missed, missed + added
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        self._ask("sync", pings=[{"id": ping, "usage": usage | {"output_tokens": output}}])
        self.spent.append(read * READ + written * WRITE + output * 20e-6)

    def ping(self, now, **billed):
        """Whether one was sent."""
        if ping := self.pause(now).get("ping"):
            self.report(ping, **billed)
        return bool(ping)


def idle_times(start, hours):
    return [start + 271 * n for n in range(1, int(hours * 3600 / 271))]


def test_a_session_left_open_for_a_day_stops_at_half_of_the_rebuild(sandbox, server):
    """The pings of one cost more than expected, so that the cap ends them and not the lack of a gain."""
    dear, usual = OpenSession(sandbox), OpenSession(sandbox, "usual")
    dear.request(MORNING)
    usual.request(MORNING)
    for now in idle_times(MORNING, 24):
        usual.ping(now)
        if dear.ping(now, added=30_000) and len(dear.spent) == 2:
            server.restart("--keep-warm")
    half = 200_000 * (WRITE - READ) / 2
    assert sum(dear.spent[:-1]) < half <= sum(dear.spent)
    assert sum(usual.spent[:-1]) < half and len(usual.spent) > len(dear.spent)
    totals = inrun_json(sandbox, "savings")["totals"]
    assert totals["pings"] == len(dear.spent + usual.spent)
    assert totals["usd_saved"] == pytest.approx(-sum(dear.spent + usual.spent))


def test_sessions_share_the_days_cap_across_a_restart_until_midnight(sandbox, server):
    sessions = [OpenSession(sandbox, name, 900_000) for name in "abc"]
    for hour in range(0, 22, 2):
        for session in sessions:
            session.request(MORNING + hour * 3600)
        for now in idle_times(MORNING + hour * 3600, 0.5):
            for session in sessions:
                session.ping(now)
        if not hour:
            server.restart("--keep-warm")
    spent = [usd for session in sessions for usd in session.spent]
    assert 2 <= sum(spent) < 2 + max(spent)
    assert inrun_json(sandbox, "status")["server"]["keep_warm"]["usd"] == pytest.approx(sum(spent))
    sessions[0].request(MORNING + 26 * 3600)
    assert sessions[0].ping(MORNING + 26 * 3600 + 271)


@pytest.mark.parametrize(
    ("billed", "words"), [({"missed": 190_000}, "billed as a write"), ({"output": 501}, "at length")]
)
def test_a_bad_ping_is_its_sessions_last_and_status_says_why(sandbox, server, billed, words):
    session, other = OpenSession(sandbox), OpenSession(sandbox, "other")
    for start in (MORNING, MORNING + 7200):
        session.request(start)
        for now in idle_times(start, 1):
            session.ping(now, **billed)
        server.restart("--keep-warm")
    assert len(session.spent) == 1
    other.request(MORNING)
    assert other.ping(MORNING + 271)
    said = " ".join(inrun(sandbox, "status").stdout.split())
    assert said.count("No more pings in session") == 1 and "session s: " in said and words in said


def test_a_ping_whose_report_is_lost_is_charged_and_holds_up_others_only_briefly(sandbox, server):
    session, other = OpenSession(sandbox), OpenSession(sandbox, "other")
    session.request(MORNING)
    other.request(MORNING)
    assert session.pause(MORNING + 271)["ping"]
    waiting = other.pause(MORNING + 272)
    assert waiting["askAgain"] and "ping" not in waiting
    assert other.ping(MORNING + 290)
    assert not session.ping(MORNING + 542)
    assert inrun_json(sandbox, "savings")["totals"]["usd_saved"] == pytest.approx(
        -2 * 200_000 * READ, rel=0.01
    )


def test_no_ping_starts_where_it_could_not_keep_the_cache(sandbox, server):
    session, due = OpenSession(sandbox), MORNING + 271
    session.request(MORNING)
    too_early, too_late, rewound = MORNING + 200, MORNING + 298, {"contextTokens": 150_000}
    for now, more in [(too_early, {}), (too_late, {}), (due, rewound), (due, {"isInATurn": True})]:
        assert not session.pause(now, **more).get("ping")
    server.restart()
    assert not session.ping(due)
    server.restart("--keep-warm")
    assert session.ping(due)


def test_the_lines_saving_is_net_of_pings_and_a_long_session_is_read_between_calls(sandbox, server):
    session = OpenSession(sandbox)
    for step in range(40):
        session.request(MORNING + step - 39, read=199_000 * bool(step))
    assert session.ping(MORNING + 271)
    saved = session.request(MORNING + 500, read=199_000)["figures"]["savedUsd"]
    assert saved == pytest.approx(199_000 * (WRITE - READ) - sum(session.spent))
    assert saved == pytest.approx(inrun_json(sandbox, "savings")["totals"]["usd_saved"])

    server.restart("--keep-warm")
    first = session.pause(MORNING + 510)
    assert first["askAgain"] and first["figures"]["savedUsd"] is None
    assert eventually(lambda: session.pause(MORNING + 510)["figures"]["savedUsd"]) == pytest.approx(saved)


def test_status_line_false_sends_no_figures(sandbox):
    write_settings("status_line = false\n")
    Server(sandbox, "--optimize")
    session = OpenSession(sandbox)
    assert "figures" not in session.request(MORNING) | session.pause(MORNING + 400)
