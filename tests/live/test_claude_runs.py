"""What the real Claude Code cannot be made to do on demand."""

import json
import sys
import time

import pytest

from inrun.hosts.claude.install import script_path
from inrun.settings import Folders
from tests.support.files import source
from tests.support.server import Server, inrun_json
from tests.support.simulated_claude import STUB, Finished, Session, a_command
from tests.support.waiting import eventually


@pytest.fixture
def session(sandbox):
    Server(sandbox, "--optimize", "--host", "claude-code")
    session = Session(sandbox, {f"{name}.py": source(name=name) for name in "abcdefghijklm"})
    session.say()
    return session


def cut_results(session, ids):
    session.record("attachment", attachment={"type": "tool_results_cut", "callIds": ids})


def microcompact(session, ids):
    session.record("system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ids})


def replace_content(session, ids):
    replacements = [
        {"kind": "tool-result", "toolUseId": each, "replacement": "<persisted-output>"} for each in ids
    ]
    session.unwritten += (
        json.dumps({"type": "content-replacement", "replacements": replacements}).encode() + b"\n"
    )
    session.flush()


def move_to_files(session, ids):
    folder = session.transcript.with_suffix("") / "tool-results"
    folder.mkdir(parents=True)
    for each in ids:
        (folder / f"{each}.txt").touch()


@pytest.mark.parametrize("clear", [cut_results, microcompact, replace_content, move_to_files])
def test_a_cleared_result_is_no_source_and_the_note_that_needed_it_is_named_once(session, clear):
    assert [session.read(name) for name in ("a.py", "b.py", "a.py")] == ["whole", "whole", "folded"]
    clear(session, session.calls[:1])
    session.read("c.py")
    assert len(session.notices) == 1
    assert 'a.py" lines 2-121' in session.notices[0]
    assert [session.read(name) for name in ("b.py", "a.py")] == ["folded", "whole"]
    assert len(session.notices) == 1


def test_a_result_that_is_cleared_before_it_is_on_disk_is_no_source(session):
    session.lags = True
    assert [session.read("a.py"), session.read("b.py")] == ["whole", "whole"]
    move_to_files(session, session.calls[:1])
    assert [session.read("b.py"), session.read("a.py")] == ["folded", "whole"]


def test_an_agent_of_a_workflow_is_followed_in_its_own_folder(session):
    session.become_subagent("workflows/wf_1/agent-a1.jsonl")
    session.say()
    assert [session.read("a.py"), session.read("a.py")] == ["whole", "folded"]


def test_a_note_that_is_cleared_with_its_result_and_source_is_named_too(session):
    """The note stands beside the result, so it stays."""
    assert [session.read("a.py"), session.read("a.py")] == ["whole", "folded"]
    cut_results(session, session.calls)
    session.say()
    assert len(session.notices) == 1


@pytest.mark.parametrize(("idle_seconds", "form", "notices"), [(3000, "folded", 0), (4000, "whole", 1)])
def test_after_a_long_idle_gap_nothing_older_is_a_source(session, idle_seconds, form, notices):
    session.read_together(*((name, 1, 2000) for name in session.files))
    assert session.read("a.py") == "folded"
    session.seconds_ago = idle_seconds
    session.record("assistant", message={"id": "last", "content": "Done."})
    session.seconds_ago = 0
    session.say()
    assert len(session.notices) == notices
    assert [session.read("m.py"), session.read("b.py")] == [form, form]
    assert len(session.notices) == notices


def test_a_result_that_was_delivered_is_a_source_before_it_is_on_disk(session):
    session.lags = True
    assert [session.read("a.py"), session.read("a.py")] == ["whole", "folded"]
    session.flush()
    assert session.read("a.py") == "whole"
    assert not session.notices


def test_nothing_is_folded_until_the_prompt_is_on_disk_since_it_may_follow_a_rewind(session):
    before = session.tip
    session.read("a.py")
    session.read("b.py")
    session.tip, session.lags = before, True
    session.say()
    assert session.read("a.py") == "whole"
    session.lags = False
    assert [session.read("b.py"), session.read("a.py")] == ["whole", "folded"]


def test_a_fold_waits_for_the_file_of_a_new_subagent(session):
    session.become_subagent("agent-a1.jsonl")
    session.lags = True
    assert session.read_ahead_of_a_flush("a.py", "a.py") == ["whole", "folded"]


def test_a_transcript_that_never_comes_is_waited_for_only_once(session):
    def seconds_of_a_reread():
        start = time.monotonic()
        assert session.read("a.py") == "whole"
        return time.monotonic() - start

    session.become_subagent("agent-a1.jsonl")
    session.lags = True
    session.read("a.py")
    assert seconds_of_a_reread() > 0.3
    eventually(lambda: seconds_of_a_reread() < 0.3)


def test_a_read_that_outruns_the_record_of_a_compaction_is_no_refetch(session):
    assert [session.read("a.py"), session.read("a.py")] == ["whole", "folded"]
    session.lags = True
    session.compact()
    assert session.read_ahead_of_a_flush("a.py", "a.py") == ["whole", "folded"]


def test_a_torn_line_counts_once_it_is_whole(session):
    session.read("a.py")
    session.lags = True
    session.say()
    session.flush(40)
    assert session.read("a.py", 1, 50) == "whole"
    session.lags = False
    assert session.read("a.py", 60, 50) == "folded"


def test_nothing_before_a_damaged_line_is_a_source(session):
    session.read("a.py")
    session.lags = True
    session.record("attachment")
    session.unwritten, session.lags = b"{damaged\n", False
    session.say()
    assert [session.read("a.py"), session.read("a.py")] == ["whole", "folded"]


def test_a_rewritten_transcript_is_read_anew(session):
    session.read("a.py")
    kept, tip = session.transcript.read_bytes(), session.tip
    session.read("b.py")
    session.transcript.write_bytes(kept)
    session.tip = tip
    assert [session.read("b.py"), session.read("a.py")] == ["whole", "folded"]


def test_a_note_whose_source_loses_its_name_within_the_batch_is_named(session):
    session.read("a.py", 1, 40)
    session.files["a.py"] = "first\n" + session.files["a.py"].replace("a_039", "last")
    assert session.read_together(("a.py", 5, 30), ("a.py", 1, 40)) == ["folded", "whole"]
    assert len(session.notices) == 1


@pytest.mark.parametrize("client", ["perl", "curl"] if sys.platform == "linux" else ["curl"])
def test_each_client_carries_any_text_and_prints_nothing_for_a_stalled_server(sandbox, client):
    server = Server(sandbox, "--optimize", "--host", "claude-code")
    script = script_path(Folders.of_user())
    other = {"perl": "curl -q", "curl": "/usr/bin/perl"}[client]
    script.write_text(script.read_text().replace(other, "/absent"))
    session = Session(sandbox, {"größe 😀.py": source(2000, "wért")})
    session.say()

    assert [session.read("größe 😀.py") for _ in range(2)] == ["whole", "folded"]
    assert "größe 😀.py" in session.context[0]
    server.stall()
    assert (session.read("größe 😀.py"), len(session.context)) == ("whole", 1)


def test_folds_are_counted_in_every_session_behind_a_gateway_that_repeats_its_ids(sandbox, session):
    subagent = Session(sandbox, session.files)
    subagent.say()
    subagent.become_subagent("agent-other.jsonl")
    subagent.calls = [""] * 10  # So that its calls have other ids.
    for each in (session, subagent):
        sizes = iter(range(1000, 9000, 1000))
        each.answer_fields = lambda sizes=sizes: {"id": "relay", "usage": {"input_tokens": next(sizes)}}
        assert [each.read(name) for name in ("a.py", "a.py", "b.py")] == ["whole", "folded", "whole"]
    saved = inrun_json(sandbox, "savings")["sessions"]
    assert [(row["requests"], row["folds"], row["billed_input_tokens"]) for row in saved] == [
        (3, 1, 6000)
    ] * 2
    assert all(row["billed_tokens_saved"] > 0 for row in saved)


def test_savings_are_sized_by_the_usage_and_priced_with_its_charges(sandbox, session):
    prompts = iter(range(10_000, 30_000, 2000))
    session.answer_fields = lambda: {
        "model": "claude-opus-4-8",
        "usage": {"input_tokens": next(prompts), "speed": "fast", "inference_geo": "us"},
    }
    for name in ("a.py", "b.py", "c.py", "d.py", "a.py", "e.py"):
        session.read(name)
    saved = inrun_json(sandbox, "savings")["totals"]
    # Each whole read took 2,000 tokens.
    assert saved["billed_tokens_saved"] == pytest.approx(
        saved["chars_saved"] / len(source()) * 2000, rel=0.15
    )
    assert saved["usd_saved"] == pytest.approx(saved["billed_tokens_saved"] * 5e-6 * 2 * 1.1, rel=0.01)


FIRST, SECOND = source(), source().replace("value_060", "other_060")
whatever_the_lag = pytest.mark.parametrize("lags", [True, False], ids=["lagging", "written"])


def a_search(folder, text):
    return Finished("Grep", {"pattern": "compute", "path": folder}, {"content": text})


def a_stub(read):
    return Finished("Read", read.input, STUB)


@whatever_the_lag
def test_a_change_that_is_undone_within_one_answer_shows_in_any_way_of_looking(session, lags):
    def ways(name):
        return (lambda text: session.a_read(name, text)), (lambda text: a_command(f"cat {name}", text))

    for number, (between, last) in enumerate([(0, 0), (1, 1), (0, 1), (1, 0)]):
        look, first = ways(f"{number}.py"), source(name=f"v{number}")
        session.lags = False
        session.answer(look[last](first))
        session.lags = lags
        second = first.replace("_060", "_changed")
        forms = session.answer(look[between](second), a_command("undo", ""), look[last](first))
        assert forms[2] == "whole"


@whatever_the_lag
def test_a_run_that_passes_after_one_that_failed_in_the_same_answer_goes_out_whole(session, lags):
    session.answer(a_command("check", FIRST))
    session.lags = lags
    assert session.answer(a_command("check", "Broken.", fails=True), a_command("check", FIRST))[1] == "whole"


@whatever_the_lag
def test_a_result_of_the_same_answer_is_no_source(session, lags):
    session.lags = lags
    reads = [session.a_read(name, FIRST) for name in ("new.py", "new.py", "copy.py")]
    assert session.answer(*reads) == 3 * ["whole"]
    assert session.answer(reads[2]) == ["folded"]


@whatever_the_lag
def test_calls_that_have_nothing_to_do_with_each_other_fold_in_one_answer(session, lags):
    calls = [a_command("check", source(name="test")), session.a_read("b.py", source(name="b"))]
    calls += [session.a_read("a.py", FIRST, *lines) for lines in ((1, 50), (60, 50))]
    session.answer(*calls)
    session.lags = lags
    assert session.answer(*calls) == 4 * ["folded"]


@whatever_the_lag
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_search_is_not_named_beside_the_same_search_of_another_folder(session, lags, order):
    a, b = a_search("a", source(name="a")), a_search("b", source(name="b"))
    assert [*session.answer(a), *session.answer(a)] == ["whole", "folded"]
    session.lags = lags
    assert session.answer(b, a, order=order) == ["whole", "whole"]
    session.lags = False
    assert session.answer((b, a)[order[-1]]) == ["whole"]
    assert not session.notices


@whatever_the_lag
def test_a_stub_hides_no_change_and_no_folded_read_of_the_same_answer(sandbox, session, lags):
    first, second = session.a_read("a.py", FIRST), session.a_read("a.py", SECOND)
    session.answer(first)
    session.lags = lags
    sandbox.write("a.py", FIRST)
    assert session.answer(second, a_stub(first)) == ["folded", "restored"]


def list_a_hook(file, matcher):
    entry = {"matcher": matcher, "hooks": [{"type": "command", "command": "mask"}]}
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"hooks": {"PostToolUse": [entry]}}))


def test_a_hook_that_comes_during_a_session_ends_the_folds_of_its_tool_for_good(sandbox, session):
    run, settings = a_command("check", FIRST), sandbox.project / ".claude/settings.local.json"
    session.answer(run)
    session.read_together(*((name, 1, 2000) for name in session.files))
    assert session.read("a.py") == "folded"
    list_a_hook(settings, "Read")
    assert [session.read("b.py"), *session.answer(run)] == ["whole", "folded"]
    settings.unlink()
    assert session.read("c.py") == "whole"


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_stub_does_not_bring_back_what_a_hook_masked(sandbox, session, is_listed):
    if is_listed:
        list_a_hook(sandbox.project / ".claude/settings.json", "Read")
    session.after_the_hooks = lambda text: text.replace("value_060", "***")
    read = session.a_read(sandbox.write("a.py", FIRST).name, FIRST)
    assert [session.answer(call) for call in (read, a_stub(read), read)] == 3 * [["whole"]]


def test_a_hook_that_no_file_lists_ends_the_folds_once_it_has_changed_a_result(session):
    run = a_command("check", FIRST)
    assert [*session.answer(run), *session.answer(run)] == ["whole", "folded"]
    session.after_the_hooks = lambda text: text.replace("hunter2", "***")
    session.answer(a_command("env", "KEY=hunter2"))
    assert session.answer(run) == ["whole"]
