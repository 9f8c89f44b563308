import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from inrun.history import Filters, repository_names
from inrun.history.repositories import repositories_of
from tests.support.corpus import codex_corpus, corpus  # noqa: F401
from tests.support.histories import answer, listed, transcript


def git(folder, *arguments):
    settings = ["user.name=A", "user.email=a@example.org", "protocol.file.allow=always"]
    options = [word for each in settings for word in ("-c", each)]
    subprocess.run(["git", *options, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def repository(folder):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "First")
    return folder


def worktree(of, folder):
    git(of, "worktree", "add", "--detach", folder)
    return folder


def found(*projects):
    repositories = repositories_of({str(project): {} for project in projects})
    return [repositories[str(project)] for project in projects]


@pytest.fixture
def top(tmp_path):
    return tmp_path.resolve()


def test_worktrees_and_subfolders_belong_to_the_main_checkout_also_when_deleted(top):
    shop, other = repository(top / "shop"), repository(top / "other/shop")
    kept, deleted = worktree(shop, top / "4"), worktree(shop, top / "2")
    shutil.rmtree(deleted)
    folders = [kept, kept / "api", deleted / "api", shop / ".claude/worktrees/pruned"]
    assert found(*folders, other, top / "notes") == [*[str(shop)] * 4, str(other), str(top / "notes")]


@pytest.mark.parametrize(("bare", "known_as"), [("shop.git", "shop.git"), ("shop/.bare", "shop")])
def test_a_bare_repository_holds_its_worktrees(top, bare, known_as):
    git(top, "clone", "--bare", repository(top / "origin"), bare)
    repositories = found(worktree(top / bare, top / "main"), worktree(top / bare, top / "fix"))
    assert repositories == [str(top / known_as)] * 2
    assert list(repository_names(repositories).values()) == ["shop"]


def test_a_submodule_is_a_repository_of_its_own(top):
    shop = repository(top / "shop")
    git(shop, "submodule", "add", repository(top / "origin"), "lib")
    assert found(shop, shop / "lib", worktree(shop / "lib", top / "fix")) == [str(shop), *[f"{shop}/lib"] * 2]


def test_a_home_in_git_does_not_claim_its_folders():
    home = repository(Path.home())
    assert found(home / "notes") == [str(home / "notes")]


@pytest.mark.parametrize(
    "folder",
    [
        "/home/a/src/shop/.worktrees/2",
        "/home/a/src/shop/.worktrees/dev/fix/api",
        "/home/a/src/shop/.claude/worktrees/beef",
        "/home/a/src/shop-worktrees/fix",
        "/home/a/src/shop.worktrees/fix",
        "/home/a/src/wt/shop/fix",
        "/home/a/worktrees/shop/feat/fix",
        "/home/a/.codex/worktrees/3f9a/shop",
        "/home/a/.claude-worktrees/shop/brave-otter",
    ],
)
def test_a_folder_that_is_gone_is_placed_by_its_path(folder):
    assert found(folder, "/home/a/src/shop", "/home/a/src/blog")[0] == "/home/a/src/shop"
    assert list(repository_names(found(folder)).values()) == ["shop"]


def test_a_name_that_two_repositories_have_places_nothing():
    folders = ["/home/a/.codex/worktrees/3f9a/shop", "/home/a/x/src/shop", "/home/a/y/src/shop", "/shop"]
    names = repository_names(found(*folders))
    assert list(names.values()) == ["worktrees/shop", "x/…/shop", "y/…/shop", "shop"]


def test_a_hosts_ids_join_folders_and_keep_them_apart():
    ours, theirs = {"codex": {"a/shop"}}, {"codex": {"b/shop"}}
    projects = {"/p/shop": ours, "/p/fix": ours, "/p/worktrees/3f9a/shop": theirs}
    assert repositories_of(projects) == {
        "/p/shop": "/p/shop",
        "/p/fix": "/p/shop",
        "/p/worktrees/3f9a/shop": "/p/worktrees/shop",
    }


def test_opencodes_database_names_the_main_checkout(top):
    project, path = "51ce" * 10, top / "opencode.db"
    message = {"role": "assistant", "time": {"created": 1.7e12}, "modelID": "m", "tokens": {"input": 1}}
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE project AS SELECT ? AS id, '/p/shop' AS worktree", (project,))
        db.execute(
            "CREATE TABLE session (id, project_id, parent_id, directory, title, version, time_created)"
        )
        folder = "/home/a/.local/share/opencode/worktree/51ce51/brave-otter"
        db.execute("INSERT INTO session VALUES ('s', ?, NULL, ?, '', '', 1.7e12)", (project, folder))
        db.execute("CREATE TABLE message (id, session_id, time_created, time_updated, data)")
        db.execute("INSERT INTO message VALUES ('m', 's', 1, 1, ?)", (json.dumps(message),))
        db.execute("CREATE TABLE part (id, message_id, session_id, data)")
    assert [(entry.project, entry.repository) for entry in listed(path)] == [(folder, "/p/shop")]


def test_the_project_filter_finds_worktrees(top, monkeypatch):
    shop = repository(top / "shop")
    folders = [shop, worktree(shop, top / "2"), worktree(shop, top / "4"), repository(top / "blog")]
    for number, folder in enumerate(folders):
        transcript(str(number), answer(f"m{number}", at=number, cwd=str(folder)))
    monkeypatch.chdir(top / "2")

    def matching(project):
        return [Path(entry.project) for entry in listed(filters=Filters.parse(None, None, project))]

    assert matching(".") == matching("SHOP") == matching(str(shop)) == folders[:3]
    assert matching("../4") == [top / "4"]


def test_real_worktrees_are_listed_under_their_repositories(corpus, codex_corpus):  # noqa: F811
    entries = listed(corpus) + listed(codex_corpus)
    of_worktrees = {e.repository for e in entries if "worktrees/" in e.project or "/wt/" in e.project}
    assert {Path(each).name for each in of_worktrees} == {"cli", "agent-swarm", "spotter", "skills"}
    # Only Codex's record of the remote shows that this folder was renamed.
    [renamed] = {entry.repository for entry in entries if entry.project.endswith("devenv/gitsync")}
    assert renamed.endswith("devenv/git-sync")
