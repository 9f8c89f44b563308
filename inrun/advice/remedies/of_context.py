"""The rules for a context that is too large, or that was paid for again."""

from collections.abc import Iterator

from inrun.advice.remedies.scored_run import (
    MEMORY_FILE,
    Remedy,
    ScoredRun,
    count_of,
    times_words,
    token_words,
)
from inrun.analysis.score.model import USUAL_PREFIX, WINDOW, ColdPause
from inrun.analysis.score.words import name_words
from inrun.billing import Cost

# Hosts change their own prompt now and then. More often than that, the setup is the likely cause.
_FEWEST_PREFIX_CHANGES = 4
# Less is within what one version of a host adds to the next.
_SMALLEST_PREFIX_EXCESS = 5000


def _large_context(run: ScoredRun) -> Iterator[Remedy]:
    if not (agents := run.blamed("context_pressure", "agent")):
        return
    finding = (
        f"The context of {name_words(agents[0], run.score.project)} grew to {agents[0].tokens:,} tokens, and "
        f"{count_of(agents):,} requests each paid for over {WINDOW:,}."
    )
    steps = []
    if "--trim-all" in run.switches:
        steps.append("`inrun setup --level balanced` takes old results out; the agent can fetch them again.")
    if run.can_tune:
        steps.append("`inrun tune` works out whether your coding agent should compact sooner.")
    steps.append(f"By hand, compact at a break in the work before {WINDOW:,} tokens; a summary loses detail.")
    yield run.remedy("context_pressure", agents, finding, " ".join(steps))


def _pauses(run: ScoredRun) -> Iterator[Remedy]:
    """Each pause goes to the first remedy that would have worked for it."""
    if not (idle := run.blamed("cache_hit_ratio", "rebuild", "idle")):
        return
    by_action: dict[str, list[tuple[ColdPause, Cost]]] = {}
    for pause in run.score.pauses:
        action, gain = _against_pause(run, pause)
        by_action.setdefault(action, []).append((pause, gain))
    for action, cases in by_action.items():
        lengths = sorted(pause.seconds for pause, _ in cases)
        span = " to ".join(dict.fromkeys([_duration(lengths[0]), _duration(lengths[-1])]))
        pauses = "a pause" if len(cases) == 1 else f"{len(cases):,} pauses"
        finding = (
            f"The provider's cache expired during {pauses} of {span}, "
            f"so {sum(pause.tokens for pause, _ in cases):,} tokens were paid for again in full."
        )
        won = sum((gain for _, gain in cases), Cost())
        yield Remedy("cache_hit_ratio", finding, action, won, idle, one_off=len(cases) == 1)


def _against_pause(run: ScoredRun, pause: ColdPause) -> tuple[str, Cost]:
    if pause.if_pinged and "--keep-warm" in run.switches:
        return (
            "Run `inrun setup --keep-warm`. Its small paid pings would have kept the cache alive that long. "
            "The figure allows for their cost, but not for pings in pauses that you never return from."
        ), pause.if_pinged
    if pause.if_cached_an_hour and run.can_tune:
        return (
            "A cache that lasts an hour would have held, but each write to it costs more. `inrun tune` works "
            "out from your history whether it pays, and `inrun tune --apply` sets it."
        ), pause.if_cached_an_hour
    action = "After so long a break, start a new session from `inrun handoff` rather than go on."
    if "--trim-all" in run.switches:
        action += (
            " Or run `inrun setup --level balanced`, which takes old results out "
            "before they would be paid for again."
        )
    return action, pause.if_started_afresh


def _model_switches(run: ScoredRun) -> Iterator[Remedy]:
    if switches := run.blamed("cache_hit_ratio", "rebuild", "model_switch"):
        yield run.remedy(
            "cache_hit_ratio",
            switches,
            f"The model was switched {times_words(switches)}, and each model has its own cache, so "
            f"{token_words(switches)} tokens were paid for again in full.",
            "Switch at the start of a session or just after compacting, or give the other model's "
            "part to a subagent.",
        )


def _resumes(run: ScoredRun) -> Iterator[Remedy]:
    if resumes := run.blamed("cache_hit_ratio", "rebuild", "resume"):
        yield run.remedy(
            "cache_hit_ratio",
            resumes,
            f"The cache was lost {times_words(resumes)} directly after the session was closed and resumed, "
            f"so {token_words(resumes)} tokens were paid for again in full.",
            "Leave the session open while you mean to come back to it, and use another terminal meanwhile.",
        )


def _changing_prefix(run: ScoredRun) -> Iterator[Remedy]:
    changes = run.blamed("cache_hit_ratio", "rebuild", "changed_prefix")
    if count_of(changes) >= _FEWEST_PREFIX_CHANGES:
        yield run.remedy(
            "cache_hit_ratio",
            changes,
            f"Text early in the prompt changed {times_words(changes)}, which voids the cache, so "
            f"{token_words(changes)} tokens were paid for again in full.",
            "`inrun report` says when. If you resumed the session then, leave it open instead. Else look for "
            "a skill, plugin, hook or MCP server that loads or changes at those times, and load it before "
            "the first prompt or turn it off. With none, update your coding agent.",
        )


def _large_prefix(run: ScoredRun) -> Iterator[Remedy]:
    prefix, tokens = run.blamed("tool_overhead", "prefix"), run.score.prefix_tokens
    if not prefix or tokens < USUAL_PREFIX + _SMALLEST_PREFIX_EXCESS:
        return
    finding = (
        f"Every request began with about {round(tokens, -3):,} tokens of system prompt, tool definitions and "
        f"memory files, where {USUAL_PREFIX:,} is usual."
    )
    steps = [
        "`inrun tune` lists the tools, MCP servers and skills that you never use, and can turn them off."
        if run.can_tune
        else "Turn off the tools and MCP servers that this project does not use."
    ]
    if "--defer-tools" in run.switches:
        steps.append("`inrun setup` holds unused tools back until they are needed.")
    steps.append(f"For the rest, shorten {MEMORY_FILE}.")
    yield run.remedy("tool_overhead", prefix, finding, " ".join(steps))


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds < 1.5 * 3600 else f"{seconds / 3600:.1f} hours"


RULES = (_large_context, _pauses, _model_switches, _resumes, _changing_prefix, _large_prefix)
