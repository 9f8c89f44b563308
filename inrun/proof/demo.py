"""The task of `inrun demo`, and its report."""

import inspect
import textwrap
from itertools import dropwhile, takewhile

from inrun.errors import InrunError
from inrun.fold import label_of_note
from inrun.hosts.protocol import InstalledHost
from inrun.hosts.quoting import quoted_price
from inrun.prices import price_of
from inrun.probe import Edit, Prompt, Read, Step, ToolCall
from inrun.probe.prompt import Json
from inrun.proof.trial import Outcome, Progress, Task, compare

_FILE = "textwrap.py"
_DEFAULT_WIDTHS = ("  width=70,", "def wrap(text, width=70", "def fill(text, width=70")

ABOUT_THE_TASK = (
    f"A scripted model reads Python's {_FILE}, makes {len(_DEFAULT_WIDTHS)} one-line edits and reads the "
    "whole file again after each. The task is re-read-heavy by design; real sessions save far less."
)


def run_demo(host: InstalledHost, progress: Progress) -> Json:
    if warning := host.kind.untried(host.version):
        raise InrunError(warning)
    comparison = compare(host, _task(), progress)
    if not comparison.folded:
        raise InrunError(f"inrun folded nothing on {host}. That version may not be supported.")
    whole, sent = comparison.folded[0]
    note = _note_beside(sent, comparison.optimized.requests[-1].prompt)
    return {
        "host": host.kind.name,
        "title": host.kind.title,
        "version": host.version,
        "binary": str(host.binary),
        "folds": len(comparison.folded),
        "example": {
            "whole_chars": len(whole.result),
            "folded_chars": len(sent.result) + len(note),
            "text": sent.result,
            "note": note,
        },
        "plain": _bill(comparison.plain),
        "optimized": _bill(comparison.optimized),
        "billed_ratio": round(comparison.billed_ratio, 4),
    }


def _note_beside(call: ToolCall, prompt: Prompt) -> str:
    """Claude Code sends the note as a message of its own, between the result and the model's next answer."""
    from_the_result = dropwhile(lambda b: (b.kind, b.call_id) != ("tool_result", call.id), prompt.blocks)
    beside = takewhile(lambda block: block.role != "assistant", from_the_result)
    lines = (line for block in beside if block.kind == "text" for line in block.text.split("\n"))
    return next((line for line in lines if label_of_note(line)), "")


def _task() -> Task:
    steps: list[Step] = [Read(_FILE)]
    for old in _DEFAULT_WIDTHS:
        steps += [Edit(_FILE, old, old.replace("70", "88")), Read(_FILE)]
    return Task({_FILE: inspect.getsource(textwrap)}, [*steps, "The default width is now 88."])


def _bill(outcome: Outcome) -> Json:
    usage, model = outcome.usage, outcome.requests[-1].body["model"]
    price = price_of(model) or quoted_price(model, "")
    return {
        "model": model,
        "price_source": price.source if price else None,
        "requests": len(outcome.requests),
        "input_tokens": usage.input,
        "billed_input_tokens": round(usage.billed_input),
        "input_usd": round(usage.billed_input * price.input, 6) if price else None,
    }
