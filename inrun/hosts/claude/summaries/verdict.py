"""Judges the two runs: summaries are off only if the control drew them and the user's set-up did not."""

from inrun.hosts import claude
from inrun.hosts.checks import Check, State
from inrun.hosts.claude.summaries import SWITCH, obeys_switch
from inrun.hosts.claude.summaries.arms import DEBUG_LOG, REAL_INTERVAL, Method, Observation
from inrun.hosts.claude.summaries.setup import Setup

_NAME = "summaries"


def cannot_tell(evidence: str, fix: str) -> Check:
    return Check(claude.NAME, _NAME, State.UNKNOWN, evidence, fix)


def not_checked(evidence: str, fix: str = "") -> Check:
    return Check(claude.NAME, _NAME, State.SKIP, evidence, fix)


def judge(setup: Setup, method: Method, control: Observation, installed: Observation) -> Check:
    if installed.summarised:
        state, fix = State.FAIL, _how_to_turn_off(setup)
    elif control.summarised and installed.summarised is False:
        state, fix = State.PASS, ""
    else:
        state, fix = State.UNKNOWN, _how_to_find_out(setup, method, control, installed)
    evidence = (
        f"{setup}, by the {method.name}. With your set-up: {_describe(installed, method)}. "
        f"Without: {_describe(control, method)}."
    )
    details = {
        "version": setup.version_text,
        "binary": str(setup.binary),
        "launcher": str(setup.launcher),
        "method": method.name,
        "control": _figures(control),
        "installed": _figures(installed),
    }
    return Check(claude.NAME, _NAME, state, evidence, fix, details)


def _describe(arm: Observation, method: Method) -> str:
    if arm.summarised is None:
        return arm.doubt.rstrip(".")
    if method is DEBUG_LOG:
        return "summaries on" if arm.summarised else "summaries off"
    return f"{arm.requests} summary request{'' if arm.requests == 1 else 's'}"


def _figures(arm: Observation) -> dict[str, object]:
    return {"summarised": arm.summarised, "requests": arm.requests, "result": arm.result}


def _how_to_turn_off(setup: Setup) -> str:
    if not obeys_switch(setup.version):
        return "Run `inrun setup`, open a new shell, and fix any check below that fails."
    if setup.switch_is_set:
        return f"{SWITCH} is set but had no effect. See whether managed settings or a launcher override it."
    return "Run `inrun setup`, which sets the official switch."


def _how_to_find_out(setup: Setup, method: Method, control: Observation, installed: Observation) -> str:
    if control.summarised is False:
        advice = (
            f"The control drew none either: see whether {setup.binary} or managed settings turn them off."
        )
    elif control.summarised and not installed.result:
        return "See whether `claude` starts in this shell, and whether each file in BUN_OPTIONS exists."
    else:
        advice = f"See whether {setup.launcher} works with an empty home folder."
    if method is REAL_INTERVAL:
        return advice
    return f"Run `inrun verify --full`, which counts real requests. {advice}"
