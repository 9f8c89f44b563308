from dataclasses import replace
from math import inf

import pytest

from inrun.billing.pings import USUAL_RATES, Pause, PausedContext, PingPolicy, ReturnRates, day_of
from inrun.prices import Price
from tests.support.histories import DAY, NOON

OPUS = Price(input=4e-6, output=20e-6, cache_read=0.2e-6, cache_write=5e-6, cache_write_1h=8e-6)
LARGE = PausedContext(200_000, OPUS, 300)
ALWAYS_BACK = ReturnRates(*[(0.9,) * len(USUAL_RATES.mid_turn)] * 2)


def learnt(seconds, count):
    return USUAL_RATES.blended_with([Pause(NOON, NOON + seconds)] * count, NOON + 2 * DAY)


def pings_without_a_return(context, policy, spent=None):
    return policy.pings_in(Pause(NOON, inf), context, {} if spent is None else spent)


def test_a_ping_is_a_read_and_a_rebuild_is_a_write_beyond_that():
    assert LARGE.ping_usd == pytest.approx(0.04, rel=0.05)
    assert LARGE.rebuild_usd == pytest.approx(1 - 0.04)
    assert replace(LARGE, life=3600, trimmable=50_000).rebuild_usd == pytest.approx(1.2 - 0.04)


@pytest.mark.parametrize(
    ("context", "refusal"),
    [
        (LARGE, None),
        (replace(LARGE, tokens=1000), "no_gain"),
        (replace(LARGE, trimmable=180_000), "no_gain"),
        (replace(LARGE, unread=100_000), "no_gain"),
        (replace(LARGE, price=replace(OPUS, cache_read=2e-6)), "no_gain"),
        (replace(LARGE, price=None), "no_price"),
    ],
)
def test_the_first_ping_goes_only_if_it_is_expected_to_gain(context, refusal):
    assert PingPolicy(2).refusal(context, 270, 0, 0) == refusal


def test_a_user_who_never_comes_back_gets_none_once_history_shows_it():
    assert pings_without_a_return(LARGE, PingPolicy(2, learnt(inf, 2)))
    assert not pings_without_a_return(LARGE, PingPolicy(2, learnt(inf, 200)))


def test_a_ping_that_gains_nothing_itself_goes_for_the_sake_of_later_ones():
    assert PingPolicy(2, learnt(1500, 500)).pings_in(Pause(NOON, NOON + 1500), LARGE, {}) == 5


def test_a_pause_that_is_still_going_on_counts_only_as_far_as_it_has_come():
    rates = USUAL_RATES.blended_with([Pause(NOON, inf)] * 50, NOON + 600)
    assert rates.after_a_turn[1] < USUAL_RATES.after_a_turn[1] / 5
    assert rates.after_a_turn[2:] == pytest.approx(USUAL_RATES.after_a_turn[2:])
    assert rates.mid_turn == pytest.approx(USUAL_RATES.mid_turn)


def test_one_pause_passes_half_a_rebuild_by_one_ping_at_most():
    count = pings_without_a_return(LARGE, PingPolicy(100, ALWAYS_BACK))
    assert (count - 1) * LARGE.ping_usd < LARGE.rebuild_usd / 2 <= count * LARGE.ping_usd


def test_a_day_passes_its_cap_by_one_ping_at_most():
    spent = {}
    counts = [pings_without_a_return(LARGE, PingPolicy(0.6, ALWAYS_BACK), spent) for _ in range(3)]
    assert counts == [12, 3, 0]
    assert 0.6 <= spent[day_of(NOON)] < 0.6 + LARGE.ping_usd
