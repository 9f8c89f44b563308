import pytest
from rich.cells import cell_len

from inrun.cli.output import dollars, print_table, say
from tests.support.histories import answer, transcript, user
from tests.support.server import inrun


def test_markup_and_escapes_print_as_text(capsys):
    say("[/tmp/x] :smile: \x1b[2J")
    print_table(["Path"], [["[project.scripts]\x07"]])

    out = capsys.readouterr().out
    assert "[/tmp/x] :smile: \\x1b[2J" in out
    assert "[project.scripts]\\x07" in out


def test_small_and_negative_amounts_keep_their_meaning():
    assert [dollars(n) for n in (1234.5, 0.0123, -0.5, -1e-9)] == [
        "$1,234.50",
        "$0.0123",
        "-$0.5000",
        "$0.0000",
    ]


def test_a_table_prints_where_only_ascii_can(sandbox):
    transcript("a1", user("Café"), answer("m1"))
    assert "Caf?" in inrun(sandbox, "sessions", env={"PYTHONIOENCODING": "ascii"}).stdout


HEADINGS = ["Model", "Cache read", "Cost", "Prompt"]
ROWS = [
    ["claude-opus-4-6", "1,234,567", "$12.50", "Make the parser accept dates with no leading zero"],
    ["模型", "12", "≥ $0.10", "短い"],
]


@pytest.fixture
def table(capsys, monkeypatch):
    def lines(width, rows=ROWS, **marks):
        monkeypatch.setenv("COLUMNS", str(width))
        print_table(HEADINGS, rows, numbers=[1, "Cost"], **marks)
        return capsys.readouterr().out.splitlines()

    return lines


def test_prose_gives_way_first_and_wide_characters_count(table):
    assert table(60, cut=["Prompt"], minor=["Cache read"]) == [
        "Model            Cache read     Cost  Prompt",
        "─" * 60,
        "claude-opus-4-6   1,234,567   $12.50  Make the parser…",
        "模型                     12  ≥ $0.10  短い",
    ]
    assert [line[38:] for line in table(60, wrap=["Prompt"])[2:5]] == [
        "Make the parser accept",
        "dates with no leading",
        "zero",
    ]


def test_minor_columns_go_in_their_order(table):
    marks = {"cut": ["Prompt"], "minor": ["Cache read", "Prompt"]}
    assert table(50, **marks)[0].split() == ["Model", "Cost", "Prompt"]
    assert table(30, **marks)[0].split() == ["Model", "Cost"]


def test_a_name_too_long_for_its_column_gets_a_line_to_itself(table):
    long = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    assert table(46, [[long, "1", "$1.00", ""], ["gpt-5", "2", "$2.00", ""]], minor=[3, 1])[2:] == [
        long,
        "       $1.00",
        "gpt-5  $2.00",
    ]


@pytest.mark.parametrize("prose", ["cut", "wrap"])
def test_no_width_breaks_a_name_or_a_figure(table, prose):
    for width in range(15, 100):
        lines = table(width, **{prose: ["Prompt"]})
        assert max(map(cell_len, lines)) <= width
        assert all(any(cell in line for line in lines) for row in ROWS for cell in row[:3])


def test_a_pipe_gets_80_columns(sandbox):
    transcript("a1", user("word " * 40), answer("m1"))
    assert "\n" + "─" * 80 + "\n" in inrun(sandbox, "sessions").stdout
