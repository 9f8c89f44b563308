"""Each way in which a result leaves the context, or stays in it."""

import pytest

from inrun.probe import Bash, Call, Read, Reply, Subagent
from tests.conftest import on_every_claude
from tests.real.claude.rig import PAST_THE_REFETCH_WINDOW
from tests.real.claude.terminal import Terminal
from tests.real.views import each_is_a_prefix_of_the_next, forms, working_set
from tests.support.claude_decoder import notes_by_call, told_to_read_again
from tests.support.server import inrun_json

pytestmark = pytest.mark.host


def then_compact(*calls):
    return Reply(calls=calls, claimed_input_tokens=990_000)


def assert_told_at_once_and_only_once(requests):
    [note] = notes_by_call(requests[0].prompt).values()
    assert [told_to_read_again(request.prompt) for request in requests] == len(requests) * [[note["label"]]]


def test_in_the_interactive_client_a_rewind_and_a_clear_each_give_the_full_text(rig, file):
    rig.model.touches_before_reading = False
    terminal, twice = Terminal(rig), [Read(file), Read(file, 1, 500)]
    terminal.play()
    assert forms(terminal.play(Read(file, 1, 500), Read(file))) == ["whole", "folded"]
    [row] = inrun_json(rig.sandbox, "status")["processes"]
    assert row["hooks"] == "live"

    terminal.rewind_last_prompt()
    rewound = terminal.play(*twice)
    assert forms(rewound) == ["whole", "folded"]
    assert not working_set(rewound.last)

    terminal.enter("/clear")
    cleared = terminal.play(*reversed(twice))
    assert forms(cleared) == ["whole", "folded"]
    assert '"a.py"' in working_set(cleared.last)


def test_a_resumed_session_and_its_fork_fold_against_what_they_kept(rig, session, file):
    session.play(Read(file))
    assert forms(session.play(Read(file), *PAST_THE_REFETCH_WINDOW)) == ["whole", "folded"]
    forked = session.fork().play(Read(file))
    assert forms(forked) == ["whole", "folded", "folded"]
    assert each_is_a_prefix_of_the_next(session.requests + forked.requests)


def test_a_note_that_a_compaction_keeps_is_named_at_once_and_only_once(session, file):
    script = session.play(Read(file), then_compact(Read(file)), Read(file), Read(file))
    assert forms(script) == ["folded", "whole", "folded"]
    assert_told_at_once_and_only_once(script.requests[2:] + session.play(Bash("true"), Bash("true")).requests)


@on_every_claude
def test_a_subagent_that_compacts_gets_its_own_notice_and_its_parent_keeps_folding(rig, session, file):
    child = rig.model.script(Read(file), then_compact(Read(file)), Read(file), Read(file))
    parent = session.play(Read(file), Read(file), Subagent(child), *PAST_THE_REFETCH_WINDOW, Read(file))
    assert forms(child) == ["folded", "whole", "folded"]
    assert_told_at_once_and_only_once(child.requests[2:])
    assert forms(parent) == ["whole", "folded", "folded"]
    assert not told_to_read_again(parent.last)


def test_a_fork_subagent_keeps_its_parents_folds_and_folds_only_against_its_own_reads(rig, session, file):
    child = rig.model.script(Read(file), Read(file))
    brief = {"description": "Go on", "prompt": child.prompt, "subagent_type": "fork"}
    fork = Call("Agent", brief | {"run_in_background": False})
    session.play(Read(file), Read(file), fork, env={"CLAUDE_CODE_FORK_SUBAGENT": "1"})
    assert forms(child) == ["whole", "folded", "whole", "folded"]
