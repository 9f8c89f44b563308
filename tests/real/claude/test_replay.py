import pytest

from tests.real.replaying import lines_folded, replayed, task

pytestmark = pytest.mark.host


def test_a_replay_of_the_plain_run_makes_the_folds_of_the_live_one(rig):
    rig.inrun.restart()
    plain_session = rig.new_session()
    plain = plain_session.play(*task(rig, 6))
    rig.inrun.restart("--optimize")
    live = rig.new_session().play(*task(rig, 6))

    folds, _ = replayed(rig.sandbox.home / ".claude/projects", plain_session.id)

    assert len(folds) == 3
    assert lines_folded(plain, live) == folds
