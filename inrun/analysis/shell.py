"""Finds the simple commands in shell text, with tree-sitter's grammar of Bash."""

import posixpath
import re
import time
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# The parser takes quadratic time on endless pipelines, and on text that is all errors.
_MOST_CHARS = 100_000
_MOST_BARS = 500
_MOST_CPU_SECONDS = 0.25
_CHUNK_BYTES = 256

_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}
_COMMANDS = frozenset({"command", "declaration_command", "unset_command", "variable_assignments"})
_PLAIN_GROUPS = frozenset({"program", "list", "redirected_statement", "&&"})
_OTHER_GROUPS = re.compile(
    r"\w+_(?:statement|clause)|pipeline|subshell|do_group|case_item|function_definition|heredoc_redirect|ERROR"
)
_JOINED = frozenset({"command_name", "concatenation", "variable_assignment"})
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+=")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\(["\\$`])')
_EXPANDS = re.compile(r"[{}$`]")


@dataclass(frozen=True)
class Word:
    typed: str
    """With its quotes, which decide whether a glob expands."""
    value: str


@dataclass(frozen=True, slots=True)
class ShellCommand:
    """`then` joins it to the next step: `&&`, `||`, `|`, `;` or `&`. `outputs` are the files after a `>`."""

    words: tuple[str, ...]
    outputs: tuple[str, ...]
    then: str

    @property
    def program(self) -> str:
        return posixpath.basename(next((word for word in self.words if not _ASSIGNMENT.match(word)), ""))


def steps_of(command: str) -> list[ShellCommand]:
    """Lenient: good for judging a run, not for repeating it. Text past the limits is one unknown step."""
    if not _is_within_limits(command):
        return [ShellCommand(("?",), (), ";")]
    return [
        ShellCommand(tuple(word.value for word in step.words), tuple(step.outputs), step.then)
        for step in _Reading(command).steps
    ]


def split_steps(command: str) -> list[list[Word]] | None:
    """The words of each step of `a && b`, less any `2>&1`.

    None for all other syntax, since it can hide a failure, write a file, or mean something else next time.
    """
    command = command.strip()
    if not command or not command.isprintable() or not _is_within_limits(command):
        return None
    reading = _Reading(command)
    return [step.words for step in reading.steps] if reading.is_plain else None


@dataclass
class _Step:
    words: list[Word] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    then: str = ";"


class _Reading:
    """Takes the tree in the order of the text, which puts a redirection with the command before it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.steps: list[_Step] = []
        root = _tree_of(text)
        self.is_plain = not root.has_error
        pending = [root]
        while pending:
            pending += reversed(self._take(pending.pop()))
        self.steps = [step for step in self.steps if step.words or step.outputs]
        self.is_plain &= bool(self.steps) and all(step.then == "&&" for step in self.steps[:-1])

    def _take(self, node: "Node") -> list["Node"]:
        """Returns the parts that are still to be read."""
        kind = node.type
        if kind in _COMMANDS or kind == "variable_assignment":
            self.steps.append(_Step())
            end = node.start_byte
            for part in node.children if kind in _COMMANDS else [node]:
                # After a pipeline of three, the grammar can take the next lines for more arguments.
                if "\n" in _ESCAPE.sub("", self._text[end : part.start_byte]):
                    self.steps.append(_Step())
                end = part.end_byte
                if part.type.endswith("_redirect"):
                    self._redirect(part)
                else:
                    self.steps[-1].words.append(self._word(part))
            return []
        if kind == "file_redirect":
            self._redirect(node)
            return []
        self.is_plain &= kind in _PLAIN_GROUPS
        if kind in _OPERATORS and self.steps:
            self.steps[-1].then = _OPERATORS[kind]
        elif kind in ("test_command", "negated_command"):
            # Its status is not that of a command in it.
            self.steps.append(_Step([Word(sign := self._text[node.start_byte], sign)]))
        elif kind == "for":
            self.steps.append(_Step([Word(kind, kind)]))
        elif kind == "redirected_statement" and node.children[0].type == "file_redirect":
            self.steps.append(_Step())
        return node.children if kind in _PLAIN_GROUPS or _OTHER_GROUPS.fullmatch(kind) else []

    def _redirect(self, node: "Node") -> None:
        targets = node.children_by_field_name("destination")
        sign = self._text[node.start_byte : targets[0].start_byte] if targets else ""
        self.is_plain &= bool(targets) and sign + self._typed(targets[0]) == "2>&1"
        if targets and self.steps:
            if ">" in sign and ">&" not in sign:
                self.steps[-1].outputs.append(self._word(targets[0]).value)
            # The grammar takes the arguments after a redirection for more of its targets.
            self.steps[-1].words += map(self._word, targets[1:])

    def _typed(self, node: "Node") -> str:
        return self._text[node.start_byte : node.end_byte]

    def _word(self, node: "Node") -> Word:
        return Word(self._typed(node), self._value(node))

    def _value(self, node: "Node") -> str:
        kind, typed = node.type, self._typed(node)
        if kind in _JOINED:
            return "".join(map(self._value, node.children))
        if kind == "raw_string":
            return typed[1:-1]
        if kind == "string":
            self.is_plain &= all(part.type == "string_content" for part in node.named_children)
            return _ESCAPE_IN_QUOTES.sub(r"\1", typed[1:-1])
        self.is_plain &= not node.child_count and not _EXPANDS.search(_ESCAPE.sub("", typed))
        return _ESCAPE.sub(r"\1", typed)


def _is_within_limits(command: str) -> bool:
    return len(command) <= _MOST_CHARS and command.count("|") <= _MOST_BARS


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _tree_of(text: str) -> "Node":
    from tree_sitter import Parser

    # One byte for each character keeps the offsets those of the text. No syntax is outside ASCII.
    source = text.encode("ascii", "replace").replace(b"?", b"_") + b"\n"
    parser, deadline = Parser(_bash()), time.thread_time() + _MOST_CPU_SECONDS

    def read(start: int, _: object) -> bytes:
        return source[start : start + _CHUNK_BYTES] if time.thread_time() < deadline else b""

    return parser.parse(read).root_node
