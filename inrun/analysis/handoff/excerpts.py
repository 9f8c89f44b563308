"""Short, redacted pieces of untrusted text."""

import re

from inrun.redact import redact

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def excerpt(text: str, longest: int) -> str:
    """One line. Redacted before it is cut, since half a secret no longer looks like one."""
    line = " ".join(redact(_COLOUR.sub("", text)).split())
    if len(line) > longest:
        cut = line[: longest - 1]
        last_space = cut.rfind(" ")
        line = (cut[:last_space] if last_space > longest * 0.8 else cut) + "…"
    return "".join(each if each.isprintable() else "\ufffd" for each in line)


def both_ends(text: str, longest: int) -> str:
    """For a message, whose point often comes last: after a pasted log, or a command's template."""
    text = redact(text).strip()
    if len(text) <= longest:
        return excerpt(text, longest)
    head, _, last = text.rpartition("\n\n" if "\n\n" in text else "\n")
    if not head:
        return excerpt(text, longest)
    tail = excerpt(last, longest // 2)
    start = " ".join(head.split())[: 2 * longest]  # So that a long log is not redacted twice.
    return f"{excerpt(start, longest - len(tail))} {tail}"


def mostly_the_end(text: str, longest: int) -> str:
    """For an agent's message: its opening, and its end whole, where next steps and questions stand."""
    text = redact(text).strip()
    if len(text) <= longest:
        return excerpt(text, longest)
    head = excerpt(text[:longest], longest // 4).removesuffix("…")
    tail = text[-(longest - len(head) - 3) :]
    starts = (tail.find(mark, 0, len(tail) // 2) for mark in ("\n", ". ", " "))
    start = next((found + 1 for found in starts if found >= 0), 0)
    return f"{head} … {excerpt(tail[start:], longest)}"


def shown_path(path: str, project: str) -> str:
    return excerpt(path.removeprefix(f"{project.rstrip('/')}/") if project else path, 160)
