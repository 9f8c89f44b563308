"""Sizes in tokens that a recorded agent's own usage shows."""

import json
from collections.abc import Iterator

from msgspec import structs

from inrun.billing import chars_per_token, density_sample, tokens_trimmed
from inrun.trace import CHARS_PER_TOKEN, Agent, Prompt, Removal, Request, ToolCall


def chars_per_token_of(agent: Agent) -> float:
    return chars_per_token(_density_samples(agent))


def trim_sizes(agent: Agent) -> dict[str, float]:
    """The tokens that each trim took out, by the id of the first request without them."""
    if not any(removal.cause == "trim" for removal in agent.each(Removal)):
        return {}
    density, sizes = chars_per_token_of(agent), {}
    before: Request | None = None
    arrived, is_trimmed = 0, False
    for moment in agent.moments:
        if isinstance(moment, Request) and moment.usage.prompt and not moment.side:
            if before and is_trimmed:
                sizes[moment.id] = tokens_trimmed(before.usage, moment.usage, arrived / density)
            before, arrived, is_trimmed = moment, 0, False
        elif isinstance(moment, ToolCall):
            arrived += moment.result_chars
        elif isinstance(moment, Prompt):
            arrived += len(moment.text)
        elif isinstance(moment, Removal) and moment.cause == "trim":
            is_trimmed = True
        elif isinstance(moment, Removal):
            before = None  # The prompt fell for another cause too.
    return sizes


def _density_samples(agent: Agent) -> Iterator[float | None]:
    before: Request | None = None
    answer_chars = result_chars = 0
    for moment in agent.moments:
        if isinstance(moment, Request) and moment.usage.prompt and not moment.side:
            if before and (before.usage.output * CHARS_PER_TOKEN >= answer_chars + before.thinking_chars):
                yield density_sample(before.usage, moment.usage, result_chars)
            elif before and not before.thinking_chars:
                # Some transcripts hold only the count from the start of the answer's stream.
                uncounted = structs.replace(before.usage, output=0)
                yield density_sample(uncounted, moment.usage, result_chars + answer_chars)
            before, answer_chars, result_chars = moment, len(moment.text), 0
        elif isinstance(moment, ToolCall):
            answer_chars += len(json.dumps(moment.input, ensure_ascii=False))
            result_chars += moment.result_chars
        elif not isinstance(moment, Request):
            before = None  # Something came or went whose size is not known.
