import pytest

from inrun.analysis.outcomes import is_test_run, outcome_of, outcome_of_tests
from inrun.trace import ToolCall


def ran(command, exit_code=0, output=""):
    return ToolCall(id="c", tool="Bash", kind="command", target=command, exit_code=exit_code, result=output)


@pytest.mark.parametrize(
    "command",
    [
        "cd api && CI=1 npm test 2>&1 | tail -5",
        "echo start\ngo test ./... > out.txt",
        "(cd a; pytest -k 'x or y')",
        "for p in a b; do cargo test -p $p; done",
        "cat <<EOF > a.py\nit's\nEOF\npytest",
    ],
)
def test_a_test_run_is_found_in_any_step(command):
    assert is_test_run(command)


@pytest.mark.parametrize(
    "command",
    [
        "cat tests/test_a.py",
        'git commit -m "fix; pytest"',
        "cat <<'EOF' > run.sh\npytest\nEOF",
        "ls # then; pytest",
        "pytest --collect-only",
        "echo 'never closed; pytest",
    ],
)
def test_a_mention_of_tests_is_no_test_run(command):
    assert outcome_of_tests(ran(command)) is None


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "outcome"),
    [
        ("pytest", 0, "FAILED is what the log says", "passed"),
        ("cd a && pytest", 1, "", "failed"),
        ("pytest", None, "Running in the background", "unknown"),
        ("pytest | tail", 0, "=== 1 failed, 7 passed in 0.1s ===", "failed"),
        ("pytest | tail", 0, "7 passed, 1 error in 0.1s", "failed"),
        ("pytest | tail", 0, "\x1b[32m7 passed\x1b[0m, 1 xfailed in 0.1s", "passed"),
        ("pytest | tail", 0, "retry: 3 failed\n7 passed in 1s", "passed"),
        ("pytest || true", 0, "", "unknown"),
        ("pytest; echo done", 0, "done", "unknown"),
        ("set -eo pipefail; pytest | tail; echo done", 0, "", "passed"),
        ("pytest && git push", 1, "7 passed in 1s\nrejected", "passed"),
        ("go test ./... | grep FAIL", 1, "", "unknown"),
        ("go test ./... | tail", 0, "ok  \ta\t1s\nFAIL", "failed"),
        ("go test ./... | tail", 0, "ok  \ta\t1s", "passed"),
        ("go test ./... | head -1", 0, "ok  \ta\t1s", "unknown"),
        ("bun test | tail", 0, " 3 pass\n 1 fail\n", "failed"),
        ("mix test | tail", 0, "2 doctests, 9 tests, 0 failures", "passed"),
        ("npx jest | tail", 0, "Tests:       2 failed, 3 passed, 5 total", "failed"),
        ("cargo test | tail", 0, "test result: ok. 4 passed; 0 failed; 0 ignored", "passed"),
    ],
)
def test_the_output_decides_where_the_exit_status_is_not_the_tests(command, exit_code, output, outcome):
    assert outcome_of_tests(ran(command, exit_code, output)) == outcome


def test_any_command_has_an_outcome_and_a_masked_build_has_an_unknown_one():
    calls = (
        ran("ls | head"),
        ran("ls", 2),
        ran("make | tail", 0, "cc a.c"),
        ran("mypy . | tail; pytest", 0, "1 passed"),
    )
    assert [outcome_of(call) for call in calls] == ["passed", "failed", "unknown", "unknown"]
