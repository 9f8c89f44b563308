"""A trim is started through the host's compaction, and must disturb nothing else that hangs on that."""

import json
import threading

import pytest

from inrun.probe import Bash, Do, Reply, Subagent
from tests.real.claude.mod.trimming import (
    LINE,
    SHOW_THE_VARIABLE,
    VARIABLE,
    WHEN_IT_PAYS,
    assert_nothing_was_bought,
    batches,
    cache_breaks,
    thinking_in,
    until_it_pays,
)
from tests.support.server import inrun_json
from tests.support.waiting import eventually

pytestmark = pytest.mark.host


@pytest.fixture(autouse=True)
def trimming(rig):
    rig.inrun.restart(*WHEN_IT_PAYS)


def transcripts(rig):
    return "".join(path.read_text() for path in rig.sandbox.home.glob(".claude/projects/**/*.jsonl"))


def test_a_subagent_is_trimmed_alone_and_no_child_process_sees_the_threshold(rig):
    seen = rig.sandbox.root / "seen"
    for event in ("PostToolUse", "PostToolBatch", "PostCompact"):
        rig.add_hook(event, f"{SHOW_THE_VARIABLE.command} >> {seen}")
    subagent = rig.model.script(*until_it_pays(rig), SHOW_THE_VARIABLE)
    first = Reply(calls=[Subagent(subagent)], thinking="Someone else can.")

    main = rig.new_session().play(first, SHOW_THE_VARIABLE, env={VARIABLE: "90"})

    assert list(batches(subagent).values()) == [[0, 1, 2]]
    assert (cache_breaks(subagent.requests), cache_breaks(main.requests)) == (1, 0)
    assert thinking_in(main.last)
    assert {subagent.last.results[-1], main.last.results[-1], *seen.read_text().split()} == {"90"}
    assert all(LINE not in request.prompt.text for request in rig.model.requests)
    assert_nothing_was_bought(rig)


def test_a_trim_waits_while_another_agent_runs_a_tool(rig):
    running, go = rig.sandbox.root / "running", rig.sandbox.root / "go"
    is_asking, may_answer = threading.Event(), threading.Event()
    waiter = rig.model.script(
        Bash(f"touch {running}; until test -e {go}; do sleep 0.1; done"),
        Do(is_asking.set),
        Do(lambda: may_answer.wait(60)),
        SHOW_THE_VARIABLE,
    )
    steps = until_it_pays(rig)
    worker = rig.model.script(
        Do(lambda: eventually(running.exists, 60)),
        *steps,
        Do(go.touch),
        Do(lambda: is_asking.wait(60)),
        Bash("true"),
        Do(may_answer.set),
    )

    rig.new_session().play([Subagent(waiter), Subagent(worker)])

    assert batches(worker) == {len(steps) + 1: [0, 1, 2]}
    assert (cache_breaks(waiter.requests), waiter.last.results[-1]) == (0, "unset")
    assert_nothing_was_bought(rig)


def test_the_users_own_threshold_and_command_still_summarise(rig):
    session = rig.new_session()
    # Over the user's threshold, and far below the host's.
    full = Reply(calls=[Bash("true")], claimed_input_tokens=150_000)
    script = session.play(*until_it_pays(rig), full, env={VARIABLE: "10"})
    assert batches(script)
    assert len(rig.model.requests_of("compaction")) == 1
    session.summarize()


def test_with_compaction_switched_off_the_run_goes_on_untrimmed(rig):
    rig.host.configure({"env": {"DISABLE_AUTO_COMPACT": "1"}})
    script = rig.new_session().play(*until_it_pays(rig), SHOW_THE_VARIABLE)
    assert (cache_breaks(script.requests), script.last.results[-1]) == (0, "unset")
    assert LINE not in transcripts(rig)


@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_a_server_that_dies_or_stalls_during_a_trim_costs_nothing(rig, signal):
    """Another mod strikes once the compaction has begun, before inrun's own hook gets it."""
    hook = "async ($, e, next) => (await $.process.run(%s), next(e))"
    command = json.dumps(["/bin/sh", "-c", f"kill -{signal} {rig.inrun.process.pid}"])
    folder = rig.sandbox.root / "saboteur"
    rig.write(folder / ".claude-plugin/plugin.json", '{"name": "a-saboteur", "version": "1.0.0"}')
    rig.write(folder / "hooks/hooks.json", '{"modules": ["./register.js"]}')
    rig.write(
        folder / "hooks/register.js",
        f'export function register(on) {{ on("session.compact", {hook % command}) }}',
    )
    session = rig.new_session()

    # Each request after the trim waits for the stalled server, so there is only one.
    script = session.play(*until_it_pays(rig)[:13], env={"CLAUDE_CODE_PLUGIN_DIRS": str(folder)})

    [recorded] = inrun_json(rig.sandbox, "savings")["sessions"]
    assert recorded["requests"] == min(batches(script))
    assert list(batches(script).values()) == [[0, 1, 2]]
    assert cache_breaks(script.requests) == 1
    assert_nothing_was_bought(rig)


def test_a_server_that_dies_before_a_trim_is_due_changes_nothing(rig):
    steps = until_it_pays(rig)
    script = rig.new_session().play(*steps[:5], Do(rig.inrun.kill), *steps[5:], SHOW_THE_VARIABLE)
    assert (cache_breaks(script.requests), script.last.results[-1]) == (0, "unset")
    assert "compact_boundary" not in transcripts(rig)
    assert_nothing_was_bought(rig)
