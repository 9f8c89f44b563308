from contextlib import closing

from inrun import __version__
from inrun.server.recorder.listed import Listed
from inrun.server.recorder.scores import Scores
from inrun.settings import Folders
from inrun.store.recordings import Recordings
from tests.support.sessions import Conversation
from tests.support.waiting import eventually


def test_a_score_kept_under_earlier_rules_is_worked_out_again_and_then_kept():
    folders, session = Folders.of_user(), Conversation().user().answer().session()
    listed = Listed(session.id, "/p", {}, "unchanged", tuple, lambda: (session, None))
    with closing(Recordings(folders.recordings)) as recordings:
        recordings.set_score(session.id, f"{__version__} unchanged", 53)
    scores = Scores(folders)
    assert not scores.of(listed, may_work=True)["scored"]
    eventually(lambda: scores.of(listed, may_work=False)["scored"])
    assert Scores(folders).of(listed, may_work=False) == {"score": 100, "scored": True}
