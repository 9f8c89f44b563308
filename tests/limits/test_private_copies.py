"""A private copy lasts for as long as a session that names it."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from inrun.hosts.opencode.config import data_folder, long_outputs_folder
from inrun.install.uninstall import uninstall
from inrun.live.set_aside import set_aside
from inrun.server.upkeep import slices_of_a_sweep
from inrun.settings import Folders
from inrun.store import Store
from inrun.store.set_aside import MOST_BYTES
from inrun.store.trims import Trim
from tests.support import histories

DAY = 24 * 3600


@pytest.fixture
def store():
    with closing(Store(Folders.of_user().database)) as store:
        yield store


@pytest.fixture
def transcript(sandbox):
    return sandbox.write(Path.home() / ".claude/projects/-p/parent.jsonl", "{}\n")


def beside(store, transcript, text="whole"):
    return Path(set_aside(store, transcript.with_suffix("") / "tool-results", "key", text))


def sweep_after(store, days):
    list(slices_of_a_sweep(store, time.time() + days * DAY))


def test_on_claude_code_it_stays_young_until_the_last_transcript_that_names_it_is_gone(store, transcript):
    named, unnamed = beside(store, transcript), beside(store, transcript, "later")
    os.utime(named, (1, 1))
    sweep_after(store, 100)
    assert unnamed.exists()
    assert named.stat().st_mtime > time.time() - DAY

    fork = transcript.with_name("fork.jsonl")
    fork.write_text(f'{{"content": "It is in {named}"}}\n')
    sweep_after(store, 102)
    # As the host does.
    transcript.unlink()
    shutil.rmtree(transcript.with_suffix(""))
    store.set_aside.restore_from_spares()
    sweep_after(store, 104)
    assert (named.read_text(), unnamed.exists()) == ("whole", False)

    fork.unlink()
    sweep_after(store, 106)
    store.set_aside.restore_from_spares()
    assert (list(transcript.parent.rglob("inrun-*")), store.set_aside.paths()) == ([], [])


def test_on_opencode_it_stays_until_the_last_session_that_names_it_is_gone(store):
    file = Path(set_aside(store, long_outputs_folder(), "key", "whole"))
    for session in ("ses_deleted", "ses_fork"):
        store.trims.add(session, Trim("key", "note", str(file), 1))
    histories.opencode_database(histories.opencode_session("ses_fork", histories.opencode_answer()))
    sweep_after(store, 100)
    assert file.exists()

    with closing(sqlite3.connect(data_folder() / "opencode.db")) as db, db:
        db.execute("DELETE FROM session")
    sweep_after(store, 102)
    assert not file.exists()


def test_at_the_limit_nothing_more_is_set_aside_and_nothing_is_deleted(store, transcript):
    file = beside(store, transcript)
    os.truncate(file, MOST_BYTES)
    sweep_after(store, 100)
    assert set_aside(store, file.parent, "other", "text") is None
    assert list(file.parent.iterdir()) == [file]

    transcript.unlink()
    sweep_after(store, 102)
    assert set_aside(store, file.parent, "other", "text")


def test_uninstall_keeps_what_a_transcript_needs_unless_it_purges(store, transcript):
    needed, orphan = beside(store, transcript), beside(store, transcript.with_name("gone.jsonl"), "other")

    [outcome] = uninstall(Folders.of_user(), purge=False)
    assert (outcome.path, outcome.action, needed.exists(), orphan.exists()) == (
        needed.parent,
        "kept",
        True,
        False,
    )
    uninstall(Folders.of_user(), purge=True)
    assert not needed.exists()
