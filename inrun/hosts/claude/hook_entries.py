"""inrun's hooks in the text of Claude Code's settings, known by their command, in any group."""

import re
from collections.abc import Iterator

from inrun.edits import json_text
from inrun.edits.json_text import Node
from inrun.hosts.claude.hooks import SCRIPT
from inrun.hosts.fields import string
from inrun.settings import FIXED_FOLDER

# A session keeps its hooks after an uninstall, so a missing script must be silent too.
_RUN_IT = '; if [ -r "$f" ]; then . "$f"; else cat >/dev/null; fi; exit 0'
COMMAND = f'f="$HOME/{FIXED_FOLDER}/{SCRIPT}"{_RUN_IT}'
# The first release named the script in full, as `shlex.quote` does.
_RELEASED = re.compile(
    rf"""f=(?:/[\w@%+=:,./-]*/{re.escape(SCRIPT)}|'/(?:[^']|'"'"')*/{re.escape(SCRIPT)}'){re.escape(_RUN_IT)}"""
)


def upgraded(text: str) -> str:
    # From the end, so that the earlier ones stay where they were found.
    for hook in reversed([hook for hook in _hooks(text) if _RELEASED.fullmatch(_command(hook))]):
        command = [member for member in json_text.children(text, hook) if member.key == "command"][-1]
        text = json_text.replace(text, command, COMMAND)
    return text


def without_own(text: str) -> str:
    """A group, an event and `hooks` itself go only if nothing else is in them."""
    while hook := next((hook for hook in _hooks(text) if _is_own(_command(hook))), None):
        text = json_text.remove(text, _widest_with_only(text, hook))
    return text


def _is_own(command: str) -> bool:
    return command == COMMAND or bool(_RELEASED.fullmatch(command))


def _command(hook: Node) -> str:
    return string(hook.value, "command")


def _hooks(text: str) -> Iterator[Node]:
    if SCRIPT not in text:
        return
    for event in _inside(text, json_text.find(text, ("hooks",))):
        for group in _inside(text, event):
            for member in _inside(text, group):
                if member.key == "hooks":
                    yield from _inside(text, member)


def _inside(text: str, node: Node | None) -> list[Node]:
    return json_text.children(text, node) if node and isinstance(node.value, dict | list) else []


def _widest_with_only(text: str, hook: Node) -> Node:
    listed = hook.parent
    if not (listed and listed.parent) or len(_inside(text, listed)) > 1:
        return hook
    node = listed.parent  # The group, whose matcher means nothing alone.
    while node.parent and node.parent.parent and len(_inside(text, node.parent)) == 1:
        node = node.parent
    return node
