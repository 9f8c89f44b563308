"""What is dropped from the stores in time, and what never is."""

import time
from contextlib import closing

import pytest

from inrun.live.savings_report import savings_report
from inrun.server.upkeep import slices_of_a_sweep
from inrun.settings import Folders
from inrun.store import Decision, Form, Store, recordings
from inrun.store.recordings import FullError, Place, PostedSession, Recordings
from inrun.store.requests import LiveSession
from inrun.store.working_sets import WorkingSetBlock
from inrun.trace import Carried, SentRequest, Usage
from tests.support.files import source
from tests.support.server import Server
from tests.support.simulated_opencode import Host, Session

DAY = 24 * 3600


@pytest.fixture
def store():
    with closing(Store(Folders.of_user().database)) as store:
        yield store


def sweep_after(store, days):
    return len(list(slices_of_a_sweep(store, time.time() + days * DAY)))


def test_a_fold_lasts_half_a_year_and_its_saving_for_good(sandbox, store):
    (sandbox.home / ".config/opencode").mkdir(parents=True)
    server = Server(sandbox, "--optimize")

    def forms_on_resuming():
        server.restart("--optimize")
        with closing(Host(sandbox)) as session.host:
            session.request()
            return ["folded" if "[inrun" in seen.result else "whole" for seen in session.calls]

    with closing(Host(sandbox)) as host:
        session = Session(host, {"a.py": source()})
        session.read("a.py")
        session.read("a.py")
    sweep_after(store, 179)
    assert forms_on_resuming() == ["whole", "folded"]

    report = savings_report(store)
    sweep_after(store, 181)
    assert savings_report(store) == report and report["totals"]["folds"] == 1
    assert forms_on_resuming() == ["whole", "whole"]


def test_a_session_that_goes_on_keeps_its_oldest_block_and_an_idle_project_cools_away(store):
    for name in ("idle", "busy"):
        store.working_sets.set_block(name, name, "/p", WorkingSetBlock("text"))
    later = time.time() + 100 * DAY
    request = SentRequest("r", later, "", "anthropic", "m", Usage(1), Carried())
    store.requests.add(LiveSession("busy", "opencode", "/p"), request)
    store.working_sets.touch("/p", "file", "old.py", time.time())
    store.working_sets.touch("/p", "file", "new.py", later)

    sweep_after(store, 181)

    assert [store.working_sets.block(name, name, "/p") for name in ("idle", "busy")] == [
        None,
        WorkingSetBlock("text"),
    ]
    assert store.working_sets.hottest("/p", "file", later) == ["new.py"]


def test_a_sweep_pauses_after_each_two_hundred_rows(store):
    with store.transaction():
        for number in range(1000):
            store.decisions.add("s", Decision(str(number), Form.FOLDED, "a.py", None, [], 1))
    assert sweep_after(store, 181) == 5


def test_an_output_that_is_set_aside_anew_during_a_sweep_stays(sandbox, store):
    first, second = sandbox.write("first", ""), sandbox.write("second", "")
    store.set_aside.add(first, 2)
    store.set_aside.add(second, 1)
    for _ in store.set_aside.expire(3, lambda paths: iter(())):
        store.set_aside.add(second, 9)
    assert (first.exists(), second.exists()) == (False, True)


def test_only_the_sessions_that_changed_last_keep_their_numbers(monkeypatch):
    monkeypatch.setattr(recordings, "MOST_SESSIONS_PLACED", 2)
    with closing(Recordings(Folders.of_user().recordings)) as kept:
        for name in "abac":
            kept.set_places(name, [Place(1, "e", 0, 0)], 1)
        assert [len(kept.places(name)) for name in "abc"] == [1, 0, 1]


@pytest.mark.parametrize(
    ("limit", "value", "advice"),
    [("MOST_EVENTS_IN_A_SESSION", 2, "a new `session`"), ("MOST_BYTES", 100_000, "move the file away")],
)
def test_a_post_with_no_room_is_refused_whole_and_nothing_is_deleted(monkeypatch, limit, value, advice):
    monkeypatch.setattr(recordings, limit, value)
    session = PostedSession("s", "mine", "")
    with closing(Recordings(Folders.of_user().recordings)) as kept:
        kept.post(session, [("1", b"first")])
        with pytest.raises(FullError, match=advice):
            kept.post(session, [("2", b"second"), ("3", bytes(100_000))])
        assert kept.posted("s") == [b"first"]
