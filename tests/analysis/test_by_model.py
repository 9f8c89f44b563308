"""Each figure and decision follows its model's own cache prices and life."""

import pytest

from inrun.analysis.rebuilds import rebuilds_of
from inrun.analysis.replay import Levers
from inrun.analysis.score import score_of
from inrun.fold import FoldStyle, TrimPolicy
from inrun.history import price_of_request
from inrun.live.savings_report import priced_saving
from inrun.settings import TrimWhen
from inrun.trace import Carried, SentRequest, Usage
from tests.support.files import source
from tests.support.replays import replayed
from tests.support.sessions import Conversation

LINES = source().splitlines()
by_read_price = pytest.mark.parametrize(
    ("model", "read"), [("claude-opus-5", 0.1), ("claude-opus-5-6", 0.05), ("claude-fable-5-1", 0.025)]
)


def read_twice(model):
    """Three requests carry the second read."""
    talk = Conversation(model=model).user().read("/p/a.py", lines=LINES).read("/p/a.py", lines=LINES)
    return talk.answer().answer().answer().session()


@by_read_price
def test_a_replayed_fold(model, read):
    result, saved = replayed(read_twice(model), Levers(FoldStyle.INLINE), price_of_request)
    assert saved == pytest.approx(result.read_chars_saved / 4 * (1.25 + 2 * read))


@by_read_price
def test_a_live_fold(model, read):
    usage = Usage(cache_read=9000)
    request = SentRequest("id", 1_800_000_000, "1", "anthropic", model, usage, Carried(folded=4000))
    assert priced_saving([request], observed=False).balance.net == pytest.approx(1000 * read)


@by_read_price
def test_the_waste_of_a_repeated_read(model, read):
    metric = score_of(read_twice(model), price_of_request).metrics["redundant_rereads"]
    assert metric.win_back.billed_tokens == pytest.approx(metric.offenders[0].tokens * (1.25 + 2 * read))


@by_read_price
def test_the_cost_of_a_rebuild(model, read):
    talk = Conversation(model=model).answer().wait(600).answer()
    (rebuild,) = rebuilds_of(talk.agent, price_of_request)
    assert rebuild.cost.billed_tokens == pytest.approx(10_000 * (1.25 - read))


@pytest.mark.parametrize(("model", "cause"), [("gpt-5.5", "idle"), ("gpt-5.6", "changed_prefix")])
def test_the_cause_of_a_rebuild_after_ten_minutes(model, cause):
    talk = Conversation(model=model, provider="openai").answer().wait(600).answer()
    assert [rebuild.cause for rebuild in rebuilds_of(talk.agent, price_of_request)] == [cause]


def test_trims_come_later_where_carrying_is_cheaper():
    def trimmed(model):
        talk = Conversation(model=model).user()
        for step in range(30):
            talk.run(f"step {step}", 2000)
        levers = Levers(FoldStyle.INLINE, trim=TrimPolicy(TrimWhen.PAYS))
        return replayed(talk.answer().session(), levers, price_of_request)[0].trims

    assert trimmed("claude-opus-5") > trimmed("claude-fable-5-1") == 0
