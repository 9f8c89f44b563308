import pytest

from inrun.probe.billing import AutomaticCache, MarkedCache, Usage
from inrun.probe.prompt import Block, Prompt


def block(letter, tokens=1000, mark=None, kind="text"):
    return Block("user", kind, letter * 4 * tokens, cache_mark=mark)


def bill(cache, *blocks, at=0, model="sonnet"):
    return cache.bill(model, Prompt(blocks), at)


@pytest.fixture
def warm():
    """A cache that holds 2,000 tokens of `a`."""
    cache = MarkedCache()
    bill(cache, block("a", 2000, "5m"))
    return cache


def test_reads_cost_a_tenth_and_writes_cost_extra():
    assert Usage(uncached=1, cache_read=100, cache_write=1000, cache_write_1h=10_000).billed_input == 21_261


def test_nothing_is_cached_without_a_mark():
    cache = MarkedCache()
    assert [bill(cache, block("a", 2000)) for _ in range(2)] == [Usage(uncached=2000)] * 2


def test_what_follows_the_last_mark_is_uncached():
    assert bill(MarkedCache(), block("a", 2000, "5m"), block("b")) == Usage(cache_write=2000, uncached=1000)


@pytest.mark.parametrize(("tokens", "usage"), [(1023, Usage(uncached=1023)), (1024, Usage(cache_write=1024))])
def test_a_short_prefix_is_not_cached(tokens, usage):
    assert bill(MarkedCache(), block("a", tokens, "5m")) == usage


def test_a_growing_conversation_reads_the_old_part_and_writes_the_new(warm):
    assert bill(warm, block("a", 2000), block("b", mark="5m")) == Usage(cache_read=2000, cache_write=1000)


def test_an_unchanged_prefix_is_not_read_unless_an_entry_ends_there():
    cache = MarkedCache()
    bill(cache, block("a", 2000), block("b", mark="5m"))
    assert bill(cache, block("a", 2000), block("c", mark="5m")) == Usage(cache_write=3000)


def test_a_change_rewrites_everything_after_it(warm):
    bill(warm, block("a", 2000, "5m"), block("b"), block("c", mark="5m"))
    changed = bill(warm, block("a", 2000, "5m"), block("x"), block("c", mark="5m"))
    assert changed == Usage(cache_read=2000, cache_write=2000)


@pytest.mark.parametrize(("blocks_added", "read"), [(19, 2000), (20, 0)])
def test_a_mark_looks_back_twenty_positions_counting_itself(warm, blocks_added, read):
    between = [block("b", 1)] * (blocks_added - 1)
    assert bill(warm, block("a", 2000), *between, block("c", 1, "5m")).cache_read == read


def test_parallel_calls_and_their_results_take_one_position_each(warm):
    calls, results = ([block("b", 1, kind=kind)] * 30 for kind in ("tool_use", "tool_result"))
    assert bill(warm, block("a", 2000), *calls, *results, block("c", 1, "5m")).cache_read == 2000


@pytest.mark.parametrize(
    ("life", "idle", "read"), [("5m", 299, 2000), ("5m", 300, 0), ("1h", 3599, 2000), ("1h", 3600, 0)]
)
def test_an_idle_entry_expires(life, idle, read):
    cache = MarkedCache()
    bill(cache, block("a", 2000, life))
    assert bill(cache, block("a", 2000, life), at=idle).cache_read == read


def test_a_read_renews_an_entry(warm):
    bill(warm, block("a", 2000), block("b", mark="5m"), at=200)
    assert bill(warm, block("a", 2000, "5m"), at=400).cache_read == 2000


def test_each_part_is_written_at_the_price_of_its_own_mark(warm):
    usage = bill(warm, block("a", 2000), block("b", 500, "1h"), block("c", 100, "5m"))
    assert usage == Usage(cache_read=2000, cache_write_1h=500, cache_write=100)


def test_models_share_no_entries(warm):
    assert bill(warm, block("a", 2000, "5m"), model="haiku").cache_read == 0


def test_the_automatic_cache_reads_any_shared_prefix_in_steps_of_128_tokens():
    cache = AutomaticCache()
    assert bill(cache, block("a", 2000), block("b")) == Usage(uncached=3000)
    assert bill(cache, block("a", 2000), block("c")) == Usage(cache_read=1920, uncached=1080)


@pytest.mark.parametrize(("tokens", "idle"), [(1000, 0), (2000, 300)])
def test_the_automatic_cache_misses_a_short_or_idle_prefix(tokens, idle):
    cache = AutomaticCache()
    bill(cache, block("a", tokens))
    assert bill(cache, block("a", tokens), at=idle) == Usage(uncached=tokens)


@pytest.mark.parametrize(
    ("model", "billed"),
    [
        ("claude-opus-5", 1000),
        ("claude-sonnet-4-5-20250929", 1000),
        ("claude-opus-5-5", 500),
        ("claude-sonnet-5-6", 500),
        ("claude-fable-5-2", 250),
    ],
)
def test_a_read_costs_what_its_model_charges_also_in_a_sum(model, billed):
    cache = MarkedCache()
    _, read = (bill(cache, block("a", 10_000, "5m"), model=model) for _ in range(2))
    assert read.billed_input == pytest.approx(billed)
    assert (read + Usage(cache_read=100)).billed_input == pytest.approx(billed + 10)


@pytest.mark.parametrize(("model", "least"), [("claude-opus-5-6", 512), ("claude-haiku-4-5", 4096)])
def test_the_least_cached_length_is_the_models(model, least):
    written = [bill(MarkedCache(), block("a", n, "5m"), model=model).cache_write for n in (least - 1, least)]
    assert written == [0, least]


@pytest.mark.parametrize(("model", "written", "life"), [("gpt-5.5", 0, 300), ("gpt-5.6-sol", 2048, 1800)])
def test_from_gpt_5_6_on_writes_are_charged_and_last_half_an_hour(model, written, life):
    cache = AutomaticCache()
    first, warm, cold = (bill(cache, block("a", 2050), at=at, model=model) for at in (0, life - 1, 2 * life))
    assert first == cold == Usage(uncached=2050 - written, cache_write=written)
    assert warm == Usage(uncached=2, cache_read=2048)


@pytest.mark.parametrize(
    ("model", "price"), [("gpt-6-sol", 0.1), ("gpt-6.1-sol", 0.05), ("gpt-6.3-astra", 0.05)]
)
def test_from_gpt_6_1_on_a_read_costs_half_as_much(model, price):
    cache = AutomaticCache()
    _, warm = (bill(cache, block("a", 2048), at=at, model=model) for at in (0, 1))
    assert warm.billed_input == pytest.approx(2048 * price)
