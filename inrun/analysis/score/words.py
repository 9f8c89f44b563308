"""A score's figures and names, as a reader sees them."""

import re
from math import ceil, floor

from inrun.analysis.score.model import Offender, Scale, is_in_dollars, share_of
from inrun.billing import Cost

_LONGEST_NAME = 90
_HOME = re.compile(r"(?<![\w.-])/(?:home|Users)/[^/\s]+")
_CAUSES = {
    "idle": "a pause longer than the cache lasts",
    "model_switch": "a switch of model",
    "resume": "closing the session and resuming it",
    "changed_prefix": "a change early in the prompt",
}


def cost_words(cost: Cost, total: Cost) -> str:
    if not is_in_dollars(total):
        return f"{cost.billed_tokens:,.0f} billed tokens"
    digits = 2 if total.usd >= 1 else 4
    least = 10.0**-digits
    return f"<${least:.{digits}f}" if 0 < cost.usd < least else f"${cost.usd:,.{digits}f}"


def share_words(cost: Cost, total: Cost) -> str:
    return f"{share_of(cost, total):.0%}"


def value_words(value: float, scale: Scale) -> str:
    """Rounded towards bad, so that a value which loses points never reads as good."""
    steps = {"tokens": 1, "share": 1000, "ratio": 100}[scale.unit]
    worse, away = (ceil, 1) if scale.good < scale.bad else (floor, -1)
    shown = worse(round(value * steps, 6)) / steps
    if scale.is_good(shown) and not scale.is_good(value):
        shown += away / steps
    return {"tokens": f"{shown:,.0f}", "share": f"{shown:.1%}", "ratio": f"{shown:.2f}x"}[scale.unit]


def good_words(scale: Scale) -> str:
    return ("≤" if scale.good < scale.bad else "≥") + value_words(scale.good, scale)


def name_words(offender: Offender, project: str) -> str:
    """One short line, with paths as they are from the project's folder."""
    if offender.kind == "rebuild":
        return _CAUSES[offender.name]
    name = offender.name
    if project.strip("/"):
        name = name.removeprefix(f"cd {project} && ").replace(f"{project}/", "")
    name, head = " ".join(_HOME.sub("~", name).split()), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:head]}…{name[head + 1 - _LONGEST_NAME :]}"
