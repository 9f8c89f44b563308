"""A seeded run. The rig rebuilds each read of each request from the notes' text alone."""

import random

import pytest

from inrun.probe import Read
from tests.real.random_turns import random_turn
from tests.support.claude_decoder import notes_by_call
from tests.support.random_files import random_file

pytestmark = pytest.mark.host


def test_every_read_can_be_rebuilt_from_its_request(rig):
    rig.model.outruns_the_transcript = True  # That may cost a fold, but never a line.
    rng, session, folds = random.Random(1), rig.new_session(), set()
    files = [rig.write(name, random_file(rng)) for name in ("a.py", "b.py")]
    for upheaval in ["none", "revert", "fork", "compact", "none"]:
        steps = [step for _ in range(3) for step in random_turn(rng, files)]
        folds |= notes_by_call(session.play([Read(file) for file in files], *steps).last).keys()
        match upheaval:
            case "revert":
                session.revert(session.prompt_ids()[-1])
            case "fork":
                session = session.fork()
            case "compact":
                session.summarize()
    assert len(folds) >= 5
