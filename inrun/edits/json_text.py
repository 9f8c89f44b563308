"""Finds, adds and removes values in JSON text, and leaves every other character where it is, comments too."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from inrun.edits.json_syntax import parts_of, span_of, syntax_of

if TYPE_CHECKING:
    import tree_sitter

_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r"\n([ \t]+)\S")


@dataclass(frozen=True)
class Node:
    value: object
    start: int
    end: int
    syntax: "tree_sitter.Node"
    key: str | None = None
    entry_start: int = 0
    """Where its key starts; in a list, where the value does."""
    comma: int | None = None
    """Where the comma after it stands."""
    parent: "Node | None" = None


def parse(text: str) -> Node:
    """Takes comments and trailing commas. Raises `json.JSONDecodeError`."""
    syntax = syntax_of(text)
    value = json.loads(syntax.bare)
    [statement] = parts_of(syntax.root)
    [parentheses] = parts_of(statement)
    _, top, _ = parts_of(parentheses)
    return Node(value, *span_of(top), top)


def children(text: str, container: Node) -> list[Node]:
    bare, parts, nodes = syntax_of(text).bare, parts_of(container.syntax), []
    for entry, after in zip(parts[1:-1:2], parts[2::2], strict=True):
        key, value = None, entry
        if isinstance(container.value, dict):
            name, _, value = parts_of(entry)
            key = json.loads(bare[slice(*span_of(name))])
        (start, end), comma = span_of(value), span_of(after)[0] if after.type == "," else None
        entry_start = span_of(entry)[0]
        nodes.append(Node(json.loads(bare[start:end]), start, end, value, key, entry_start, comma, container))
    return nodes


def descend(text: str, keys: Sequence[str]) -> tuple[Node, int]:
    """The deepest node on the way along `keys`, and how many of them lead to it."""
    node = parse(text)
    for depth, key in enumerate(keys):
        members = children(text, node) if isinstance(node.value, dict) else []
        # Of two equal keys, the hosts read the last.
        member = next((member for member in reversed(members) if member.key == key), None)
        if member is None:
            return node, depth
        node = member
    return node, len(keys)


def find(text: str, keys: Sequence[str]) -> Node | None:
    node, depth = descend(text, keys)
    return node if depth == len(keys) else None


def comments_in(container: Node) -> list[tuple[int, int]]:
    """Where those between its own entries are."""
    return [span_of(part) for part in container.syntax.children if part.type == "comment"]


def append(text: str, container: Node, key: str | None, value: object) -> str:
    """Adds a last member, or with no key a last item: after any comment, and laid out like its neighbours."""
    label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
    closing = container.end - 1
    place = _start_of_space(text, container, closing)
    newline, outer = _newline(text), _indent_at(text, container.start)
    inner = outer + _indent_unit(text)
    if not (siblings := children(text, container)):
        entry = newline + inner + label + _render(text, value, inner) + newline + outer
        return text[:place] + entry + text[closing:]
    last = siblings[-1]
    if _starts_its_line(text, last.entry_start):
        indent = _indent_at(text, last.entry_start)
        entry = newline + indent + label + _render(text, value, indent)
    elif _follows_a_comment(container, place):
        entry = newline + inner + label + _render(text, value, inner)
    else:
        entry = f" {label}{_render(text, value, None)}"
    if last.comma is None:
        return f"{text[: last.end]},{text[last.end : place]}{entry}{text[place:]}"
    return f"{text[:place]}{entry},{text[place:]}"


def replace(text: str, node: Node, value: object) -> str:
    indent = _indent_at(text, node.entry_start) if _starts_its_line(text, node.entry_start) else None
    return overwrite(text, node, _render(text, value, indent))


def overwrite(text: str, node: Node, source: str) -> str:
    return text[: node.start] + source + text[node.end :]


def remove(text: str, node: Node) -> str:
    """With its key and one comma. The comments around it stay."""
    assert node.parent is not None
    siblings = children(text, node.parent)
    if len(siblings) == 1 and not comments_in(node.parent):
        return text[: node.parent.start + 1] + text[node.parent.end - 1 :]
    before = text[: _start_of_space(text, node.parent, node.entry_start)]
    after = text[node.end :] if node.comma is None else text[node.end : node.comma] + text[node.comma + 1 :]
    following = after.lstrip(" \t")[0]
    if following not in "\r\n" and (following not in "]}" or _follows_a_comment(node.parent, len(before))):
        # What follows on its line takes its place.
        before, after = text[: node.entry_start], after.lstrip(" \t")
    if node.comma is None and len(siblings) > 1 and (comma := siblings[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    return before + after


def same(first: object, second: object) -> bool:
    """Unlike `==`, tells `true` from `1`."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def _render(text: str, value: object, indent: str | None) -> str:
    if indent is None:
        return json.dumps(value, ensure_ascii=False)
    return json.dumps(value, ensure_ascii=False, indent=_indent_unit(text)).replace(
        "\n", _newline(text) + indent
    )


def _start_of_space(text: str, container: Node, position: int) -> int:
    """Of that before `position`. Space at the end of a comment belongs to the comment."""
    ends = (end for _, end in comments_in(container) if end <= position)
    return max([len(text[:position].rstrip(" \t\r\n")), *ends])


def _follows_a_comment(container: Node, position: int) -> bool:
    return any(end == position for _, end in comments_in(container))


def _starts_its_line(text: str, position: int) -> bool:
    return text[:position].rstrip(" \t").endswith("\n")


def _indent_at(text: str, position: int) -> str:
    indent = _INDENT.match(text, text.rfind("\n", 0, position) + 1)
    return indent[0] if indent else ""


def _indent_unit(text: str) -> str:
    first = _FIRST_INDENT.search(syntax_of(text).bare)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
