"""`inrun savings` against the difference between the scripted model's two bills."""

import pytest

from inrun.probe import Edit, Read, total_usage
from tests.support.files import source

pytestmark = pytest.mark.host


def bill(rig, *flags):
    """Plays on fresh files, with the host's own prompt in the cache. Without flags it is the plain host's."""
    rig.inrun.restart(*flags)
    files = {name: rig.write(f"{name}.py", source(200, name)) for name in "abcd"}
    steps = [s for n, file in files.items() for s in (Read(file), Edit(file, f"{n}_060", "new"), Read(file))]
    session = rig.new_session()
    return total_usage(session.play(*steps).requests).billed_input, rig.savings(session)


def test_the_saving_is_the_difference_between_the_bills_and_observing_predicts_it(rig):
    # Its cache prices are those by which the scripted model bills.
    rig.host.configure({"model": "claude-sonnet-4-5"})
    rig.new_session().play()
    plain, observed = bill(rig)
    optimized, savings = bill(rig, "--optimize")
    assert (savings["folds"], observed["folds"], observed["billed_tokens_saved"]) == (4, 0, 0)
    assert savings["billed_input_tokens"] == pytest.approx(optimized, rel=0.01)
    assert savings["billed_tokens_saved"] == pytest.approx(plain - optimized, rel=0.05)
    assert observed["would_have"]["billed_tokens_saved"] == pytest.approx(plain - optimized, rel=0.05)


def test_the_saving_on_the_default_model_is_in_money(rig, session, file):
    session.play(Read(file), Read(file))
    saved = rig.savings(session)
    assert saved["unpriced_models"] == []
    assert saved["usd_saved"] > 0
