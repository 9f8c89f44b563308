from inrun.advice.rules import advice_for
from inrun.analysis.score import score_of
from inrun.analysis.score.model import share_of
from inrun.history import PriceList, catalog, load
from inrun.settings import Folders
from tests.support.corpus import corpus  # noqa: F401


def test_every_real_session_gets_a_score_with_advice_only_where_points_were_lost(corpus):  # noqa: F811
    prices = PriceList()
    scores = [score_of(load(entry), prices.of) for entry in catalog(Folders.of_user(), corpus)]
    assert scores
    for score in scores:
        warned = {name for name, metric in score.metrics.items() if metric.warns}
        assert 0 <= score.value <= 100
        assert 0 <= score.win_back.billed_tokens < score.total.billed_tokens
        for item in advice_for(score):
            assert item.metric in warned
            assert 0.02 <= share_of(item.win_back, score.total) < 1
        assert (score.value == 100) == (not warned)
