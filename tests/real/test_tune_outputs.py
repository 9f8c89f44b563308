"""A limit on tool output, on the real hosts: what it cuts, and that the bill falls as predicted."""

import json

import pytest

from inrun.advice.tune.installed import installed
from inrun.edits import Editor
from inrun.probe import Bash, ClaudeCode, OpenCode, Read, Subagent
from inrun.settings import Folders
from tests.conftest import first_always
from tests.real.test_tune import MODEL, Model, Rig, check_the_total, suggested

pytestmark = pytest.mark.host

LOG = Bash("cat log.txt")


@pytest.fixture(params=["claude-2.1.358", *first_always("opencode2", "opencode", "claude-2.1.312")])
def rig(request, sandbox, host_binary, opencode_binary, opencode2_binary):
    with Model() as model:
        if request.param.startswith("claude"):
            yield Rig(ClaudeCode(host_binary(request.param), sandbox, model))
        else:
            binary = opencode_binary if request.param == "opencode" else opencode2_binary
            config = {"model": f"anthropic/{MODEL}", "snapshot": False}
            provider = {"anthropic": {"models": {MODEL: {}}}}
            yield Rig(OpenCode(binary, sandbox, model, config={**config, "provider": provider}))


def tuning_of(rig):
    return installed(
        Folders.of_user(), "opencode" if isinstance(rig.host, OpenCode) else "claude-code"
    ).tuning


def test_a_limit_cuts_commands_but_no_read_and_saves_as_predicted(rig):
    long_steps = [[LOG, Read("log.txt")], Bash("cat log.txt; exit 3"), LOG, Bash("head -130 log.txt")]
    steps = [*long_steps, *[Read("log.txt", line, 1) for line in range(1, 16)]]
    before, whole = rig.bill(steps), rig.script.last.results

    output = suggested(rig.apply("--only=output", "--reread=0"), "output")
    after, cut = rig.bill(steps), rig.script.last.results

    shorter = [len(new) < len(old) for old, new in zip(whole, cut, strict=True)]
    assert shorter[:2] == [True, False]
    assert output["price"].startswith(f"{sum(shorter)} ")
    assert tuning_of(rig).output().now == output["value"]
    billed = 100 * (1 - after / before)
    print(f"{output['value']}: predicted {output['saved_pct']:.1f}%, billed {billed:.1f}%")
    assert billed > 10
    assert output["saved_pct"] == pytest.approx(billed, abs=4)
    check_the_total(rig.sandbox, before, after, 0.4)


@pytest.mark.thorough
def test_the_limit_counts_bytes_and_only_opencodes_cuts_a_subagents_answer(rig):
    rig.sandbox.write("accents.txt", ("é" * 99 + "\n") * 70)
    Editor(Folders.of_user().journal).apply("tune", tuning_of(rig).output().changes(8000))
    rig.bill([Bash("cat accents.txt"), Subagent(rig.model.script("An answer.\n" * 1500))])
    accents, answer = rig.script.last.results
    assert len(accents) < 5000
    assert (len(answer) < 9000) == isinstance(rig.host, OpenCode)


@pytest.mark.thorough
@pytest.mark.parametrize("key", ["max_bytes", "max_lines"])
def test_a_projects_file_beats_the_limit_where_tune_says_so(rig, key):
    changes = tuning_of(rig).output().changes(8000)
    Editor(Folders.of_user().journal).apply("tune", changes)
    if isinstance(rig.host, OpenCode):
        rig.sandbox.write("opencode.json", json.dumps({"tool_output": {key: 40_000}}))
    else:
        own = {"bashOutputMaxChars": 40_000}, {"env": {"BASH_MAX_OUTPUT_LENGTH": "40000"}}
        rig.sandbox.write(".claude/settings.json", json.dumps(own[key == "max_lines"]))
    rig.bill([LOG])
    is_beaten = bool(tuning_of(rig).overridden_by(changes[0], str(rig.sandbox.project)))
    assert is_beaten == (len(rig.script.last.results[0]) > 9000)
