"""Rebuilds Claude Code's folded reads from a request alone. It knows only what the notes say."""

import json
import re
from itertools import groupby

from tests.support.decoder import DELETED, HEADING, NAME, Sources, fact_in, shown_lines

NOTE = re.compile(
    rf'\[inrun view (?P<label>\w+): this Read of (?P<path>".*?") shows only lines '
    r"(?P<first>\d+)-(?P<last>\d+);"
    rf" .*? (?:unchanged from|the same as in) (?P<main>{NAME}): "
    r"(?P<facts>.*?)\. Read those lines now to get them\.\]"
)
NOTICE = re.compile(r"\[inrun: the text of these skipped lines may no longer be in your context\. .*?\.\]")


def told_to_read_again(prompt):
    """The label of each view that a notice names, as often as it is named."""
    notices = NOTICE.findall(prompt.text)
    return [label for notice in notices for label in re.findall(r'view (\w+), "', notice)]


def notes_by_call(prompt):
    """A note names its result by path and lines. One that fits none was outrun by another hook."""
    notes = {}
    for calls, text in _batches(prompt):
        for note in NOTE.finditer(text):
            about = json.loads(note["path"]), list(range(int(note["first"]), int(note["last"]) + 1))
            for call in calls:
                if (
                    call.id not in notes
                    and (call.input.get("file_path"), [*shown_lines(call.result)]) == about
                ):
                    notes[call.id] = note
                    break
    return notes


def rebuild(prompt):
    """The lines of each read by call id, but for the views that the agent was told to read again."""
    return {call_id: text for call_id, text in rebuild_all(prompt).items() if isinstance(text, dict)}


def rebuild_all(prompt):
    """As `rebuild`, with the text of every other result."""
    notes, told = notes_by_call(prompt), told_to_read_again(prompt)
    sources, rebuilt = Sources(), {}
    for calls, _ in _batches(prompt):
        # A note follows all the results of its batch, so any of them can take over a name.
        for call in calls:
            path, lines = call.input.get("file_path"), shown_lines(call.result)
            if call.tool == "Write" and not call.is_error:
                sources.add_write(path, call.input["content"])
            elif call.id in notes:
                sources.add_read(path, lines, notes[call.id]["label"])
            elif call.tool == "Read" and (heading := HEADING.match(call.result)):
                # The mod's notes stand among the lines, so only earlier results count.
                if heading[1] not in told:
                    rebuilt[call.id] = dict(lines)
                    for fact in filter(None, map(fact_in, call.result.split("\n"))):
                        if not DELETED.fullmatch(fact):
                            rebuilt[call.id] |= sources.skipped(fact, heading[2], path)
                sources.add_read(path, lines, heading[1])
            elif call.tool == "Read" and lines:
                sources.add_read(path, lines)
                rebuilt[call.id] = lines
            elif not any(call.result.startswith(f"[inrun view {label}:") for label in told):
                rebuilt[call.id] = sources.rebuild_output(call)
        for call in calls:
            if (note := notes.get(call.id)) and note["label"] not in told:
                rebuilt[call.id] = shown_lines(call.result)
                for fact in note["facts"].split("; "):
                    if not DELETED.fullmatch(fact):
                        rebuilt[call.id] |= sources.skipped(
                            f"skipped {fact}", note["main"], json.loads(note["path"])
                        )
    return rebuilt


def _batches(prompt):
    """Each answer's calls, with all that follows them. For older models a note is put inside a result."""
    calls = {call.id: call for call in prompt.calls}
    for _, group in groupby(prompt.blocks, key=lambda block: block.role == "assistant"):
        blocks = list(group)
        if answered := [calls[block.call_id] for block in blocks if block.kind == "tool_result"]:
            yield answered, "\n".join(block.text for block in blocks)
