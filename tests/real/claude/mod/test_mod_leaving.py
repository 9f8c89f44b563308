"""Results that leave the context, and a session that passes between the mod and the settings hooks."""

import random
import re

import pytest

from inrun.probe import Bash, Call, Do, Read, Subagent
from tests.conftest import on_every_claude
from tests.real.claude.rig import OPTIMIZE, PAST_THE_REFETCH_WINDOW
from tests.real.claude.terminal import Terminal
from tests.real.claude.test_leaving import then_compact
from tests.real.random_turns import random_turn
from tests.real.views import each_is_a_prefix_of_the_next, forms, working_set
from tests.support.claude_decoder import notes_by_call, told_to_read_again
from tests.support.decoder import is_folded
from tests.support.random_files import random_file
from tests.support.server import inrun_json

pytestmark = pytest.mark.host


def assert_told_at_once_and_only_once(requests):
    [label] = re.findall(r"\[inrun view (\w+):", requests[0].prompt.text)
    assert [told_to_read_again(request.prompt) for request in requests] == len(requests) * [[label]]


def test_in_the_interactive_client_a_rewind_and_a_clear_each_give_the_full_text(rig, file):
    terminal, twice = Terminal(rig), [Read(file), Read(file)]
    terminal.play()
    assert forms(terminal.play(*twice)) == ["whole", "folded"]
    terminal.rewind_last_prompt()
    assert forms(terminal.play(*twice)) == ["whole", "folded"]
    terminal.enter("/clear")
    cleared = terminal.play(*twice)
    assert forms(cleared) == ["whole", "folded"]
    assert '"a.py"' in working_set(cleared.last)
    assert not notes_by_call(cleared.last)
    [row] = inrun_json(rig.sandbox, "status")["processes"]
    assert (row["hooks"], row["at_work"]) == ("live", "mod")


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


def test_a_fork_subagent_folds_only_against_its_own_reads(rig, session, file):
    child = rig.model.script(Read(file), Read(file))
    brief = {"description": "Go on", "prompt": child.prompt, "subagent_type": "fork"}
    fork = Call("Agent", brief | {"run_in_background": False})
    session.play(Read(file), fork, env={"CLAUDE_CODE_FORK_SUBAGENT": "1"})
    assert forms(child) == ["whole", "whole", "folded"]


def test_a_session_goes_on_under_either_and_each_request_counts_once(rig, session, file):
    rig.model.outruns_the_transcript = False
    session.play(Read(file))
    for mod in (False, True, False, True):
        rig.use_mod(mod)
        script = session.play(Read(file), *PAST_THE_REFETCH_WINDOW)
        assert is_folded(script.last.results[-3]) is mod
    assert forms(script) == ["whole"] + 4 * ["folded"]
    assert len(notes_by_call(script.last)) == 2
    assert each_is_a_prefix_of_the_next(session.requests)
    assert rig.savings(session)["folds"] == 4


@on_every_claude
def test_a_dead_slow_or_killed_server_prints_nothing_and_costs_only_folds(rig, session, file):
    read, server = Read(file), rig.inrun
    server.kill()
    script = session.play(
        *(read, Do(lambda: server.start(*OPTIMIZE)), read, *PAST_THE_REFETCH_WINDOW),
        *(Do(server.stall), read, Do(server.wake), read, *PAST_THE_REFETCH_WINDOW),
        *(Do(server.kill), read, Do(lambda: server.start(*OPTIMIZE)), read),
    )
    assert forms(script) == 3 * ["whole", "folded"]
    assert each_is_a_prefix_of_the_next(script.requests)
    assert (session.run.process.exit_code, session.run.process.stderr) == (0, "")


def test_a_run_that_ends_with_the_server_stalled_prints_nothing(rig, session, file):
    """2.1.312 ignores the mod's deadline, and stays for 30 seconds after its answer."""
    assert forms(session.play(Read(file), Read(file), Do(rig.inrun.stall))) == ["whole", "folded"]
    assert (session.run.process.exit_code, session.run.process.stderr) == (0, "")


def test_inruns_settings_hooks_start_no_process_for_a_tool_and_the_users_still_do(rig, session, file):
    started, theirs = rig.sandbox.root / "started", rig.sandbox.root / "theirs"
    script = rig.sandbox.home / ".local/share/inrun/inrun-claude-hook.sh"
    script.write_text(f"echo >> {started}\n{script.read_text()}")
    rig.add_hook("PostToolUse", f"echo >> {theirs}")
    rig.new_session().play(Read(file))
    started.write_text("")
    last = session.play(Read(file), Read(file), Bash("true")).last
    assert is_folded(last.results[1])
    assert working_set(last)  # It checks that there is only one.
    assert started.read_text() in ("", "\n")  # At most for SessionStart.
    assert theirs.read_text() == 4 * "\n"


def test_a_project_that_opts_out_is_left_alone(rig, session, file):
    rig.write(".inrun-disable", "")
    assert forms(session.play(Read(file), Read(file))) == ["whole", "whole"]
    assert inrun_json(rig.sandbox, "savings")["sessions"] == []


def test_every_read_of_a_random_run_can_be_rebuilt_from_its_request(rig):
    rng, session, folds = random.Random(1), rig.new_session(), set()
    files = [rig.write(name, random_file(rng)) for name in ("a.py", "b.py")]
    for upheaval in ["none", "revert", "fork", "compact", "none"]:
        steps = [step for _ in range(3) for step in random_turn(rng, files)]
        last = session.play([Read(file) for file in files], *steps).last
        folds |= {call.id for call in last.calls if is_folded(call.result)}
        match upheaval:
            case "revert":
                session.revert(session.prompt_ids()[-1])
            case "fork":
                session = session.fork()
            case "compact":
                session.summarize()
    assert len(folds) >= 5
