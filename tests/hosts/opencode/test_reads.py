import pytest

from inrun.hosts.opencode.reads import can_be_cut, parse_read
from inrun.trace import FileLines


def output(body, footer="(End of file - total 4 lines)"):
    return f"<path>/p/a b.py</path>\n<type>file</type>\n<content>\n{body}\n\n{footer}\n</content>"


@pytest.mark.parametrize(
    ("footer", "total"),
    [
        ("(End of file - total 4 lines)", 4),
        ("(Showing lines 3-4 of 10. Use offset=5 to continue.)", 10),
        ("(Output capped at 50 KB. Showing lines 3-4. Use offset=5 to continue.)", None),
    ],
)
def test_numbers_are_taken_off_and_only_a_newline_ends_a_line(footer, total):
    view = parse_read(output("3: \n4: 5: a\fb\u2028</content>", footer) + "\n\n<system-reminder>")
    assert view == ("/p/a b.py", FileLines(3, ["", "5: a\fb\u2028</content>"], total))


@pytest.mark.parametrize(
    "text",
    [
        output("1: a\n3: b"),
        output("1: a\nadded by a plugin\n2: b"),
        output("00001| a"),
        output("1: a", "(A footer of the future)"),
        output("1: a").removesuffix("</content>"),
        output(""),
        "Image read successfully",
    ],
)
def test_any_other_form_is_not_understood(text):
    assert parse_read(text) is None


@pytest.mark.parametrize(
    "text",
    [
        output("3: a\n4: b").replace("<content>\n", "<content>"),
        "<file>\n00003| a\n00004| b\n\n(End of file - total 4 lines)\n</file>",
    ],
)
def test_older_forms_are_read_but_never_cut(text):
    assert (parse_read(text)[1], can_be_cut(text)) == (FileLines(3, ["a", "b"], 4), False)


@pytest.mark.parametrize(
    ("footer", "total"), [("", 4), ("\n[Output truncated. Continue reading with offset: 5]", None)]
)
def test_opencode_2_gives_the_length_of_a_file_only_by_reaching_its_end(footer, total):
    text = "Read file a, lines 1-2.py, lines 3-4\n3: \n4: 5: a\r" + footer
    assert parse_read(text) == ("a, lines 1-2.py", FileLines(3, ["", "5: a\r"], total))
    assert can_be_cut(text)


@pytest.mark.parametrize(
    "rest", ["lines 1-3\n1: a\n2: b", "lines 1-2\n1: a\n3: b", "lines 3-1\n3: a\n\n", "0 lines"]
)
def test_a_read_of_opencode_2_must_hold_the_lines_that_it_announces(rest):
    assert parse_read(f"Read file a.py, {rest}") is None
