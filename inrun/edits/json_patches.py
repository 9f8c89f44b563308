"""Changes to a JSON settings file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from inrun.edits import json_text
from inrun.edits.json_syntax import is_blank
from inrun.edits.json_text import Node
from inrun.edits.patch import BasePatch, Keys, Patched
from inrun.errors import InrunError

_ANY_KEY = "*"


class _Dialect(BasePatch, frozen=True, kw_only=True):
    allows_comments: bool = False
    """The file's program takes comments and trailing commas."""
    expands_strings: bool = False
    """A string on the way to the last key is short for `{"*": string}`."""


class _JsonPatch(_Dialect, frozen=True):
    # Settings come to hold API keys.
    new_file_mode: ClassVar[int] = 0o600

    keys: Keys

    def _locate(self, text: str, *, strictly: bool = False) -> Node | None:
        """`strictly`: only in a file that its program can read."""
        try:
            if strictly and not self.allows_comments:
                json.loads(text.removeprefix("\ufeff").rstrip(" \t\r\n") or "{}")
            return None if is_blank(text) else json_text.find(text, self.keys)
        except json.JSONDecodeError as error:
            cause = f"line {error.lineno}, column {error.colno}: {error.msg}"
            raise _unfit(self.path, f"is not valid JSON ({cause})") from error
        except RecursionError as error:
            raise _unfit(self.path, "is nested too deeply") from error
        except ValueError as error:
            raise _unfit(self.path, "has a number of too many digits") from error

    def _create(self, text: str, value: object) -> Patched:
        """Adds the last key with `value`, and any object that is missing on the way to it."""
        containers: list[Keys] = []
        if is_blank(text):
            newline = "\r\n" if "\r\n" in text else "\n"
            ends_in_a_comment = "/" in text.rpartition("\n")[2]
            text += f"{newline * ends_in_a_comment}{{}}{newline}"
            containers.append(())
        node, depth = json_text.descend(text, self.keys)
        if self.expands_strings and depth and isinstance(node.value, str):
            text = json_text.replace(text, node, {_ANY_KEY: node.value})
            containers.append((*self.keys[:depth], _ANY_KEY))
            node, depth = json_text.descend(text, self.keys[:depth])
        if not isinstance(node.value, dict):
            raise _unfit(self.path, f"has no object at {_dotted(self.keys[:depth])}")
        for length in range(len(self.keys) - 1, depth, -1):
            value = {self.keys[length]: value}
            containers.append(self.keys[:length])
        return Patched(json_text.append(text, node, self.keys[depth], value), None, tuple(containers))


class Setting(_JsonPatch, frozen=True, tag="setting"):
    """`value` at the key path `keys`."""

    value: Any

    @property
    def slot(self) -> Keys:
        return self.keys

    def put(self, text: str, earlier: BasePatch | None) -> Patched:
        node = self._locate(text, strictly=True)
        if node is None:
            return self._create(text, self.value)
        if json_text.same(node.value, self.value):
            return Patched(text)
        return Patched(json_text.replace(text, node, self.value), text[node.start : node.end])

    def take_back(self, text: str, replaced: str | None) -> str | None:
        node = self._locate(text)
        if node is None or text[node.start : node.end] == replaced:
            return text
        return _put_back(text, node, replaced) if json_text.same(node.value, self.value) else None


class ListItem(_JsonPatch, frozen=True, tag="list item"):
    """`item` in the list at `keys`, beside whatever else is there.

    `marker` is text that every version of the item holds, and no other item in that list does.
    For an item that has only one version, it can be the item's whole JSON.
    A new version replaces the one that inrun put there, but not one that the user has edited.
    """

    item: Any
    marker: str

    def __post_init__(self) -> None:
        if not self._is_marked(self.item):
            raise ValueError(f"the item does not hold its marker {self.marker!r}")

    @property
    def slot(self) -> Keys:
        return (*self.keys, self.marker)

    def put(self, text: str, earlier: BasePatch | None) -> Patched:
        node = self._locate(text, strictly=True)
        if node is None:
            created = self._create(text, [self.item])
            return created._replace(containers=(*created.containers, self.keys))
        if not isinstance(node.value, list):
            raise _unfit(self.path, f"has no list at {_dotted(self.keys)}")
        versions = self._versions(text, node)
        if not versions:
            return Patched(json_text.append(text, node, None, self.item))
        old = _equal_to(earlier.item, versions) if isinstance(earlier, ListItem) else None
        if old is None or _equal_to(self.item, versions):
            return Patched(text)
        return Patched(json_text.replace(text, old, self.item), text[old.start : old.end])

    def take_back(self, text: str, replaced: str | None) -> str | None:
        node = self._locate(text)
        versions = self._versions(text, node) if node and isinstance(node.value, list) else []
        if own := _equal_to(self.item, versions):
            return _put_back(text, own, replaced)
        return None if versions else text

    def _versions(self, text: str, items: Node) -> list[Node]:
        return [node for node in json_text.children(text, items) if self._is_marked(node.value)]

    def _is_marked(self, item: object) -> bool:
        return self.marker == json.dumps(item) or json.dumps(self.marker)[1:-1] in json.dumps(item)


def prune(text: str, containers: Sequence[Keys]) -> tuple[str, tuple[Keys, ...]]:
    """Removes those of the containers that are empty. Also returns those that remain.

    One that ends in "*" is a string that was expanded, and becomes that string again once it is alone.
    """
    remaining = []
    for keys in sorted(containers, key=lambda keys: (-len(keys), keys[-1:] == (_ANY_KEY,))):
        if node := None if is_blank(text) else json_text.find(text, keys):
            if (shorter := _without_container(text, node)) is None:
                remaining.append(keys)
            else:
                text = shorter
    return text, tuple(remaining)


def _without_container(text: str, node: Node) -> str | None:
    """None while it holds something, if only a comment."""
    if node.parent and node.key == _ANY_KEY and isinstance(node.value, str):
        if node.parent.value != {_ANY_KEY: node.value} or json_text.comments_in(node.parent):
            return None
        return json_text.overwrite(text, node.parent, text[node.start : node.end])
    if node.value not in ({}, []) or json_text.comments_in(node):
        return None
    if node.parent:
        return json_text.remove(text, node)
    return None if text[node.end :].strip() else text[: node.start]


def _put_back(text: str, node: Node, replaced: str | None) -> str:
    return json_text.remove(text, node) if replaced is None else json_text.overwrite(text, node, replaced)


def _equal_to(value: object, nodes: Sequence[Node]) -> Node | None:
    return next((node for node in nodes if json_text.same(node.value, value)), None)


def _dotted(keys: Keys) -> str:
    return f'"{".".join(keys)}"' if keys else "its top level"


def _unfit(path: Path, cause: str) -> InrunError:
    return InrunError(f"{path} {cause}, so it was left alone. Correct it, then try again.")
