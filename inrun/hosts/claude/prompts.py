"""Tells what a person typed from what Claude Code put in their name."""

import re

from inrun.hosts.claude.records import Record

INTERRUPTION = "[Request interrupted by user"
EXITS = ("<command-name>/exit<", "<command-name>/quit<")

_FROM_THE_HOST = (
    INTERRUPTION,
    "<task-notification>",
    "<local-command-",
    "<bash-",
    "<command-name>",  # A built-in command. A user's own starts with <command-message>.
    "This session is being continued from",
    "Caveat: The messages below",
)
_ADDED = re.compile(r"\A(?:\s*<(system-reminder|ide_\w+)>.*?</\1>)*", re.DOTALL)
# An unclosed tag runs to the end. Else the search would begin anew at each one.
_COMMAND = re.compile(r"<command-(?:name|args)>(?:(.*?)</command-|.*)", re.DOTALL)


def typed_in(record: Record) -> str:
    """Of any user record; empty if nobody typed it."""
    message = record.message
    if not message or record.is_meta or record.is_compact_summary or message.blocks("tool_result"):
        return ""
    return typed_text(message.text)


def typed_text(text: str) -> str:
    """Of a user record that is not marked as the host's; empty if nobody typed it."""
    text = _ADDED.sub("", text).strip()
    if text.startswith("<command-message>"):
        return " ".join(_COMMAND.findall(text[:100_000])).strip()
    return "" if text.startswith(_FROM_THE_HOST) else text
