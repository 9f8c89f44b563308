import pytest

from inrun.analysis.savings import RunningSaving, session_saving
from inrun.prices import Price
from inrun.trace import Carried, SentRequest, Usage

PRICE = Price(input=2e-6, output=10e-6, cache_read=0.2e-6, cache_write=2.5e-6, cache_write_1h=4e-6)


def request(read, write, *, at=0, epoch="1", block_hash="", unfolded=False, compacts_at=0, **carried):
    usage = Usage(output=20, cache_read=read, cache_write=write)
    return SentRequest(
        "id", at, epoch, "anthropic", "claude-x", usage, Carried(**carried), block_hash, unfolded, compacts_at
    )


def balance(*requests, observed=False):
    return session_saving(requests, lambda _: PRICE, observed).balance


def test_a_fold_saves_one_write_and_then_a_read_on_each_request():
    requests = [request(0, 9000), request(9000, 50, folded=4000), request(9050, 50, folded=4000)]
    saving = session_saving(requests, lambda _: PRICE)
    assert saving.balance.net == pytest.approx(1250 + 100)
    assert saving.usd == pytest.approx(1350 * 2e-6)


def test_a_cold_cache_would_have_written_the_folded_text_again():
    requests = [request(0, 9000), request(9000, 50, folded=4000), request(0, 9100, folded=4000)]
    assert balance(*requests).net == pytest.approx(2500)


def test_without_a_cache_each_request_saves_the_full_price():
    requests = [
        SentRequest("id", 0, "1", "local", "m", Usage(input=9000), Carried(folded=chars))
        for chars in (0, 400, 400)
    ]
    saving = session_saving(requests, lambda _: None)
    assert (saving.balance.net, saving.usd, saving.unpriced) == (200, 0, {"m"})


def test_a_block_with_no_fold_is_a_loss():
    assert balance(request(0, 9000, block=800), request(9000, 50, block=800)).net == pytest.approx(-270)


def test_a_refetch_costs_its_request_and_the_call_that_led_to_it():
    result = balance(
        request(0, 9000),
        request(9000, 50, folded=4000),
        request(9050, 1050, folded=4000, refetched=4200, for_refetch=True),
    )
    assert result.refetches == pytest.approx(905 + 1312.5 + 100)
    assert result.net < 0


@pytest.mark.parametrize(("gap", "cost"), [(10, 7000 * 1.15), (4000, 0)])
def test_a_swapped_block_is_charged_for_the_rebuild_unless_the_cache_was_cold(gap, cost):
    requests = [request(0, 9000, block_hash="a"), request(2000, 7100, at=gap, block_hash="b")]
    assert balance(*requests).rebuilds == pytest.approx(cost)


def test_folds_that_went_out_whole_again_are_charged_for_all_that_missed_the_cache():
    requests = [request(0, 9000, folded=4000), request(2000, 8100, unfolded=True)]
    assert balance(*requests).rebuilds == pytest.approx(8000 * 1.15)


def test_a_rebuild_by_the_host_is_not_charged():
    requests = [request(0, 9000, block_hash="a"), request(2000, 900, epoch="2", block_hash="b")]
    assert balance(*requests).rebuilds == 0


def test_what_was_only_observed_is_no_saving():
    requests = [request(0, 9000), request(9000, 1050, observed_folded=4000)]
    assert (balance(*requests).net, balance(*requests, observed=True).net) == (0, pytest.approx(1250))


def test_a_fold_saves_the_dearer_write_of_a_one_hour_cache():
    usage = Usage(cache_read=9000, cache_write=50, cache_write_1h=50)
    hourly = SentRequest("id", 0, "1", "anthropic", "claude-x", usage, Carried(folded=4000))
    assert balance(request(0, 9000), hourly).net == pytest.approx(2000)


def test_a_refetch_is_charged_the_reasoning_that_led_to_it():
    usage = Usage(output=20, reasoning=100, cache_write=9000)
    thought = SentRequest("id", 0, "1", "anthropic", "claude-x", usage, Carried())
    refetch = request(9000, 50, for_refetch=True)
    extra = balance(thought, refetch).refetches - balance(request(0, 9000), refetch).refetches
    assert extra == pytest.approx(500)


def test_trimmed_text_is_no_saving_once_the_plain_host_would_have_compacted():
    def last_request_saves(limit):
        requests = [request(0, 9000), *[request(60_000, 50, trimmed=480_000, compacts_at=limit)] * 3]
        return balance(*requests).net - balance(*requests[:-1]).net

    assert last_request_saves(1_000_000) > 0 > last_request_saves(168_000)


def dense_requests(**carried):
    """Each brings 5,000 characters, which this model takes 2,000 tokens for."""
    grown = (request(9000 + 2020 * step, 2020, arrived=5000, **carried) for step in range(3))
    return [request(0, 9000), *grown]


def test_text_is_sized_by_the_models_own_usage():
    assert balance(*dense_requests(folded=5000)).folds == pytest.approx(2000 * (1.25 + 0.1 + 0.1))


@pytest.mark.parametrize(("at", "saved", "rebuild"), [(10, 500, 8080 * 1.15), (400, 6250, 0)])
def test_a_trim_is_sized_by_the_drop_of_the_prompt_and_is_free_on_a_cold_cache(at, saved, rebuild):
    # 5,000 tokens went, most of them thinking, which was counted at four characters each.
    trimmed = request(1980, 15_060 + 20 + 2000 - 5000 - 1980, at=at, arrived=5000, trimmed=18_000)
    result = balance(*dense_requests(), trimmed)
    assert (result.trims, result.trim_rebuilds) == pytest.approx((saved, rebuild))


def test_a_pause_within_an_hours_cache_does_not_make_a_trim_free():
    hourly = Usage(cache_write=9000, cache_write_1h=9000)
    first = SentRequest("id", 0, "1", "anthropic", "claude-x", hourly, Carried())
    assert balance(first, request(2000, 5000, at=400, trimmed=8000)).trim_rebuilds == pytest.approx(5750)


@pytest.mark.parametrize(("back_at", "kept"), [(290, 0), (500, 9000 - 2000), (600, 0)])
def test_a_ping_is_charged_and_earns_only_what_would_have_expired(back_at, kept):
    """Another session had the first 2,000 tokens in the cache."""
    requests = [request(2000, 7000), request(9000, 50, at=back_at)]
    result = session_saving(requests, lambda _: PRICE, pings=[request(9000, 0, at=270)]).balance
    assert (result.pings, result.kept_warm) == pytest.approx((900 + 100, kept * 1.15))


def test_a_running_saving_agrees_with_the_whole_one_as_the_density_becomes_known():
    requests = [
        request(9000 + 2000 * step, 2000, at=step, folded=5000 * step, block=800, arrived=5500 + 100 * step)
        for step in range(8)
    ]
    running = RunningSaving()
    for count, each in enumerate(requests, 1):
        running.add(each, PRICE)
        assert running.usd == pytest.approx(session_saving(requests[:count], lambda _: PRICE).usd)
    assert running.chars_per_token < 3.1
