"""Events from another harness."""

import json
from contextlib import closing

import pytest

from inrun.limits import DELEGATION_DEPTH
from inrun.server.recorder.posts import Posts, parse
from inrun.server.tcp.refusals import RefusedError
from inrun.settings import Folders
from inrun.store.recordings import PostedSession, Recordings
from tests.support.api import call, events, get, streaming
from tests.support.histories import NOON, SONNET, answer, session_id, transcript, user
from tests.support.server import Server

SECRET = "ghp_" + "a1B2" * 9


def event(name, at, kind, /, **fields):
    return {"id": name, "at": NOON + at, "type": kind, **fields}


def post(*posted, session="nightly", **fields):
    return call("/events", "POST", {"session": session, "events": posted, **fields})


def test_posted_events_are_redacted_counted_once_and_served_as_a_session_after_a_restart(sandbox):
    transcript("a1", user(at=-9), answer("m1", -8))
    server = Server(sandbox)
    running = event("c1", 2, "call", tool="task", target="Review", child="helper", state="running")
    first = [
        event("p1", 0, "prompt", text=f"Deploy with {SECRET}"),
        event("r1", 1, "request", model=SONNET, usage={"input": 1000}),
        running,
        event("c2", 3, "call", agent="helper", tool="cat", kind="read", target="/a", result="line\n" * 900),
    ]
    assert post(*first, host="mine") == (
        200,
        {"session": "nightly", "added": 4, "updated": 0, "unchanged": 0},
    )
    assert post(*first)[1]["unchanged"] == 4
    with streaming() as receive:
        assert receive()["graph"]["agents"][1].items() >= {"delegated_by": "c1", "label": "Review"}.items()
        assert post(running | {"state": "failed", "result": "API Error: 500"})[1]["updated"] == 1
        assert [(each["seq"], each["state"]) for each in receive()["items"]] == [(3, "failed")]

    server.restart()
    listed = events(session="nightly")
    assert [each["id"] for each in listed] == ["p1", "r1", "c1", "c2"]
    assert (listed[1]["cost_usd"], listed[3]["chars"]) == (pytest.approx(0.003), 4500)
    assert get("/sessions")["items"][0].items() >= {"id": "nightly", "host": "mine", "agents": 2}.items()
    assert get("/audit")["runs"][0]["findings"][0]["check"] == "error"
    assert "Deploy with" in get("/handoff")["markdown"]
    stored = b"".join(path.read_bytes() for path in Folders.of_user().data.glob("recordings.db*"))
    assert b"Deploy with [redacted]" in stored and b"line\\n" * 100 not in stored
    assert SECRET.encode() not in stored

    closed = sandbox.write("closed/.inrun-disable", "").parent
    assert post(*first, session="other", project=str(closed))[0] == 403
    assert post(*first, session=session_id("a1"))[0] == 409
    assert post(event("p2", 9, "prompt", text="Good"), event("p3", 9, "prompt"))[0] == 400
    assert (len(events()), get("/sessions")["total"]) == (4, 2)


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (event("e", 0, "prompt"), "field `text` - at `$.events[0]`"),
        (event("e", 0, "thought"), "`$.events[0].type`"),
        (event("e", NOON * 1000, "prompt", text=""), "`$.events[0].at`"),
        (event("e e", 0, "prompt", text=""), "`$.events[0].id`"),
        (event(SECRET, 0, "prompt", text=""), "`$.events[0].id`"),
        (event("e", 0, "request", model="m", usage={"input": -1}), "`$.events[0].usage.input`"),
        (event("e", 0, "call", tool="t", exitcode=1), "unknown field `exitcode`"),
        (event("e", 0, "call", tool="t", child="main"), "`child`"),
    ],
)
def test_a_bad_event_is_refused_with_the_name_of_its_field(bad, named):
    with pytest.raises(RefusedError) as refusal:
        parse(json.dumps({"session": "s", "events": [bad]}).encode())
    assert named in str(refusal.value)


def body_of(*posted):
    return json.dumps({"session": "s", "events": posted}).encode()


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize(
    ("written", "read"),
    [
        (rb"cut \ud83d", "cut \ufffd"),
        (rb"\uDE00 cut", "\ufffd cut"),
        (rb"\ud83d\ud83d\ude00 \\ud83d", "\ufffd\U0001f600 \\ud83d"),
    ],
)
def test_a_byte_order_mark_and_half_an_emoji_are_read(start, written, read):
    body = start + body_of(event("e", 0, "prompt", text="TEXT")).replace(b"TEXT", written)
    assert parse(body).events[0].text == read


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (body_of(event("e", 0, "prompt", text="")).decode().encode("utf-16"), "is UTF-16"),
        (body_of(event("e", 0, "prompt", text="TEXT")).replace(b"TEXT", b"caf\xe9"), "(Invalid|not) UTF-8"),
        (body_of(event("\ud83d", 0, "prompt", text="")), r"events\[0\].id"),
        (b'{"events": [{"x":' + b"[" * 100_000, "nested too deeply"),
    ],
    ids=["utf-16", "latin-1", "half an emoji in an id", "deep"],
)
def test_an_unreadable_body_is_refused_for_its_real_cause(body, cause):
    with pytest.raises(RefusedError, match=cause):
        parse(body)


def chain(depth):
    return [
        event(f"c{n}", n, "call", tool="task", agent=f"a{n}" if n else "main", child=f"a{n + 1}")
        for n in range(depth)
    ]


def test_a_chain_past_the_limit_is_refused_whole_however_it_is_posted():
    posts, links = Posts(Folders.of_user()), chain(DELEGATION_DEPTH + 1)
    with pytest.raises(RefusedError, match="a101 is more than 100 delegations deep"):
        posts.add(parse(body_of(*chain(1500))))
    assert posts.listing() == []

    assert posts.add(parse(body_of(*links[:50], *links[51:])))["added"] == DELEGATION_DEPTH
    with pytest.raises(RefusedError, match="delegations deep"):
        posts.add(parse(body_of(links[50])))
    assert posts.add(parse(body_of(links[50], links[-1] | {"child": "a1"})))["added"] == 1


def test_a_deeper_chain_that_an_earlier_version_stored_is_served(sandbox):
    stored = [(each["id"], json.dumps(each).encode()) for each in chain(1500)]
    with closing(Recordings(Folders.of_user().recordings)) as recordings:
        recordings.post(PostedSession("s", "mine", ""), stored)
    Server(sandbox)
    snapshot = get("/snapshot")
    assert (len(snapshot["graph"]["agents"]), len(snapshot["audit"]["runs"])) == (1501, 1500)
