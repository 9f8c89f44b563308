"""The runner's actions on OpenCode 2. The imported tests run again here, on this file's server."""

# ruff: noqa: F811

import threading

import pytest

from inrun.probe import Do, OpenCode, ProbeError, Sandbox, ScriptedModel, Wait
from tests.conftest import first_always
from tests.probe.test_opencode import (  # noqa: F401
    echo,
    model,
    session,
    test_a_fork_keeps_the_history_before_its_message,
    test_a_revert_takes_results_back_unless_it_is_undone,
    test_a_script_carries_on_after_an_automatic_compaction,
    test_a_session_outlives_a_restart,
    test_a_title_request_uses_up_no_step,
)

pytestmark = pytest.mark.host


@pytest.fixture(scope="module", params=first_always("anthropic", "openai"))
def server(request, opencode2_binary):
    with Sandbox() as sandbox, ScriptedModel() as model:
        yield OpenCode(opencode2_binary, sandbox, model, api=request.param).serve()


def test_the_host_counts_the_usage_that_the_model_billed(session, model):
    script = model.script(echo("one"), "Done.")
    tokens = session.send(script)["tokens"]
    billed = script.requests[-1].usage
    assert tokens["cache"] == {"read": billed.cache_read, "write": billed.cache_write}
    assert (tokens["input"], tokens["output"]) == (billed.uncached, billed.output)


@pytest.mark.thorough
def test_messages_are_read_past_the_first_page(session):
    session.play(*[echo("one")] * 52)
    assert len(session.tool_parts()) == 52
    with pytest.raises(ProbeError, match="no way to delete"):
        session.delete_part(session.tool_parts()[0])


def test_an_abort_ends_the_turn(session, model):
    session.send(model.script(Do(session.abort), Wait(1), echo("late")))
    assert not session.tool_parts()
    assert len(model.requests) == 1


def test_a_summary_is_accepted_at_once_and_reads_the_cache(session, model):
    session.play(echo("one"))
    session.play(echo("two"))
    session.summarize()
    [summary] = model.requests_of("compaction")
    assert summary.usage.cache_read > 0.8 * summary.usage.input
    after = session.play().last
    assert after.results == []
    assert "is under way" in after.text


@pytest.mark.thorough
def test_a_warming_request_uses_up_no_step(opencode2_binary, sandbox):
    warmed = threading.Event()

    def clock():  # asked whenever a request is billed
        if model.requests_of("warming"):
            warmed.set()
        return 0

    with ScriptedModel(clock) as model:
        host = OpenCode(opencode2_binary, sandbox, model, config={"warming": {"interval": "1 second"}})
        script = host.serve().new_session().play("First.", "Never said.")
        assert warmed.wait(30)
    assert not script.finished
