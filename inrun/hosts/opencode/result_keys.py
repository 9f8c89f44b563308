"""The name under which the plugin reported a result."""

from base64 import urlsafe_b64encode
from hashlib import sha256

from inrun.hosts.fields import string
from inrun.trace import ToolCall

_LENGTH = 22


def result_key(call: ToolCall) -> str:
    """As hooks/opencode/shared.js makes it."""
    named = f"{call.id} {round(call.at * 1000)} {string(call.input, 'content')}\0{call.result}"
    return urlsafe_b64encode(sha256(named.encode(errors="replace")).digest()).decode()[:_LENGTH]
