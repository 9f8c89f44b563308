"""What is written in a host's form is read back as it was, and an edit can be taken back."""

import difflib
import html
import json
from contextlib import suppress

import pytest

from inrun.edits import json_syntax
from inrun.errors import InrunError
from inrun.hosts import jsonl
from inrun.hosts.claude.notices import notifications_in
from inrun.hosts.claude.reads import numbered_lines
from inrun.hosts.opencode.reads import parse_read
from inrun.hosts.patches import hunks_of
from inrun.redact import redact
from inrun.trace import FileLines
from tests.fuzz.mutation import mutated, odd_lines, rounds, with_odd_values
from tests.fuzz.parsers import CLAUDE_READ, EDITS, NOTIFICATION, OPENCODE_READ, PARSERS, PATCH, SETTINGS


def test_a_read_gives_back_its_lines_even_if_they_look_like_a_read():
    for rng in rounds("reads", 300):
        lines, start = odd_lines(rng, OPENCODE_READ + CLAUDE_READ), rng.choice([1, 9, 999_998])

        def numbered(form, lines=lines, start=start):
            return "\n".join(form.format(*each) for each in enumerate(lines, start))

        output = f"<path>/a</path>\n<type>file</type>\n<content>\n{numbered('{}: {}')}\n\n"
        output += "(End of file - total 7 lines)\n</content>"
        assert parse_read(output) == ("/a", FileLines(start, lines, 7))
        for form in ("{}\t{}", "{:6}→{}", "{}:{}"):
            assert numbered_lines(numbered(form) + "\n\n<system-reminder>") == (start, lines)


def test_a_notification_gives_back_its_result():
    head = NOTIFICATION.replace("failed", "completed").partition("<result>")[0]
    for rng in rounds("notices", 300):
        result = f"See {mutated(rng, NOTIFICATION)}."
        text = f"{head}<result>{html.escape(result, quote=False)}</result></task-notification>"
        assert [notice.result for notice in notifications_in(text * 2, 0)] == [result] * 2


def test_the_hunks_of_a_patch_turn_the_old_text_into_the_new():
    for rng in rounds("patches", 200):
        old = ["first", *(line[: rng.randint(0, 9)] for line in mutated(rng, PATCH * 3).split("\n"))]
        new = mutated(rng, "\n".join(old)).split("\n")
        lines = list(old)
        for hunk in reversed(
            hunks_of("\n".join(difflib.unified_diff(old, new, "a", "a", lineterm="")) + "\n")
        ):
            at, count = hunk.old_start - 1, sum(line[0] != "+" for line in hunk.lines)
            lines[at : at + count] = [line[1:] for line in hunk.lines if line[0] != "-"]
        assert lines == new


def test_comments_and_trailing_commas_change_no_value():
    for rng in rounds("jsonc", 300):
        strings = odd_lines(rng, PARSERS["jsonc"][1])
        gaps = ["", " ", '/* " // */', '// " /* \n']
        items = "".join(f"{json.dumps(each)}{rng.choice(gaps)},{rng.choice(gaps)}" for each in strings)
        assert json_syntax.loads(f"[{items}]") == strings


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_made_once_and_taken_back(name):
    patch, edited = EDITS[name], 0
    for rng in rounds(name, 300):
        if name == "block":
            text, meaning = mutated(rng, PARSERS[name][1]), str
        else:
            document = with_odd_values(rng, json.loads(SETTINGS))
            text, meaning = json.dumps(document, indent=rng.choice([None, 0, 2, "\t"])), json.loads
        with suppress(InrunError):
            put = patch.put(text, None)
            assert patch.put(put.text, None).text == put.text
            if put.text != text and not put.containers:
                assert meaning(patch.take_back(put.text, put.replaced)) == meaning(text)
                edited += 1
    assert edited


def test_a_token_is_redacted_whatever_stands_around_it():
    token, sample = "ghp_" + "a1B2" * 9, PARSERS["secrets"][1]
    for rng in rounds("secrets", 300):
        text = mutated(rng, sample)
        at = rng.randrange(len(text) + 1)
        assert token not in redact(f"{text[:at]} {token} {text[at:]}")


def test_a_growing_file_gives_each_line_once_however_it_is_written_and_read(sandbox, monkeypatch):
    monkeypatch.setattr(jsonl, "RECORD_BYTES", 20)
    path = sandbox.write("growing", "")
    for rng in rounds("lines", 100):
        lines = [bytes([rng.choice(b"ab\r")]) * rng.choice([0, 3, 19, 20, 70]) + b"\n" for _ in range(9)]
        data, file, read = b"".join(lines), jsonl.GrowingFile(path), []
        for end in [*sorted(rng.sample(range(len(data)), 5)), len(data)]:
            path.write_bytes(data[:end])
            file = rng.choice([file, jsonl.GrowingFile(path, file.bookmark)])
            read += file.read_lines(rng.randint(1, 20))
            while file.unread:
                read += file.read_lines(rng.randint(1, 20))
        assert read == [jsonl.OVERLONG if len(line) > 20 else line for line in lines]
