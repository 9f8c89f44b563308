from types import SimpleNamespace

import pytest

from inrun.live.backoff import backed_off
from inrun.trace import Carried, SentRequest, Usage


@pytest.mark.parametrize(("model", "is_stopped"), [("claude-opus-5", False), ("claude-opus-5-6", True)])
def test_refetches_are_weighed_against_folds_at_the_models_own_read_price(model, is_stopped):
    """Carrying 10,000 folded tokens saves 1,000 or 500 a request, and each refetch writes 750 and stays."""
    requests = [
        SentRequest(
            str(step),
            step,
            "1",
            "anthropic",
            model,
            Usage(cache_read=9000 + 600 * step, cache_write=600),
            Carried(folded=40_000, refetched=2400 * step),
        )
        for step in range(11)
    ]
    store = SimpleNamespace(requests=SimpleNamespace(latest_by_session=lambda _: [requests]))
    assert backed_off(store) == ({(model, "folds")} if is_stopped else set())
