"""What an earlier release stored opens whole. A sample is never remade: a new format gets one more."""

import re
import sqlite3
import sys
from contextlib import closing

import pytest
from msgspec import msgpack

from inrun.history.index import Reading
from inrun.hosts.sources import whole_file
from inrun.server.metrics.totals import ExportedTotals
from inrun.settings import Folders
from inrun.store import Store
from inrun.trace.digest import Digest
from tests.conftest import CHECKOUT
from tests.support import api
from tests.support.files import unpack
from tests.support.histories import answer, listed, totals, transcript
from tests.support.server import Server, inrun, inrun_json
from tests.support.synced import synced_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The sample has Linux's folders")


@pytest.fixture
def version():
    return 1


@pytest.fixture(autouse=True)
def sample(sandbox, version):
    unpack(CHECKOUT / f"fixtures/stored/{version}.tar.gz", sandbox.root)
    # Only the names of files move. Paths inside their text stay, since it is kept with its hash.
    edits = Folders.of_user().data / "edits.json"
    edits.write_text(re.sub(r'(?<!\\)"/tmp/inrun-sample', f'"{sandbox.root}', edits.read_text()))


def test_savings_totals_telemetry_and_tuning_outlive_the_transcripts(sandbox):
    saved = inrun_json(sandbox, "savings")["sessions"]
    folded = {each["host"]: each["chars_saved"] for each in saved if each["folds"]}
    assert folded == {"opencode": 6069, "claude-code": 5814}
    # The sample was made in another home.
    assert "--all-folders" in inrun(sandbox, "sessions").stdout
    kept = inrun_json(sandbox, "sessions", "--all-folders")["totals"]
    assert (kept["output"], kept["cache_read"], kept["cache_write"]) == (1709, 31_284_958, 530_999)
    assert "84,878" in inrun(sandbox, "sources").stdout
    assert inrun_json(sandbox, "tune", "--check")["hosts"][0]["settings"] == ["autoCompactWindow"]


def test_the_index_keeps_its_folders_totals_and_reads_files_that_are_still_there_again(sandbox, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/tmp/inrun-sample/home/.claude")
    path = transcript("a", answer("m1"), folder=sandbox.root / "present")
    source, stamp = whole_file(path, "transcript")
    # As the release wrote it: up to date by its stamp, and without the file's request.
    row = msgpack.encode(source), msgpack.encode(Reading(source, stamp, Digest("claude-code")))
    with closing(sqlite3.connect(Folders.of_user().history)) as db, db:
        db.execute("INSERT INTO sources VALUES (?, FALSE, ?)", row)
    assert totals(path).requests == 1
    assert {entry.host for entry in listed()} == {"claude-code"}
    assert totals().usage.cache_read > 31_000_000


def test_folds_keep_their_notes():
    with closing(Store(Folders.of_user().database)) as store:
        [fold] = [each for each in store.decisions.of("ses_d4efb9610ffe7R9Khk0wCIBp9M").values() if each.fold]
    assert fold.path.endswith("a.py") and fold.cuts[0].note.startswith(f"[inrun view {fold.fold.label}")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_posted_events_are_served_with_the_same_token(sandbox):
    Server(sandbox)
    assert api.token() == "sample" * 8
    assert [event["id"] for event in api.events(session="nightly")] == ["r1"]


def test_exported_totals_go_on():
    with closing(ExportedTotals(Folders.of_user().metrics)) as ledger:
        totals = ledger.totals()
    assert [count for series, count in totals.items() if series.metric == "inrun.requests"] == [7, 7]


@pytest.mark.parametrize("upgrade", ["none", "in place", "with XDG_DATA_HOME set since"])
def test_uninstall_gives_every_file_back(sandbox, upgrade):
    before = sandbox.root / "before"
    originals = {path.relative_to(before): path.read_bytes() for path in before.rglob("*") if path.is_file()}
    assert sum((sandbox.root / path).read_bytes() != text for path, text in originals.items()) == 4
    if "XDG" in upgrade:
        sandbox.env["XDG_DATA_HOME"] = str(sandbox.root / "moved")
    if upgrade != "none":
        Server(sandbox, "--host", "all")
        assert not any(b"inrun-sample" in content for content in synced_files(sandbox.home).values())

    assert inrun(sandbox, "uninstall").exit_code == 0

    assert {path: (sandbox.root / path).read_bytes() for path in originals} == originals
    assert synced_files(sandbox.home) == synced_files(before / "home")


@pytest.mark.parametrize("version", [2])
def test_pings_limits_and_three_hosts_totals_outlive_the_transcripts(sandbox):
    saved = inrun_json(sandbox, "savings")["totals"]
    assert (saved["folds"], saved["pings"]) == (2, 1)
    kept = inrun_json(sandbox, "sessions", "--all-folders")
    assert {each["host"] for each in kept["sessions"]} == {"opencode", "claude-code", "codex"}
    assert [kept["totals"][name] for name in ("output", "cache_read", "cache_write")] == [
        1735,
        31_296_700,
        555_746,
    ]
    with closing(Store(Folders.of_user().database)) as store:
        assert [each.percent_used for each in store.limit_readings.all()] == [23.5]


@pytest.mark.parametrize("version", [3])
def test_the_level_and_the_tuned_settings_are_known(sandbox):
    assert inrun_json(sandbox, "setup", "--dry-run")["level"] == "max"
    settings = inrun_json(sandbox, "savings")["overall"]["estimated"]["settings"]
    assert {each["setting"] for each in settings} == {"promptCacheTtl", "autoCompactWindow"}


@pytest.mark.parametrize("version", [2, 3])
def test_uninstall_takes_the_mod_and_the_notice_out_too(sandbox):
    before = synced_files(sandbox.root / "before/home")
    assert synced_files(sandbox.home).keys() > {*before, ".claude/skills/inrun/hooks/register.js"}
    assert inrun(sandbox, "uninstall").exit_code == 0
    assert synced_files(sandbox.home) == before
