import pytest

from inrun.analysis.limit_windows import window_uses
from inrun.trace.limit_reading import LimitReading

HOUR = 3600
START = 1_000_000


def reading(hour, percent, resets=5, length=5, window="five_hour"):
    """Times are hours after START."""
    resets_at, seconds = resets and START + resets * HOUR, length and length * HOUR
    return LimitReading("claude-code", window, percent, resets_at, START + hour * HOUR, seconds)


def outlook(hour, *readings):
    [use] = window_uses(readings, START + hour * HOUR)
    return use.outlook, use.percent_per_hour, use.reaches_limit_at and (use.reaches_limit_at - START) / HOUR


@pytest.mark.parametrize(
    ("now", "readings", "expected"),
    [
        pytest.param(2, [reading(2, 50)], ("runs_out", 25, 4), id="from the window's start"),
        pytest.param(2, [reading(2, 20)], ("lasts", 10, None), id="slow"),
        pytest.param(
            3,
            [reading(3, 60), reading(1, 15), reading(2, 20), reading(2.9, 59)],
            ("runs_out", 40, 4),
            id="the last hour",
        ),
        pytest.param(3, [reading(1, 90), reading(3, 90)], ("lasts", 0, None), id="no rise"),
        pytest.param(2.5, [reading(2, 50)], ("runs_out", 25, 4.5), id="a pause puts it off"),
        pytest.param(0.1, [reading(0.1, 9)], ("unknown", None, None), id="just begun"),
        pytest.param(2, [reading(2, 100)], ("reached", 50, None), id="full"),
        pytest.param(5, [reading(2, 100)], ("reset", None, None), id="reset since"),
        pytest.param(8, [reading(2, 40, resets=None)], ("reset", None, None), id="older than its length"),
        pytest.param(2, [reading(1, 5, resets=3), reading(2, 50)], ("runs_out", 25, 4), id="another account"),
        pytest.param(2, [reading(1, 80), reading(2, 10)], ("lasts", 5, None), id="cleared by the provider"),
        pytest.param(2, [reading(2, 50, None, None)], ("unknown", None, None), id="no start, one reading"),
        pytest.param(
            2, [reading(1.5, 45, None, None), reading(2, 50, None, None)], ("runs_out", 10, 7), id="no start"
        ),
    ],
)
def test_where_the_pace_leads(now, readings, expected):
    assert outlook(now, *readings) == expected


def test_each_window_has_its_newest_reading_and_the_shortest_comes_first():
    spend, week = reading(1, 3, None, None, "spend_limit"), reading(1, 7, 100, 168, "seven_day")
    uses = window_uses([spend, week, reading(2, 30), reading(1, 20)], START + 2 * HOUR)
    assert [use.reading for use in uses] == [reading(2, 30), week, spend]
