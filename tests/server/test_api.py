"""The API on the hosts' history."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import psutil

from inrun.settings import Folders
from tests.support.api import call, events, fetch, get, streaming, token
from tests.support.files import source
from tests.support.histories import (
    answer,
    append,
    lines,
    opencode_answer,
    opencode_database,
    opencode_prompt,
    opencode_session,
    session_id,
    transcript,
    user,
)
from tests.support.otlp import server_port
from tests.support.server import Server, inrun, inrun_json
from tests.support.simulated_opencode import Host, Session
from tests.support.waiting import eventually

PYTEST = {"type": "tool_use", "id": "call-1", "name": "Bash", "input": {"command": "pytest"}}
RESULT = {"type": "tool_result", "tool_use_id": "call-1", "content": "3 passed in 1s"}


def brief(items):
    return [(event["seq"], event.get("state") or event["type"]) for event in items]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_routes_give_what_the_commands_give_in_pages_and_at_any_moment(sandbox):
    done = answer("m2", 4, content=[{"type": "text", "text": "All tests pass."}])
    transcript("a2", user("Old", -90), answer("m0", -80))
    transcript("a1", user(), answer("m1", content=[PYTEST]), user([RESULT], 3), done)
    opencode_database(opencode_session("ses_1", opencode_prompt(at=-50), opencode_answer(-40), at=-50))
    Server(sandbox)

    snapshot = get("/snapshot", limit=3)
    assert (snapshot["session"]["id"], snapshot["seq"]) == (session_id("a1"), 4)
    for panel in ("graph", "efficiency", "audit", "handoff"):
        assert get(f"/{panel}", session="a1") == snapshot[panel]
    assert snapshot["handoff"]["markdown"] == inrun_json(sandbox, "handoff", "a1")["markdown"]
    score = inrun_json(sandbox, "score", "a1")
    del score["tune"]  # It is about all history, not this session.
    assert snapshot["efficiency"].items() > score.items()
    assert snapshot["efficiency"]["carrying"]["call-1"]["requests"] == 1
    assert snapshot["audit"]["main"] == {"reports": 1, "partly_checked": 0, "findings": []}
    assert call("/suggest", "POST")[1]["advice"] == snapshot["efficiency"]["advice"]

    last = get("/events", cursor=snapshot["events"]["next"])
    assert (brief(last["items"]), last["next"]) == ([(4, "request")], None)
    past = get("/snapshot", seq=2)
    assert (past["seq"], past["session"]["events"], past["session"]["requests"]) == (2, 4, 1)
    assert "All tests pass" in snapshot["handoff"]["markdown"]
    assert "All tests pass" not in past["handoff"]["markdown"]
    assert get("/snapshot", seq=0)["events"] == {"items": [], "next": None}

    eventually(lambda: all(row["scored"] for row in get("/sessions")["items"]))
    first = get("/sessions", limit=2)
    rows = first["items"] + get("/sessions", cursor=first["next"])["items"]
    assert [row["id"] for row in rows] == [session_id("a1"), "ses_1", session_id("a2")]
    assert rows[0].items() >= {name: snapshot["session"][name] for name in ("score", "cost_usd")}.items()

    for query, status, cause in (
        ({"session": "b"}, 404, "No session's id starts with 'b'"),
        ({"session": "a"}, 400, "2 sessions start with"),
        ({"limit": 20_001}, 400, "`limit` cannot be"),
        ({"seq": "-1"}, 400, "`seq` cannot be"),
        ({"sesion": "a1"}, 400, "Unknown parameter 'sesion'"),
    ):
        refusal = call("/events", **query)
        assert refusal[0] == status and cause in refusal[1]["error"]


def test_a_stream_follows_a_transcript_and_resumes_after_a_kill_with_every_number_kept(sandbox):
    path = transcript("a1", user(), answer("m1", 5, content=[PYTEST]))
    server = Server(sandbox)
    with streaming(limit=2) as receive:
        assert brief(receive()["events"]["items"]) == [(1, "prompt"), (2, "request")]
        assert brief(receive()["items"]) == [(3, "running")]
        transcript("a1", user("Written late", 2), agent="late")
        assert brief(receive()["items"]) == [(4, "prompt")]
        append(path, lines(answer("m1", 5, output=99)))
        assert [(event["seq"], event["usage"]["output"]) for event in receive()["items"]] == [(2, 99)]
    before = events()

    [recorder] = psutil.Process(server.process.pid).children()
    assert recorder.nice() > psutil.Process(server.process.pid).nice()
    server.kill()
    eventually(lambda: has_ended(recorder))
    append(path, lines(user([RESULT], 6), answer("m2", 7)))
    server.start()

    with streaming(session="a1", after=4) as receive:
        assert brief(receive()["events"]["items"]) == [(5, "request")]
        assert brief(receive()["items"]) == [(2, "request"), (3, "ok")]
        assert [event["id"] for event in events()[:-1]] == [event["id"] for event in before]
        transcript("a1", user())
        assert receive().items() >= {"type": "snapshot", "seq": 2}.items()


def test_an_opted_out_project_is_not_indexed_listed_or_followed(sandbox):
    closed, open_ = (sandbox.write(f"{name}/a.py", "").parent for name in ("closed", "open"))
    (closed / ".inrun-disable").touch()
    transcript("a1", user("Confidential", cwd=str(closed)), answer("m1"))
    path = transcript("b2", user(cwd=str(open_)), answer("m2"))
    Server(sandbox)
    assert call("/events", session="a1")[0] == 404
    assert [row["id"] for row in get("/sessions")["items"]] == [session_id("b2")]
    with closing(sqlite3.connect(Folders.of_user().history)) as index:
        assert index.execute("SELECT count(*) FROM sources").fetchone() == (1,)
    with streaming(session="b2") as receive:
        assert receive()["seq"] == 2
        (open_ / ".inrun-disable").touch()
        append(path, lines(answer("m3", 9)))
        assert "opted out" in receive()["error"]


def test_the_recorder_starts_only_when_asked_and_again_after_it_dies(sandbox):
    server = psutil.Process(Server(sandbox).process.pid)
    assert server.children() == []
    assert call("/snapshot") == (404, {"error": "No session was recorded yet."})
    [recorder] = server.children()
    os.kill(recorder.pid, signal.SIGKILL)
    eventually(lambda: call("/sessions")[0] == 200)
    assert [child.pid != recorder.pid for child in server.children()] == [True]


def test_the_printed_address_opens_the_page_and_a_token_in_a_query_opens_no_data_route(sandbox):
    printed = Server(sandbox).process.stdout
    address = f"http://127.0.0.1:{server_port()}/?token={token()}"
    assert printed.index(address) < printed.index("is ready")
    browser = sandbox.write("browser", f'#!/bin/sh\necho "$1" >{sandbox.project}/opened\n')
    browser.chmod(0o700)
    assert inrun(sandbox, "open", env={"BROWSER": str(browser)}).stdout.strip() == address
    # No file, which a browser from Snap or Flatpak could not read, and no token.
    opened, _, view = (sandbox.project / "opened").read_text().strip().partition("#")
    origin, _, ticket = opened.partition("/?ticket=")
    assert view == "overview"
    transcript("a1", user(), answer("m1"))
    inrun(sandbox, "open", env={"BROWSER": str(browser)})
    assert "#" not in (sandbox.project / "opened").read_text()  # The run that is at work.
    assert origin == f"http://127.0.0.1:{server_port()}" and token() not in ticket

    bare = {"Authorization": None}
    assert fetch(f"/sessions?ticket={ticket}", bare)[0] == fetch(f"/?token={ticket}", bare)[0] == 401
    assert fetch(f"/?ticket={ticket}", bare | {"Host": "example.com"})[0] == 403
    assert fetch("/ticket", method="POST")[0] == 404
    status, headers, _ = fetch(f"/?ticket={ticket}", bare)
    assert (status, origin + headers["Location"], headers["Cache-Control"]) == (303, address, "no-store")
    status, headers, _ = fetch(f"/?token={token()}", bare)
    assert (status, headers["Referrer-Policy"]) == (200, "no-referrer")
    assert "default-src 'none'; script-src 'self';" in headers["Content-Security-Policy"]
    assert fetch("/vendor/libraries.js", bare)[0] == 200
    for path, headers, status in (
        ("/", bare, 401),
        (f"/?ticket={ticket}", bare, 401),
        ("/?ticket=", bare, 401),
        ("/stream?token=wrong", bare, 401),
        (f"/sessions?token={token()}", bare, 401),
        ("/vendor/libraries.js", {"Host": "example.com"}, 403),
        ("/stream", {"Origin": "http://example.com"}, 403),
        ("/../view.py", {}, 404),
        ("/vendor/..%2F..%2Fweb%2Fvendor%2Flibraries.js", {}, 404),
        ("/stream", {}, 400),
    ):
        refusal = fetch(path, headers)
        assert refusal[0] == status and json.loads(refusal[2])["error"], path


def test_open_without_a_server_says_how_to_start_one(sandbox):
    process = inrun(sandbox, "open")
    assert process.exit_code == 1 and "inrun setup" in process.stderr


def test_the_overview_gives_the_savings_and_coverage_of_the_commands(sandbox):
    Server(sandbox, "--optimize", "--host", "opencode")
    with closing(Host(sandbox)) as host:
        session = Session(host, {"a.py": source()})
        session.read("a.py")
        session.read("a.py")
    overview = get("/overview")

    assert overview["savings"] == inrun_json(sandbox, "savings")["totals"]
    assert (overview["savings"]["folds"], overview["optimize"], overview["tune"]) == (1, True, None)
    assert overview["overall"] == inrun_json(sandbox, "savings")["overall"]
    assert overview["overall"]["usd_saved"] == overview["savings"]["usd_saved"]
    assert overview["processes"] == inrun_json(sandbox, "status")["processes"]
