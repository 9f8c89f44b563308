"""What the last release stored holds no secret after an upgrade, in any byte of the data folder."""

import json
import sqlite3
import sys
from contextlib import ExitStack, closing

import pytest
from msgspec import msgpack

from inrun.cli.upgrading import redact_what_is_stored
from inrun.settings import Folders
from inrun.store import Store
from inrun.store.recordings import Recordings
from tests.conftest import CHECKOUT
from tests.support.files import unpack
from tests.support.histories import answer, listed, session_id, totals, transcript, user
from tests.support.planted import Secrets
from tests.support.server import inrun

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The sample has Linux's folders")

FOLDED_SESSION = "ses_d4efb9610ffe7R9Khk0wCIBp9M"


@pytest.fixture
def folders(sandbox):
    unpack(CHECKOUT / "fixtures/stored/1.tar.gz", sandbox.root)
    return Folders.of_user()


@pytest.fixture
def secrets():
    return Secrets()


@pytest.fixture
def as_the_release():
    """Opens a database and keeps it open, as a server does, so that what is written stays in its log."""
    with ExitStack() as opened:

        def open_database(path):
            db = opened.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
            db.execute("PRAGMA secure_delete = OFF")
            return db

        yield open_database


def leaks(secrets, folders, sandbox):
    # Read by another process: closing a file here would drop this one's locks on it.
    files = [str(path) for path in folders.data.rglob("*") if path.is_file()]
    return secrets.leaks_in(
        sandbox.run(["grep", "-ahoE", "[A-Za-z0-9]{7,}", *files]).stdout.replace("\n", ".")
    )


def set_prompts(db, prompt):
    for source, stored in db.execute("SELECT source, reading FROM sources").fetchall():
        reading = msgpack.decode(stored)
        reading["digest"]["first_prompt"] = prompt()
        db.execute("UPDATE sources SET reading = ? WHERE source = ?", (msgpack.encode(reading), source))


def plant_in_the_store(db, secret):
    def command(place):
        return f"curl h/?key={secret(place).removeprefix('password:')}"

    note = f"[inrun: were 1-9 in the last full output of bash {json.dumps(command('a note'))}]"
    db.execute(
        "UPDATE decisions SET cuts = ?", (json.dumps([{"first": 3, "count": 9, "note": note}]).encode(),)
    )
    db.execute(
        "UPDATE decisions SET path = ?, fold = CAST(replace(CAST(fold AS TEXT), 'a.py', ?) AS BLOB)",
        (command("a fold's name"), command("a fold's source")),
    )
    db.execute("UPDATE blocks SET text = ?", (f"Commands: {json.dumps([command('a block'), 'make'])}",))
    for place in ("a command", "its twin"):
        db.execute("INSERT INTO activity VALUES ('/p', 'command', ?, 1, 1)", (command(place),))
    db.execute("UPDATE telemetry SET agent = ?", (secret("telemetry"),))


def test_one_command_leaves_no_secret_in_any_file(sandbox, folders, secrets, as_the_release):
    def secret(place):
        return secrets.one("no space after the colon", place)

    history, store, recordings, reviews = map(
        as_the_release, (folders.history, folders.database, folders.recordings, folders.reviews)
    )
    for db in (history, store, recordings, reviews):
        db.execute("CREATE TABLE gone AS SELECT ?", (f"{secret('a free page')} " * 4000,))
        db.execute("DROP TABLE gone")
    set_prompts(history, lambda: secret("an older row"))
    history.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    set_prompts(history, lambda: secrets.one("api key in words", "a prompt"))
    plant_in_the_store(store, secret)
    call = {"type": "call", "id": "c", "at": 2e9, "tool": "sh", "target": secret("a posted call")}
    call |= {"result": f"{secret('a cut result')[:16]}…", "paths": [secret("a posted path")]}
    recordings.execute("INSERT INTO posted VALUES ('nightly', 'c', ?)", (json.dumps(call).encode(),))
    reviews.execute("UPDATE reviews SET runs = ?", (msgpack.encode([secret("a review")]),))
    for log in (folders.log, folders.data / "inrun.log.3", folders.service_errors):
        log.write_text(f"started\nfailed: {secret(log.name)}\n")
    assert leaks(secrets, folders, sandbox) == set(secrets.planted.values())

    shown = inrun(sandbox, "sessions", "--all-folders", "--json").stdout

    assert not leaks(secrets, folders, sandbox)
    kept = json.loads(shown)
    assert {session["first_prompt"] for session in kept["sessions"]} == {"my api key is [redacted]"}
    assert (kept["totals"]["output"], kept["totals"]["cache_read"]) == (1709, 31_284_958)
    assert folders.log.read_text() == "started\nfailed: password:[redacted]\n"
    with closing(Recordings(folders.recordings)) as upgraded:
        assert [json.loads(event)["id"] for event in upgraded.posted("nightly")] == ["r1", "c"]
    with closing(Store(folders.database)) as upgraded:
        [fold] = upgraded.decisions.of(FOLDED_SESSION).values()
        assert upgraded.working_sets.hottest("/p", "command", 1) == ["curl h/?key=[redacted]"]
    assert fold.chars == 6069
    assert fold.cuts[0].note.endswith('of bash "curl h/?key=[redacted]"]')


def test_the_start_of_a_secret_goes_where_a_prompt_was_cut(folders, secrets, as_the_release, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/tmp/inrun-sample/home/.claude")
    start = f"{'.' * 178} my api key is "
    set_prompts(as_the_release(folders.history), lambda: f"{start}qWeRtzu")
    assert {entry.first_prompt for entry in listed()} == {f"{start}[redacted]"[:200]}
    assert totals().usage.cache_read > 31_000_000


def test_a_wipe_that_a_reader_blocks_is_made_up_for(sandbox, folders, secrets, as_the_release):
    db = as_the_release(folders.history)
    set_prompts(db, lambda: secrets.one("api key in words", "a prompt"))
    db.execute("BEGIN")
    db.execute("SELECT * FROM sources").fetchall()
    redact_what_is_stored(folders)
    assert leaks(secrets, folders, sandbox)

    db.execute("COMMIT")
    redact_what_is_stored(folders)
    assert not leaks(secrets, folders, sandbox)


def test_a_damaged_database_does_not_hold_up_the_others(sandbox, folders, secrets, as_the_release):
    folders.history.write_text("not a database" * 100)
    plant_in_the_store(
        as_the_release(folders.database), lambda place: secrets.one("no space after the colon", place)
    )
    redact_what_is_stored(folders)
    assert not leaks(secrets, folders, sandbox)


def test_no_report_shows_a_secret_as_people_type_it(sandbox, folders, secrets):
    kinds = [
        "api key",
        "api key in words",
        "no space after the colon",
        "tight header",
        "next line",
        "key in a url",
    ]
    prompt = "\n".join(secrets.one(kind, "a prompt") for kind in kinds)
    command = f"pytest {secrets.one('tight header', 'a command')} {secrets.one('key in a url', 'a command')}"
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "1 failed", "is_error": True}
    transcript("a", user(prompt), answer("m1", content=[call]), user([result], 2))
    page = sandbox.root / "report.html"

    assert inrun(sandbox, "report", session_id("a"), "--html", str(page)).exit_code == 0
    sessions, handoff = inrun(sandbox, "sessions", "--json"), inrun(sandbox, "handoff", session_id("a"))

    for shown in (sessions.stdout, handoff.stdout, page.read_text()):
        assert "API key: [redacted]" in shown
        assert not secrets.leaks_in(shown)
    assert not leaks(secrets, folders, sandbox)
