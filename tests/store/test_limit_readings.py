from contextlib import closing

import pytest

from inrun.server.upkeep import slices_of_a_sweep
from inrun.store import Store, limit_readings
from inrun.trace.limit_reading import LimitReading


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "inrun.db")) as store:
        yield store


def reading(read_at, window="five_hour"):
    return LimitReading("claude-code", window, 12.5, 20_000, read_at, 18_000)


def test_of_readings_close_in_time_the_newest_stays_whichever_comes_last(store):
    for each in reading(10), reading(30), reading(20), reading(15, "seven_day"), reading(400):
        store.limit_readings.add(each)
    assert store.limit_readings.all() == [reading(15, "seven_day"), reading(30), reading(400)]


def test_the_oldest_readings_make_room(store, monkeypatch):
    monkeypatch.setattr(limit_readings, "MOST_READINGS", 3)
    for hour in range(6):
        store.limit_readings.add(reading(3600 * hour))
    assert store.limit_readings.all() == [reading(3600 * hour) for hour in (3, 4, 5)]


def test_a_sweep_deletes_old_readings(store):
    store.limit_readings.add(reading(0))
    store.limit_readings.add(reading(1000))
    list(slices_of_a_sweep(store, limit_readings.KEPT_SECONDS + 500))
    assert store.limit_readings.all() == [reading(1000)]
