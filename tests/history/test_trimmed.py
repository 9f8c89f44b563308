"""A session that was trimmed reads as one session, and a trim as a trim."""

import json
from contextlib import closing

import pytest
from typer.testing import CliRunner

from inrun.cli.app import app
from inrun.history import load
from inrun.hosts.claude.context import Context
from inrun.hosts.claude.digest import skim
from inrun.hosts.claude.records import decode_record
from inrun.hosts.opencode.result_keys import result_key
from inrun.server.view import view_of
from inrun.settings import Folders
from inrun.store import Store
from inrun.store.requests import LiveSession
from inrun.store.trims import Trim
from inrun.trace import Carried, Failure, Prompt, Removal, Request, SentRequest, ToolCall, Usage
from tests.support.files import source
from tests.support.histories import (
    NOON,
    SONNET,
    append,
    lines,
    listed,
    opencode_answer,
    opencode_database,
    opencode_session,
    totals,
    transcript,
)
from tests.support.trimmed import PREFIX, Trimmed


@pytest.fixture(params=[True, False], ids=["rows kept", "rows built"])
def talk(request):
    return Trimmed(request.param)


def printed(command):
    result = CliRunner().invoke(app, command.split())
    assert result.exit_code == 0, result.output
    return result.stdout


def json_of(command):
    return json.loads(printed(f"{command} --json"))


def work(talk, trims=True):
    """Some of everything, with two trims in the main agent and one in a subagent."""
    talk.say()
    first, second = talk.read("a"), talk.read("b")
    written = talk.call("Write", {"file_path": "/p/shop/new.py", "content": source()}, "Created")
    talk.call("Bash", {"command": "pytest"}, "Exit code 1\n1 failed", failed=True)
    helper = Trimmed(talk._keeps_rows, "s", talk.at)
    helper.say("Look around")
    looked = helper.read("c")
    helper.read("d")
    if trims:
        helper.trim([looked])
    helper.answer({"type": "text", "text": "Found it."})
    talk.call("Agent", {"prompt": "Look around"}, "Found it.", agentId="one", status="completed")
    talk.interrupt()
    talk.say("And the tax")
    for results, inputs in (([first], [written]), ([second], [])):
        if trims:
            talk.trim(results, inputs)
        talk.call("Bash", {"command": "ls"}, "a.py")
    talk.answer({"type": "text", "text": "Done."})
    return helper


def write(name, talk, helper=None):
    if helper:
        transcript(name, *helper.rows, agent="one")
    return transcript(name, *talk.rows)


def test_nothing_is_counted_twice(talk):
    helper = work(talk)
    write("a", talk, helper)
    (entry,) = listed()
    billed = talk.billed + helper.billed
    assert (entry.totals.requests, entry.totals.unkept_runs, entry.compactions) == (len(billed), 0, [])
    assert entry.usage.prompt == sum(sum(usage.values()) for usage in billed)
    assert entry.usage.cache_write_1h == 0
    session = load(entry)
    counts = [len(list(session.each(kind))) for kind in (Request, ToolCall, Prompt, Failure)]
    assert (counts, len(session.delegations)) == ([len(billed), 9, 3, 1], 1)
    assert [(each.cause, each.calls, each.inputs) for each in session.each(Removal)] == [
        ("trim", ("m-call-0",), ("m-call-2",)),
        ("trim", ("m-call-1",), ()),
        ("trim", ("s-call-0",), ()),
    ]


def test_the_reports_tell_of_the_same_work_as_without_trims(talk):
    def told(talk, trims):
        write("a", talk, work(talk, trims))
        handoff, replay = json_of("handoff a"), json_of("replay")["totals"]
        runs = json_of("audit a")
        facts = [handoff[name] for name in ("objective", "observed", "files", "command_count")]
        return facts, runs, replay["read_chars"], replay["folds"], json_of("score a")["score"]

    assert told(talk, trims=True) == told(Trimmed(), trims=False)


@pytest.mark.parametrize(("pause", "cause", "first_rate"), [(0, "trim", 0.1), (600, "idle", 1.25)])
def test_a_trim_has_its_cost_and_its_gain(talk, pause, cause, first_rate):
    talk.say()
    old = talk.read("a")
    talk.read("b")
    talk.read("c")
    talk.pause(pause)
    tokens = talk.trim([old])
    talk.call("Bash", {"command": "ls"}, "a.py")
    talk.answer()
    write("a", talk)
    report = json_of("report a")
    (trim,), (rebuild,) = report["trims"], report["rebuilds"]
    sent_again = sum(talk.billed[2].values()) - tokens - PREFIX
    assert (trim["tokens"], rebuild["cause"]) == (pytest.approx(tokens, abs=2), cause)
    assert trim["cost"]["billed_tokens"] == pytest.approx(0 if pause else sent_again * 1.15, abs=3)
    assert trim["gain"]["billed_tokens"] == pytest.approx(tokens * (first_rate + 0.1), abs=3)
    assert sum(part["cost_usd"] for part in report["parts"].values()) == pytest.approx(
        report["total"]["cost_usd"]
    )
    assert "Spared since" in printed("report a")
    events = view_of(Folders.of_user(), load(listed()[0])).events
    assert [event["trim"]["gain"] for event in events if event["type"] == "removal"] == [trim["gain"]]


def test_reading_trimmed_lines_again_is_no_waste(talk):
    talk.say()
    talk.trim([talk.read("a")])
    talk.read("a")
    talk.answer()
    write("a", talk)
    assert not json_of("score a")["metrics"]["redundant_rereads"]["offenders"]


def test_a_compaction_beside_trims_is_one_and_ends_their_gain(talk):
    talk.say()
    tokens = talk.trim([talk.read("a"), talk.read("b")][:1])
    talk.answer()
    talk.compact()
    talk.trim([talk.read("c"), talk.read("d")][:1])
    talk.answer()
    write("a", talk)
    (entry,) = listed()
    session = load(entry)
    assert [each.cause for each in session.each(Removal)] == ["trim", "compaction", "trim"]
    assert (len(entry.compactions), len(list(session.each(Prompt)))) == (1, 2)
    assert json_of("report a")["trims"][0]["gain"]["billed_tokens"] == pytest.approx(tokens * 0.1, abs=1)


def test_a_fork_has_the_copy_as_its_history_and_pays_only_for_its_own(talk):
    helper = work(talk)
    fork = talk.fork()
    fork.say("Try another way")
    fork.call("Bash", {"command": "make"}, "ok")
    write("a", talk, helper)
    path = write("b", fork)
    assert totals().requests == len(talk.billed) + len(helper.billed) + 1
    report, handoff = json_of("report b"), json_of("handoff b")
    assert (report["requests"], report["trims"], report["lower_bound"]) == (1, [], False)
    assert (handoff["objective"]["text"], handoff["observed"]["compactions"]) == ("Fix the cart", 0)
    session = load(next(entry for entry in listed() if entry.id.startswith("b")))
    assert [call.target for call in session.calls(copied=False)] == ["make"]
    # Without its original, it is billed for what follows the copy.
    assert totals(path).requests == 3


def test_a_rewind_into_the_copy_drops_only_what_came_after(talk):
    talk.say()
    old = talk.read("a")
    talk.answer()
    talk.say("Now b")
    dropped = [talk.read("b")]
    talk.trim([old])
    dropped.append(talk.read("c"))
    talk.rewind_to_before("Now b")
    talk.say("No, d")
    latest = talk.read("d")
    write("a", talk)
    removals = [(each.cause, list(each.calls)) for each in load(listed()[0]).each(Removal)]
    assert removals == [("trim", [old]), ("rewind", dropped)]
    assert [item.id for item in follow(talk).items()] == [old, latest]


def test_what_is_new_between_a_trim_and_its_request_is_kept(talk):
    talk.say()
    old = talk.read("a")
    talk.answer()
    talk.say("Only in the copy")
    talk.rows.pop()
    talk.trim([old])
    talk.interrupt()
    talk.say("Go on")
    talk.answer()
    write("a", talk)
    session = load(listed()[0])
    assert [each.text for each in session.each(Prompt)] == ["Fix the cart", "Only in the copy", "Go on"]
    assert len(list(session.each(Failure))) == 1


def test_a_skim_that_goes_on_after_each_line_finds_the_same(talk):
    work(talk)
    whole = skim(write("a", talk))[0]
    path, so_far = transcript("a"), ()
    for row in talk.rows:
        append(path, lines(row))
        so_far = skim(path, *so_far)
    assert (so_far[0].requests, so_far[0].compactions) == (whole.requests, [])


def follow(talk):
    context = Context(is_subagent=False)
    for row in talk.rows:
        context.add(decode_record(json.dumps(row).encode()))
    return context


def test_the_settings_hooks_see_what_a_trim_left_and_fold_only_against_what_followed(talk):
    talk.say()
    old, kept = talk.read("a"), talk.read("b")
    talk.trim([old])
    new = talk.read("c")
    context = follow(talk)
    seen = [(item.id, item.cleared, item.stale, bool(item.activity)) for item in context.items()]
    assert seen == [(old, True, True, False), (kept, False, True, False), (new, False, False, True)]
    assert context.epoch == ""


@pytest.mark.parametrize(("part", "counts"), [("", (1, 0)), ("/input", (0, 1)), ("/thinking", (0, 0))])
def test_on_opencode_the_store_tells_of_a_trim(part, counts):
    def tokens(read, write):
        return {"input": 0, "output": 0, "cache": {"read": read, "write": write}}

    call = {"type": "tool", "tool": "bash", "callID": "one", "state": {"status": "completed", "output": ""}}
    answers = (
        opencode_answer(1, parts=[call], tokens=tokens(0, 30_000)),
        opencode_answer(5, tokens=tokens(9000, 15_000)),
    )
    opencode_database(opencode_session("a", *answers))
    assert [each["cause"] for each in json_of("report a")["rebuilds"]] == ["changed_prefix"]
    key = result_key(next(load(listed()[0]).each(ToolCall))) + part
    with closing(Store(Folders.of_user().database)) as store, store.transaction():
        store.trims.add("a", Trim(key, "", "", 24_000, model=SONNET))
        sent = SentRequest("r", NOON + 5, "", "", SONNET, Usage(), Carried(), newly_trimmed=(key,))
        store.requests.add(LiveSession("a", "opencode", "/p/shop"), sent)
    report = json_of("report a")
    assert [each["cause"] for each in report["rebuilds"]] == ["trim"]
    assert [(each["results"], each["inputs"], each["tokens"]) for each in report["trims"]] == [
        (*counts, 6000)
    ]
