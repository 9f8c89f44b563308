"""Anthropic's rule that binds a thinking block to all content before it. Pure: the signature holds the state.

The rule (https://platform.claude.com/docs/en/build-with-claude/preserved-thinking/prefix-checks):
- A block is invalid once the tools, the system prompt or an earlier message differ from when it was made,
  or a thinking block between it and an earlier one is left out.
- Appending, moving cache marks, and removing thinking from the start or the end are valid.
- A request with an invalid block gets a 400. With `drop_block` it is answered, and billed, without it.
"""

import re
from dataclasses import dataclass

import xxhash

from inrun.probe.billing import hash_block
from inrun.probe.prompt import Json, Prompt
from inrun.probe.request import Request
from inrun.probe.script import HttpError

BINDING_MODEL = "claude-opus-5-5"

_BETA = "thinking-binding-controls-2026-08-01"
_MISMATCH = (
    "Invalid `signature` in `thinking` block. The block is bound to a different conversation. "
    'Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
)
_NO_BETA = f"thinking.block_binding requires `{_BETA}` in the `anthropic-beta` header."


@dataclass(frozen=True)
class Accepted:
    prompt: Prompt  # what the model sees
    dropped: tuple[str, ...]  # the paths of the blocks that it does not
    signature: str  # for a block in the answer


def binds_thinking(model: str) -> bool:
    found = re.search(r"claude-([a-z]+)-(\d+)(?:-(\d{1,2}))?\b", model)
    if not found or found[0] == "claude-mythos-5-1":
        return False
    return (int(found[2]), int(found[3] or 0)) >= (5, 1)


def check_thinking(request: Request) -> Accepted | HttpError:
    binding = (request.body.get("thinking") or {}).get("block_binding") or {}
    if binding and _BETA not in request.headers.get("anthropic-beta", ""):
        return HttpError(400, _NO_BETA)
    enforced = request.api == "anthropic" and binds_thinking(request.body["model"])
    signatures = iter(_signatures(request.body))
    content = xxhash.xxh3_128()
    seen, dropped, previous = [], [], ""
    for block in request.prompt.blocks:
        if block.kind != "thinking":
            hash_block(content, block)
        else:
            path, signature = next(signatures)
            its_content, _, its_previous = signature.partition(".")
            if enforced and (its_content != content.hexdigest() or previous not in ("", its_previous)):
                if binding.get("prefix_mismatch_behavior") != "drop_block":
                    return HttpError(400, f"{path}: {_MISMATCH}")
                dropped.append(path)
                continue
            previous = its_content
        seen.append(block)
    return Accepted(Prompt(tuple(seen)), tuple(dropped), f"{content.hexdigest()}.{previous}")


def _signatures(body: Json) -> list[tuple[str, str]]:
    return [
        (f"messages.{number}.content.{index}", str(part.get("signature", "")))
        for number, message in enumerate(body.get("messages", ()))
        if isinstance(message.get("content"), list)
        for index, part in enumerate(message["content"])
        if part["type"] == "thinking"
    ]
