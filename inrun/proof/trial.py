"""Runs one scripted task on a real host, plain and optimized."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from inrun.hosts.protocol import InstalledHost
from inrun.probe import (
    ProbeError,
    Request,
    Runner,
    Sandbox,
    ScriptedModel,
    Step,
    ToolCall,
    Usage,
    total_usage,
)
from inrun.probe.prompt import Json
from inrun.probe.scratch import scratch_sandbox
from inrun.proof.server import savings, serving

_LEAST_SECONDS, _SECONDS_FOR_A_STEP = 120, 3

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Task:
    """`earlier_sessions` run first, in the same project and home, and are not measured."""

    files: Mapping[str, str]
    steps: Sequence[Step]
    earlier_sessions: Sequence[Sequence[Step]] = ()
    flags: Sequence[str] = ()  # more of `inrun serve`
    # Sessions from before inrun starts. Their prompts are in no cache by then.
    history: Sequence[Sequence[Step]] = ()
    wait_for_server: Callable[[Sandbox], object] = lambda _: None


@dataclass(frozen=True)
class Outcome:
    """The measured session, as the model saw it."""

    requests: list[Request]
    calls: list[ToolCall]  # in the last request
    savings: Json | None  # the session's entry in `inrun savings --json`; None on the plain host

    @property
    def usage(self) -> Usage:
        return total_usage(self.requests)


@dataclass(frozen=True)
class Comparison:
    plain: Outcome
    optimized: Outcome

    @property
    def billed_ratio(self) -> float:
        return self.optimized.usage.billed_input / self.plain.usage.billed_input

    @property
    def folded(self) -> list[tuple[ToolCall, ToolCall]]:
        """Each call whose result inrun shortened: as the plain host sent it, and as inrun did."""
        pairs = zip(self.plain.calls, self.optimized.calls, strict=True)
        # By length, since the two projects' paths differ in their letters.
        return [(whole, sent) for whole, sent in pairs if len(sent.result) < len(whole.result)]


def compare(host: InstalledHost, task: Task, progress: Progress = lambda _: None) -> Comparison:
    progress(f"{host}: running the task without inrun...")
    plain = run_task(host, task, optimize=False)
    progress(f"{host}: running it again with inrun...")
    return Comparison(plain, run_task(host, task, optimize=True))


def run_task(host: InstalledHost, task: Task, *, optimize: bool) -> Outcome:
    """Each run has a home, a project and a model of its own, so no two share a prompt cache."""
    with scratch_sandbox() as sandbox, ScriptedModel() as model:
        for path, text in task.files.items():
            sandbox.write(path, text)
        for steps in task.history:
            with ScriptedModel() as forgotten:
                play(host.kind.runner(host.binary, sandbox, forgotten), steps)
        runner = host.kind.runner(host.binary, sandbox, model)
        with (
            serving(sandbox, "--optimize", "--host", host.kind.name, *task.flags)
            if optimize
            else nullcontext()
        ):
            if optimize:
                task.wait_for_server(sandbox)
            for steps in task.earlier_sessions:
                play(runner, steps)
            unmeasured = len(model.requests)
            session, calls = play(runner, task.steps)
        recorded = savings(sandbox)["sessions"] if optimize else []
        estimate = next((entry for entry in recorded if entry["session"] == session), None)
        return Outcome(model.requests[unmeasured:], calls, estimate)


def play(runner: Runner, steps: Sequence[Step]) -> tuple[str, list[ToolCall]]:
    """A run that went wrong has a smaller bill, so it must not pass for a result."""
    script = runner.model.script(*steps)
    run = runner.run(script, timeout=max(_LEAST_SECONDS, _SECONDS_FOR_A_STEP * len(steps)))
    if not script.finished:
        raise run.process.failure("stopped before the end of the scripted task")
    if failed := next((call for call in script.last.calls if call.is_error), None):
        raise ProbeError(f"The scripted task's {failed.tool} call failed: {failed.result[:500]}")
    return run.session, script.last.calls
