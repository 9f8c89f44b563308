"""A process that follows history lists what a fresh look would, and leaves other sessions alone."""

from contextlib import closing

from inrun.history.following import Follower
from inrun.history.index import Index
from inrun.settings import Folders
from tests.support.histories import DAY, answer, listed, session_id, transcript, user


def test_forks_subagents_and_rewrites_are_relisted_as_a_whole_listing_has_them():
    first, second, third = (answer(f"m{n}", n) for n in (1, 2, 3))
    transcript("a1", user(), first)
    transcript("z1", user(at=DAY), answer("other", DAY + 1))
    with closing(Index(Folders.of_user().history)) as index:
        follower = Follower(index, print)
        untouched = list(follower.scan())[-1][-1]
        for change in (
            lambda: transcript("a1", user(), first, second),
            lambda: transcript("b1", user(), first, second, third),  # a fork
            lambda: transcript("c1", user(at=2.5), third, answer("m4", 4)),  # a fork of the fork's own part
            lambda: transcript("c1", user(at=5), answer("m5", 6), agent="helper"),
            lambda: transcript("a1", user(), answer("m6", 1.5)),  # The fork now has what the two shared.
        ):
            change()
            entries = list(follower.scan())[-1]
            assert entries == listed() and entries[-1] is untouched
    assert {entry.id: len(entry.requests) for entry in entries} == {
        session_id(name): count for name, count in (("a1", 1), ("b1", 3), ("c1", 2), ("z1", 1))
    }
