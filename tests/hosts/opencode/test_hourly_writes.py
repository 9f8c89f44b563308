import json
import os
from pathlib import Path

import pytest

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
