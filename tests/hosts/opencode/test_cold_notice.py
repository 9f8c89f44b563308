import json
import os
import time

import pytest
from msgspec import convert, structs

from inrun.hosts.opencode.live.cold_notice import Notice, Pause, cold_notice
from tests.support.histories import NOON, SONNET

SENDS = "The cache has expired. Your next prompt sends"
AN_HOUR = {"providers": {"anthropic": {"settings": {"cache": {"ttl": "1h"}}}}}


@pytest.fixture
def pause(sandbox):
    def make(tokens=160_000, provider="anthropic", model=SONNET, config=None, changed=-60):
        file = sandbox.write(sandbox.home / ".config/opencode/opencode.json", json.dumps(config or {}))
        os.utime(file, (NOON + changed, NOON + changed))
        asked = {
            "session": "ses_a",
            "directory": str(sandbox.project),
            "began": NOON * 1000,
            "model": {"providerID": provider, "modelID": model},
            "lastRequest": {"created": time.time() * 1000},
            "tokens": {"output": 1000, "cache": {"read": tokens - 1000}},
        }
        return convert(asked, Pause)

    return make


@pytest.mark.parametrize(
    ("how", "life", "usd"),
    [
        ({}, 300, "0.60"),
        ({"config": AN_HOUR}, 3600, "0.96"),
        ({"changed": 60}, 3600, "0.60"),
        ({"provider": "my-gateway"}, 3600, "0.60"),
        ({"provider": "openai", "model": "gpt-5"}, 86_400, "0.20"),
    ],
)
def test_it_waits_until_the_cache_is_known_to_be_gone(pause, how, life, usd):
    assert cold_notice(pause(**how), life - 10, lambda: 0) == Notice(wait_seconds=10.1)
    told = cold_notice(pause(**how), life + 1, lambda: 0)
    assert told == Notice(f"{SENDS} 160k tokens again, for about ${usd}.")


@pytest.mark.parametrize("how", [{"tokens": 49_000}, {"provider": "google", "model": "gemini-2.5-pro"}])
def test_a_small_context_or_an_unknown_life_gets_none(pause, how):
    assert cold_notice(pause(**how), 10**6, lambda: 0) == Notice()


@pytest.mark.parametrize(
    ("trimmed", "ending"),
    [
        (80_000, "80k tokens again after trimming, for about $0.30."),
        (None, "160k tokens again, for about $0.60, less what inrun trims."),
    ],
)
def test_a_trim_is_taken_off_or_named(pause, trimmed, ending):
    assert cold_notice(pause(), 301, lambda: trimmed).message == f"{SENDS} {ending}"


def test_a_price_is_waited_for_once(pause):
    unpriced = pause(model="claude-home-made")
    assert cold_notice(unpriced, 301, lambda: 0).wait_seconds > 0
    told = cold_notice(structs.replace(unpriced, has_waited=True), 301, lambda: 0)
    assert told == Notice(f"{SENDS} 160k tokens again.")
