import json
import time

import msgspec
import pytest

from inrun.hosts.claude.rate_limits import RateLimit, readings_of
from inrun.probe import Bash, ClaudeCode, Reply
from inrun.trace.limit_reading import LimitReading

pytestmark = pytest.mark.host


def test_the_host_counts_the_usage_that_the_model_billed(claude_binary, sandbox, model):
    host = ClaudeCode(claude_binary, sandbox, model, env={"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"})
    counted = json.loads(host.run(model.script(Bash("true"))).process.stdout)["usage"]
    assert counted["cache_read_input_tokens"] == model.usage.cache_read > 0
    assert counted["cache_creation"]["ephemeral_1h_input_tokens"] == model.usage.cache_write_1h > 0


def test_extra_settings_reach_the_host(claude_binary, sandbox, model):
    script = model.script(Bash("echo $GREETING"))
    ClaudeCode(claude_binary, sandbox, model, settings={"env": {"GREETING": "hello"}}).run(script)
    assert script.last.results == ["hello"]


def test_a_script_carries_on_after_an_automatic_compaction(claude_binary, sandbox, model):
    huge = Reply(calls=[Bash("echo last")], claimed_input_tokens=190_000)
    script = model.script(Bash("echo first"), Bash("echo second"), huge, "Carried on.")
    run = ClaudeCode(claude_binary, sandbox, model, settings={"autoCompactWindow": 100_000}).run(script)
    assert len(model.requests_of("compaction")) == 1
    assert "first" not in script.last.results
    assert run.text == "Carried on."


def test_on_a_plan_a_mod_gets_the_limits_that_the_model_reports(claude_binary, sandbox, model):
    sandbox.write("mod/.claude-plugin/plugin.json", '{"name": "limits", "version": "1.0.0"}')
    sandbox.write("mod/hooks/hooks.json", '{"modules": ["./register.js"]}')
    sandbox.write(
        "mod/hooks/register.js",
        """export function register(on) {
          on("turn.complete", async ($, e, next) => {
            await $.fs.write("limits.json", JSON.stringify((await $.session.usage()).rateLimits));
            return next(e);
          });
        }""",
    )
    now = int(time.time())
    model.report_limit("5h", 23.5, now + 3600)
    model.report_limit("7d", 7, now + 86_400)
    ClaudeCode(claude_binary, sandbox, model, on_a_plan=True).run("Hello", args=["--plugin-dir", "mod"])
    reported = msgspec.json.decode((sandbox.project / "limits.json").read_bytes(), type=list[RateLimit])
    assert readings_of(reported, now) == [
        LimitReading("claude-code", "five_hour", 23.5, now + 3600, now, 18_000),
        LimitReading("claude-code", "seven_day", 7, now + 86_400, now, 604_800),
    ]
