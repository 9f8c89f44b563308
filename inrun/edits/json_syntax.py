"""Reads JSON that may have comments and trailing commas.

tree-sitter says where things are, and `json` what they mean and whether they are valid. The grammar is
JavaScript's, since that of JSON knows no trailing comma.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import tree_sitter

_OPEN, _CLOSE = b"(", b"\n)"
_CHUNK_BYTES, _MOST_PASSES = 256, 50


@dataclass(frozen=True)
class Syntax:
    """A text's tree. In `bare`, spaces stand for its BOM, comments and trailing commas."""

    root: "tree_sitter.Node"
    bare: str


def loads(text: str) -> Any:
    """A text without a value is an empty object. Raises `json.JSONDecodeError`."""
    try:
        return json.loads(text.removeprefix("\ufeff"), parse_float=_number)
    except json.JSONDecodeError:
        return {} if is_blank(text) else json.loads(syntax_of(text).bare, parse_float=_number)


def is_blank(text: str) -> bool:
    """Whether it has nothing but space and comments."""
    start = text.removeprefix("\ufeff").lstrip(" \t\r\n")[:1]
    return not start or (start == "/" and not syntax_of(text).bare.strip(" \t\r\n"))


@lru_cache(maxsize=1)
def syntax_of(text: str) -> Syntax:
    if text.startswith("\ufeff"):
        text = f" {text[1:]}"
    # One byte for each character, so that positions in the tree are positions in the text.
    root = _tree_of(_OPEN + text.encode("ascii", errors="replace") + _CLOSE)
    bare, waiting = list(text), [root]
    while waiting:
        children = waiting.pop().children
        for start, end in map(span_of, _additions_among(children)):
            bare[start:end] = (each if each in "\r\n" else " " for each in text[start:end])
        waiting += children
    return Syntax(root, "".join(bare))


def parts_of(node: "tree_sitter.Node") -> list["tree_sitter.Node"]:
    """Its children without the comments."""
    return [child for child in node.children if child.type != "comment"]


def span_of(node: "tree_sitter.Node") -> tuple[int, int]:
    return node.start_byte - len(_OPEN), node.end_byte - len(_OPEN)


def _number(source: str) -> float:
    """To the hosts, 1e6 and 1000000.0 are whole numbers."""
    return int(number) if (number := float(source)).is_integer() else number


def _tree_of(source: bytes) -> "tree_sitter.Node":
    # Most commands read only plain JSON, and do without these.
    import tree_sitter_javascript
    from tree_sitter import Language, Parser

    # From each unclosed comment the parser searches to the end, so such a text is cut short.
    reads = iter(range(_MOST_PASSES * (len(source) // _CHUNK_BYTES + 1), 0, -1))

    def read(start: int, _: object) -> bytes:
        return source[start : start + _CHUNK_BYTES] if next(reads, 0) else b""

    return Parser(Language(tree_sitter_javascript.language())).parse(read).root_node


def _additions_among(nodes: list["tree_sitter.Node"]) -> list["tree_sitter.Node"]:
    """What plain JSON does not allow."""
    additions = [node for node in nodes if node.type == "comment"]
    match [node for node in nodes if node.type != "comment"]:
        case [*_, entry, comma, end] if entry.is_named and comma.type == "," and end.type in ("]", "}"):
            additions.append(comma)
    return additions
