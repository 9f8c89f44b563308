"""An answer in the formats of the Anthropic and OpenAI APIs."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from inrun.probe.billing import Usage
from inrun.probe.prompt import Api, Json
from inrun.probe.script import CONTEXT_OVERFLOW, HttpError
from inrun.probe.tools import Call, FreeformCall

STREAM_ERROR = HttpError(400, "Scripted stream error")


@dataclass(frozen=True)
class Answer:
    model: str
    text: str
    calls: Mapping[str, Call]  # by call id
    refused: bool
    usage: Usage
    thinking: str = ""
    signature: str = ""
    is_summary: bool = False
    id: str = field(default_factory=lambda: f"msg_{uuid.uuid4().hex}")


class Wire(Protocol):
    def whole(self, answer: Answer) -> Json: ...

    def error(self, error: HttpError) -> Json: ...

    def stream_content(self, answer: Answer) -> str: ...

    def stream_end(self, answer: Answer) -> str: ...

    def stream_error(self) -> str: ...


class _Anthropic:
    def whole(self, answer: Answer) -> Json:
        usage = answer.usage
        text = [{"type": "text", "text": answer.text}] if answer.text else []
        if answer.thinking:
            text.insert(0, {"type": "thinking", "thinking": answer.thinking, "signature": answer.signature})
        calls = [
            {"type": "tool_use", "id": call_id, "name": call.tool, "input": call.input}
            for call_id, call in answer.calls.items()
        ]
        return {
            "id": answer.id,
            "type": "message",
            "role": "assistant",
            "model": answer.model,
            "content": [*text, *calls],
            "stop_reason": "refusal" if answer.refused else "tool_use" if calls else "end_turn",
            "stop_sequence": None,
            "usage": {
                "input_tokens": usage.uncached,
                "cache_read_input_tokens": usage.cache_read,
                "cache_creation_input_tokens": usage.cache_write + usage.cache_write_1h,
                "cache_creation": {
                    "ephemeral_5m_input_tokens": usage.cache_write,
                    "ephemeral_1h_input_tokens": usage.cache_write_1h,
                },
                "output_tokens": usage.output,
            },
        }

    def error(self, error: HttpError) -> Json:
        kinds = {400: "invalid_request_error", 429: "rate_limit_error", 529: "overloaded_error"}
        return {
            "type": "error",
            "error": {"type": kinds.get(error.status, "api_error"), "message": error.message},
        }

    def stream_content(self, answer: Answer) -> str:
        message = self.whole(answer)
        opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
        events = [_named_event("message_start", message=message | opening)]
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            elif block["type"] == "thinking":
                empty = block | {"thinking": "", "signature": ""}
                delta = {"type": "thinking_delta", "thinking": block["thinking"]}
            else:
                empty = block | {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            signed = (
                [{"type": "signature_delta", "signature": block["signature"]}] if "signature" in block else []
            )
            events += [
                _named_event("content_block_start", index=index, content_block=empty),
                *(_named_event("content_block_delta", index=index, delta=each) for each in (delta, *signed)),
                _named_event("content_block_stop", index=index),
            ]
        return "".join(events)

    def stream_end(self, answer: Answer) -> str:
        message = self.whole(answer)
        delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        return _named_event("message_delta", delta=delta, usage=message["usage"]) + _named_event(
            "message_stop"
        )

    def stream_error(self) -> str:
        return _named_event("error", error=self.error(STREAM_ERROR)["error"])


class _OpenAI:
    def whole(self, answer: Answer) -> Json:
        choice = {"index": 0, "message": self._message(answer), "finish_reason": self._finish_reason(answer)}
        return self._completion(answer, "chat.completion", choice) | {"usage": self._usage(answer.usage)}

    def error(self, error: HttpError) -> Json:
        kind = "invalid_request_error" if error.status < 500 else "server_error"
        code = "context_length_exceeded" if error == CONTEXT_OVERFLOW else None
        return {"error": {"type": kind, "code": code, "message": error.message}}

    def stream_content(self, answer: Answer) -> str:
        return self._event(self._chunk(answer, self._message(answer), None))

    def stream_end(self, answer: Answer) -> str:
        chunk = self._chunk(answer, {}, self._finish_reason(answer))
        return self._event(chunk | {"usage": self._usage(answer.usage)}) + "data: [DONE]\n\n"

    def stream_error(self) -> str:
        return self._event(self.error(STREAM_ERROR))

    def _message(self, answer: Answer) -> Json:
        calls = [
            {
                "index": index,
                "id": call_id,
                "type": "function",
                "function": {"name": call.tool, "arguments": json.dumps(call.input)},
            }
            for index, (call_id, call) in enumerate(answer.calls.items())
        ]
        return {"role": "assistant", "content": answer.text or None} | (
            {"tool_calls": calls} if calls else {}
        )

    def _finish_reason(self, answer: Answer) -> str:
        return "content_filter" if answer.refused else "tool_calls" if answer.calls else "stop"

    def _usage(self, usage: Usage) -> Json:
        return {
            "prompt_tokens": usage.input,
            "prompt_tokens_details": {
                "cached_tokens": usage.cache_read,
                "cache_write_tokens": usage.cache_write,
            },
            "completion_tokens": usage.output,
            "total_tokens": usage.input + usage.output,
        }

    def _chunk(self, answer: Answer, delta: Json, finish_reason: str | None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._completion(answer, "chat.completion.chunk", choice)

    def _completion(self, answer: Answer, kind: str, choice: Json) -> Json:
        return {"id": answer.id, "object": kind, "created": 0, "model": answer.model, "choices": [choice]}

    def _event(self, data: Json) -> str:
        return f"data: {json.dumps(data)}\n\n"


class _Responses:
    def whole(self, answer: Answer) -> Json:
        usage = answer.usage
        return self._response(answer, "completed") | {
            "output": self._output(answer),
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {
                    "cached_tokens": usage.cache_read,
                    "cache_write_tokens": usage.cache_write,
                },
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage.input + usage.output,
            },
        }

    def error(self, error: HttpError) -> Json:
        return _OpenAI().error(error)

    def stream_content(self, answer: Answer) -> str:
        return _named_event("response.created", response=self._response(answer, "in_progress")) + "".join(
            _named_event("response.output_item.done", output_index=index, item=item)
            for index, item in enumerate(self._output(answer))
        )

    def stream_end(self, answer: Answer) -> str:
        return _named_event("response.completed", response=self.whole(answer))

    def stream_error(self) -> str:
        error = {"code": "invalid_prompt", "message": STREAM_ERROR.message}
        return _named_event("response.failed", response={"status": "failed", "error": error})

    def _response(self, answer: Answer, status: str) -> Json:
        response_id = answer.id.replace("msg", "resp")
        return {"id": response_id, "object": "response", "model": answer.model, "status": status}

    def _output(self, answer: Answer) -> list[Json]:
        if answer.is_summary:
            return [{"type": "compaction", "encrypted_content": answer.text}]
        part = {"type": "output_text", "text": answer.text}
        if answer.refused:
            part = {"type": "refusal", "refusal": answer.text}
        message = {"type": "message", "id": answer.id, "role": "assistant", "content": [part]}
        calls = [self._call(call_id, call) for call_id, call in answer.calls.items()]
        return [message, *calls] if answer.text else calls

    def _call(self, call_id: str, call: Call) -> Json:
        namespace, _, name = call.tool.rpartition(".")
        item = {"call_id": call_id, "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(call, FreeformCall):
            return {"type": "custom_tool_call", **item, **call.input}
        return {"type": "function_call", **item, "arguments": json.dumps(call.input)}


def _named_event(name: str, **fields: object) -> str:
    return f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"


WIRES: Mapping[Api, Wire] = {"anthropic": _Anthropic(), "openai": _OpenAI(), "responses": _Responses()}
