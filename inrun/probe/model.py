"""A model on loopback that plays scripts, bills like a provider and records every request."""

import json
import socketserver
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from inrun.probe.billing import AutomaticCache, MarkedCache, Usage, estimate_tokens, prompt_tokens
from inrun.probe.prompt import Api, Json, Prompt
from inrun.probe.request import Kind, Request, kind_of, template_heading, total_usage
from inrun.probe.script import HttpError, Reply, Script, Step, newest_script_name
from inrun.probe.thinking import check_thinking
from inrun.probe.tools import Action, Call
from inrun.probe.wire import WIRES, Answer

_COUNT_TOKENS = "/v1/messages/count_tokens"
_ROUTES: Mapping[str, Api] = {
    "/v1/messages": "anthropic",
    _COUNT_TOKENS: "anthropic",
    "/v1/chat/completions": "openai",
    "/v1/responses": "responses",
}


class ScriptedModel:
    """Listens from the moment it is made. `clock` gives the seconds by which cache entries expire."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.requests: list[Request] = []
        # A runner sets this if its host's versions differ in the names of tools or arguments.
        self.translate_call: Callable[[Call, Prompt], Call] = lambda call, _: call
        # Or this, if its host has no tool of its own for each action.
        self.calls_for: Callable[[Action, Prompt], list[Call]] = self._one_call_for
        # Sent with every answer from now on.
        self.response_headers: dict[str, str] = {}
        self._clock = clock
        self._scripts: dict[str, Script] = {}
        self._caches: Mapping[Api, MarkedCache | AutomaticCache] = {
            "anthropic": MarkedCache(),
            "openai": AutomaticCache(),
            "responses": AutomaticCache(),
        }
        self._cache_lock = threading.Lock()
        self._step_failures: list[BaseException] = []
        self._server = _Server(("127.0.0.1", 0), partial(_Handler, self))
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *steps: Step, name: str | None = None) -> Script:
        """Adds a script. Call ids derive from its name, so a second one of that name repeats them."""
        script = Script(name or f"{len(self._scripts) + 1:04}", steps)
        self._scripts[script.name] = script
        return script

    def report_limit(self, window: Literal["5h", "7d"], percent_used: float, resets_at: float) -> None:
        """Answers as Anthropic does on a subscription."""
        self.response_headers = self.response_headers | {
            "anthropic-ratelimit-unified-status": "allowed",
            f"anthropic-ratelimit-unified-{window}-utilization": f"{percent_used / 100:g}",
            f"anthropic-ratelimit-unified-{window}-reset": f"{resets_at:.0f}",
        }

    def requests_of(self, kind: Kind) -> list[Request]:
        return [request for request in self.requests if request.kind == kind]

    @property
    def usage(self) -> Usage:
        return total_usage(self.requests)

    def raise_step_failure(self) -> None:
        """Raises in the caller's thread what a step raised in the model's."""
        if self._step_failures:
            raise self._step_failures.pop(0)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        self.raise_step_failure()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _one_call_for(self, action: Action, prompt: Prompt) -> list[Call]:
        return [self.translate_call(action.as_call(prompt.tools), prompt)]

    def _reply_to(self, request: Request, script: Script | None) -> Reply | HttpError:
        if request.kind == "compaction":
            # The marker has to outlive the prompt that held it.
            summary = f"<summary>The task {script.marker if script else ''} is under way.</summary>"
            heading = template_heading(request.prompt)
            return Reply(f"{heading}\n{summary}" if heading else summary)
        if request.kind != "turn" or script is None:
            return Reply("Scripted task")
        return script.answer(request)

    def _answer(self, request: Request) -> tuple[Reply, Answer] | HttpError:
        accepted = check_thinking(request)
        if isinstance(accepted, HttpError):
            request.rejection = accepted.message
            return accepted
        request.dropped_thinking = accepted.dropped
        script = self._scripts.get(newest_script_name(request.prompt) or "")
        try:
            reply = self._reply_to(request, script)
            if isinstance(reply, HttpError):
                return reply
            made = [call for action in reply.calls for call in self.calls_for(action, request.prompt)]
        except BaseException as failure:  # a test framework's failures need not be Exceptions
            self._step_failures.append(failure)
            return HttpError(400, f"A step of {script.marker if script else 'the model'} raised {failure!r}")
        turn = f"{script.name}_{len(script.requests):03}" if script else ""
        calls = {f"toolu_{turn}_{index}": call for index, call in enumerate(made)}
        # Only the Anthropic API carries a script's thinking.
        thinking = reply.thinking if request.api == "anthropic" else ""
        output = estimate_tokens(
            len(thinking + reply.text) + sum(len(json.dumps(call.input)) for call in calls.values())
        )
        model = request.body["model"]
        with self._cache_lock:
            usage = self._caches[request.api].bill(model, accepted.prompt, self._clock())
        reported = request.usage = replace(usage, output=output)
        if reply.claimed_input_tokens is not None:
            reported = Usage(uncached=reply.claimed_input_tokens, output=output)
        reported = reply.claimed_usage or reported
        refused = reply.ending == "refusal"
        answer = Answer(model, reply.text, calls, refused, reported, reply.thinking, accepted.signature)
        return reply, replace(answer, is_summary=request.kind == "compaction")


class _Server(socketserver.ThreadingTCPServer):
    """Not an HTTPServer: that looks up its own host name, which can take seconds."""

    daemon_threads = True
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def __init__(self, model: ScriptedModel, *connection: Any) -> None:
        self._model = model
        super().__init__(*connection)

    def handle(self) -> None:
        with suppress(ConnectionError):  # a host hangs up when its turn is aborted
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: the requests are recorded instead."""

    def do_GET(self) -> None:
        # A client that asks for a WebSocket turns to HTTP at once on this answer, and on no other.
        self.protocol_version = "HTTP/1.1"
        self.send_error(426 if "upgrade" in self.headers else 404)

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = urlsplit(self.path).path
        if (api := _ROUTES.get(path)) is None:
            self.send_error(404)
            return
        try:
            body = json.loads(raw)
            prompt = Prompt.parse(api, body)
        except (ValueError, LookupError, TypeError, AttributeError) as fault:
            self._send_json(WIRES[api].error(HttpError(400, f"Malformed request: {fault!r}")), 400)
            return
        kind: Kind = "count_tokens" if path == _COUNT_TOKENS else kind_of(prompt)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(api, kind, headers, raw, body, prompt)
        self._model.requests.append(request)
        if kind == "count_tokens":
            self._send_json({"input_tokens": prompt_tokens(prompt)})
        else:
            self._send_answer(request)

    def _send_answer(self, request: Request) -> None:
        wire = WIRES[request.api]
        outcome = self._model._answer(request)
        if isinstance(outcome, HttpError):
            self._send_json(wire.error(outcome), outcome.status)
            return
        reply, answer = outcome
        if not request.body.get("stream"):
            self._send_json(wire.whole(answer))
            return
        self._send(200, "text/event-stream", wire.stream_content(answer))
        time.sleep(reply.hold_seconds)
        ending = wire.stream_error() if reply.ending == "stream_error" else wire.stream_end(answer)
        self.wfile.write(ending.encode())

    def _send_json(self, body: Json, status: int = 200) -> None:
        self._send(status, "application/json", json.dumps(body))

    def _send(self, status: int, content_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("connection", "close")
        for name, value in self._model.response_headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())
