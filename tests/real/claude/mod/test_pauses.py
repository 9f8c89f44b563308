"""The status line and `--keep-warm`, in the terminal."""

import re
from contextlib import closing

import pytest

from bench.mods import install_mod
from inrun.hosts.claude.runner import ClaudeCode
from inrun.prices import price_of
from inrun.probe import Bash, Read
from inrun.settings import Folders
from inrun.store import Store
from inrun.store.pings import Outcome
from tests.real.claude.clock import Clock
from tests.real.claude.mod.trimming import WHEN_COLD, ageing, batches, bulk
from tests.real.claude.rig import WitnessingModel
from tests.real.claude.terminal import Terminal
from tests.support.server import inrun, inrun_json
from tests.support.waiting import eventually

CALL_COUNTER = """const routes = [];
export function register(on) {
  on("http.fetch", async ($, e, next) => {
    if (e.url.startsWith("http://inrun/")) routes.push(e.url.split("/").at(-1));
    await $.fs.write(`${await $.session.root()}/routes`, routes.join(" "));
    return next(e);
  });
}"""


@pytest.fixture
def clock(sandbox):
    return Clock(sandbox)


@pytest.fixture
def witness(sandbox, clock):
    with WitnessingModel(sandbox, clock) as model:
        yield model


def shown_usd(terminal, words):
    return float("".join(eventually(lambda: re.search(rf"{words} (-?)\$([\d.]+)", terminal.screen)).groups()))


def saved_usd(rig):
    return pytest.approx(inrun_json(rig.sandbox, "savings")["totals"]["usd_saved"], abs=0.0006)


def billed_usd(request):
    return request.usage.billed_input * price_of(request.body["model"], "anthropic").input


def test_the_line_goes_cold_and_names_the_cost_of_the_rebuild_after_its_trim(rig, clock, file):
    rig.inrun.restart(*WHEN_COLD)
    rig.host.configure({"statusLine": {"type": "command", "command": "echo my own line"}})
    terminal = Terminal(rig)
    warm = terminal.play(Read(file), Read(file), *bulk(rig), *ageing(rig)).requests[-1]
    terminal.wait_for(f"inrun: {-(-warm.usage.input // 1000)}k tokens · cache warm 5 min")
    assert re.search(r"^ *my own line *$", terminal.screen, re.MULTILINE)

    clock.advance(301)
    foretold = shown_usd(terminal, "cache cold, next prompt")
    script = terminal.play()
    [rebuild] = script.requests
    assert batches(script) and rebuild.usage.input < 0.8 * warm.usage.input
    assert not rebuild.usage.cache_read and not rig.model.requests_of("warming")
    assert foretold == pytest.approx(billed_usd(rebuild), rel=0.05)
    assert "cache cold" not in rebuild.raw.decode() and "cache warm" not in rebuild.raw.decode()

    terminal.wait_for("cache warm 5 min")
    assert 0.01 < shown_usd(terminal, "saved") == saved_usd(rig)


def test_pings_carry_the_cache_through_a_pause_and_a_long_command(rig, clock):
    rig.inrun.restart(*WHEN_COLD, "--keep-warm")
    terminal, pings = Terminal(rig), lambda: rig.model.requests_of("warming")

    def pause_until_a_ping():
        begun = clock()
        clock.advance(275)
        with closing(Store(Folders.of_user().database)) as store:
            eventually(lambda: any(ping.outcome is Outcome.READ for ping in store.pings.since(begun)), 10)
        eventually(lambda: shown_usd(terminal, "saved") == saved_usd(rig), 10)

    before = terminal.play(*bulk(rig, files=1), *ageing(rig), bulk(rig, "new", 5)).requests[-1]
    pause_until_a_ping()
    rig.inrun.restart(*WHEN_COLD, "--keep-warm")
    pause_until_a_ping()
    clock.advance(100)

    gate = rig.sandbox.root / "gate"
    script = rig.model.script(Bash(f"echo >{gate}.near; until [ -e {gate} ]; do sleep 0.1; done"), "Waited.")
    terminal.enter(script.prompt)
    eventually(gate.with_suffix(".near").exists)
    pause_until_a_ping()
    clock.advance(100)
    gate.touch()
    terminal.wait_for("Waited.")

    for request in script.requests:
        assert request.usage.cache_read >= before.usage.input
        assert before.prompt.is_prefix_of(request.prompt) and b"keep-alive" not in request.raw
    [transcript] = rig.sandbox.home.glob(".claude/projects/*/*.jsonl")
    assert "keep-alive" not in transcript.read_text() + terminal.screen
    totals = inrun_json(rig.sandbox, "savings")["totals"]
    assert totals["pings"] == len(pings()) == 3
    billed = sum(ping.usage.billed_input + 5 * ping.usage.output for ping in pings())
    assert -totals["parts"]["pings"] == pytest.approx(billed, abs=1)
    assert totals["parts"]["kept_warm"] == pytest.approx(2 * before.usage.input * (1.25 - 0.05), rel=0.02)

    rig.inrun.kill()
    clock.advance(275)
    eventually(lambda: "inrun:" not in terminal.screen, 10)
    assert len(pings()) == 3


def test_a_resumed_session_on_a_plan_shows_its_cost_at_once_and_then_the_limits(rig, clock):
    rig.inrun.restart("--keep-warm")
    rig.host = ClaudeCode(rig.host.binary, rig.sandbox, rig.model, on_a_plan=True)
    rig.model.report_limit("5h", 62, clock() + 4 * 3600)
    rig.model.report_limit("7d", 31, clock() + 48 * 3600)
    session = rig.new_session()
    session.play(*bulk(rig))
    clock.advance(3700)
    install_mod(rig.sandbox, "counter", CALL_COUNTER)
    terminal = Terminal(rig, "--resume", session.id)
    terminal.wait_for("cache cold, next prompt $")

    terminal.play()
    terminal.wait_for("cache warm 60 min")
    terminal.wait_for("5h 62% · week 31%")
    assert [each["percent_used"] for each in inrun_json(rig.sandbox, "limits")["windows"]] == [62, 31]

    routes = rig.sandbox.project / "routes"
    earlier = len(routes.read_text().split())
    requests = terminal.play(*4 * [Bash("true")]).requests
    calls = routes.read_text().split()[earlier:]
    assert [route for route in calls if route != "pause"] == ["sync", "trims", *4 * ["result"], "sync"]
    assert calls.count("pause") <= len(requests)

    clock.advance(3575)
    terminal.wait_for("count against your plan's limits")
    assert "count against" in inrun(rig.sandbox, "status").stdout
    clock.advance(100)
    [request] = terminal.play().requests
    assert request.usage.cache_read > 0.99 * request.usage.input
    assert b"count against" not in request.raw
