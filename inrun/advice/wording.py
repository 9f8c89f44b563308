"""The words of each rule. `rules` fills in the names in braces."""

from msgspec import Struct

from inrun.analysis.score import MetricName, Offender
from inrun.analysis.score.amplification import NEAR
from inrun.analysis.score.context_costs import LARGE_RESULT, USUAL_PREFIX
from inrun.analysis.score.model import WINDOW
from inrun.hosts import all_hosts


class Remedy(Struct, frozen=True):
    finding: str
    action: str


_TOO_LARGE = f"passed {LARGE_RESULT:,} tokens {{times}}, by {{tokens}} in all: {{names}}."
_REBUILT = "The cache was rebuilt {times} after {first}, {tokens} tokens in all. `inrun report` says when."

# By metric, and by the offender's kind or a rebuild's cause.
_REMEDIES: dict[tuple[MetricName, str], Remedy] = {
    ("context_pressure", "agent"): Remedy(
        f"The context of {{first}} grew to {{most}} tokens, and {{count}} requests sent over {WINDOW:,}.",
        f"Run /compact at a break in the work before {WINDOW:,} tokens, or start the next task in a new "
        "session from `inrun handoff`. A summary loses detail.",
    ),
    ("cache_hit_ratio", "idle"): Remedy(
        _REBUILT,
        "Run /compact before a break, while the cache is warm. After a long one, start a new session from "
        "`inrun handoff` instead of resuming.",
    ),
    ("cache_hit_ratio", "model_switch"): Remedy(
        _REBUILT,
        "Each model has its own cache. Switch at the start of a session or just after /compact, or give "
        "the other model's part to a subagent.",
    ),
    ("cache_hit_ratio", "changed_prefix"): Remedy(
        _REBUILT,
        "Set up MCP servers, plugins and thinking before the first prompt and leave them alone. Look for a "
        "hook or plugin that puts changing text in the system prompt. With none, the host itself is the "
        "likely cause: try its latest version.",
    ),
    ("redundant_rereads", "file"): Remedy(
        "Lines still in the context were read again {times}, {tokens} tokens in all: {names}.",
        "Leave `inrun serve --optimize` running, which folds such lines. Or tell the agent to re-read only "
        "the lines that it changed in `{first}`.",
    ),
    ("read_amplification", "file"): Remedy(
        f"Long reads brought in {{tokens}} tokens that lay over {NEAR} lines from any edit: {{names}}.",
        "Tell the agent to search `{first}` for the name that it needs and read that range, or split the "
        "file. `inrun optimize` can write this into the project's memory.",
    ),
    ("large_injections", "file"): Remedy(
        f"A read {_TOO_LARGE}",
        "Tell the agent to search `{first}` and read a range, or have a subagent read it and report. If "
        "every run needs all of it, shorten it.",
    ),
    ("large_injections", "command"): Remedy(
        f"A command's output {_TOO_LARGE}",
        "Have the agent narrow `{first}` with a quiet or summary flag or to fewer paths, or send its output "
        "to a file and search that.",
    ),
    ("large_injections", "tool"): Remedy(
        f"A tool's result {_TOO_LARGE}",
        "Have the agent ask `{first}` for less, with a narrower query or a limit, or leave it to a subagent "
        "that reports only the answer.",
    ),
    ("retry_waste", "command"): Remedy(
        "A failed command was repeated {times} with nothing changed, and failed again: {names}.",
        "Mend what makes `{first}` fail or put the working command in the project's memory, and tell the "
        "agent to change something before it retries.",
    ),
    ("yield_density", "file"): Remedy(
        "{tokens} tokens of output went into lines that were retyped unchanged or later removed: {names}.",
        "Settle what `{first}` should hold before the agent writes it, and ask for edits rather than a "
        "rewrite of the whole file.",
    ),
    ("tool_overhead", "prefix"): Remedy(
        f"The {{first}}, sent with every request, ran {{each}} tokens over the usual {USUAL_PREFIX:,}.",
        "Turn off the MCP servers, plugins and skills that this project does not use, and shorten its "
        "memory file.",
    ),
    ("tool_overhead", "tool"): Remedy(
        "A read, write or edit was turned down {times}: {names}.",
        "Tell the agent to check a path, and to read the current lines before it edits them. If a formatter "
        "or hook changes files behind it, run that once at the end.",
    ),
}


def remedy_for(metric: MetricName, offender: Offender, host: str) -> Remedy:
    sort = offender.name if offender.kind == "rebuild" else offender.kind
    # A read of no named file is blamed as a tool.
    remedy = _REMEDIES.get((metric, sort)) or _REMEDIES[metric, "file"]
    tips = next((each.tips for each in all_hosts() if each.name == host), {})
    return Remedy(remedy.finding, f"{remedy.action} {tips.get((metric, sort), '')}".rstrip())
