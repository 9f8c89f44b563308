"""Runs one scripted agent twice at once: on the bare binary, and as the user starts Claude Code."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from inrun.hosts.claude.runner import ClaudeCode
from inrun.hosts.claude.summaries import loads_preload
from inrun.hosts.claude.summaries.setup import Setup
from inrun.hosts.deployed import hook_source
from inrun.hosts.executables import Version
from inrun.probe import Bash, ProbeError, Request, Sandbox, ScriptedModel, Step, Subagent, Wait
from inrun.probe.scratch import scratch_sandbox

_TIMER_SHORTENER = "short-summary-timer.cjs"
_LOGGED_WHEN_ON = "[AgentSummary] Stopping summarization"
_LOGGED_WHEN_OFF = "[AgentSummary] No progress summaries for"
_SPARE_SECONDS = 90


@dataclass(frozen=True)
class Method:
    name: str
    duration: str
    steps: int  # a tick is skipped unless the agent's transcript has grown
    seconds_per_step: float


REAL_INTERVAL = Method("real interval", "for about 45 s", steps=10, seconds_per_step=4)
SHORT_TIMER = Method("shortened timer", "for about 10 s", steps=6, seconds_per_step=0.5)
DEBUG_LOG = Method("debug log", "for a few seconds", steps=0, seconds_per_step=0)


def choose_method(version: Version, full: bool) -> Method:
    if full:
        return REAL_INTERVAL
    # Only a preload can shorten the timer, and the debug log shows only the switch.
    return SHORT_TIMER if loads_preload(version) else DEBUG_LOG


@dataclass(frozen=True)
class Observation:
    """`summarised` is None when the run shows neither; `doubt` then says why."""

    summarised: bool | None
    requests: int
    result: str  # the subagent's report, as its parent received it
    preload_log: str
    doubt: str = ""


def start_arms(
    setup: Setup, method: Method, stack: ExitStack
) -> Callable[[], tuple[Observation, Observation]]:
    """They run until `stack` closes. What is returned waits for the control, then the user's set-up."""
    control, installed = (
        _Arm(stack.enter_context(scratch_sandbox()), stack.enter_context(ScriptedModel()), method)
        for _ in range(2)
    )
    control.start(setup.binary, {"PATH": setup.search_path}, {})
    installed.start(setup.launcher, {"PATH": setup.search_path, **setup.shell_env}, dict(setup.settings_env))
    return lambda: (control.observe(), installed.observe())


class _Arm:
    def __init__(self, sandbox: Sandbox, model: ScriptedModel, method: Method) -> None:
        self._sandbox, self._model, self._method = sandbox, model, method
        self._debug_log = sandbox.root / "debug.log"
        self._preload_log = sandbox.root / "preload.log"
        self._shortener = sandbox.root / _TIMER_SHORTENER
        work: list[Step] = []
        for number in range(method.steps):
            work += [Bash(f"echo step {number}"), Wait(method.seconds_per_step)]
        self._parent = model.script(Subagent(model.script(*work, _report)), "Done.")

    def start(self, command: Path, env: dict[str, str], settings_env: dict[str, object]) -> None:
        env = env | {
            # Without this, `-p` sends no summaries at all.
            "CLAUDE_CODE_AGENT_PROGRESS_SUMMARIES": "1",
            "CC_AGENT_SUMMARY_LOG": str(self._preload_log),
            "INRUN_MARKERS": str(self._sandbox.root / "markers"),
        }
        if self._method is SHORT_TIMER:
            self._sandbox.write(self._shortener, hook_source(_TIMER_SHORTENER))
            # First, so that the user's preload wraps it and is offered the timer as the host sets it.
            # Relative to the project, since Bun cannot take a space, which TMPDIR may hold.
            env["BUN_OPTIONS"] = f"--preload=../{_TIMER_SHORTENER} {env.get('BUN_OPTIONS', '')}".strip()
        host = ClaudeCode(command, self._sandbox, self._model, settings={"env": settings_env}, env=env)
        self._process = host.start("-p", self._parent.prompt, "--debug-file", str(self._debug_log))

    def observe(self) -> Observation:
        summarised, result, doubt = None, "", ""
        try:
            result = self._finish()
            summarised = self._was_summarised()
        except ProbeError as failure:
            doubt = str(failure)
        requests = len(self._model.requests_of("agent_summary"))
        return Observation(
            True if requests else summarised, requests, result, _text(self._preload_log), doubt
        )

    def _finish(self) -> str:
        """An agent that stopped early draws no summaries either, so it must not pass for a result."""
        method = self._method
        if exit_code := self._process.wait(method.steps * method.seconds_per_step + _SPARE_SECONDS):
            raise self._process.failure(f"exited with status {exit_code}")
        received = "\n".join(self._parent.last.results) if self._parent.finished else ""
        report = re.search(r"Finished (\d+) steps\.", received)
        if not report or int(report[1]) != method.steps:
            raise self._process.failure("did not finish the scripted task")
        return report[0]

    def _was_summarised(self) -> bool:
        if self._method is DEBUG_LOG:
            log = _text(self._debug_log)
            if _LOGGED_WHEN_ON not in log and _LOGGED_WHEN_OFF not in log:
                raise ProbeError("its debug log says nothing about summaries")
            return _LOGGED_WHEN_ON in log
        if self._method is SHORT_TIMER and not Path(f"{self._shortener}.loaded").exists():
            raise ProbeError("the timer could not be shortened, as BUN_OPTIONS had no effect")
        return bool(self._model.requests_of("agent_summary"))


def _report(request: Request) -> str:
    return f"Finished {sum(not call.is_error for call in request.prompt.calls)} steps."


def _text(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
