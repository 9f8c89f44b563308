"""Finds the simple commands in any shell text. Lenient: good for judging a run, not for repeating it."""

import posixpath
import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""[ \t]++ | \\\n | \#[^\n]*+
      | <<-?[ ]*+ ['"\\]? (?P<heredoc>\w++) ['"]?
      | \d?[<>]&[\d-]
      | (?P<redirect> [\d&]?>>? | <++ )
      | (?P<operator> && | \|\| | \|&? | [;&\n] )
      | (?P<word> (?: [^\s'"\\;&|<>()`] | \\. | '[^']*+'? | "(?:[^"\\]|\\.)*+"? )++ )
      | .""",
    re.VERBOSE | re.DOTALL,
)
_QUOTES = str.maketrans("", "", "'\"")
_KEYWORDS = frozenset({"if", "then", "else", "elif", "fi", "while", "until", "do", "done", "{", "}"})
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+=")
_OPERATORS = {"\n": ";", "|&": "|"}


@dataclass(frozen=True)
class ShellCommand:
    """`then` joins it to the next step: `&&`, `||`, `|`, `;` or `&`. `outputs` are the files after a `>`."""

    words: tuple[str, ...]
    outputs: tuple[str, ...]
    then: str

    @property
    def program(self) -> str:
        return posixpath.basename(next((word for word in self.words if not _ASSIGNMENT.match(word)), ""))


def steps_of(command: str) -> list[ShellCommand]:
    steps = []
    words: list[str] = []
    outputs: list[str] = []
    redirect = heredoc = ""
    position, command = 0, f"{command}\n"
    while token := _TOKEN.match(command, position):
        position = token.end()
        if word := token["word"]:
            if ">" in redirect:
                outputs.append(word.translate(_QUOTES))
            elif not redirect and (words or word not in _KEYWORDS):
                words.append(word.translate(_QUOTES))
            redirect = ""
        elif operator := token["operator"]:
            if words or outputs:
                steps.append(ShellCommand(tuple(words), tuple(outputs), _OPERATORS.get(operator, operator)))
            words, outputs = [], []
            if heredoc and operator == "\n":
                position, heredoc = _after_line(command, position, heredoc), ""
        else:
            redirect, heredoc = token["redirect"] or redirect, token["heredoc"] or heredoc
    return steps


def _after_line(text: str, position: int, line: str) -> int:
    found = re.compile(rf"^\t*+{line}$", re.MULTILINE).search(text, position)
    return found.end() if found else len(text)
