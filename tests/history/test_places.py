"""Which folders a total comes from."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from inrun.history import catalog, find_session, load
from inrun.history.following import Follower
from inrun.history.index import Index
from inrun.settings import Folders
from inrun.trace import Request
from tests.support.histories import (
    answer,
    listed,
    opencode_answer,
    opencode_database,
    opencode_prompt,
    opencode_session,
    session_id,
    totals,
    transcript,
)


def write(start, output, folder=None):
    return transcript(start, answer(start, output=output), folder=folder)


def output_here():
    """The server's page and metrics list through a `Follower`."""
    with closing(Index(Folders.of_user().history)) as index:
        *_, followed = Follower(index, print).scan()
    assert sum(entry.usage.output for entry in followed) == totals().usage.output
    return totals().usage.output


def output_of_all():
    return sum(entry.usage.output for entry in catalog(Folders.of_user(), all_folders=True))


def test_a_config_folder_shows_only_its_own_also_of_what_is_deleted(sandbox, monkeypatch):
    usual = write("a", 1000)
    write("b", 7, sandbox.root / "other/projects/p")
    for _ in range(2):
        assert output_here() == 1000
        with monkeypatch.context() as changed:
            changed.setenv("CLAUDE_CONFIG_DIR", str(sandbox.root / "other"))
            assert output_here() == 7
        assert (output_here(), output_of_all()) == (1000, 1007)
        shutil.rmtree(usual.parents[1], ignore_errors=True)
    write("b", 9, sandbox.root / "other/projects/p")
    assert output_of_all() == 1009
    assert find_session(Folders.of_user(), "b").id == session_id("b")


@pytest.mark.parametrize(
    ("variable", "value", "file"),
    [
        ("XDG_DATA_HOME", "{}/other", "other/opencode/opencode.db"),
        ("OPENCODE_DATA_DIR", "{}/none,{0}/other", "other/opencode.db"),
        ("OPENCODE_DB", "work.db", ".local/share/opencode/work.db"),
    ],
)
def test_so_does_a_data_folder_or_database_of_opencode(monkeypatch, variable, value, file):
    folders, other = Folders.of_user(), Path.home() / file
    monkeypatch.setattr(Folders, "of_user", lambda: folders)  # One index, wherever XDG points.
    other.parent.mkdir(parents=True, exist_ok=True)
    opencode_database(opencode_session("ses_b", opencode_answer(output=7))).rename(other)
    opencode_database(opencode_session("ses_a", opencode_answer(output=1000)))
    assert output_here() == 1000
    with monkeypatch.context() as changed:
        changed.setenv(variable, value.replace("{}", "{0}").format(Path.home()))
        assert output_here() == 7
    assert (output_here(), output_of_all()) == (1000, 1007)


def test_the_xdg_folder_and_lists_of_folders_are_read(sandbox, monkeypatch):
    write("a", 1)
    write("b", 10, Path.home() / ".config/claude/projects/p")
    write("c", 100, sandbox.root / "with,comma/projects/p")
    assert output_here() == 11
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/.config/claude, ~/.claude/projects,~/.claude")
    assert output_here() == 11
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(sandbox.root / "with,comma"))
    assert output_here() == 100


def test_a_linked_project_counts_once_and_stays_when_it_is_deleted(sandbox):
    projects, far = write("a", 1).parents[1], write("b", 10, sandbox.root / "far").parent
    write("c", 100, Path.home() / "no-history")
    for name, target in {"one": far, "two": far, "up": Path.home(), "circle": projects / "circle"}.items():
        (projects / name).symlink_to(target)
    (far / "back").symlink_to(projects)
    assert (output_here(), [len(entry.sources) for entry in listed()]) == (11, [1, 1])
    shutil.rmtree(far)
    assert output_here() == 11


def test_opencodes_older_files_count_once_beside_the_database_that_copied_them():
    session = opencode_session("ses_a", opencode_prompt(), opencode_answer(output=7))
    files = {"session/project/ses_a": session["info"]}
    for number, message in enumerate(session["messages"]):
        files[f"message/ses_a/msg_{number}"] = message["info"]
        files |= {f"part/msg_{number}/prt_0": part for part in message["parts"]}
    for name, value in files.items():
        file = Path.home() / f".local/share/opencode/storage/{name}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(value))
    [entry] = listed()
    assert (entry.project, entry.first_prompt, output_here()) == ("/p/shop", "Fix it", 7)
    opencode_database(session | {"messages": [*session["messages"], opencode_answer(5, output=30)]})
    [entry] = listed()
    assert (output_here(), [r.usage.output for r in load(entry).each(Request)]) == (37, [7, 30])
