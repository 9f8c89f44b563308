from inrun.analysis.tuning import (
    FIVE_MINUTES,
    HOUR,
    CompactionCost,
    Scenario,
    Window,
    chains_of,
    compaction_costs,
    replay,
)
from inrun.analysis.tuning.undoing import without_compactions
from inrun.trace import MAIN, Usage
from inrun.trace.digest import Billed, Compaction


def chain(prompts, compacted_before=(), gap=10, **options):
    requests = []
    for step, prompt in enumerate(prompts):
        read = min(prompt, prompts[step - 1]) if step else 0
        usage = Usage(cache_read=read, cache_write=prompt - read)
        requests.append(Billed(str(step), MAIN, gap * step, "claude", "anthropic", usage))
    compactions = [Compaction(MAIN, gap * step - 1, True) for step in compacted_before]
    return chains_of(requests, compactions, lambda _: None, **options)[0]


def compacted_once():
    """It keeps 7,000 tokens over a prefix of 20,000, and then reads 30,000 again."""
    return chain([20_000] + [160_000] * 25 + [27_000] + [57_000] * 25, [26])


def test_five_real_compactions_replace_the_defaults():
    assert compaction_costs([compacted_once() for _ in range(4)], None)[0].learned_from == 0
    assert compaction_costs([compacted_once() for _ in range(5)], None)[0] == CompactionCost(
        7000, 7000, 30_000, 5
    )


def test_a_summarys_recorded_size_counts_unless_it_is_only_the_start_of_its_stream():
    def learnt(output):
        run = compacted_once()
        run.sides.append(Billed("summary", MAIN, 255, "claude", "anthropic", Usage(output=output), side=True))
        return compaction_costs(5 * [run], None)[0].summary

    assert (learnt(3000), learnt(8)) == (3000, 7000)


def test_a_compaction_just_before_the_end_loses_money():
    run = chain([20_000, 160_000, 170_000, 171_000])
    compacted = replay(run, Scenario(Window(167_000, CompactionCost(4000, 10_000, 25_000))))
    assert compacted.compactions == 1
    assert compacted.cost.billed_tokens > replay(run, Scenario()).cost.billed_tokens


def test_an_earlier_compaction_takes_the_place_of_a_recorded_one():
    run = chain([20_000, 160_000, 170_000, 180_000, 30_000, 31_000], [4])
    assert replay(run, Scenario(Window(167_000, CompactionCost(4000, 10_000, 0)))).compactions == 1


def test_a_compaction_is_the_windows_doing_unless_two_requests_went_beyond_it():
    def undone(*last):
        run = chain([20_000, *last, 30_000], [3])
        return without_compactions(run, 200_000, CompactionCost(4000, 10_000, 0))

    assert [step.prompt for step in undone(176_000, 218_000).steps] == [20_000, 176_000, 218_000, 218_000]
    assert undone(218_000, 260_000) is None


def test_a_hit_after_a_pause_shows_an_hours_cache_where_the_host_records_no_lifetime():
    run = chain([50_000 + step for step in range(10)], gap=600, records_lifetime=False)
    short, long = (replay(run, Scenario(lifetime=life)).cost.billed_tokens for life in (FIVE_MINUTES, HOUR))
    assert short > 4 * long


def test_what_a_trim_took_is_not_saved_again_by_an_earlier_compaction():
    def last_request_costs(scenario):
        trimmed = [20_000, 100_000, 170_000, 30_000, 90_000]
        longer, shorter = (replay(chain(each), scenario).cost for each in ([*trimmed, 90_000], trimmed))
        return (longer - shorter).billed_tokens

    window = Scenario(Window(167_000, CompactionCost(4000, 10_000, 0)))
    assert last_request_costs(window) >= last_request_costs(Scenario())
