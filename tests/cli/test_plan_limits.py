import time
from contextlib import closing

import pytest

from inrun.settings import Folders
from inrun.store import Store
from inrun.trace import iso
from inrun.trace.limit_reading import LimitReading
from tests.support.histories import NOON, answer, session_id, transcript, user
from tests.support.server import inrun, inrun_json

HOUR, DAY = 3600, 86_400
MODEL = "claude-3-7-sonnet-20250219"


@pytest.fixture
def now():
    return int(time.time())


@pytest.fixture
def history(now):
    """Each answer costs $3."""

    def session(name, prompt, *hours_ago):
        times = [now - NOON - hours * HOUR for hours in hours_ago]
        answers = (
            answer(f"{name}{at}", at, output=0, usage={"input_tokens": 10**6}, model=MODEL) for at in times
        )
        transcript(name, user(prompt, times[0]), *answers)

    session("a", "Port the parser", 30, 29, 28, 1)
    session("b", "Fix \x1b[31m the tests " + "and more " * 30, 1.5, 1, 0.5)
    session("c", "Long ago", 300)


def read(window, percent, resets_at, read_at, seconds):
    with closing(Store(Folders.of_user().database)) as store:
        store.limit_readings.add(LimitReading("claude-code", window, percent, resets_at, read_at, seconds))


def text_of(sandbox):
    process = inrun(sandbox, "limits")
    assert (process.exit_code, process.stderr) == (0, "")
    assert max(map(len, process.stdout.splitlines())) <= 80
    assert "\x1b" not in process.stdout
    return " ".join(process.stdout.split())


def shares(spent):
    return [(each["id"], each["cost_usd"], each["cost_pct"]) for each in spent["sessions"]]


def test_each_window_has_its_use_pace_and_dearest_sessions(sandbox, history, now):
    read("five_hour", 50, now + 3 * HOUR - 600, now - 600, 5 * HOUR)
    read("seven_day", 90, now + 5 * DAY - 600, now - 600, 7 * DAY)

    hours, week = inrun_json(sandbox, "limits")["windows"]

    assert (hours["percent_used"], hours["resets_at"]) == (50, iso(now + 3 * HOUR - 600))
    assert (hours["percent_per_hour"], hours["outlook"]) == (25, "runs_out")
    assert iso(now + 2 * HOUR) <= hours["reaches_limit_at"] < iso(now + 2 * HOUR + 60)
    assert 600 <= hours["age_seconds"] < 660
    assert shares(hours["spent"]) == [(session_id("b"), 9, 75), (session_id("a"), 3, 25)]
    assert shares(week["spent"]) == [(session_id("a"), 12, 57.1), (session_id("b"), 9, 42.9)]
    text = text_of(sandbox)
    for part in ("5-hour 50% 10 min ago", "25% an hour full ", "45% a day full ", "$21.00 in 2 sessions"):
        assert part in text
    assert "unknown" not in text


def test_a_window_that_has_reset_is_not_shown_as_current(sandbox, history, now):
    read("five_hour", 97, now - HOUR, now - 3 * HOUR, 5 * HOUR)
    [window] = inrun_json(sandbox, "limits")["windows"]
    assert (window["outlook"], window["percent_per_hour"], window["spent"]) == ("reset", None, None)
    text = text_of(sandbox)
    for part in ("was 97% 3 h ago", "reset since", "is unknown", "The last five hours: $12.00"):
        assert part in text


def test_without_a_reading_it_gives_the_last_five_hours(sandbox, history):
    report = inrun_json(sandbox, "limits")
    recent = report["last_five_hours"]
    assert (report["windows"], recent["cost_usd"]) == ([], 12)
    assert recent["usd_per_hour"] == pytest.approx(8, rel=0.02)
    assert "is unknown" in text_of(sandbox)


def test_a_model_without_a_price_makes_the_cost_a_lower_bound(sandbox, history, now):
    transcript("d", answer("d1", now - NOON - 60, model="home-made"))
    text = text_of(sandbox)
    assert "≥ $12.00 in 3 sessions" in text and "d0000000 shop unpriced" in text


def test_a_spend_limit_shows_with_no_history_at_all(sandbox, now):
    read("spend_limit", 104.5, None, now, None)
    text = text_of(sandbox)
    assert "spend 104% just now limit reached" in text and "No request was recorded" in text
