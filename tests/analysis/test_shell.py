import pytest

from inrun.analysis.shell import Word, split_steps, steps_of


def test_steps_keep_each_word_as_typed_and_as_meant():
    assert split_steps("cd 'a b'&&go test -run \"^A|B$\" 2>&1\n") == [
        [Word("cd", "cd"), Word("'a b'", "a b")],
        [Word("go", "go"), Word("test", "test"), Word("-run", "-run"), Word('"^A|B$"', "^A|B$")],
    ]


@pytest.mark.parametrize(
    "command",
    [
        "",
        "a | b",
        "a; b",
        "a || b",
        "a &",
        "a &&",
        "a > f",
        "a < f",
        "a $(b)",
        'a "`b`"',
        "a $B",
        "a\nb",
        "a 'b",
        "a # b",
    ],
)
def test_other_syntax_is_refused(command):
    assert split_steps(command) is None


def test_steps_are_found_around_quotes_heredocs_and_redirections():
    steps = steps_of("git commit -m \"$(cat <<'E'\na \"b; é\nE\n)\" && cat >f <<E | sh\nx; y\nE\nz >o 'é' &")
    assert [(step.program, step.outputs, step.then) for step in steps] == [
        ("git", (), "&&"),
        ("cat", ("f",), "|"),
        ("sh", (), ";"),
        ("z", ("o",), "&"),
    ]
    assert steps[-1].words == ("z", "é")


@pytest.mark.parametrize("command", ["a | " * 600 + "b", "a " * 60_000], ids=["pipes", "long"])
def test_text_past_the_limits_is_one_unknown_step(command):
    assert [step.program for step in steps_of(command)] == ["?"]


def test_a_line_after_a_long_pipeline_is_a_step_of_its_own():
    steps = steps_of('go test 2>&1 | grep -v "a" | tail -8\necho "b"\nruff \\\n check 2>&1 | tail')
    assert [step.words for step in steps[2:5]] == [("tail", "-8"), ("echo", "b"), ("ruff", "check")]
