"""`inrun tune` on partial prices, and under settings that are not the user's to write."""

import json
import re
from pathlib import Path

import pytest

from inrun.errors import InrunError
from inrun.hosts.claude import config
from inrun.hosts.opencode import overrides
from inrun.hosts.opencode.tuning import OpenCodeTuning
from inrun.settings import Folders
from tests.cli.test_tune import (
    OLD_SETTINGS,
    inrun,
    install,
    opencode_session,
    session,
    session_with_extras,
    settings,  # noqa: F401
    suggested,
    tune,
)
from tests.support import histories
from tests.support.corpus import corpus  # noqa: F401
from tests.support.histories import answer, transcript

UNPRICED = "zebra-9"
HAIKU = "claude-haiku-4-5"


def notes(*args):
    return "\n".join(tune(*args)["notes"])


def give_a_price(sandbox, model, **rates):
    table = "".join(f"{name} = {rate}\n" for name, rate in {"input": 4, "output": 20, **rates}.items())
    sandbox.write(Folders.of_user().settings, f'[prices."{model}"]\n{table}')


def test_one_priced_subagent_does_not_decide_for_an_unpriced_main_model(settings):  # noqa: F811
    session(gap=600, hourly=True, model=UNPRICED)
    usage = {"cache_creation_input_tokens": 9000, "cache_creation": {"ephemeral_1h_input_tokens": 9000}}
    transcript("a", *(answer(f"h{n}", 5 + n, model=HAIKU, usage=usage) for n in range(3)), agent="helper")
    report = tune("--apply")
    assert [(s["setting"], s["unit"], s["saved_usd"]) for s in report["suggestions"]] == [
        ("autoCompactWindow", "billed_tokens", None)
    ]
    assert "promptCacheTtl" not in json.loads(settings.read_text())
    assert f"in billed tokens, not dollars: 99% of them have no price ({UNPRICED})" in report["notes"][0]
    before = tune("--check")["hosts"][0]["before"]
    assert before["usd_per_request"] is None
    assert before["billed_tokens_per_request"] > 20_000


def test_a_short_priced_session_does_not_shorten_the_cache_of_the_unpriced_ones():
    session(requests=30, gap=600, hourly=True, model=UNPRICED)
    session("b", requests=3, hourly=True, model=HAIKU, start=90_000)
    assert suggested() == {}


@pytest.mark.parametrize(("unpriced_requests", "unit"), [(3, "usd"), (6, "billed_tokens")])
def test_dollars_stand_for_the_bill_until_a_tenth_is_unpriced(unpriced_requests, unit):
    session(requests=36, gap=600, growth=0)
    session("b", requests=unpriced_requests, gap=600, growth=0, model=UNPRICED, start=90_000)
    assert tune()["total"]["unit"] == unit
    assert ("in billed tokens" in inrun("tune")) == (unit != "usd")


def test_advice_that_hangs_on_the_missing_price_is_left_out(sandbox):
    session(requests=70, model=UNPRICED)
    assert suggested() == {}
    assert "autoCompactWindow is left out: its best value depends on the missing price" in notes()
    give_a_price(sandbox, UNPRICED, cache_read=0.4, cache_write=5)
    assert list(suggested()) == ["autoCompactWindow"]


def test_a_window_saves_less_on_a_model_with_cheaper_reads():
    def saved(name, model):
        return tune(session(name, model=model))["total"]["saved_pct"]

    assert saved("a", "claude-opus-5") > saved("b", "claude-opus-5-6") + 5


@pytest.mark.parametrize(("write_1h", "words"), [(8, "60% more"), (6, "20% more")])
def test_the_price_of_an_hour_is_the_models(sandbox, write_1h, words):
    give_a_price(sandbox, UNPRICED, cache_read=0.2, cache_write=5, cache_write_1h=write_1h)
    session(requests=30, gap=600, model=UNPRICED)
    assert words in tune()["suggestions"][0]["price"]


@pytest.mark.parametrize(
    ("model", "advice"), [("claude-opus-5-6", {"promptCacheTtl": "1h"}), ("gpt-5.6", {})]
)
def test_a_model_with_a_life_of_its_own_gets_no_other(model, advice):
    session(requests=30, gap=2400, model=model)
    assert suggested() == advice


def test_no_window_above_the_one_in_force_is_suggested(sandbox):
    session(requests=240)
    install(sandbox, "claude", "2.1.358", window="200k")
    assert suggested() == {}


def test_the_host_is_asked_once_and_told_only_what_bears_on_the_window(sandbox, settings, monkeypatch):  # noqa: F811
    session()
    settings.write_text(
        '{"model": "opus", "apiKeyHelper": "private", "env": {"ANTHROPIC_API_KEY": "private"}}'
    )
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "private")
    asked = sandbox.root / "asked"
    tune()
    assert '"model": "opus"' in asked.read_text()
    assert not re.search("private|TELEMETRY|NONESSENTIAL", asked.read_text())
    asked.unlink()
    tune()
    assert not asked.exists()
    monkeypatch.setenv("DISABLE_TELEMETRY", "1")
    tune()
    assert "DISABLE_TELEMETRY=1" in asked.read_text()


def test_a_host_that_names_no_window_gets_none(sandbox):
    session(gap=600)
    install(sandbox, "claude", "2.1.358", window="some")
    assert suggested() == {"promptCacheTtl": "1h"}
    assert "did not say which is in force" in notes()


@pytest.mark.parametrize(
    ("file", "own"),
    [
        (".claude/settings.json", {"autoCompactWindow": 150_000, "promptCacheTtl": "5m"}),
        (
            ".claude/settings.local.json",
            {"autoCompactEnabled": False, "env": {"FORCE_PROMPT_CACHING_5M": "1"}},
        ),
        ("managed/managed-settings.json", {"autoCompactWindow": 900_000, "promptCacheTtl": "5m"}),
        ("managed/managed-settings.d/10.json", {"autoCompactWindow": 900_000, "promptCacheTtl": "5m"}),
    ],
)
def test_what_a_project_or_an_administrator_overrides_is_not_written(sandbox, monkeypatch, file, own):
    monkeypatch.setattr(config, "MANAGED_FOLDER", sandbox.project / "managed")
    session(gap=600, cwd=str(sandbox.project))
    file = sandbox.write(file, json.dumps(own))
    assert f"{file} overrides autoCompactWindow, promptCacheTtl" in notes("--apply")
    assert config.settings_file().read_bytes() == OLD_SETTINGS.encode()


def test_only_the_projects_that_would_obey_count_towards_a_saving(sandbox):
    session()
    session("b", cwd=str(sandbox.project), start=90_000)
    both = tune()["total"]["saved_pct"]
    sandbox.write(".claude/settings.json", '{"autoCompactWindow": 900000}')
    assert tune()["total"]["saved_pct"] == pytest.approx(both / 2, abs=0.1)
    assert "in 1 of 2 session(s)" in notes()


def test_a_skill_that_an_administrator_keeps_on_is_not_turned_off(sandbox, monkeypatch):
    monkeypatch.setattr(config, "MANAGED_FOLDER", sandbox.project)
    sandbox.write("managed-settings.json", '{"skillOverrides": {"zebra": "on"}}')
    session_with_extras()
    with pytest.raises(InrunError, match=r"no effect: .*managed-settings\.json keeps it on"):
        tune("--apply", "--turn-off", "zebra")


def opencode_model(section="provider", **model):
    return {section: {"anthropic": {"models": {histories.SONNET: model}}}}


@pytest.mark.parametrize("place", ["opencode.json", ".opencode/opencode.jsonc", "managed/opencode.json"])
def test_what_another_opencode_config_overrides_is_not_written(sandbox, monkeypatch, place):
    monkeypatch.setattr(overrides, "MANAGED_FOLDER", sandbox.project / "managed")
    mine = sandbox.write(Path.home() / ".config/opencode/opencode.json", '{"mcp": {"zoo": {}}}')
    opencode_session(directory=sandbox.project / "src")
    assert len(suggested()) == 1
    own = opencode_model(options={"cacheControl": {"ttl": "5m"}}) | {"mcp": {"zoo": {"enabled": True}}}
    file = sandbox.write(place, json.dumps(own))
    assert re.search(f"{file} overrides provider.*ttl, turning off mcp:zoo", notes("--apply"))
    assert mine.read_text() == '{"mcp": {"zoo": {}}}'


def test_opencodes_window_is_the_listed_input_limit_where_the_config_gives_only_the_others(sandbox):
    listed = opencode_model(limit={"context": 400_000, "input": 272_000, "output": 128_000})["provider"]
    sandbox.write(Path.home() / ".cache/opencode/models.json", json.dumps(listed))
    own = opencode_model(limit={"context": 400_000, "output": 128_000})
    sandbox.write(Path.home() / ".config/opencode/opencode.json", json.dumps(own))
    assert OpenCodeTuning().window(f"anthropic/{histories.SONNET}").now == 272_000


def test_real_sessions_on_todays_models_get_the_same_advice_without_prices(corpus, tmp_path):  # noqa: F811
    def advice(name, opus, sonnet):
        for file in (corpus / "claude-code").rglob("*.jsonl"):
            copy = tmp_path / name / file.relative_to(corpus)
            copy.parent.mkdir(parents=True, exist_ok=True)
            text = re.sub(rb'("model": ?")claude-(?:opus|fable)[^"]*', rb"\1" + opus, file.read_bytes())
            copy.write_bytes(re.sub(rb'("model": ?")claude-sonnet[^"]*', rb"\1" + sonnet, text))
        report = tune(tmp_path / name)
        return {each["setting"]: each["value"] for each in report["suggestions"]}, report

    priced, report = advice("priced", b"claude-opus-5-6", b"claude-sonnet-5-6")
    assert report["total"]["unit"] == "usd"
    unpriced, report = advice("unpriced", b"zebra-9", b"okapi-9")
    print(priced, unpriced, report["notes"])
    said = "\n".join(report["notes"])
    assert "in billed tokens, not dollars" in said
    assert priced
    assert unpriced.keys() <= priced.keys()
    for setting in (setting for setting in priced if unpriced.get(setting) != priced[setting]):
        assert re.search(f"{setting} .*: its best value depends on the missing price", said)
