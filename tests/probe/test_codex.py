import json

import pytest

from inrun.hosts.codex.runner import PLAIN_TOOLS_MODEL, Codex
from inrun.probe import Bash, Edit, HttpError, ProbeError, Read, Reply, Subagent, Write

pytestmark = pytest.mark.host


@pytest.mark.parametrize(
    ("model_id", "tools", "charges_writes"),
    [(None, {"exec"}, True), (PLAIN_TOOLS_MODEL, {"exec_command", "apply_patch"}, False)],
)
def test_the_host_does_each_action_and_counts_what_the_model_billed(
    codex_binary, sandbox, model, model_id, tools, charges_writes
):
    script = model.script(
        Write("a b.py", "x = 1\ny = 2 + 2\nz = 3\n"),
        Edit("a b.py", "+", "*"),
        Read("a b.py", 2, 1),
        "Changed.",
    )
    run = Codex(codex_binary, sandbox, model, model_id=model_id).run(script)
    assert run.text == "Changed."
    assert (sandbox.project / "a b.py").read_text() == "x = 1\ny = 2 * 2\nz = 3\n"
    assert script.last.results[-1].partition("Output:")[2].strip() == "y = 2 * 2"
    assert {call.tool for call in script.last.calls} == tools
    counted = json.loads(run.process.stdout.splitlines()[-1])["usage"]
    assert counted["input_tokens"] == model.usage.input
    assert counted["cached_input_tokens"] == model.usage.cache_read > 0
    assert counted["cache_write_input_tokens"] == model.usage.cache_write
    assert (model.usage.cache_write > 0) == charges_writes
    # Any other answer to its WebSocket costs seconds of retries.
    assert "Reconnecting" not in run.process.stdout


def test_a_script_carries_on_after_an_automatic_compaction(codex_binary, sandbox, model):
    script = model.script(Reply(calls=[Bash("echo first")], claimed_input_tokens=60_000), "Carried on.")
    run = Codex(codex_binary, sandbox, model, settings={"model_auto_compact_token_limit": 50_000}).run(script)
    assert [request.kind for request in model.requests] == ["turn", "compaction", "turn"]
    assert script.last.results == []
    assert run.text == "Carried on."


@pytest.mark.parametrize("failure", [HttpError(400), Reply("Half", ending="stream_error")])
def test_a_scripted_failure_ends_the_turn(codex_binary, sandbox, model, failure):
    process = Codex(codex_binary, sandbox, model).run(model.script(failure), check=False).process
    ending = json.loads(process.stdout.splitlines()[-1])
    assert ending["type"] == "turn.failed"
    assert "Scripted" in ending["error"]["message"]


def test_an_action_that_the_host_offers_no_tool_for_is_named(codex_binary, sandbox, model):
    host = Codex(codex_binary, sandbox, model, model_id=PLAIN_TOOLS_MODEL)
    with pytest.raises(ProbeError, match="subagent needs code mode"):
        host.run(model.script(Subagent(model.script("Seen."))))
