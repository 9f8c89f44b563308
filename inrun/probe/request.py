"""What the scripted model keeps of each request."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from inrun.probe.billing import Usage
from inrun.probe.prompt import Api, Json, Prompt

Kind = Literal["turn", "title", "compaction", "agent_summary", "warming", "count_tokens", "other"]


@dataclass
class Request:
    api: Api
    kind: Kind
    headers: Mapping[str, str] = field(repr=False)  # names in lower case
    raw: bytes = field(repr=False)
    body: Json = field(repr=False)
    prompt: Prompt = field(repr=False)
    usage: Usage = field(default_factory=Usage)  # zero until it is answered, and after an HTTP error
    # What the rule for thinking blocks did: the paths of those dropped, or the words of its 400.
    dropped_thinking: tuple[str, ...] = ()
    rejection: str | None = None


def kind_of(prompt: Prompt) -> Kind:
    """Tells an agent's turn from the requests that a host makes on the side."""
    system = "\n".join(prompt.system).lower()
    instruction = _last_instruction(prompt)
    if "3-5 words" in instruction:
        return "agent_summary"
    if "This is a keep-alive request" in instruction:
        return "warming"
    if template_heading(prompt) or any(block.kind == "compaction_trigger" for block in prompt.blocks[-1:]):
        return "compaction"
    if prompt.tools:
        # Claude Code keeps the tools in a compaction request, to read the cache.
        return "compaction" if "<summary> block" in instruction else "turn"
    if "title" in system:
        return "title"
    return "compaction" if "summar" in system else "other"


def template_heading(prompt: Prompt) -> str | None:
    """The first heading of the form that a summary is asked to fill in. A host may refuse one without it."""
    found = re.search(r"^<template>\n(## .+)", _last_instruction(prompt), re.MULTILINE)
    return found[1] if found else None


def total_usage(requests: Iterable[Request]) -> Usage:
    return sum((request.usage for request in requests), Usage())


def _last_instruction(prompt: Prompt) -> str:
    """What the user's side has said since the model last spoke."""
    texts = []
    for block in reversed(prompt.blocks):
        if block.role == "assistant":
            break
        if block.role == "user" and block.kind == "text":
            texts.append(block.text)
    return "\n".join(texts)
