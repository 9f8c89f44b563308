"""An event's whole texts, read from the host's files."""

from inrun.analysis.timeline import in_order
from inrun.analysis.timeline.texts import texts_of, texts_of_runs
from inrun.history import load
from inrun.limits import RESULT_CHARS
from inrun.settings import Folders
from tests.history.test_delegations import called, launched, notification, session_of
from tests.support.api import call, events, fetch, get
from tests.support.histories import (
    NOON,
    answer,
    listed,
    opencode_answer,
    opencode_database,
    opencode_prompt,
    opencode_session,
    transcript,
    user,
)
from tests.support.server import Server

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"
FILLER = "A line of no interest.\n" * 200
LONG, SHOWN = (f"{FILLER}{middle} <b>rarity</b>\n{FILLER}The end." for middle in (SECRET, "[redacted]"))


def plain(texts):
    assert not any(each["cut"] for each in texts.values())
    return {name: each["text"] for name, each in texts.items()}


def of_the_call(*records):
    session = session_of(*records)
    return texts_of(session, in_order(session)[-1])


def test_each_kind_of_text_comes_whole_and_redacted_and_is_not_stored(sandbox):
    said = [{"type": "text", "text": LONG}]
    ending = user(notification("a1", "completed", LONG), 9)
    write = called("call-2", "Write", 3, LONG, file_path="/p/a.py", content=LONG)
    transcript("a", user(LONG), *launched(), *write, answer("m", 5, content=said), ending)
    opencode_database(opencode_session("ses_1", opencode_prompt(LONG), opencode_answer(parts=said)))
    Server(sandbox)

    def texts(session):
        return [plain(get("/text", session=session, event=each["id"])) for each in events(session=session)]

    prompt, _, run, _, written, answered, _ = texts("a")
    assert [prompt, answered] == texts("ses_1") == [{"prompt": SHOWN}, {"answer": SHOWN}]
    assert run == {"prompt": "Report the bug", "answer": SHOWN}
    assert written == {"input": f"file_path: /p/a.py\ncontent:\n{SHOWN}", "output": SHOWN}
    stored = [path for path in Folders.of_user().database.parent.rglob("*") if path.is_file()]
    assert stored and not any(b"rarity" in path.read_bytes() for path in stored)


def test_each_refusal_names_its_cause(sandbox):
    project = sandbox.write("shop/a.py", "").parent
    gone = transcript("a", user(), *called("call-1", "Bash", 1, "ok", command="ls"))
    transcript("b", user(cwd=str(project)), answer("m2"))
    Server(sandbox)
    posted = {"id": "p", "at": NOON, "type": "prompt", "text": LONG}
    assert call("/events", "POST", {"session": "nightly", "events": [posted]})[0] == 200

    def refusal(**query):
        status, body = call("/text", **query)
        return f"{status} {body['error']}"

    assert fetch("/text?session=a&event=call-1", {"Authorization": None})[0] == 401
    assert refusal(session="a").startswith("400 `event` is missing")
    assert refusal(session="a", event="other").startswith("404 The session's files hold no event")
    assert refusal(session="nightly", event="p").startswith("404 This session was posted")

    [first, _] = events(session="b")
    (project / ".inrun-disable").touch()
    # Which of the two depends on whether a scan has dropped the session yet.
    assert refusal(session="b", event=first["id"]).startswith(("403 The project has opted", "404 No session"))

    assert get("/text", session="a", event="call-1")["output"]["text"] == "ok"
    gone.unlink()
    assert refusal(session="a", event="call-1").startswith("410 The coding agent has deleted")


def test_a_secret_is_found_in_nested_arguments():
    arguments = {"edits": [{"new": "a = 1\nDB_PASSWORD=hunter2hunter2"}], "auth": {"password": "tr0ub4dor3x"}}
    assert plain(of_the_call(*called("call-1", "mcp__db__set", 1, "ok", retries=3, **arguments)))[
        "input"
    ] == ("retries: 3\nedits.new:\na = 1\nDB_PASSWORD=[redacted]\nauth.password: [redacted]")


def test_a_text_past_the_limit_is_left_out():
    texts = of_the_call(*called("call-1", "Bash", 1, "x" * (RESULT_CHARS + 1), command="yes"))
    assert texts["output"] == {"text": "", "chars": RESULT_CHARS + 1, "cut": True}
    assert texts["input"]["text"] == "command: yes"


def test_an_exported_answer_is_redacted_before_it_is_cut():
    start = "word " * 9997
    transcript(
        "a", user(), *launched(), user(notification("a1", "completed", f"{start}{SECRET} {FILLER}"), 9)
    )
    exported = texts_of_runs(load(listed()[0]))["call-1"]["answer"]
    assert exported["cut"] and exported["text"] == f"{start}[redacted] A li"
