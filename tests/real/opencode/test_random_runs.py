"""Seeded runs. The rig rebuilds each result of each request from the notes' text alone."""

import random

import pytest

from tests.real.random_turns import random_turn
from tests.real.views import each_is_a_prefix_of_the_next
from tests.support.decoder import is_folded
from tests.support.random_files import random_file

pytestmark = pytest.mark.host


@pytest.mark.parametrize(
    ("version", "api", "seed"),
    [
        (1, "anthropic", 1),
        (2, "anthropic", 1),
        pytest.param(1, "anthropic", 2, marks=pytest.mark.thorough),
        pytest.param(1, "openai", 3, marks=pytest.mark.thorough),
        pytest.param(2, "openai", 3, marks=pytest.mark.thorough),
    ],
)
def test_every_result_can_be_rebuilt_from_its_request(rig, seed):
    rng, session = random.Random(seed), rig.new_session()
    files = [rig.write(name, random_file(rng)) for name in ("a.py", "b.py", "c.py")]
    upheavals = [
        "compact",
        "revert",
        "revert",
        "delete" if rig.version == 1 else "compact",
        "fork",
        *7 * ["none"],
    ]
    unbroken, folds = [], set()
    for upheaval in rng.sample(upheavals, len(upheavals)):
        script = session.play(*random_turn(rng, files))
        unbroken += script.requests
        assert each_is_a_prefix_of_the_next(unbroken)
        folds |= {call.id for call in script.last.calls if is_folded(call.result)}
        match upheaval:
            case "compact":
                session.summarize()
            case "revert":
                session.revert(rng.choice(session.prompt_ids()[-3:]))
            case "delete":
                session.delete_part(rng.choice([p for p in session.tool_parts() if p["tool"] != "bash"]))
            case "fork":
                session = session.fork()
        if upheaval not in ("none", "fork"):
            unbroken = []
    assert len(folds) >= 3
