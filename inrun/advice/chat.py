"""Asks a model at an OpenAI-compatible URL, such as Ollama's or llama.cpp's."""

import asyncio
import ipaddress
import os
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from msgspec import DecodeError

from inrun.advice import ollama
from inrun.errors import InrunError, UnfinishedReplyError
from inrun.hosts.decoding import decode_as
from inrun.hosts.fields import field, items, string

# Not a setting, which would end up in a file or on a command line.
KEY_VARIABLE = "INRUN_SUGGEST_KEY"
# With room for a model that thinks first.
_MOST_TOKENS = 2000
_CHAT = "/chat/completions"
# By `finish_reason`.
_EARLY_ENDINGS = {
    "length": f"its reply was cut short at {_MOST_TOKENS:,} tokens, which thinking counts towards, or at the "
    "end of its context. Set suggest_model to one that thinks less",
    "content_filter": "its reply was cut short by the server's content filter",
    "tool_calls": "it called a tool in place of a reply",
}
# These say that a server is failing, and not that it lacks a route.
_FAILING = (408, 429, 500, 502, 503, 504)


class _StatusError(InrunError):
    def __init__(self, status: int) -> None:
        super().__init__("rate-limited" if status == 429 else f"HTTP {status}")
        self.status = status


class _NotJsonError(InrunError):
    pass


class ChatServer:
    """Each request raises `InrunError` when the server fails or takes over `seconds`."""

    def __init__(self, url: str, seconds: float) -> None:
        parts = urlsplit(url)
        self._url = url.rstrip("/") + ("" if parts.path.strip("/") else "/v1")
        self._seconds = seconds
        self._is_here = _is_loopback(parts.hostname or "")
        self.address = parts.netloc

    def names(self) -> list[str]:
        """Those that the server itself runs and that can chat."""
        names = (string(model, "id") for model in items(self._request(f"{self._url}/models"), "data"))
        return [name for name in names if name and "embed" not in name.lower() and not self._relay_of(name)]

    def destination(self, model: str) -> str | None:
        """Where a question would go, if off this machine. Raises if the server fails to say."""
        return self._relay_of(model) if self._is_here else self.address

    def ask(self, model: str, instructions: str, question: str) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": question}]
        body = {"model": model, "messages": messages}
        try:
            answer = self._request(self._url + _CHAT, body | {"temperature": 0, "max_tokens": _MOST_TOKENS})
        except _StatusError as error:
            if error.status != 400:
                raise
            # OpenAI's reasoning models refuse both, and Ollama passes over the newer name.
            answer = self._request(self._url + _CHAT, body | {"max_completion_tokens": _MOST_TOKENS})
        return _text_of(answer)

    def _relay_of(self, model: str) -> str | None:
        return ollama.remote_host_of(model, self._remote_models)

    @cached_property
    def _remote_models(self) -> dict[str, str]:
        """Empty for a server that is no Ollama."""
        try:
            return ollama.remote_models(self._request(self._url.removesuffix("/v1") + ollama.LIST_ROUTE))
        except _NotJsonError:
            return {}
        except _StatusError as error:
            if error.status in _FAILING:
                raise InrunError(f"cannot tell which models are remote ({error})") from error
            return {}

    def _request(self, url: str, body: object = None) -> Any:
        try:
            return decode_as(object, asyncio.run(self._fetch(url, body)))
        except TimeoutError as error:
            raise InrunError(f"no answer within {self._seconds:g} s") from error
        except aiohttp.ClientConnectorError as error:
            raise InrunError("cannot connect; start the server or set suggest_url") from error
        except DecodeError as error:
            raise _NotJsonError("the answer was broken off, or is not JSON") from error
        except (aiohttp.ClientError, ValueError) as error:
            raise InrunError("the answer was broken off, or is not HTTP") from error

    async def _fetch(self, url: str, body: object) -> bytes:
        key = os.environ.get(KEY_VARIABLE)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        timeout = aiohttp.ClientTimeout(total=self._seconds)
        # Neither a proxy nor a redirect may take a local question elsewhere.
        async with (
            aiohttp.ClientSession(timeout=timeout, headers=headers, trust_env=not self._is_here) as client,
            client.request("POST" if body else "GET", url, json=body, allow_redirects=False) as response,
        ):
            if response.status != 200:
                raise _StatusError(response.status)
            return await response.read()


def _text_of(answer: Any) -> str:
    if not (choices := items(answer, "choices")):
        raise InrunError("the answer holds no reply")
    message, ending = field(choices[0], "message"), string(choices[0], "finish_reason")
    text = string(message, "content")
    if ending in _EARLY_ENDINGS:
        raise UnfinishedReplyError(_EARLY_ENDINGS[ending], text)
    if not text.strip():
        raise InrunError("it refused to answer" if string(message, "refusal") else "its reply was empty")
    return text


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
