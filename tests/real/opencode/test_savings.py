"""`inrun savings` against the difference between the scripted model's two bills."""

import pytest

from inrun.probe import Edit, Read, total_usage
from tests.real.opencode.rig import OPTIMIZE
from tests.real.views import (
    on_both_providers,
    on_v1_if_thorough,
)
from tests.support.files import source

pytestmark = pytest.mark.host

NAMES = ["a.py", "b.py", "c.py", "d.py"]


def bill(rig, steps, *flags):
    """Plays on fresh files, with the host's own prompt in the cache. Without flags it is the plain host's."""
    rig.restart_inrun(*flags)
    for name in NAMES:
        rig.write(name, source(200, name[0]))
    rig.new_session().play()
    session = rig.new_session()
    billed = total_usage(session.play(*steps).requests).billed_input
    return billed, rig.savings(session.id)


@on_both_providers
def test_the_saving_is_the_difference_between_the_bills_and_observing_predicts_it(rig):
    steps = [step for name in NAMES for step in (Read(name), Edit(name, f"{name[0]}_060", "new"), Read(name))]
    plain, observed = bill(rig, steps)
    optimized, savings = bill(rig, steps, *OPTIMIZE)
    assert (savings["folds"], observed["folds"], observed["billed_tokens_saved"]) == (4, 0, 0)
    assert savings["billed_input_tokens"] == pytest.approx(optimized, rel=0.01)
    assert savings["billed_tokens_saved"] == pytest.approx(plain - optimized, rel=0.05)
    assert observed["would_have"]["billed_tokens_saved"] == pytest.approx(plain - optimized, rel=0.05)


@on_v1_if_thorough
def test_refetches_make_it_negative(rig):
    plain, _ = bill(rig, [Read(name) for name in NAMES[:3] for _ in range(2)])
    optimized, savings = bill(rig, [Read(name) for name in NAMES[:3] for _ in range(3)], *OPTIMIZE)
    assert (savings["folds"], savings["refetches"]) == (3, 3)
    assert savings["billed_tokens_saved"] < 0
    # inrun also charges for the output tokens of the repeated calls.
    assert savings["billed_tokens_saved"] == pytest.approx(plain - optimized, rel=0.1)


@on_v1_if_thorough
def test_a_live_working_set_makes_it_negative(rig):
    steps = [Read(rig.write(f"live-{name}", source(200, name[0]))) for name in NAMES]
    plain, _ = bill(rig, steps)
    steps = [Read(rig.write(f"next-{name}", source(200, name[0]))) for name in NAMES]
    optimized, savings = bill(rig, steps, *OPTIMIZE, "--working-set", "live")
    assert savings["billed_tokens_saved"] < 0
    assert savings["billed_tokens_saved"] == pytest.approx(plain - optimized, rel=0.1)
