"""Run a task on Codex, predict, apply, and run it again: the bill falls as predicted."""

from dataclasses import replace

import pytest

from inrun.hosts.codex.runner import PLAIN_TOOLS_MODEL, Codex
from inrun.hosts.codex.tuning import CodexTuning
from inrun.probe import Call, Reply, ScriptedModel, total_usage
from inrun.probe.tools import FreeformCall
from tests.real.test_tune import check_the_total
from tests.support.server import inrun_json

pytestmark = pytest.mark.host

MINE = "# Mine\nhide_agent_reasoning = true # quiet\n\n# The screen\n[tui]\nanimations = false\n"
# Output tokens are a rounding error in these tasks.
OUTPUT_PRICE = 5
# Codex keeps the user's words beside the summary. With these it keeps 10,000 tokens, as in a real session.
BRIEF = "Mind it." * 3000
MODES = ["code mode", pytest.param("plain tools", marks=pytest.mark.thorough)]


class Model(ScriptedModel):
    """Its summaries have a usual length, and its cache is cold after a change of `now`."""

    def __init__(self):
        self.now = 0
        super().__init__(lambda: self.now)

    def _reply_to(self, request, script):
        reply = super()._reply_to(request, script)
        if isinstance(reply, Reply) and request.kind == "compaction":
            return replace(reply, text=reply.text + " And so." * 2000)
        return reply


class Rig:
    def __init__(self, host, is_plain):
        self.host, self.sandbox, self.model = host, host.sandbox, host.model
        self.sandbox.put_on_path(host.binary)
        self.sandbox.write("log.txt", "".join(f"{number:099}\n" for number in range(360)))
        self.config = MINE.replace("\n", f'\nmodel = "{PLAIN_TOOLS_MODEL}"\n', is_plain)
        host.config_file.write_text(self.config)
        # These start no shell, and so take no time.
        self.small_step = (
            Call("view_image", {"path": "none"}) if is_plain else FreeformCall("exec", "text(1)")
        )
        self.large_step = Call("exec_command", {"cmd": "cat log.txt", "login": False})
        if not is_plain:
            script = 'text((await tools.exec_command({cmd: "cat log.txt", login: false})).output)'
            self.large_step = FreeformCall("exec", script)

    def bill(self, steps, brief=""):
        """A `brief` comes with a second prompt, ahead of the steps."""
        self.model.now += 10_000
        self.model.requests.clear()
        self.script = self.model.script(*steps, "Done.")
        if brief:
            session = self.host.run(self.model.script("Ready.")).session
            self.host.run(f"{self.script.prompt}\n{brief}", resume=session)
        else:
            self.host.run(self.script)
        usage = total_usage(self.model.requests)
        return usage.billed_input + OUTPUT_PRICE * usage.output

    def apply(self, *flags):
        report = inrun_json(self.sandbox, "tune", "--apply", "--reread=0", *flags)
        assert report["applied"]["files"] == [str(self.host.config_file)], report
        return {each["kind"]: each for each in report["suggestions"]} | {"unused": report["unused"]}

    def revert(self):
        inrun_json(self.sandbox, "tune", "--revert")
        assert self.host.config_file.read_text() == self.config


@pytest.fixture(params=MODES)
def rig(request, sandbox, codex_binary):
    with Model() as model:
        yield Rig(Codex(codex_binary, sandbox, model), request.param == "plain tools")


def check_within_four_points(what, predicted, before, after):
    billed = 100 * (1 - after / before)
    print(f"{what}: predicted {predicted:.1f}%, billed {billed:.1f}%")
    assert predicted == pytest.approx(billed, abs=4)


def test_a_smaller_window_compacts_and_saves_as_predicted(rig):
    steps = [[rig.large_step] * 3] * 5 + [rig.small_step] * 25
    before = rig.bill(steps, BRIEF)
    assert not rig.model.requests_of("compaction")

    window = rig.apply("--min-window=120000")["window"]
    assert window["now"] == 244_800
    assert "tool_output" not in rig.host.config_file.read_text()
    after = rig.bill(steps, BRIEF)

    assert len(rig.model.requests_of("compaction")) == window["more_compactions"] == 1
    check_within_four_points("window", window["saved_pct"], before, after)
    check_the_total(rig.sandbox, before, after, 0.5)
    rig.revert()


def test_a_limit_on_output_and_features_that_are_off_shorten_the_request_and_save_as_predicted(rig):
    steps = [rig.large_step] * 2 + [rig.small_step] * 18
    before, whole = rig.bill(steps), rig.script.last
    (first_run,) = map(str, rig.host.config_file.parent.glob("sessions/*/*/*/*"))

    output = rig.apply("--only=tool_output_token_limit")["output"]
    after = rig.bill(steps)
    assert len(rig.script.last.results[0]) < 5 * output["value"] < len(whole.results[0])
    check_within_four_points("output", output["saved_pct"], before, after)
    check_the_total(rig.sandbox, before, after, 0.5)
    rig.revert()

    raw, names = rig.script.requests[0].raw, ["agents", "web_search", "skills"]
    unused = rig.apply(*(f"--turn-off={name}" for name in names), first_run)["unused"]
    after = rig.bill(steps)
    for traces in (
        [b"spawn_agent", b"list_agent_models"],
        [b"web__run", b'"type":"web_search"'],
        [b"skill-creator"],
    ):
        assert any(trace in raw for trace in traces)
        assert not any(trace in rig.script.requests[0].raw for trace in traces), traces
    check_within_four_points("features", sum(each["saved_pct"] for each in unused), before, after)
    check_the_total(rig.sandbox, before, after, 0.8)
    rig.revert()


@pytest.mark.thorough
def test_only_a_trusted_projects_file_beats_the_users(sandbox, model, codex_binary):
    host, file = (
        Codex(codex_binary, sandbox, model),
        sandbox.write(".codex/config.toml", 'web_search = "live"'),
    )
    switch = CodexTuning().switch("tool:web_search")
    for trust in ("untrusted", "trusted"):
        host.config_file.write_text(
            f'web_search = "disabled"\n[projects."{sandbox.project}"]\ntrust_level = "{trust}"\n'
        )
        host.run(script := model.script("Done."))
        is_beaten = CodexTuning().overridden_by(switch, str(sandbox.project)) == str(file)
        assert is_beaten == (b"web__run" in script.requests[0].raw) == (trust == "trusted")
