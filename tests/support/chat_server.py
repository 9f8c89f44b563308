"""An OpenAI-compatible server on a free loopback port, where each model has one scripted answer."""

import json
import socketserver
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

SILENCE = object()


class Ended(NamedTuple):
    text: str | None
    finish_reason: str


class ScriptedChat:
    """An answer is a text, an `Ended`, an HTTP status, raw bytes, SILENCE, or a function of the question.

    `tags` is Ollama's own list of models, or the HTTP status or raw bytes in its place.
    """

    def __init__(self, answers, tags=404):
        self.tags = tags
        self.answers, self.questions, self.keys = answers, [], []
        self.closing = threading.Event()
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler)
        self._server.chat = self
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def asked(self):
        return [question["model"] for question in self.questions]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        chat = self.server.chat
        if self.path != "/api/tags":
            self._send(200, json.dumps({"data": [{"id": name} for name in chat.answers]}).encode())
        elif isinstance(chat.tags, int):
            self._send(chat.tags, b"No such page")
        else:
            self._send(
                200, chat.tags if isinstance(chat.tags, bytes) else json.dumps({"models": chat.tags}).encode()
            )

    def do_POST(self):
        chat = self.server.chat
        question = json.loads(self.rfile.read(int(self.headers["content-length"])))
        chat.questions.append(question)
        chat.keys.append(self.headers["authorization"])
        answer = chat.answers[question["model"]]
        answer = answer(question) if callable(answer) else answer
        text, reason = answer if isinstance(answer, Ended) else (answer, "stop")
        if answer is SILENCE:
            chat.closing.wait()
        elif isinstance(answer, int):
            self._send(answer, b'{"error": {"message": "Scripted failure"}}')
        elif isinstance(answer, bytes):
            self._send(200, answer)
        elif question.get("stream"):
            chunk = {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": reason}]}
            self._send(200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode(), "text/event-stream")
        else:
            choice = {"message": {"content": text}, "finish_reason": reason}
            self._send(200, json.dumps({"choices": [choice]}).encode())

    def _send(self, status, body, kind="application/json"):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(body)
