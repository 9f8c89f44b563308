"""Each way in which the host takes a result out of the request, before a re-read and after its fold."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from inrun.probe import CONTEXT_OVERFLOW, Bash, Read, Reply
from inrun.probe.billing import prompt_tokens
from tests.real.opencode.rig import CLEARED
from tests.real.views import (
    each_is_a_prefix_of_the_next,
    forms,
    on_both_providers,
    on_both_providers_of_v1,
    on_both_providers_of_v2,
    only_on_v1,
    only_on_v2,
    reads,
    working_set,
)
from tests.support.decoder import is_folded, path_of
from tests.support.files import source
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

FULL_CONTEXT = Reply(calls=[Bash("true")], claimed_input_tokens=2_000_000)
automatic_compactions = pytest.mark.parametrize(
    "cause", [CONTEXT_OVERFLOW, FULL_CONTEXT], ids=["overflow", "auto"]
)


def bulk(rig, count, name="bulk"):
    """Reads of 12,000 tokens each, which push what came before out of the host's protected tail."""
    return [Read(rig.write(f"{name}{n}.py", source(900, f"bulk{n}"))) for n in range(count)]


def of_the_file(script):
    return [form for form, result in zip(forms(script), reads(script), strict=True) if is_of_the_file(result)]


def is_of_the_file(result):
    return (path_of(result) or "").endswith("/a.py")


@on_both_providers_of_v1
def test_a_fold_that_outlives_its_source_in_a_compaction_goes_out_whole(rig, session, file):
    session.play(Read(file))
    session.play(bulk(rig, 2))
    assert of_the_file(session.play(Read(file))) == ["whole", "folded"]
    session.summarize()
    assert forms(session.play()) == ["whole"]
    assert "[inrun" not in rig.model.requests_of("compaction")[0].prompt.text


@only_on_v1
def test_a_fold_whose_source_is_in_the_kept_tail_stays(rig, session, file):
    session.play(bulk(rig, 2))
    before = session.play(Read(file), Read(file))
    session.summarize()
    after = session.play()
    assert forms(after) == ["whole", "folded"]
    assert reads(after) == reads(before)[2:]


@only_on_v1
def test_the_summary_is_written_from_whole_results(rig, session, file):
    assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]
    session.play(bulk(rig, 2))
    session.summarize()
    summarised = rig.model.requests_of("compaction")[0].prompt.text
    assert summarised.count("value_001") == 2
    assert "[inrun" not in summarised


@on_both_providers
@automatic_compactions
def test_a_read_after_an_automatic_compaction_is_whole(rig, session, file, cause):
    script = session.play(Read(file), bulk(rig, 2), cause, Read(file), Read(file))
    assert len(rig.model.requests_of("compaction")) == 1
    assert of_the_file(script) == ["whole", "folded"]
    assert sum(map(is_of_the_file, script.requests[-2].prompt.results)) == 1


@only_on_v1
@automatic_compactions
def test_a_fold_that_outlives_its_source_in_an_automatic_compaction_goes_out_whole(rig, session, file, cause):
    session.play(Read(file), bulk(rig, 2))
    assert of_the_file(session.play(Read(file))) == ["whole", "folded"]
    assert forms(session.play(cause)) == ["whole"]


@only_on_v1
def test_reverting_a_compaction_brings_the_fold_back_as_it_was_sent(rig, session, file):
    session.play(Read(file))
    session.play(bulk(rig, 2))
    before = session.play(Read(file))
    session.play()
    session.summarize()
    assert forms(session.play()) == ["whole"]
    session.revert(session.prompt_ids()[3])
    after = session.play()
    assert of_the_file(after) == ["whole", "folded"]
    assert reads(after) == reads(before)


@on_both_providers
def test_a_reverted_fold_is_neither_a_source_nor_a_refetch(session, file):
    session.play(Read(file))
    file.write_text(source(30, "new") + source())
    assert forms(session.play(Read(file))) == ["whole", "folded"]
    session.revert(session.prompt_ids()[1])
    script = session.play(Read(file))
    assert forms(script) == ["whole", "folded"]
    assert source(30, "new").split("\n")[15] in reads(script)[1]


@on_both_providers_of_v1
def test_a_read_after_its_source_was_deleted_is_whole(session, file):
    session.play(Read(file))
    session.delete_part(session.tool_parts()[0])
    assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]


@on_both_providers_of_v1
def test_a_fold_whose_source_is_deleted_goes_out_whole(session, file):
    assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]
    session.delete_part(session.tool_parts()[0])
    assert forms(session.play()) == ["whole"]


def until_pruned(session):
    """The host prunes in the background after a turn. It spares two turns, and 40,000 tokens before them."""
    for _ in range(20):
        if reads(script := session.play())[0] == CLEARED:
            return script
    pytest.fail("The host did not prune")


@only_on_v1
def test_a_read_after_its_source_was_pruned_is_whole(rig, session, file):
    session.play(Read(file), bulk(rig, 6))
    until_pruned(session)
    assert of_the_file(session.play(Read(file), Read(file))) == ["whole", "folded"]


@only_on_v1
def test_a_fold_whose_source_is_pruned_goes_out_whole(rig, session, file):
    assert of_the_file(session.play(Read(file), bulk(rig, 6), Read(file))) == ["whole", "folded"]
    assert of_the_file(until_pruned(session)) == ["whole"]


@on_both_providers_of_v1
@pytest.mark.parametrize("ending", ["stream_error", "refusal"])
def test_a_read_that_a_bad_ending_took_away_is_no_source(session, file, ending):
    session.play(Reply(calls=[Read(file)], ending=ending, hold_seconds=1))
    assert session.tool_parts()[0]["state"]["status"] == "completed"
    assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]


@only_on_v1
@pytest.mark.parametrize("ending", ["stream_error", "refusal"])
def test_a_re_read_that_a_bad_ending_took_away_taught_the_agent_nothing(session, file, ending):
    session.play(Read(file))
    file.write_text(source().replace("value_060", "other_060"))
    session.play(Reply(calls=[Read(file)], ending=ending, hold_seconds=1))
    assert session.tool_parts()[1]["state"]["status"] == "completed"
    script = session.play(Read(file))
    assert forms(script) == ["whole", "folded"]
    assert "other_060" in reads(script)[1]


@on_both_providers
def test_a_fork_keeps_its_folds_and_folds_against_what_it_inherited(session, file):
    before = session.play(Read(file), Read(file))
    after = session.fork().play(Bash("true"), Bash("true"), Read(file))
    assert forms(after) == ["whole", "folded", "folded"]
    assert each_is_a_prefix_of_the_next(before.requests + after.requests)


@only_on_v1
def test_a_source_that_leaves_a_fork_stays_in_its_parent(session, file):
    session.play(Read(file), Read(file))
    fork = session.fork()
    fork.delete_part(fork.tool_parts()[0])
    assert forms(fork.play()) == ["whole"]
    assert forms(session.play()) == ["whole", "folded"]


@on_both_providers_of_v2
def test_the_summary_request_hits_the_cache_and_no_note_outlives_it(rig, session, file):
    rig.new_session().play(Read(file))
    before = session.play(Read(file), Read(file))
    assert forms(before) == ["whole", "folded"]
    assert working_set(before.last)
    session.summarize()
    [summary], last = rig.model.requests_of("compaction"), before.requests[-1]
    assert last.prompt.is_prefix_of(summary.prompt)
    assert summary.usage.cache_read >= 0.97 * prompt_tokens(last.prompt)
    after = session.play()
    assert reads(after) == []
    assert "[inrun" not in after.last.text


@on_both_providers_of_v2
def test_the_summary_request_of_a_fork_hits_its_parents_cache(rig, session, file):
    before = session.play(Read(file), Read(file))
    session.fork().summarize()
    assert before.last.is_prefix_of(rig.model.requests_of("compaction")[0].prompt)


@on_both_providers_of_v2
def test_reverting_past_a_compaction_brings_back_the_request_as_it_was(session, file):
    before = session.play(Read(file), Read(file))
    session.play()
    session.summarize()
    assert forms(session.play(Read(file))) == ["whole"]
    session.revert(session.prompt_ids()[1])
    after = session.play(Bash("true"), Bash("true"), Read(file))
    assert forms(after) == ["whole", "folded", "folded"]
    assert before.last.is_prefix_of(after.last)


@only_on_v2
def test_a_read_before_a_stream_error_is_still_sent_and_so_is_a_source(session, file):
    session.play(Reply(calls=[Read(file)], ending="stream_error", hold_seconds=0.5))
    assert session.tool_parts()[0]["state"]["status"] == "completed"
    assert forms(session.play(Read(file))) == ["whole", "folded"]


@on_both_providers_of_v2
def test_an_interrupted_command_is_no_source(rig, session, file):
    rig.write("seconds", "60")
    command = Bash(f"cat {file}; touch started; sleep $(cat seconds)")
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(session.play, command)
        eventually((rig.sandbox.project / "started").exists)
        session.abort()
        turn.result()
    rig.write("seconds", "0")
    interrupted, *later = session.play(command, command).last.results
    assert "interrupted" in interrupted
    assert [is_folded(result) for result in later] == [False, True]
