import pytest

from inrun.hosts.deployed import hook_source
from inrun.probe import Bash, ClaudeCode, Subagent, Wait
from tests.support.server import Server, inrun, inrun_json

pytestmark = pytest.mark.host


def reporting_host(binary, sandbox, model, env=None):
    host = ClaudeCode(binary, sandbox, model, env=env)
    Server(sandbox)
    assert inrun(sandbox, "telemetry", "on").exit_code == 0
    return host


def test_sources_counts_the_agent_summaries_that_the_model_received(sandbox, model, host_binary):
    sandbox.write("timer.cjs", hook_source("short-summary-timer.cjs"))
    env = {"BUN_OPTIONS": "--preload=./timer.cjs", "CLAUDE_CODE_AGENT_PROGRESS_SUMMARIES": "1"}
    host = reporting_host(host_binary("claude-2.1.312"), sandbox, model, env)
    work = [step for number in range(4) for step in (Bash(f"echo {number}"), Wait(0.5))]
    # The last pause lets a summary finish: the host does not report one that it cuts off.
    host.run(model.script(Subagent(model.script(*work, Wait(1), "Worked.")), "Done."))

    counts = {row["query_source"]: row["requests"] for row in inrun_json(sandbox, "sources")["sources"]}
    assert counts["agent_summary"] == len(model.requests_of("agent_summary")) > 1


def test_the_export_arrives_with_the_tokens_that_the_model_billed(sandbox, model, claude_binary):
    host = reporting_host(claude_binary, sandbox, model)
    host.run(model.script(Bash("echo hello"), "Done."))

    totals, billed = inrun_json(sandbox, "sources")["totals"], model.usage
    assert totals["requests"] == len(model.requests_of("turn")) == 2
    reported = [totals[name] for name in ("input", "output", "cache_read", "cache_write")]
    assert reported == [billed.uncached, billed.output, billed.cache_read, billed.cache_write]
    assert totals["cost_usd"] > 0
