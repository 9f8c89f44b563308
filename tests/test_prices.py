import subprocess
import sys
from dataclasses import astuple
from datetime import UTC, datetime

import pytest

from inrun.errors import InrunError
from inrun.prices import CacheLife, cache_life, price_of
from inrun.settings import Folders


def per_million(price):
    return pytest.approx([rate * 1e6 for rate in astuple(price)[:5]])


def write_overrides(text):
    folder = Folders.of_user().config
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text(text)


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("claude-sonnet-4-5-20250929", None),
        ("claude-sonnet-4-5", "anthropic"),
        ("anthropic/claude-sonnet-4.5", "openrouter"),
        ("anthropic/claude-sonnet-4.5", "company-gateway"),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", None),
    ],
)
def test_a_model_is_priced_under_each_of_its_names(model, provider):
    assert per_million(price_of(model, provider)) == [3, 15, 0.3, 3.75, 6]


@pytest.mark.parametrize(
    ("model", "provider", "dollars"),
    [
        ("global.anthropic.claude-opus-4-6-v1", "anthropic", 5),
        ("us.anthropic.claude-opus-4-6-v1:0", "anthropic", 5.5),
        ("anthropic.claude-opus-4-6-v1", "amazon-bedrock", 5.5),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "anthropic", 3),
        ("global.anthropic.claude-opus-5-6", "amazon-bedrock", 4),
        ("eu.anthropic.claude-opus-5-6[1m]", "anthropic", 4.4),
        ("arn:aws:bedrock:us-east-1:123:inference-profile/us.anthropic.claude-opus-5-6", "anthropic", 4.4),
        ("bedrock/converse/global.anthropic.claude-sonnet-5-6-v1:0", "litellm", 2),
        ("claude-opus-5-6@20261201", "google-vertex-anthropic", 4),
        ("vertex_ai/claude-haiku-4-5@20251001", "anthropic", 1),
        ("openrouter/anthropic/claude-opus-5.6", "litellm", 4),
        ("anthropic/claude-5.6-sonnet", "openrouter", 2),
        ("databricks-claude-sonnet-5-6", "databricks", 2),
        ("Claude-Opus-5-6[1M]", None, 4),
        ("claude-3-5-haiku-20241022", "anthropic", 0.8),
        ("claude-opus-4-20250514", "anthropic", 15),
        ("azure/gpt-5.5", "litellm", 5),
        ("claude-opus-4-8-fast", "anthropic", 10),
        ("anthropic/claude-opus-5.6-fast", "openrouter", 8),
        ("gpt-5.5-fast", "openai", 12.5),
        ("gpt-5.5-flex", "openai", 2.5),
    ],
)
def test_each_spelling_has_its_sellers_price(model, provider, dollars):
    assert price_of(model, provider).input * 1e6 == pytest.approx(dollars)


@pytest.mark.parametrize("model", ["claude-sonnet-4-9", "claude-opus-4-10", "anthropic/claude-opus-5.10"])
def test_a_new_version_is_not_taken_for_an_old_one(model):
    assert price_of(model) is None


def test_off_peak_hours_are_cheaper():
    day, night = (datetime(2025, 6, 1, hour, tzinfo=UTC) for hour in (12, 20))
    assert price_of("deepseek-chat", at=night).input < price_of("deepseek-chat", at=day).input


def test_a_server_gets_prices_without_loading_the_list():
    Folders.of_user().data.mkdir(parents=True)
    script = """
import sys, time
from inrun.prices import never_waiting, price_of
from inrun.server.price_lookups import PriceLookups
with never_waiting(PriceLookups().start):
    first = price_of("claude-opus-5-6")
    while not (price := price_of("claude-opus-5-6")):
        time.sleep(0.02)
print(first, price.input, "genai_prices" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"None 4e-06 False\n"


def test_a_cache_write_with_no_rate_of_its_own_costs_what_input_does():
    assert per_million(price_of("gpt-5.3-codex", "openai")) == [1.75, 14, 0.175, 1.75, 1.75]


@pytest.mark.parametrize(
    ("model", "rates"),
    [
        ("claude-opus-5-6", [4, 20, 0.2, 5, 8]),
        ("claude-sonnet-5-6", [2, 10, 0.1, 2.5, 4]),
        ("gpt-6.1-sol", [2, 10, 0.1, 2.5, 2.5]),
    ],
)
def test_todays_models_have_their_own_cache_prices(model, rates):
    assert per_million(price_of(model)) == rates


def test_a_long_prompt_moves_the_whole_request_to_the_higher_tier():
    price = price_of("claude-sonnet-4-5")
    assert price.for_prompt(200_000) == price
    assert per_million(price.for_prompt(200_001)) == [6, 22.5, 0.6, 7.5, 12]


def test_an_old_request_has_the_price_of_its_day():
    assert price_of("o3", at=datetime(2025, 5, 1, tzinfo=UTC)).input > price_of("o3").input


@pytest.mark.parametrize(
    ("model", "provider"), [("<synthetic>", None), ("", None), ("deepseek-r1", "ollama")]
)
def test_an_unknown_or_local_model_has_no_price(model, provider):
    assert price_of(model, provider) is None


def test_the_users_price_wins_and_an_edit_is_seen():
    write_overrides(
        '[prices."gpt-4.1"]\ninput = 1\noutput = 2\n'
        '[prices."azure/gpt-4.1"]\ninput = 5\noutput = 6\ncache_read = 0'
    )
    assert per_million(price_of("gpt-4.1", "openai")) == [1, 2, 1, 1, 1]
    assert per_million(price_of("gpt-4.1", "azure")) == [5, 6, 0, 5, 5]
    write_overrides('[prices."gpt-4.1"]\ninput = 0\noutput = 0')
    assert price_of("gpt-4.1").input == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[prices.m]\ninput =\n", "line 2"),
        ("[prices.m]\ninput = 1", "output"),
        ("[prices.m]\ninput = -1\noutput = 1", "input"),
        ("[prices.m]\ninput = 1\noutput = 1\ncached = 1", "cached"),
        ("[prices.gpt-4.1]\ninput = 1\noutput = 1", "quoted name"),
    ],
)
def test_a_bad_price_file_is_named_with_its_fault(text, cause):
    write_overrides(text)
    with pytest.raises(InrunError, match=rf"config\.toml.*{cause}"):
        price_of("m")


@pytest.mark.parametrize(
    ("provider", "model", "life"),
    [
        ("anthropic", "claude-sonnet-4-5", CacheLife(300, 3600)),
        ("amazon-bedrock", "us.anthropic.claude-opus-4-6-v1", CacheLife(300, 3600)),
        ("openai", "gpt-5.3-codex", CacheLife(300, 86400)),
        ("openai", "gpt-5.6-sol", CacheLife(1800, 86400)),
        ("openrouter", "openai/gpt-6-luna", CacheLife(1800, 86400)),
        ("azure", "gpt-35-turbo", CacheLife(300, 86400)),
        ("openai", "qwen3", None),
        ("deepseek", "deepseek-chat", None),
    ],
)
def test_cache_life_is_known_only_where_it_is_documented(provider, model, life):
    assert cache_life(provider, model) == life


def test_cache_life_does_not_load_the_price_data():
    script = (
        "import sys, inrun.prices as p; p.cache_life('openai', 'o3'); print('genai_prices' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
