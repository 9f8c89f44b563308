"""One script means the same on every host."""

from itertools import pairwise

import pytest

from inrun.probe import Bash, ClaudeCode, Edit, OpenCode, Read, Subagent, Write
from tests.conftest import first_always

pytestmark = pytest.mark.host


def check_every_tool_and_a_resume(host):
    host.sandbox.write("a.txt", "one\ntwo\nthree\n")
    helper = host.model.script(Read("a.txt"), "Helped.")
    task = host.model.script(
        Read("a.txt"),
        Edit("a.txt", "two", "deux"),
        [Read("a.txt", offset=2, limit=1), Bash("echo $((6 * 7))")],
        Write("b.txt", "new\n"),
        Subagent(helper),
        "Finished.",
    )
    run = host.run(task)

    whole, _, ranged, command, _, report = task.last.results
    assert "three" in whole
    assert "deux" in ranged
    assert "three" not in ranged
    assert command.strip() == "42"
    assert (host.sandbox.project / "b.txt").read_text() == "new\n"
    assert "Helped." in report
    assert len(helper.last.calls) == 1
    assert run.text == "Finished."
    for earlier, later in pairwise(task.requests):
        assert earlier.prompt.is_prefix_of(later.prompt)
        assert later.usage.cache_read > 0.9 * earlier.usage.input

    sequel = host.model.script("Resumed.")
    assert host.run(sequel, resume=run.session).text == "Resumed."
    assert sequel.last.results == task.last.results


@pytest.mark.parametrize("api", ["anthropic", "openai"])
@pytest.mark.thorough
def test_opencode_runs_every_tool_and_resumes(opencode_binary, sandbox, model, api):
    check_every_tool_and_a_resume(OpenCode(opencode_binary, sandbox, model, api=api))


@pytest.mark.parametrize("api", first_always("anthropic", "openai"))
def test_opencode_2_runs_every_tool_and_resumes_and_leaves_no_service(opencode2_binary, sandbox, model, api):
    check_every_tool_and_a_resume(OpenCode(opencode2_binary, sandbox, model, api=api))
    assert not list(sandbox.home.rglob("service.json"))


def test_claude_code_runs_every_tool_and_resumes(claude_binary, sandbox, model):
    check_every_tool_and_a_resume(ClaudeCode(claude_binary, sandbox, model))
