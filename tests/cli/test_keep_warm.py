"""`replay` and `tune` size pings together with the cache's life and trimming."""

import json
from itertools import pairwise

import pytest

from inrun.advice.tune import pointer
from inrun.advice.tune.proposal import propose
from inrun.advice.tune.trials import Choice
from inrun.billing.pings import USUAL_RATES
from inrun.errors import InrunError
from inrun.history import PriceList
from inrun.history.levers import Variant, levers_on, run_engine
from inrun.history.pauses import return_rates
from inrun.settings import Folders, Options
from tests.cli.test_tune import inrun, install, opencode_session, suggested, tune
from tests.support.histories import DAY, NOON, answer, listed, transcript, user
from tests.support.server import Server, inrun_json

# Dollars for each token of Opus 5.6.
READ, WRITE = 0.2e-6, 5e-6
PAUSES = [10] * 9 + [400]


@pytest.fixture(autouse=True)
def hosts(sandbox):
    install(sandbox, "claude", "2.1.358")
    install(sandbox, "opencode", "2.2.5")


def session(name, gaps, *, life=300, growth=100, reads=0, start=0, agent=None, **fields):
    """It starts at 100,000 tokens. Its first answers each get a result of `growth` tokens."""
    records, at, before = [user(at=start)], start + 1, 0
    for step, gap in enumerate([0, *gaps]):
        at, prompt = at + gap, 100_000 + growth * (min(step, reads) if reads else step)
        read = before if gap <= life else 0
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": prompt - read,
            "cache_creation": {"ephemeral_1h_input_tokens": (prompt - read) * (life > 300)},
        }
        call = {"type": "tool_use", "id": f"{name}-{step}", "name": "Bash", "input": {"command": f"c{step}"}}
        # Results age as later calls are made.
        calls, text = [call] * (bool(reads) and step < 19), f"{step:04}" * (growth if step < reads else 1)
        records.append(
            answer(f"{name}{agent}{step}", at, usage=usage, model="claude-opus-5-6", content=calls)
        )
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        records.append(user([result] if calls else "Go on", at + 0.5))
        before = prompt
    for earlier, each in pairwise(records):
        each["parentUuid"] = earlier["uuid"]
    transcript(name, *(each | fields for each in records), agent=agent)


def replay(*flags):
    return json.loads(inrun("replay", "--json", *flags))


def as_recorded(*flags):
    """With pings, and the cache's life left alone."""
    return replay("--keep-warm", *flags)["keep_warm"][0]["with_pings"][0]


def settings(sandbox, text):
    sandbox.write(Folders.of_user().settings, text)


def test_a_ping_turns_a_rebuild_into_a_read_and_those_after_the_last_prompt_are_charged():
    session("a", [10])
    wasted = as_recorded()
    assert wasted["pings"] > 0 and wasted["usd_saved"] == -wasted["pings_usd"]
    assert wasted["pings_usd"] == pytest.approx(wasted["pings"] * 100_000 * READ, rel=0.1)

    session("a", [10, 400])
    paid = as_recorded()
    assert paid["pings"] == wasted["pings"] + 1
    assert paid["usd_saved"] == pytest.approx(100_100 * (WRITE - READ) - paid["pings_usd"], abs=1e-3)
    assert replay()["totals"]["pings"] == replay()["totals"]["usd_saved"] == 0


def test_a_pause_that_outlasts_its_pings_is_still_rebuilt():
    session("a", [10, DAY / 2])
    figures = as_recorded()
    assert figures["usd_saved"] == -figures["pings_usd"] < 0


def test_only_the_main_agent_of_a_session_with_someone_there_gets_pings():
    session("a", PAUSES * 2, entrypoint="sdk-cli")
    session("a", PAUSES * 2, agent="child")
    opencode_session()
    assert as_recorded()["pings"] == replay("--keep-warm")["totals"]["pings"] == 0
    assert return_rates(listed(), "claude-code", NOON + 2 * DAY).learnt_from == 0


def test_rates_are_learnt_from_listed_sessions_and_a_replay_knows_no_future():
    for day in range(80):
        session(f"a{day:02}", [10], start=day * DAY)
    rates = return_rates(listed(), "claude-code", NOON + 81 * DAY)
    assert rates.after_a_turn[1] == pytest.approx(USUAL_RATES.after_a_turn[1] * 10 / 90)
    report = replay("--keep-warm")
    first, *_, last = (each["pings"] for each in report["sessions"])
    assert first > last == 0


def test_all_sessions_share_the_days_cap(sandbox):
    settings(sandbox, "keep_warm_usd = 0.1")
    for name in "abc":
        session(name, PAUSES * 3)
    assert 0.1 <= as_recorded()["pings_usd"] < 0.1 + 110_000 * READ


def test_five_minutes_with_pings_can_beat_the_hour():
    session("a", PAUSES * 4, life=3600, growth=4000)
    report = replay("--keep-warm")
    assert report["keep_warm"][0]["lifetime"] == "5m"
    assert report["totals"]["usd_saved"] > 0 > as_recorded()["usd_saved"]
    assert "the best life: five minutes" in " ".join(inrun("replay", "--keep-warm").split())


def test_a_warm_cache_is_not_trimmed_for_free_and_a_large_trim_makes_pings_pointless():
    cold = "--trim-all", "--trim-when", "cold"
    session("a", [10] * 20 + [400], reads=5, growth=1000)
    assert replay(*cold)["totals"]["trims"] == 5
    assert as_recorded(*cold)["trims"] == 0

    session("a", [10] * 20 + [400], reads=10, growth=80_000)
    assert as_recorded()["usd_saved"] > 0
    # One ping would have bridged this pause, and it is left to go cold.
    assert as_recorded(*cold)["trims"] == 10


def test_tune_suggests_five_minutes_for_pings_only_when_they_are_on(sandbox):
    session("a", PAUSES * 4, life=3600, growth=4000)
    assert "promptCacheTtl" not in suggested()
    assert any("--keep-warm" in note for note in tune()["notes"])
    assert suggested("--keep-warm")["promptCacheTtl"] == "5m"
    with pytest.raises(InrunError, match="nothing was written"):
        tune("--keep-warm", "--apply")

    settings(sandbox, "keep_warm = true")
    tune("--apply")
    assert json.loads((sandbox.home / ".claude/settings.json").read_text())["promptCacheTtl"] == "5m"
    assert pointer(Folders.of_user()) is None


def test_tune_takes_the_levers_of_a_running_server(sandbox):
    session("a", PAUSES * 4, life=3600, growth=4000)
    Server(sandbox, "--optimize", "--keep-warm", "--trim-all", "--trim-when", "cold")
    report = inrun_json(sandbox, "tune")
    assert report["hosts"][0]["keep_warm"]["on"]
    assert "5m" in [each["value"] for each in report["suggestions"]]


def test_trimming_takes_from_what_the_hour_would_save(sandbox):
    session("a", [10] * 20 + [400], reads=10, growth=30_000)
    session("b", [10] * 3 + [400] * 3)

    def saved():
        [host] = propose(Folders.of_user(), listed(), options=options).hosts
        return host.trials.saving(Choice(lifetimes={"": 3600})).usd

    options = Options(optimize=True)
    untrimmed = saved()
    options = Options(optimize=True, trim_all=True)
    assert saved() < untrimmed - 250_000 * WRITE


def test_a_trial_of_the_engines_runs_gives_the_replays_own_figures():
    session("a", [10] * 20 + [400] + [10] * 20, reads=10, growth=3000)
    folders, entries = Folders.of_user(), listed()
    [host] = propose(folders, entries).hosts
    variants = [Variant(300, True, cautious) for cautious in (False, True)]
    levers = levers_on(folders, "claude-code", Options(trim_all=True))
    runs = run_engine(entries, levers, variants, PriceList().of, {}, host.trials.served.policies)
    figures = as_recorded("--trim-all")
    assert figures["trims"] and figures["pings"]
    for cautious, expected in ((False, figures), (True, figures["if_refetched"])):
        saving = host.trials.saving(Choice(pings=True, runs=runs, cautious=cautious))
        assert saving.usd == pytest.approx(expected["usd_saved"], abs=1e-4)


def test_opencode_2s_warming_is_written_only_when_named_and_alone(sandbox):
    file = sandbox.write(sandbox.home / ".config/opencode/opencode.json", "{}")
    opencode_session()
    session("a", [400] * 30)
    assert suggested()["warming"] == {"interval": "4 minutes", "duration": "10 minutes"}
    assert "--only warming" in " ".join(inrun("tune").split())
    tune("--apply")
    assert list(json.loads(file.read_text())) == ["provider"]
    tune("--revert")

    assert tune("--apply", "--only", "warming")["applied"]["files"] == [str(file)]
    assert json.loads(file.read_text()) == {"warming": {"interval": "4 minutes", "duration": "10 minutes"}}
    assert "warming" not in suggested()
    tune("--revert")
    assert file.read_text() == "{}"


def test_the_users_own_warming_is_resized_and_keeps_its_prompt(sandbox):
    own = {"prompt": "Say hm", "duration": "5 minutes"}
    sandbox.write(sandbox.home / ".config/opencode/opencode.json", json.dumps({"warming": own}))
    opencode_session()
    assert suggested()["warming"] == {"prompt": "Say hm", "interval": "4 minutes", "duration": "10 minutes"}


def test_opencode_1_has_no_warming(sandbox):
    install(sandbox, "opencode", "1.19.5")
    opencode_session()
    assert "warming" not in suggested()


def test_only_refuses_a_name_that_is_not_suggested_and_writes_nothing(sandbox):
    session("a", [400] * 30)
    with pytest.raises(InrunError, match=r"'warming' names no suggestion.*promptCacheTtl"):
        tune("--apply", "--only", "promptCacheTtl", "--only", "warming")
    assert not (sandbox.home / ".claude/settings.json").exists()
    with pytest.raises(InrunError, match="needs --apply"):
        tune("--only", "promptCacheTtl")
