import pytest

from tests.real.replaying import lines_folded, replayed, task
from tests.real.views import on_v1_if_thorough
from tests.support.decoder import is_trimmed

pytestmark = pytest.mark.host


@on_v1_if_thorough
def test_a_replay_of_the_plain_run_makes_the_folds_and_trims_of_the_live_one(rig):
    rig.restart_inrun()
    plain_session = rig.new_session()
    plain = plain_session.play(*task(rig, 24))
    rig.restart_inrun("--optimize", "--trim")
    live = rig.new_session().play(*task(rig, 24))

    batches, gone = {}, set()
    for number, request in enumerate(live.requests):
        if new := {i for i, result in enumerate(request.prompt.results) if is_trimmed(result)} - gone:
            batches[number], gone = sorted(new), gone | new
    history = rig.sandbox.home / ".local/share/opencode/opencode.db"
    folds, trims = replayed(history, plain_session.id, trim=True)

    assert len(folds) == 11
    assert trims
    assert (lines_folded(plain, live), batches) == (folds, trims)
