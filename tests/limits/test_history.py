"""History that is too long, too deep, out of range, or no file at all."""

import os
import sqlite3
from contextlib import closing

import pytest

from inrun import limits
from inrun.analysis.checks.observed_actions import observed_actions_of
from inrun.analysis.replay import Levers
from inrun.errors import InrunError
from inrun.fold import FoldStyle
from inrun.history import load, price_of_request
from inrun.hosts import jsonl
from inrun.trace import ToolCall
from tests.support.histories import (
    answer,
    append,
    export,
    lines,
    listed,
    opencode_answer,
    opencode_database,
    opencode_prompt,
    opencode_session,
    totals,
    transcript,
    user,
)
from tests.support.replays import replayed
from tests.support.server import inrun


def test_an_endless_line_is_counted_once_in_little_memory_and_what_follows_is_read(sandbox):
    path = transcript("a1", user(), answer("m1"))
    os.truncate(path, 300 << 20)
    capped = sandbox.run(["sh", "-c", "ulimit -v 250000; inrun sessions"])
    assert capped.exit_code == 0 and "Skipped 1 unreadable line" in capped.stderr

    append(path, "its end\n" + lines(answer("m2", 2)))
    [entry] = listed()
    assert (entry.totals.requests, entry.bad_lines) == (2, 1)


def test_a_line_of_the_longest_length_is_read():
    path = transcript("a1", user())
    append(path, lines(answer("m1")).rjust(limits.RECORD_BYTES))
    assert totals().requests == 1


def test_a_torn_line_is_not_read_again_at_each_poll(sandbox, monkeypatch):
    file = jsonl.GrowingFile(sandbox.write("torn", "x" * 100_000))
    assert file.read_lines(1 << 20) == []
    sizes, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda *asked: sizes.append(len(data := pread(*asked))) or data)
    assert (file.read_lines(1 << 20), sum(sizes)) == ([], 0)


@pytest.mark.parametrize(
    "line",
    [
        lines(answer("m2", output=10**30)),
        lines(answer("m2", output=-1)),
        lines(answer("m2", timestamp="9999-12-31T23:59:59Z")),
        lines(answer("m2", timestamp="0001-01-01T00:00:00")),
        lines(answer("m2", error="@")).replace('"@"', "[" * 100_000 + "]" * 100_000),
    ],
    ids=["many tokens", "negative tokens", "late", "early", "deep"],
)
def test_a_line_out_of_range_is_skipped_and_counted(line):
    append(transcript("a1", user(), answer("m1")), line)
    [entry] = listed()
    assert (entry.totals.requests, entry.bad_lines, load(entry).bad_lines) == (1, 1, 1)


@pytest.mark.parametrize(("depth", "is_kept"), [(limits.INPUT_DEPTH, True), (limits.INPUT_DEPTH + 1, False)])
def test_arguments_that_are_too_deep_are_left_out_of_their_call(depth, is_kept):
    use = {"type": "tool_use", "id": "t", "name": "mcp__a__b", "input": "@"}
    append(
        transcript("a1", user()), lines(answer("m1", content=[use])).replace('"@"', "[" * depth + "]" * depth)
    )
    [call] = load(listed()[0]).each(ToolCall)
    assert (call.input is not None) == is_kept


def test_an_overlong_row_is_skipped_and_counted():
    parts = [{"type": "text", "text": "@"}]
    path = opencode_database(opencode_session("ses_a", opencode_prompt(), opencode_answer(parts=parts)))
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE part SET data = replace(data, '@', ?)", ("x" * limits.RECORD_BYTES,))
    [entry] = listed()
    assert (entry.totals.requests, entry.bad_lines, load(entry).bad_lines) == (1, 1, 1)


def test_an_export_past_the_limit_is_refused_unread(sandbox):
    path = export(sandbox.project, opencode_session("ses_a", opencode_prompt()))
    os.truncate(path, limits.EXPORT_BYTES + 1)
    with pytest.raises(InrunError, match=r"limit of 512 MiB\. Give OpenCode's database"):
        listed(path)


def test_sessions_that_are_each_others_parents_are_each_counted_once():
    opencode_database(
        opencode_session("ses_a", opencode_answer(1), parent="ses_b"),
        opencode_session("ses_b", opencode_answer(2), parent="ses_a"),
    )
    assert totals().requests == 2
    assert (
        sum(
            replayed(load(entry), Levers(FoldStyle.INLINE), price_of_request)[0].billed_input
            for entry in listed()
        )
        == 200
    )


def test_a_pipe_is_refused_as_a_path_and_passed_over_beside_a_transcript(sandbox):
    path = transcript("a1", user(), answer("m1"))
    os.mkfifo(pipe := path.with_suffix(".meta.json"))
    assert "is not a regular file" in inrun(sandbox, "sessions", pipe).stderr
    assert load(listed()[0]).project == "/p/shop"


def test_subagents_past_the_depth_limit_count_but_are_not_followed_for_a_report():
    depth = limits.DELEGATION_DEPTH + 2

    def delegating(level):
        call = {"type": "tool_use", "id": f"c{level}", "name": "Agent", "input": {"prompt": "Go on"}}
        result = {"type": "tool_result", "tool_use_id": f"c{level}", "content": "Done"}
        details = {"status": "completed", "agentId": f"a{level + 1}"}
        return answer(f"m{level}", level, content=[call]), user([result], 999 - level, toolUseResult=details)

    transcript("a", user(), *delegating(0))
    for level in range(1, depth):
        transcript("a", *delegating(level), agent=f"a{level}")
    transcript("a", answer("last", depth), agent=f"a{depth}")

    session = load(listed()[0])
    assert len(session.agents) == totals().requests == depth + 1
    unseen = [[run.agent for run in observed_actions_of(session, top, None).unseen] for top in ("a1", "a2")]
    assert unseen == [[f"a{depth}"], []]
