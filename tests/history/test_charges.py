"""What a provider charges beside the standard price, and prices that only a host knows."""

import json
import sqlite3
from contextlib import closing

import pytest

from inrun.analysis.spending import spending_of
from inrun.history import PriceList, load
from inrun.hosts.opencode.config import data_folder
from inrun.hosts.opencode.user_config import file_to_change, model_list_file
from inrun.hosts.quoting import fresh_quotes, learn_prices
from inrun.prices import price_of
from inrun.probe import Bash, ClaudeCode, OpenCode
from inrun.settings import Folders
from tests.support.histories import (
    answer,
    listed,
    opencode_answer,
    opencode_database,
    opencode_session,
    transcript,
    user,
)
from tests.support.server import inrun, inrun_json
from tests.support.settings import write_settings

SEARCHES = {"server_tool_use": {"web_search_requests": 2}}
COST = {"input": 7, "output": 21, "cache_read": 0.35, "cache_write": 9}


@pytest.mark.parametrize(
    ("name", "usage", "dollars"),
    [
        ("global.anthropic.claude-opus-4-6-v1", {}, 0.0075),
        ("claude-opus-4-8", {"speed": "fast"}, 0.015),
        ("claude-opus-4-6", {"speed": "fast"}, 0.045),
        ("claude-opus-5-6", {"speed": "fast"}, 0.012),
        ("claude-sonnet-5-6", {"speed": "fast"}, 0.003),
        ("claude-opus-4-8", {"speed": "standard", "inference_geo": "global"}, 0.0075),
        ("claude-opus-4-8", {"inference_geo": "us"}, 0.00825),
        ("claude-opus-4-8", {"service_tier": "batch"}, 0.00375),
        ("claude-opus-4-8", {"speed": "fast", "inference_geo": "us", **SEARCHES}, 0.0365),
        ("claude-sonnet-4-5", {"input_tokens": 300_000, **SEARCHES}, 1.82225),
        ("mine", SEARCHES, 0.0212),
    ],
)
def test_the_list_and_the_report_have_each_charge(name, usage, dollars):
    write_settings("[prices.mine]\ninput = 1\noutput = 2")
    transcript("a", user(), answer("m1", model=name, output=100, usage={"input_tokens": 1000, **usage}))
    [entry] = listed()
    spending = spending_of(load(entry), PriceList().of)
    parts = sum(part.usd for part in spending.parts.values())
    assert [entry.cost_usd, spending.total.usd, parts] == pytest.approx([dollars] * 3)


def test_version_2s_catalogue_gives_tiers_and_modes_and_is_read_again_when_it_changes():
    Folders.of_user().data.mkdir(parents=True)
    data_folder().mkdir(parents=True)
    learn_prices([("nova", "acme"), ("nova-fast", "acme")])
    assert price_of("nova", "acme") is None
    long = {"when": {"context": {"gt": 1000}}, "price": 14}
    text = {
        "input": {"price": 7, "cache": {"write": {"5m": 9}}, "overrides": [long]},
        "output": {"price": 21},
    }
    cost = {"text": text, "multipliers": [{"when": {"service_tier": {"equals": "priority"}}, "factor": 2}]}
    nova = {"cost": cost, "experimental": {"modes": {"fast": {"service_tier": "priority"}}}}
    value = json.dumps({"body": json.dumps({"acme": {"models": {"nova": nova}}})})
    with closing(sqlite3.connect(data_folder() / "opencode.db")) as db, db:
        db.execute("CREATE TABLE kv (key, value, time_updated)")
        db.execute("INSERT INTO kv VALUES ('models-dev:v2:catalog', ?, 1)", (value,))
    fresh_quotes()
    price, fast = price_of("nova", "acme"), price_of("nova-fast", "acme")
    rates = price.input, price.cache_write, price.for_prompt(1001).input, fast.output
    assert rates == pytest.approx((7e-6, 9e-6, 14e-6, 42e-6))


def write_json(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(value))


def nova_session(name, project, at):
    session = opencode_session(
        name, opencode_answer(at, output=100, providerID="acme", modelID="nova"), at=at
    )
    session["info"]["directory"] = str(project)
    return session


@pytest.mark.parametrize("project", ["first", "second"])
def test_a_projects_config_prices_a_model_in_one_scan_and_a_change_to_it_shows(tmp_path, project):
    opencode_database(nova_session("a", tmp_path / "first", 1), nova_session("b", tmp_path / "second", 9))
    for output in (20, 30):
        nova = {"cost": {"input": 1, "output": output}}
        write_json(tmp_path / project / "opencode.json", {"provider": {"acme": {"models": {"nova": nova}}}})
        assert [entry.cost_usd for entry in listed()] == pytest.approx([(100 + 100 * output) / 1e6] * 2)


def test_a_name_that_the_config_gives_to_a_model_has_that_models_price():
    Folders.of_user().data.mkdir(parents=True)
    write_json(model_list_file(), {"acme": {"models": {"nova": {"cost": COST}}}})
    write_json(file_to_change(), {"provider": {"acme": {"models": {"daily": {"id": "Nova"}}}}})
    learn_prices([("daily", "acme")])
    assert price_of("daily", "acme").output == pytest.approx(21e-6)


@pytest.mark.host
def test_claude_codes_default_model_costs_what_the_host_says(sandbox, model, claude_binary):
    run = ClaudeCode(claude_binary, sandbox, model).run(model.script(Bash("true"), "Done."))
    own = json.loads(run.process.stdout)["total_cost_usd"]
    assert own > 0.01
    assert inrun_json(sandbox, "sessions")["totals"]["cost_usd"] == pytest.approx(own, abs=1e-6)


@pytest.mark.host
def test_claude_code_is_asked_once_for_a_model_that_only_it_knows(sandbox, claude_binary):
    sandbox.put_on_path(claude_binary)
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 2000, "cache_creation_input_tokens": 400}
    transcript("a", answer("m1", model="us.anthropic.claude-mythos-5", output=100, usage=usage))
    transcript("b", answer("m2", at=5, model="claude-opus-99"))
    report = inrun_json(sandbox, "sessions")
    assert report["totals"]["cost_usd"] == pytest.approx(0.022 * 1.1)
    assert report["totals"]["unpriced_models"] == ["claude-opus-99"]
    kept = {file: file.stat().st_mtime_ns for file in Folders.of_user().prices.rglob("*.json")}
    assert (
        "Priced from Claude Code's own figures: us.anthropic.claude-mythos-5."
        in inrun(sandbox, "sessions").stdout
    )
    assert kept == {file: file.stat().st_mtime_ns for file in kept}


@pytest.mark.host
@pytest.mark.parametrize("binary", ["opencode_binary", "opencode2_binary"])
@pytest.mark.parametrize("where", ["catalogue", pytest.param("config", marks=pytest.mark.thorough)])
def test_a_model_that_only_opencode_knows_costs_what_the_host_says(sandbox, model, request, binary, where):
    entry = {"id": "invented-1", "name": "Invented", "release_date": "2026-01-01", "cost": COST}
    entry |= {"tool_call": True, "limit": {"context": 200_000, "output": 32_000}}
    provider = {"id": "scripted", "name": "Scripted", "env": [], "npm": "@ai-sdk/openai-compatible"}
    config, env = {"provider": {"scripted": {"models": {"invented-1": {"cost": COST}}}}}, {}
    if where == "catalogue":
        catalogue = json.dumps({"scripted": {**provider, "models": {"invented-1": entry}}})
        file = sandbox.write(sandbox.home / ".cache/opencode/models.json", catalogue)
        config, env = {}, {"OPENCODE_MODELS_PATH": str(file)}
    executable = request.getfixturevalue(binary)
    host = OpenCode(executable, sandbox, model, api="openai", model_id="invented-1", config=config, env=env)
    host.run(model.script(Bash("true"), "Done."))
    with closing(sqlite3.connect(data_folder() / "opencode.db")) as db:
        table = "session_v2" if host.major_version > 1 else "session"
        [own] = db.execute(f"SELECT sum(cost) FROM {table}").fetchone()
    report = inrun_json(sandbox, "sessions")
    assert own > 0.01
    assert report["totals"]["cost_usd"] == pytest.approx(own, abs=1e-6)
    assert report["price_sources"] == {"invented-1": "opencode"}
