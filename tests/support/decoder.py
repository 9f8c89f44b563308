"""Rebuilds folded results from a request alone. It knows only what the notes say."""

import json
import os.path
import re
from dataclasses import dataclass
from pathlib import Path

QUOTED = r'"(?:[^"\\]|\\.)*"'
NAME = (
    rf"your last full read of lines \d+-\d+(?: of {QUOTED})?|your last write of (?:this file|{QUOTED})"
    rf"|view \w+|the last full output of \S+ {QUOTED}"
)
HEADING = re.compile(
    rf"\[inrun view (\w+): .*? Skipped lines are (?:unchanged from|the same as in) ({NAME})\. "
    rf"(?:Repeat this read now to get them|The whole output is in ({QUOTED}))\.\]"
)
PLACE = rf"(?:were|same as) (?P<old>\d+)(?:-(?P<old_last>\d+))?(?: in (?P<name>{NAME}))?"
SKIPPED = re.compile(
    rf"skipped (?:lines (?P<first>\d+)(?:-(?P<last>\d+))?|(?P<count>\d+) lines)(?:, {PLACE})?"
)
DELETED = re.compile(r"\d+ lines? deleted (?:here|before line \d+).*")
NUMBERED = re.compile(r"(\d+)(?:: |\t|$)(.*)", re.DOTALL)


@dataclass
class Seen:
    tool: str
    input: dict
    result: str
    is_error: bool = False


class Sources:
    """The verbatim text that has gone by, under the names that a note can give it."""

    def __init__(self):
        self._named = {}

    def add_read(self, path, lines, label=None):
        if label:
            self._named[f"view {label}"] = lines
        elif lines:
            self._named[f"your last full read of lines {min(lines)}-{max(lines)}", path] = lines

    def add_write(self, path, content):
        self._named["your last write", path] = dict(enumerate(content.split("\n"), 1))

    def add_output(self, call):
        about = next((call.input[key] for key in ("command", "pattern", "url") if key in call.input), None)
        about = about or json.dumps(call.input, ensure_ascii=False, sort_keys=True)
        about = about if len(about) <= 100 else f"{about[:50]}...{about[-50:]}"
        self._named[f"the last full output of {call.tool}", about] = dict(
            enumerate(call.result.split("\n"), 1)
        )

    def skipped(self, fact, main, path):
        """The lines that a note stands for, by number."""
        note = SKIPPED.fullmatch(fact)
        first = int(note["first"] or 1)
        count = int(note["count"] or int(note["last"] or first) - first + 1)
        old = int(note["old"] or first)
        assert not note["old"] or int(note["old_last"] or old) - old + 1 == count, fact
        source = self._find(note["name"] or main, path)
        return {first + index: source[old + index] for index in range(count)}

    def rebuild_output(self, call):
        # Claude Code puts a line of its own above some results.
        lines = call.result.split("\n")
        heading = next(filter(None, map(HEADING.fullmatch, lines[:2])), None)
        if not heading:
            self.add_output(call)
            return call.result
        lines.remove(heading[0])
        rebuilt = []
        for line in lines:
            fact = fact_in(line)
            if fact and SKIPPED.fullmatch(fact) and " lines, " in fact:
                rebuilt += self.skipped(fact, heading[2], None).values()
            elif not (fact and DELETED.fullmatch(fact)):
                rebuilt.append(line)
        return "\n".join(rebuilt)

    def _find(self, name, path):
        if name.startswith("view "):
            return self._named[name]
        other = re.search(f"(?: of)? ({QUOTED})$", name)
        kind = name[: other.start()] if other else name.removesuffix(" of this file")
        return self._named[kind, json.loads(other[1]) if other else path]


def fact_in(line):
    return line[8:-1] if line.startswith("[inrun: ") and line.endswith("]") else None


def is_folded(result):
    return "\n[inrun view " in f"\n{result}"


def is_trimmed(result):
    return result.startswith("[inrun: trimmed ")


def whole_output_file(result):
    return json.loads(HEADING.match(result)[3])


def rebuild(calls, directory="/"):
    """OpenCode's results as they were. Fails if a note points at anything but verbatim text."""
    sources, originals = Sources(), []
    for call in calls:
        if call.tool == "write" and not call.is_error and "content" in call.input:
            sources.add_write(call.input["filePath"], call.input["content"])
        if is_trimmed(call.result):
            originals.append(None)
            continue
        if call.tool == "read" and (path := path_of(call.result)):
            originals.append(_rebuild_read(call.result, os.path.normpath(Path(directory, path)), sources))
        else:
            originals.append(sources.rebuild_output(call))
    return originals


def path_of(result):
    """Of the file whose lines OpenCode shows, as it spells it."""
    found = re.match(r"<path>(.*)</path>\n<type>file</type>|Read file (.*), lines \d+-\d+\n", result)
    return found and (found[1] or found[2])


def _rebuild_read(result, path, sources):
    body, closing, trailer = result.partition("\n</content>")
    rebuilt, label, main = [], None, None
    for line in body.split("\n"):
        if heading := HEADING.fullmatch(line):
            label, main = heading[1], heading[2]
        elif not (fact := fact_in(line)):
            rebuilt.append(line)
        elif not DELETED.fullmatch(fact):
            rebuilt += [f"{number}: {text}" for number, text in sources.skipped(fact, main, path).items()]
    sources.add_read(path, shown_lines(body), label)
    return "\n".join(rebuilt) + closing + trailer


def shown_lines(result):
    """The lines that a result holds verbatim, by number."""
    return {int(m[1]): m[2] for line in result.split("\n") if (m := NUMBERED.fullmatch(line))}
