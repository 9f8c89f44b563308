import time
from datetime import datetime

import pytest

from inrun.errors import InrunError
from inrun.history import Filters, find_session
from inrun.settings import Folders
from tests.support.histories import NOON, answer, listed, session_id, transcript

DAY = 86_400


def found(spec=None):
    return find_session(Folders.of_user(), spec).id


def test_a_session_is_found_by_the_start_of_its_id_or_by_its_file():
    transcript("ab", answer("m1"))
    path = transcript("ac", answer("m2"))
    assert (found("ab"), found(str(path))) == (session_id("ab"), session_id("ac"))


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ("a", "2 sessions start with"),
        ("f", "No session's id"),
        ("x.jsonl", "does not exist"),
        (None, "No session was"),
    ],
)
def test_an_unclear_session_is_refused_with_the_reason(spec, reason):
    transcript("ab", answer("m1"))
    transcript("ac", answer("m2"))
    with pytest.raises(InrunError, match=reason):
        found(spec)


def test_an_id_that_was_listed_under_a_path_is_found(sandbox):
    listed(transcript("ab", answer("m1"), folder=sandbox.project))
    assert found("ab") == session_id("ab")


def test_the_default_is_the_latest_session_of_this_repository(sandbox, monkeypatch):
    here = str(sandbox.project)
    transcript("a", answer("m1", at=1, cwd=here), answer("m2", at=50, cwd=here))
    transcript("b", answer("m3", at=9, cwd=here))
    transcript("c", answer("m4", at=99))
    sandbox.write(".git/HEAD", "")
    monkeypatch.chdir(sandbox.write("src/a.py", "").parent)
    assert found() == session_id("a")


def test_a_period_keeps_only_the_requests_inside_it():
    transcript("a", *(answer(f"day{day}", at=day * DAY) for day in range(3)))
    transcript("b", answer("early"))
    [entry] = listed(filters=Filters(since=NOON + DAY, until=NOON + 2 * DAY))
    assert [request.id for request in entry.requests] == ["day1"]


def test_dates_are_local_and_until_takes_in_its_whole_day():
    filters = Filters.parse("2026-03-01", "2026-03-01", None)
    assert [time.localtime(at)[:5] for at in (filters.since, filters.until)] == [
        (2026, 3, d, 0, 0) for d in (1, 2)
    ]


def test_a_time_may_be_exact_or_an_age():
    filters = Filters.parse("2020-01-01T00:00Z", "2d", None)
    assert (filters.since, filters.until) == (1_577_836_800, pytest.approx(time.time() - 2 * DAY, abs=600))


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("2026-02", "2026-02-01", "2026-03-01"),
        ("2025/12", "2025-12-01", "2026-01-01"),
        ("2026-3-1", "2026-03-01", "2026-03-02"),
        ("20260301", "2026-03-01", "2026-03-02"),
        ("2026-3-1 9:05", "2026-03-01T09:05", "2026-03-01T09:05"),
    ],
)
def test_dates_are_taken_as_people_type_them(text, since, until):
    moments = Filters.parse(text, None, None).since, Filters.parse(None, text, None).until
    assert moments == tuple(datetime.fromisoformat(each).timestamp() for each in (since, until))


@pytest.mark.parametrize(
    ("age", "fewest", "most"),
    [("7D", 7, 7), ("2 weeks", 14, 14), ("1mo", 28, 31), ("1Y", 365, 366), ("1m", 0, 0)],
)
def test_ages_are_taken_as_people_type_them(age, fewest, most):
    assert fewest <= round((time.time() - Filters.parse(age, None, None).since) / DAY) <= most


@pytest.mark.parametrize("text", ["2026-13", "2026-2-30", "7x", "99999y", "", "0000-01"])
def test_what_is_no_moment_is_refused(text):
    with pytest.raises(InrunError, match="Use a date"):
        Filters.parse(text, None, None)


@pytest.mark.parametrize(("since", "reason"), [("01/02/2026", "Use a date"), ("2026-04-01", "is not before")])
def test_a_period_that_makes_no_sense_is_refused(since, reason):
    with pytest.raises(InrunError, match=reason):
        Filters.parse(since, "2026-03-01", None)


@pytest.mark.parametrize(
    ("project", "held"), [("/p/shop", [1, 1, 0]), ("SHOP", [1, 1, 1]), ("shop/api", [0, 1, 0])]
)
def test_a_project_is_a_folder_with_those_below_it_or_a_part_of_a_path(project, held):
    filters = Filters.parse(None, None, project)
    assert [filters.holds_project(folder) for folder in ("/p/shop", "/p/shop/api", "/p/shopping")] == held
