import shutil

import pytest
import zstandard

from inrun.history import catalog
from inrun.history.entries import Totals
from inrun.history.loading import load
from inrun.settings import Folders
from inrun.trace import Request, Usage
from tests.support.corpus import codex_corpus  # noqa: F401
from tests.support.rollouts import (
    START,
    call,
    count,
    event,
    message,
    meta,
    output,
    recorded,
    spawned_by,
    text_of,
    turn,
    uuid,
    write,
)


def listed(path=None, tell=print):
    """Each checked against a full read of its session."""
    entries = catalog(Folders.of_user(), path, tell=tell)
    for entry in entries:
        read = {r.id: (r.usage, r.side) for r in load(entry).each(Request) if r.usage.prompt}
        assert read == {r.id: (r.usage, r.side) for r in entry.requests}
    return entries


def prompts():
    return [[request.usage.prompt for request in entry.requests] for entry in listed()]


def test_the_real_rollouts_give_their_known_totals(codex_corpus):  # noqa: F811
    entries = listed(codex_corpus)
    totals = Totals.sum([entry.totals for entry in entries])
    usage = totals.usage

    assert (totals.requests, usage.prompt, usage.cache_read) == (1006, 103_320_591, 97_635_200)
    assert (usage.output + usage.reasoning, usage.reasoning) == (314_235, 105_568)
    assert {(entry.host, entry.bad_lines, entry.unknown) for entry in entries} == {("codex", 0, frozenset())}


def test_a_request_counts_once_with_its_subsets_taken_apart():
    record = recorded("r1", 1000, cached=600, cache_write_input_tokens=300, reasoning_output_tokens=4)
    write(meta(), *turn(), record, count(1000, 1000), record)

    (entry,) = listed()

    assert entry.usage == Usage(input=100, output=6, cache_read=600, cache_write=300, reasoning=4)
    assert (entry.first_prompt, entry.requests[0].model) == ("Fix the cart", "gpt-5.4")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([event("token_count", info=None), count(10, 10), count(10, 10), count(30, 20)], [10, 20]),
        ([count(10, 10), count(60, 30)], [10, 20, 30]),
        ([count(510, 10), count(530, 20)], [10, 20]),
        ([count(100, 100), count(20, 20), count(50, 30)], [100, 20, 30]),
        ([count(10, 10), *turn(2), count(10, 10), recorded("r", 20), count(30, 20)], [10, 20]),
    ],
    ids=["repeats", "a lost event", "an earlier total", "totals begin again", "resumed by a new version"],
)
def test_old_totals_count_by_their_growth(lines, expected):
    write(meta(), *turn(), *lines)

    assert prompts() == [expected]


def test_an_old_fork_is_not_billed_for_its_replay_even_without_its_parent():
    replay = [meta(), *turn(), message("assistant", "Done"), count(10, 10), *turn(2), count(30, 20)]
    write(meta(5, forked_from_id=uuid(1)), *replay, *turn(5), count(30, 20), count(70, 40))

    assert prompts() == [[40]]
    assert [request.inherited for request in load(listed()[0]).each(Request)] == [True, False]


def test_a_fork_whose_first_line_is_damaged_does_not_pass_for_its_parent():
    original = [meta(), *turn(), count(10, 10)]
    write(*original)
    fork = write(meta(5, forked_from_id=uuid(1)), *original, *turn(5), count(50, 40), at=START + 9)
    fork.write_text(fork.read_text()[5:])

    assert prompts() == [[10], [40]]


def test_a_new_fork_is_not_billed_for_the_total_that_it_starts_at():
    fork = meta(5, forked_from_id=uuid(1), history_base={"thread_id": uuid(1)})
    write(fork, *turn(5), count(30, 20), recorded("r3", 40), count(70, 40))

    assert prompts() == [[40]]


def test_a_subagent_belongs_to_its_parent_also_when_only_the_parents_file_is_named():
    parent = write(meta(), *turn(), recorded("r1", 10))
    child = meta(2, forked_from_id=uuid(1), source=spawned_by(1))
    write(child, meta(), *turn(), *turn(2), recorded("r2", 20), at=START + 9)
    write(meta(3), *turn(3), recorded("r3", 30))

    (entry,) = listed(parent)

    assert [(r.agent, r.usage.prompt) for r in entry.requests] == [("main", 10), (uuid(2), 20)]


def test_a_compaction_is_a_side_request_and_its_copy_is_ignored():
    summary = recorded("r2", 20)
    compacted = ("compacted", {"latest_token_usage_record": summary[1]})
    asked = [event("task_started", turn_id=uuid(2)), recorded("r4", 9), compacted, event("task_complete")]
    work = [call("c", "exec_command", cmd="ls"), recorded("r1", 10), output("c", "")]
    write(meta(), *turn(), *work, summary, compacted, count(10, 10), recorded("r3", 5), *asked)

    (entry,) = listed()

    assert [(r.usage.prompt, r.side) for r in entry.requests] == [
        (10, False),
        (20, True),
        (5, False),
        (9, True),
    ]
    assert [each.automatic for each in entry.compactions] == [True, False]


def test_a_faster_tier_costs_more():
    fast = event("thread_settings_applied", thread_settings={"service_tier": "priority"})
    write(meta(), *turn(), recorded("r1", 1000), fast, recorded("r2", 1000))

    standard, priority = listed()[0].requests

    assert priority.cost_usd > standard.cost_usd > 0


def test_a_file_that_grows_by_torn_pieces_counts_as_a_whole_one():
    replay = [*turn(), count(10, 10)]
    path = write(meta(5, forked_from_id=uuid(1)), *replay, *turn(5), count(30, 20), recorded("r", 40))
    whole = path.read_bytes()
    for end in (len(whole) // 3, whole.rindex(b"\n", 0, -1), len(whole) - 9, len(whole) - 1, len(whole)):
        path.write_bytes(whole[:end])
        entries = listed()

    assert prompts() == [[20, 40]]
    assert entries[0].bad_lines == 0


def test_archiving_and_compressing_a_rollout_changes_no_total(sandbox):
    path = write(meta(), *turn(), count(10, 10), count(30, 20))
    assert prompts() == [[10, 20]]
    archive = sandbox.home / ".codex/archived_sessions"
    archive.mkdir()
    (archive / f"{path.name}.zst").write_bytes(zstandard.compress(path.read_bytes()))
    assert prompts() == [[10, 20]]

    path.unlink()

    assert prompts() == [[10, 20]]


def test_codex_home_moves_the_history(sandbox, monkeypatch):
    write(meta(), *turn(), count(10, 10))
    shutil.move(sandbox.home / ".codex", sandbox.home / "elsewhere")
    monkeypatch.setenv("CODEX_HOME", str(sandbox.home / "elsewhere"))

    assert prompts() == [[10]]


def test_bad_lines_are_skipped_and_counted_and_two_records_on_a_line_are_read():
    path, told = write(meta(), *turn()), []
    joined = text_of(count(10, 10), count(30, 20), at=START + 1).replace("\n", "", 1)
    bad = b'{"type": "event_\n[1]\n\xff\n' + text_of(count(-1, 5)).encode()
    path.write_bytes(path.read_bytes() + bad + b"\n" + joined.encode())
    path.with_name("rollout-damaged.jsonl.zst").write_text("not compressed")

    (entry,) = listed(tell=told.append)

    assert (entry.usage.prompt, entry.bad_lines, load(entry).bad_lines) == (30, 4, 4)
    assert "cannot be decompressed" in told[0]
    assert "Skipped 4 unreadable line(s)" in told[1]


def test_usage_in_an_unknown_record_is_reported():
    write(meta(), *turn(), ("usage_v3", {"usage": {"input_tokens": 5}}))

    assert listed()[0].unknown == {"usage_v3"}
