import os
import sqlite3
import sys
from contextlib import closing

import pytest

from inrun.errors import InrunError
from inrun.history import load, map_sessions
from inrun.settings import Folders
from tests.support.histories import answer, append, lines, listed, session_id, totals, transcript, user


def request_ids(path=None):
    return [request.id for entry in listed(path) for request in entry.requests]


def test_reading_twice_counts_once():
    transcript("a", user(), answer("m1"))
    assert [totals().usage.input for _ in range(2)] == [100, 100]


def test_of_a_growing_file_only_the_new_part_is_read():
    path = transcript("a", answer("m1"), user("x" * 5000), answer("m2", output=1))
    listed()
    # A scan that went back to the start would see this.
    path.write_text(path.read_text().replace('"m1"', '"mX"'))
    append(path, lines(answer("m2", output=30), answer("m3")))
    assert (request_ids(), totals().usage.output) == (["m1", "m2", "m3"], 50)


def test_a_torn_last_line_waits_for_its_end():
    path, line = transcript("a", user()), lines(answer("m1"))
    seen = []
    for piece in (line[:40], line[40:-1], "\n"):
        append(path, piece)
        [entry] = listed()
        seen.append((len(entry.requests), entry.bad_lines, load(entry).bad_lines))
    assert seen == [(0, 0, 0), (1, 0, 0), (1, 0, 0)]


@pytest.mark.parametrize(
    "after", [["n1"], ["n1", "n2"], ["n1", "n2", "n3"]], ids=["shorter", "alike", "longer"]
)
def test_a_rewritten_file_is_read_anew(after):
    path = transcript("a", answer("m1"), answer("m2"))
    os.utime(path, (1, 1))
    listed()
    transcript("a", *map(answer, after))
    assert request_ids() == after


def test_what_a_truncated_original_no_longer_holds_is_billed_to_its_fork():
    transcript("a", user(), answer("m1"))
    transcript("b", user(at=9), answer("m1"))
    listed()
    transcript("a", user())
    assert [len(entry.requests) for entry in listed()] == [0, 1]


def test_totals_outlive_a_transcript_and_detail_says_that_it_is_gone():
    path = transcript("a", user(), answer("m1"))
    before = totals()
    path.unlink()
    assert totals() == before
    with pytest.raises(InrunError, match="Only its totals are left"):
        load(listed()[0])
    assert list(map_sessions(repr, listed())) == []


def test_a_moved_transcript_counts_once_and_still_loads(sandbox):
    path = transcript("a", user(), answer("m1"))
    listed()
    path.parent.rename(path.parent.with_name("-p-renamed"))
    [entry] = listed()
    assert (entry.usage.input, load(entry).project) == (100, "/p/shop")


def test_a_path_shows_only_what_is_under_it_and_stays_out_of_default_totals(sandbox):
    transcript("a", answer("mine"))
    transcript("b", answer("theirs"), folder=sandbox.project)
    assert [request_ids(), request_ids(sandbox.project), request_ids()] == [["mine"], ["theirs"], ["mine"]]


def test_the_hosts_own_file_outlives_itself_though_first_read_by_its_path():
    path = transcript("a", answer("m1"))
    listed(path)
    listed()
    path.unlink()
    assert request_ids() == ["m1"]


def test_a_transcript_given_by_path_brings_its_subagents():
    transcript("a", answer("m2", at=2), agent="helper")
    assert request_ids(transcript("a", answer("m1"))) == ["m1", "m2"]


def test_other_files_in_a_folder_are_passed_over_in_silence(sandbox):
    sandbox.write("package.json", '{"name": "shop"}')
    sandbox.write("notes.txt", "Hello")
    warnings = []
    assert (listed(sandbox.project, tell=warnings.append), warnings) == ([], [])


@pytest.mark.parametrize(
    ("name", "reason"),
    [("notes.txt", "holds no session"), ("a.json", "not an OpenCode export"), ("opencode.db", "Cannot read")],
)
def test_a_named_file_of_another_kind_is_refused_with_the_reason(sandbox, name, reason):
    with pytest.raises(InrunError, match=reason):
        listed(sandbox.write(name, "Hello\n"))


def test_the_index_holds_no_secret_and_no_more_than_the_start_of_a_prompt():
    secret = "ghp_" + "a1" * 18
    transcript("a", user(f"{'x ' * 90}{secret} {'y ' * 500} far-end"), answer("m1"))
    assert "[redacted]" in listed()[0].first_prompt
    stored = b"".join(file.read_bytes() for file in Folders.of_user().data.rglob("*") if file.is_file())
    assert b"ghp_" not in stored
    assert b"far-end" not in stored
    assert not Folders.of_user().database.exists()


def test_an_index_of_a_newer_format_is_refused():
    listed()
    with closing(sqlite3.connect(Folders.of_user().history)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InrunError, match="newer inrun"):
        listed()


def test_scans_at_the_same_time_all_count_once(sandbox):
    for number in range(20):
        transcript(f"{number:02}", answer(f"m{number}"))
    scans = [sandbox.start(["inrun", "sessions"]) for _ in range(4)]
    assert [(scan.wait(), scan.stderr) for scan in scans] == [(0, "")] * 4
    assert totals().requests == 20


@pytest.mark.parametrize("prelude", ["", "threading.Thread(target=signal.pause, daemon=True).start()"])
def test_a_large_history_is_read_by_workers_in_order_also_beside_threads(sandbox, prelude):
    for name in "abc":
        transcript(name, user("x" * 3_000_000), answer(name))
    program = f"""
import operator, signal, threading
from inrun import history, settings
{prelude}
entries = history.catalog(settings.Folders.of_user())
print(*(found for _, found in history.map_sessions(operator.attrgetter("id"), entries)))
"""
    assert sandbox.run([sys.executable, "-c", program]).stdout.split() == [*map(session_id, "abc")]
