import pytest

from inrun.analysis.rebuilds import rebuilds_of
from inrun.trace import Agent, Request, Usage
from tests.support.sessions import Conversation, priced


def started(**options):
    return Conversation(**options).user().read("/p/a", 5000).read("/p/b", 5000).answer()


def causes(talk):
    return [rebuild.cause for rebuild in rebuilds_of(talk.user().answer().agent, priced)]


def test_a_growing_prompt_on_a_warm_cache_is_no_rebuild():
    assert causes(started().wait(200)) == []


def test_a_rebuild_costs_the_write_less_the_read_that_it_replaced():
    talk = Conversation(prefix=10_000).answer().wait(600).answer()
    (rebuild,) = rebuilds_of(talk.agent, priced)
    assert (rebuild.tokens, rebuild.cause, rebuild.cache_life) == (10_000, "idle", 300)
    assert rebuild.cost.usd == pytest.approx(10_000 * (3.75e-6 - 0.3e-6))


def test_a_gap_is_held_against_the_life_that_was_paid_for():
    assert causes(started(cache_life=3600).wait(600).change_prefix()) == ["changed_prefix"]
    assert causes(started(cache_life=3600).wait(4000)) == ["idle"]


def test_what_happened_just_before_a_rebuild_is_its_cause():
    assert causes(started().compact()) == ["compaction"]
    assert causes(started().switch_model("claude-opus-4-5")) == ["model_switch"]
    assert causes(started().clear("/p/a")) == ["clearing"]
    assert causes(started().rewind().change_prefix()) == ["rewind"]


def test_a_provider_without_a_cache_has_no_rebuilds():
    assert causes(started(cache_life=0).wait(600)) == []


def test_an_inherited_rebuild_belongs_to_the_earlier_session():
    assert causes(started().wait(600).answer().fork()) == []


def test_an_unexplained_miss_of_an_implicit_cache_is_not_blamed_on_the_prompt():
    usages = [Usage(input=100, cache_read=9000), Usage(input=9200)]
    requests = [Request(id=str(u), at=0, model="gpt-5", provider="openai", usage=u) for u in usages]
    assert [r.cause for r in rebuilds_of(Agent(id="main", moments=requests), priced)] == ["provider_miss"]


def rebuilt(*usages, gap=1):
    requests = [
        Request(id=str(n), at=n * gap, model="gpt-5", provider="openai", usage=usage)
        for n, usage in enumerate(usages)
    ]
    return [rebuild.tokens for rebuild in rebuilds_of(Agent(id="main", moments=requests), priced)]


def test_text_that_was_never_written_to_the_cache_is_no_rebuild():
    first = Usage(input=6000, cache_write=20_000)
    assert rebuilt(first, Usage(cache_read=20_000, cache_write=8000)) == []
    assert rebuilt(first, Usage(input=6000, cache_read=20_000), Usage(input=8000, cache_read=20_000)) == []
    assert rebuilt(first, Usage(cache_write=28_000)) == [20_000]


def test_an_implicit_cache_that_has_not_taken_text_in_yet_has_not_lost_it():
    assert rebuilt(Usage(input=20_000), Usage(input=26_000), Usage(input=8000, cache_read=20_000)) == []
    assert rebuilt(Usage(input=6000, cache_read=20_000), Usage(input=28_000)) == [20_000]
    assert rebuilt(Usage(input=6000, cache_read=20_000), Usage(input=28_000), gap=10**6) == [26_000]


def test_a_rebuild_after_the_session_was_closed_is_the_resumes():
    talk = started().user("/exit", typed=False)
    talk.session().agents[0].moments[-1].exits = True
    assert causes(talk.change_prefix()) == ["resume"]
