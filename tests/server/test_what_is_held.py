"""What the recorder holds in a smaller form, or only once, still reads the same."""

import pickle

import pytest
from msgspec import json

from inrun.analysis.timeline import events_of_placed, in_order, session_before
from inrun.analysis.timeline.packed import PackedEvents, pack
from inrun.history import PriceList
from inrun.history.fold_marks import score_session
from inrun.hosts.claude.reads import lines_left_in, numbered_lines
from inrun.posted.history import PostedReader
from inrun.posted.schema import Posted
from inrun.server.recorder.listed import Listed
from inrun.server.recorder.scores import Scores
from inrun.server.recorder.session_cache import SessionCache
from inrun.settings import Folders
from inrun.trace import ToolCall
from tests.support.sessions import Conversation
from tests.support.waiting import eventually


def test_packed_events_read_like_the_list():
    events = [{"seq": seq, "text": "é…\n" * 900 * seq, "exit_code": 1 << 70, "at": 0.1} for seq in range(3)]
    packed = PackedEvents([pack(json.encode(event)) for event in events])
    assert (list(packed), packed[-1], list(packed[1:])) == (events, events[-1], events[1:])
    assert packed == events and packed != events[:2]


@pytest.mark.parametrize("result", ["3\ta\n4\t\n\nmore", "     1→a\n     3→c", "01\ta", "none", ""])
def test_lines_left_in_a_result_equal_those_split_at_once(result):
    split = numbered_lines(result)
    left = pickle.loads(pickle.dumps(lines_left_in(result)))
    assert left == (split if split and split[1] else None)
    assert not left or (len(left[1]), left[1][-1]) == (len(split[1]), split[1][-1])


@pytest.mark.parametrize("kind", ["read", "command"])
def test_a_posted_result_has_its_size_once_it_has_ended(kind):
    reader = PostedReader("s", "mine", "")
    call = {"type": "call", "tool": "t", "kind": kind, "result": "start", "chars": 5000}
    for name, at in (("a", 1e9), ("b", 1e9 + 1)):
        reader.add(json.decode(json.encode(call | {"id": name, "at": at, "ended": at + 5}), type=Posted))
    session, _ = reader.session()
    placed = in_order(session)
    first, _ = events_of_placed(session, placed, PriceList().of, {})
    assert (first["result"], first["chars"]) == ("start", 5000)
    assert [call.result_chars for call in session_before(session, placed, 1).each(ToolCall)] == [0]


@pytest.mark.parametrize("requests", [1, 50_000], ids=["open", "long"])
def test_a_session_is_scored_on_the_reading_that_a_page_would_use(requests):
    folders, session = Folders.of_user(), Conversation().user().answer().session()

    class Unchanging:
        def stamp(self):
            return 0

        def read(self):
            return session, None

        def look_for_trims(self, session):
            pass

    listed = Listed(session.id, "", {"requests": requests}, "1", lambda _: Unchanging(), load=None)
    cache = SessionCache(folders)
    if requests == 1:
        cache.of(listed)
    scores = Scores(folders, cache)
    eventually(lambda: scores.of(listed, may_work=True)["scored"])
    assert scores.of(listed, may_work=False)["score"] == score_session(folders, session).value == 100
