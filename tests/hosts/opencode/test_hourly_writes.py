import json
import os
import time
from pathlib import Path

import msgspec
import pytest

from inrun.hosts.opencode.live.reports import record_report
from inrun.hosts.opencode.payloads import AnswerInfo, Limit, SentReport
from inrun.hosts.opencode.stored import Times, Tokens
from inrun.settings import Folders
from inrun.store import Store
from tests.support import histories
from tests.support.histories import NOON, SONNET


def config(options):
    return json.dumps({"provider": {"anthropic": {"models": {SONNET: {"options": options}}}}})


@pytest.mark.parametrize(
    ("model", "key", "changed", "in_project", "usd"),
    [
        (SONNET, "cacheControl", -60, {}, 0.6),
        ("claude-sonnet-4-6", "cacheControl", -60, {}, 0.375),
        (SONNET, "cacheControl", 60, {}, 0.375),
        (SONNET, "cache", -60, {}, 0.375),  # Version 1 ignores it.
        (SONNET, "cacheControl", -60, {"cacheControl": {"ttl": "5m"}}, 0.375),
    ],
)
def test_writes_cost_an_hours_price_where_the_config_had_asked_for_it(
    sandbox, model, key, changed, in_project, usd
):
    file = sandbox.write(Path.home() / ".config/opencode/opencode.json", config({key: {"ttl": "1h"}}))
    os.utime(file, (NOON + changed, NOON + changed))
    sandbox.write("opencode.json", config(in_project))
    tokens = {"input": 0, "output": 0, "cache": {"read": 0, "write": 100_000}}
    session = histories.opencode_session("ses_a", histories.opencode_answer(modelID=model, tokens=tokens))
    session["info"]["directory"] = str(sandbox.project)
    histories.opencode_database(session)
    assert histories.totals().cost_usd == pytest.approx(usd)


@pytest.mark.parametrize(
    ("key", "major", "reserved", "hourly"),
    # An older plugin does not say the version.
    [("cacheControl", 1, 0, 900), ("cache", 1, 0, 0), ("cache", 2, 0, 900), ("cache", 0, 16_000, 900)],
)
def test_a_live_request_is_stored_with_the_life_that_its_version_obeys(sandbox, key, major, reserved, hourly):
    sandbox.write(Path.home() / ".config/opencode/opencode.json", config({key: {"ttl": "1h"}}))
    tokens = msgspec.convert({"cache": {"write": 900}}, Tokens)
    info = AnswerInfo("a", "ses_a", "anthropic", SONNET, Times(created=1000 * (time.time() + 1)), tokens)
    store = Store(Folders.of_user().database)
    record_report(
        store, SentReport(str(sandbox.project), 1, info, [], [], limit=Limit(reserved=reserved), major=major)
    )
    [[request]] = store.requests.latest_by_session(9)
    assert request.usage.cache_write_1h == hourly
