"""A request's body as the model sees it, whichever API carried it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Json = dict[str, Any]
# "openai" is Chat Completions, and "responses" is OpenAI's newer API.
Api = Literal["anthropic", "openai", "responses"]
CacheLife = Literal["5m", "1h"]

# Claude Code sends this as its first system block. It is metadata for the provider, not part of the prompt.
_BILLING_HEADER = "x-anthropic-billing-header:"


@dataclass(frozen=True)
class Block:
    """One content block. Two are equal when the model cannot tell them apart."""

    role: str
    kind: str
    text: str
    call_id: str = ""
    tool: str = ""
    is_error: bool = False
    freeform: bool = False  # a call whose input is plain text, not JSON
    cache_mark: CacheLife | None = field(default=None, compare=False)


@dataclass(frozen=True)
class ToolCall:
    id: str
    tool: str
    input: Json
    result: str
    is_error: bool


@dataclass(frozen=True)
class Prompt:
    """The blocks in the order in which a provider caches them: tools, system, messages."""

    blocks: tuple[Block, ...]

    @classmethod
    def parse(cls, api: Api, body: Json) -> "Prompt":
        readers = {"anthropic": _anthropic_blocks, "openai": _openai_blocks, "responses": _responses_blocks}
        blocks = list(readers[api](body))
        if blocks and (automatic_mark := _cache_mark(body)):
            blocks[-1] = replace(blocks[-1], cache_mark=automatic_mark)
        return cls(tuple(blocks))

    @property
    def tools(self) -> list[str]:
        return [block.tool for block in self.blocks if block.kind == "tool_schema"]

    def arguments_of(self, tool: str) -> list[str] | None:
        """The names in a tool's schema. None if the tool is not offered."""
        for block in self.blocks:
            if block.kind == "tool_schema" and block.tool == tool:
                described = json.loads(block.text)
                schema = described.get("input_schema") or described.get("parameters") or {}
                return list(schema.get("properties", ()))
        return None

    @property
    def system(self) -> list[str]:
        """The system prompt's blocks. System messages later in the conversation are in `texts("system")`."""
        return [block.text for block in self.blocks if block.kind == "system_prompt"]

    def texts(self, role: str | None = None) -> list[str]:
        """What was said in the conversation, without tool calls and their results."""
        return [block.text for block in self.blocks if block.kind == "text" and role in (None, block.role)]

    @property
    def calls(self) -> list[ToolCall]:
        """The tool calls that have a result, in the order in which they were made."""
        results = {block.call_id: block for block in self.blocks if block.kind == "tool_result"}
        return [
            ToolCall(call.call_id, call.tool, _input_of(call), result.text, result.is_error)
            for call in self.blocks
            if call.kind == "tool_use" and (result := results.get(call.call_id))
        ]

    @property
    def results(self) -> list[str]:
        return [call.result for call in self.calls]

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks)

    def is_prefix_of(self, later: "Prompt") -> bool:
        return self.blocks == later.blocks[: len(self.blocks)]


def _input_of(call: Block) -> Json:
    return {"input": call.text} if call.freeform else dict(json.loads(call.text))


def _anthropic_blocks(body: Json) -> Iterator[Block]:
    # A deferred tool is no part of the prefix. The model sees it where a search's result names it.
    deferred = {tool["name"]: tool for tool in body.get("tools", ()) if tool.get("defer_loading")}
    for tool in body.get("tools", ()):
        if tool["name"] not in deferred:
            yield _tool_schema(tool, _cache_mark(tool))
    for part in _parts(body.get("system")):
        if not part["text"].startswith(_BILLING_HEADER):
            yield Block("system", "system_prompt", part["text"], cache_mark=_cache_mark(part))
    for message in body["messages"]:
        for part in _parts(message["content"]):
            for found in _parts(part.get("content")) if part["type"] == "tool_result" else ():
                if tool := deferred.get(found.get("tool_name")):
                    yield Block("user", "loaded_tool", _without_mark(tool), tool=tool["name"])
            yield replace(_content_block(message["role"], part), cache_mark=_cache_mark(part))


def _openai_blocks(body: Json) -> Iterator[Block]:
    for tool in body.get("tools", ()):
        yield _tool_schema(tool["function"], None)
    in_system_prompt = True
    for message in body["messages"]:
        role, content = message["role"], message.get("content")
        in_system_prompt = in_system_prompt and role in ("system", "developer")
        if in_system_prompt:
            yield Block("system", "system_prompt", _joined_text(content))
        elif role == "tool":
            yield Block("user", "tool_result", _joined_text(content), message["tool_call_id"])
        else:
            yield from (_content_block(role, part) for part in _parts(content))
        for call in message.get("tool_calls") or ():
            yield Block(role, "tool_use", call["function"]["arguments"], call["id"], call["function"]["name"])


def _responses_blocks(body: Json) -> Iterator[Block]:
    yield from _responses_tools(body.get("tools", ()))
    if instructions := body.get("instructions"):
        yield Block("system", "system_prompt", instructions)
    in_system_prompt = True
    for item in body["input"]:
        in_system_prompt = in_system_prompt and item.get("role") in ("system", "developer")
        for block in _item_blocks(item):
            is_prompt = in_system_prompt and block.kind == "text"
            yield replace(block, kind="system_prompt") if is_prompt else block


def _item_blocks(item: Json) -> Iterator[Block]:
    """An item's id and metadata are for the provider: the model does not see them."""
    match kind := item.get("type", "message"):
        case "message" | "agent_message":
            role = item.get("role", "user").replace("developer", "system")
            yield from (Block(role, "text", _text(part)) for part in _parts(item["content"]))
        case "additional_tools" | "tool_search_output":
            yield from _responses_tools(item["tools"])
        case "function_call" | "custom_tool_call":
            freeform = kind == "custom_tool_call"
            text, tool = item["input" if freeform else "arguments"], _full_name(item.get("namespace"), item)
            yield Block("assistant", "tool_use", text, item["call_id"], tool, freeform=freeform)
        case "function_call_output" | "custom_tool_call_output":
            yield Block("user", "tool_result", _joined_text(item["output"]), item["call_id"])
        case "compaction":
            yield Block("assistant", "text", item["encrypted_content"])
        case _:
            yield Block("system", kind, "")


def _responses_tools(tools: Iterable[Json], namespace: str | None = None) -> Iterator[Block]:
    for tool in tools:
        if tool["type"] == "namespace":
            yield Block("system", "tool_namespace", tool.get("description", ""), tool=tool["name"])
            yield from _responses_tools(tool["tools"], tool["name"])
        else:
            yield Block("system", "tool_schema", _compact_json(tool), tool=_full_name(namespace, tool))


def _full_name(namespace: str | None, tool: Json) -> str:
    """As in "clock.sleep". A tool of the provider's own has only a type."""
    name = str(tool.get("name") or tool["type"])
    return name if namespace in (None, "functions") else f"{namespace}.{name}"


def _content_block(role: str, part: Json) -> Block:
    match part["type"]:
        case "tool_use":
            return Block(role, "tool_use", _compact_json(part["input"]), part["id"], part["name"])
        case "tool_result":
            text = _joined_text(part.get("content"))
            return Block(role, "tool_result", text, part["tool_use_id"], is_error=bool(part.get("is_error")))
        case kind:
            return Block(role, kind, _text(part))


def _tool_schema(tool: Json, cache_mark: CacheLife | None) -> Block:
    return Block("system", "tool_schema", _without_mark(tool), tool=tool["name"], cache_mark=cache_mark)


def _parts(content: str | list[Json] | None) -> list[Json]:
    if not content:
        return []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _joined_text(content: str | list[Json] | None) -> str:
    return "\n".join(_text(part) for part in _parts(content))


def _text(part: Json) -> str:
    match part["type"]:
        case "text" | "input_text" | "output_text":
            return str(part["text"])
        case "encrypted_content":  # the scripted model encrypts nothing
            return str(part["encrypted_content"])
    return _without_mark(part)


def _without_mark(part: Json) -> str:
    return _compact_json({key: value for key, value in part.items() if key != "cache_control"})


def _compact_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _cache_mark(part: Json) -> CacheLife | None:
    if not (mark := part.get("cache_control")):
        return None
    return "1h" if mark.get("ttl") == "1h" else "5m"
