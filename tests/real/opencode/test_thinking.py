"""On a model that binds thinking to all before it, no change by inrun costs a turn."""

import pytest

from inrun.probe import BINDING_MODEL, Bash, Read, Reply
from tests.real.opencode.rig import OPTIMIZE, STRICT_MODEL
from tests.real.views import (
    each_is_a_prefix_of_the_next,
    forms,
    on_v1_if_thorough,
    only_on_v1,
    reads,
    working_set,
)
from tests.support.decoder import is_trimmed
from tests.support.files import source

pytestmark = [pytest.mark.host, pytest.mark.parametrize("model", [BINDING_MODEL, STRICT_MODEL])]


def thought(*actions):
    return [Reply(calls=[action], thinking=f"About {action}") for action in actions]


def thinking_sent(request):
    return sum(block.kind == "thinking" for block in request.prompt.blocks)


def assert_stale_thinking_went(rig, script, model):
    """By the provider's hand or by the plugin's. The two newest blocks came after the change, and stay."""
    last = script.requests[-1]
    assert script.finished
    assert bool(last.dropped_thinking) == (model == BINDING_MODEL)
    assert thinking_sent(last) - len(last.dropped_thinking) >= 2
    assert each_is_a_prefix_of_the_next(script.requests[-3:])
    # Only version 2 learns of it from a refusal, which is not billed.
    refusals = sum(bool(request.rejection) for request in rig.model.requests)
    assert refusals == (model == STRICT_MODEL and rig.version == 2)


def test_a_fold_costs_no_thinking(rig, session, file, model):
    script = session.play(*thought(Read(file), Read(file), Bash("true")), model=model)
    assert forms(script) == ["whole", "folded"]
    assert (thinking_sent(script.requests[-1]), script.requests[-1].dropped_thinking) == (3, ())


def test_a_trim(rig, model):
    rig.restart_inrun(*OPTIMIZE, "--trim", "--working-set", "off")
    files = (Read(rig.write(f"{n}.py", source(900 if n < 4 else 3, f"name{n}"))) for n in range(14))
    script = rig.new_session().play(*thought(*files), model=model)
    assert is_trimmed(reads(script)[0])
    assert_stale_thinking_went(rig, script, model)


def test_a_changed_working_set(rig, session, model):
    rig.restart_inrun(*OPTIMIZE, "--working-set", "live")
    new_file = rig.write(f"thinking-{model}.py", source())
    script = session.play(*thought(Read(new_file), Bash("true"), Bash("true")), model=model)
    assert working_set(script.requests[0].prompt) != working_set(script.last)
    assert_stale_thinking_went(rig, script, model)


@only_on_v1
def test_a_result_that_goes_out_whole_as_its_source_has_left(rig, session, file, model):
    session.play(*thought(Read(file), Read(file), Bash("true")), model=model)
    session.delete_part(session.tool_parts()[0])
    script = session.play(*thought(Bash("true"), Bash("true")), model=model)
    assert forms(script) == ["whole"]
    assert_stale_thinking_went(rig, script, model)


@on_v1_if_thorough
def test_a_result_that_goes_out_whole_as_the_host_starts_with_the_server_down(rig, session, file, model):
    before = session.play(*thought(Read(file), Read(file), Bash("true")), model=model)
    rig.inrun.kill()
    steps = thought(Bash("true"), Bash("true"))
    script, _ = rig.run(*steps, resume=session.id, args=["--model", f"anthropic/{model}"])
    assert (forms(before), forms(script)) == (["whole", "folded"], ["whole", "whole"])
    assert_stale_thinking_went(rig, script, model)
