import json
import shutil
import time
from itertools import count

import pytest
from typer.testing import CliRunner

from inrun.cli.app import app
from inrun.errors import InrunError
from inrun.install.uninstall import uninstall
from inrun.settings import Folders
from tests.support.histories import NOON, answer, transcript, user

RULES = b"\xef\xbb\xbf# Rules\r\nCaf\xe9, and no last line end"
_ids = count(1000)


@pytest.fixture
def memory(sandbox):
    def run(*flags):
        arguments = ["memory", "--project", str(sandbox.project), *flags]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


@pytest.fixture
def record_runs(sandbox):
    """Each run reads that many tokens of one long file."""

    def record(*sizes, name="big.py", since=False, folder=sandbox.project):
        path, at = str(sandbox.write(name, "x = 1\n" * 9000)), time.time() + 60 - NOON if since else 0
        for tokens, number in zip(sizes, _ids, strict=False):
            read = {"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": path}}
            result = {"type": "tool_result", "tool_use_id": "t", "content": "x" * tokens * 4}
            records = [
                user(at=at),
                answer(f"{number}-1", at + 1, content=[read]),
                user([result], at + 2),
                answer(f"{number}-2", at + 3, usage={"input_tokens": 110 + tokens}),
            ]
            transcript(str(number), *(each | {"cwd": str(folder)} for each in records))

    return record


@pytest.fixture
def agents_md(sandbox, record_runs):
    record_runs(7000, 7100, 7200, 7300)
    (sandbox.project / "AGENTS.md").write_bytes(RULES)
    return sandbox.project / "AGENTS.md"


def test_a_preview_shows_a_redacted_diff_and_writes_nothing(memory, agents_md):
    agents_md.write_text("DB_PASSWORD=hunter2\n")
    preview = memory()
    assert "+- Long files. Search first, then read a range: `big.py`" in preview
    assert "hunter2" not in preview
    assert agents_md.read_text() == "DB_PASSWORD=hunter2\n"


def test_a_preview_says_what_each_lesson_would_have_saved(memory, agents_md):
    report = json.loads(memory("--json"))
    [saving] = report["savings"]
    assert (saving["kind"], saving["name"], saving["runs"]) == ("file", "big.py", 4)
    # What the four reads held beyond 5,000 tokens, each sent once.
    assert saving["win_back"]["billed_tokens"] == pytest.approx(8600, rel=0.05)
    assert f"big.py: up to ${saving['win_back']['cost_usd']:.4f} (" in memory()


def test_line_endings_a_bom_a_link_and_permissions_survive_apply_and_revert(memory, agents_md):
    real = agents_md.rename(agents_md.with_name("rules.txt"))
    agents_md.symlink_to(real)
    real.chmod(0o640)
    memory("--apply")
    written = real.read_bytes()
    assert written.startswith(RULES) and written.endswith(b"<!-- <<< inrun memory <<< -->\r\n")
    assert written.count(b"\n") == written.count(b"\r\n")
    memory("--revert")
    assert (real.read_bytes(), real.stat().st_mode & 0o777, agents_md.is_symlink()) == (RULES, 0o640, True)


def test_a_second_apply_of_the_same_lessons_keeps_the_bytes_and_the_baseline(memory, agents_md, record_runs):
    memory("--apply")
    written = agents_md.read_bytes()
    record_runs(9000, since=True)
    assert "up to date" in memory("--apply")
    assert agents_md.read_bytes() == written
    assert len(json.loads(memory("--check", "--json"))["before"]) == 4


def test_a_revert_after_new_lessons_gives_the_first_bytes(memory, agents_md, record_runs):
    memory("--apply")
    record_runs(9000, 9000, name="other.py")
    memory("--apply")
    assert agents_md.read_bytes().count(b"`big.py`, `other.py`") == 1
    memory("--revert")
    assert agents_md.read_bytes() == RULES


@pytest.mark.parametrize("loss", ["renamed", "no journal"])
def test_a_revert_finds_a_block_that_the_journal_does_not_know(sandbox, memory, agents_md, loss):
    memory("--apply")
    if loss == "renamed":
        sandbox.project = sandbox.project.rename(sandbox.root / "renamed")
    else:
        shutil.rmtree(Folders.of_user().journal)
    assert "Restored" in memory("--revert")
    assert (sandbox.project / "AGENTS.md").read_bytes() == RULES


@pytest.mark.parametrize(
    "edit", [(b"`big.py`", b"`big.py`, but ask me first"), (b"- Long", b"- Mine.\r\n- Long")]
)
def test_a_block_with_the_users_words_stays_in_a_renamed_project(sandbox, memory, agents_md, edit):
    memory("--apply")
    agents_md.write_bytes(edited := agents_md.read_bytes().replace(*edit))
    sandbox.project = sandbox.project.rename(sandbox.root / "renamed")
    assert "which you have changed" in memory("--revert")
    assert (sandbox.project / "AGENTS.md").read_bytes() == edited


def test_uninstall_names_a_block_whose_project_has_moved(sandbox, memory, agents_md):
    memory("--apply")
    sandbox.project.rename(sandbox.root / "renamed")
    [outcome] = uninstall(Folders.of_user(), purge=False)
    assert (outcome.path, "memory --revert" in outcome.detail) == (agents_md, True)


def test_a_revert_after_the_users_edit_removes_only_the_block(memory, agents_md):
    memory("--apply")
    agents_md.write_bytes(agents_md.read_bytes().replace(b"Rules", b"My rules"))
    memory("--revert")
    assert agents_md.read_bytes() == RULES.replace(b"Rules", b"My rules")


def test_the_block_moves_when_the_host_comes_to_load_another_file(sandbox, memory, agents_md):
    memory("--apply")
    claude_md = sandbox.write("CLAUDE.md", "Rules\n")
    memory("--apply")
    assert agents_md.read_bytes() == RULES
    assert "big.py" in claude_md.read_text()


def test_check_rolls_back_only_once_enough_runs_are_clearly_worse(memory, agents_md, record_runs):
    memory("--apply")
    record_runs(20_000, 21_000, 22_000, since=True)
    record_runs(50_000, name="unrelated.py", since=True)
    assert "not enough runs" in memory("--check")
    assert agents_md.read_bytes() != RULES
    record_runs(23_000, since=True)
    assert "Clearly worse" in memory("--check")
    assert agents_md.read_bytes() == RULES


def test_check_keeps_a_block_that_helped(memory, agents_md, record_runs):
    memory("--apply")
    record_runs(500, 500, 500, 500, since=True)
    assert "Clearly better" in memory("--check")
    assert b"big.py" in agents_md.read_bytes()


def test_check_does_not_judge_a_block_that_is_gone(memory, agents_md):
    memory("--apply")
    agents_md.write_bytes(RULES)
    with pytest.raises(InrunError, match="edited or removed"):
        memory("--check")


def test_uninstall_takes_the_block_out(memory, agents_md):
    memory("--apply")
    uninstall(Folders.of_user(), purge=False)
    assert agents_md.read_bytes() == RULES
    with pytest.raises(InrunError, match="No block is applied"):
        memory("--check")


def test_runs_in_a_repository_inside_the_project_are_not_its_runs(sandbox, memory, record_runs):
    record_runs(9000, folder=sandbox.write("vendor/.git", "").parent)
    assert "No run was recorded" in memory("--apply")
    assert not (sandbox.project / "AGENTS.md").exists()


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("AGENTS.md", "Rules".encode("utf-16"), [], "not UTF-8"),
        (".inrun-disable", b"", [], "opted out"),
        ("AGENTS.md", RULES, ["--revert"], "only one of"),
    ],
)
def test_apply_refuses_with_the_cause(memory, agents_md, name, content, flags, message):
    agents_md.with_name(name).write_bytes(content)
    with pytest.raises(InrunError, match=message):
        memory("--apply", *flags)
