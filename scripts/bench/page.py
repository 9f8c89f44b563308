"""How fast the page opens and scrubs a very long session, and how soon it shows a new call."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import TYPE_CHECKING

from bench.browser import NoBrowserError, chromium, page_address
from bench.figure import Figure
from bench.long_sessions import Transcript
from inrun.probe import Bash, ClaudeCode, Do, OpenCode, ScriptedModel, Step, Subagent, Wait
from inrun.proof import scratch_sandbox, serving

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

_MOST_EVENTS = 100_000
_SHORT, _LONG = 200, 20_000
_MARKS = 10
_LOADS = 3
_FRAMES = 240
_LIVE_CALLS = 6
_TARGET_SECONDS = 3
_TARGET_TIMES_SHORT = 3
_PATIENCE_MS = 600_000
_TARGET_FRAMES_PER_SECOND = 30

_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
# A frame counts only if the page shows the moment that was asked for in the frame before.
_SCRUB = """async (frames) => {
  const slider = document.querySelector("input[type=range]");
  const nextFrame = () => new Promise(requestAnimationFrame);
  const gaps = [];
  let before = await nextFrame();
  for (let frame = 1; frame <= frames; frame++) {
    const moment = Math.floor((slider.max * frame) / (frames + 1));
    slider.value = moment;
    slider.dispatchEvent(new Event("input"));
    let now;
    do now = await nextFrame();
    while (!document.querySelector("#position").textContent.includes(`${moment.toLocaleString("en")} of`));
    gaps.push(now - before);
    before = now;
  }
  return gaps;
}"""
_SHOWN_AT = """(events) => new Promise(function look(done) {
  if (document.querySelector("input[type=range]").max < events) requestAnimationFrame(() => look(done));
  else requestAnimationFrame(() => done(Date.now() / 1000));
})"""
_NOTE_RUNS = """() => {
  window.shown = [];
  new MutationObserver(() => {
    const runs = document.querySelectorAll(".lane")[1]?.title.match(/(\\d+) run/)?.[1] ?? 0;
    while (shown.length < runs) shown.push(Date.now() / 1000);
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


def measure() -> Iterator[Figure]:
    try:
        with chromium() as browser:
            yield from _long_session(browser)
            yield from _new_marks(browser)
            yield _live_marks(browser, "Claude Code", ClaudeCode, "claude")
            yield _live_marks(browser, "OpenCode", OpenCode, "opencode")
    except NoBrowserError as error:
        yield Figure("The page", "not measured", detail=str(error))


def _long_session(browser: "Browser") -> Iterator[Figure]:
    with scratch_sandbox() as sandbox, serving(sandbox) as server:
        session = Transcript(sandbox.home)
        session.grow(_MOST_EVENTS)
        seconds, with_panels = [], []
        for load in range(1 + _LOADS):
            with _new_page(browser) as page:
                if not load:
                    page.goto(f"{page_address(server)}#overview")
                    page.wait_for_selector(f"a[href*='{session.id}']")
                started = time.perf_counter()
                _open(page, page_address(server), session.id, _MOST_EVENTS)
                seconds.append(time.perf_counter() - started)
                page.wait_for_selector("[aria-label=Handoff]")
                with_panels.append(time.perf_counter() - started)
                if load == _LOADS:
                    gaps = page.evaluate(_SCRUB, _FRAMES)
    first = f"indexed, but not yet read; the panels follow at {with_panels[0]:.1f} s"
    later = f"median of {_LOADS}; panels at {median(with_panels[1:]):.1f} s"
    for name, took, detail in ("first opening", seconds[0], first), ("later", median(seconds[1:]), later):
        is_met = took < _TARGET_SECONDS
        yield Figure(f"{_MOST_EVENTS:,} events: {name}", f"{took:.2f} s", "under 3 s", is_met, detail)
    rate = 1000 * len(gaps) / sum(gaps)
    detail = f"{_FRAMES} moments from end to end; p95 frame {quantiles(gaps, n=20)[-1]:.0f} ms"
    is_met = rate >= _TARGET_FRAMES_PER_SECOND
    yield Figure(f"{_MOST_EVENTS:,} events: scrubbing", f"{rate:.0f} frames/s", "at least 30", is_met, detail)


def _new_page(browser: "Browser") -> "Page":
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    page.set_default_timeout(_PATIENCE_MS)
    return page


def _open(page: "Page", address: str, session: str, events: int) -> None:
    """Until the map is painted with every event."""
    page.goto(f"{address}#session={session}", wait_until="commit")
    page.wait_for_selector(f"input[max='{events}']")
    page.wait_for_selector("#marks[data-marks]")
    page.evaluate(_PAINTED)


def _new_marks(browser: "Browser") -> Iterator[Figure]:
    short, long = _mark_delays(browser, _SHORT), _mark_delays(browser, _LONG)
    name, detail = f"A new mark on the page at {_LONG:,} events", f"the slowest of {_MARKS}"
    yield Figure(name, f"{max(long):.2f} s", "under 1 s", max(long) < 1, detail)
    times = median(long) / median(short)
    detail = f"medians {median(long):.2f} and {median(short):.2f} s"
    is_met = times <= _TARGET_TIMES_SHORT
    yield Figure(f"The same, to {_SHORT} events", f"{times:.1f} times", "at most 3", is_met, detail)


def _mark_delays(browser: "Browser", events: int) -> list[float]:
    """From a write to the transcript until the page has painted it."""
    delays = []
    with scratch_sandbox() as sandbox, serving(sandbox) as server, _new_page(browser) as page:
        session = Transcript(sandbox.home)
        session.grow(events)
        _open(page, page_address(server), session.id, events)
        page.wait_for_selector("[aria-label=Handoff]")
        for mark in range(1, 1 + _MARKS):
            time.sleep(0.5 + mark / 100)  # Out of step with the server's looks.
            session.grow(2)
            written = time.time()
            delays.append(page.evaluate(_SHOWN_AT, events + 2 * mark) - written)
    return delays


def _live_marks(browser: "Browser", title: str, runner: type[ClaudeCode | OpenCode], command: str) -> Figure:
    """From the model's answer, which makes a subagent's call, until the page shows that call."""
    answered: list[float] = []
    with scratch_sandbox() as sandbox, ScriptedModel() as model, serving(sandbox) as server:
        step: list[Step] = [Wait(1.2), Do(lambda: answered.append(time.time())), Bash("true")]
        helper = model.script(*(step * _LIVE_CALLS), "Done.")
        with browser.new_page() as page:
            page.goto(page_address(server))
            page.evaluate(_NOTE_RUNS)
            runner(Path(shutil.which(command) or command), sandbox, model).run(
                model.script(Subagent(helper), "Done.")
            )
            page.wait_for_function(f"() => shown.length >= {_LIVE_CALLS}")
            delays = [shown - sent for shown, sent in zip(page.evaluate("shown"), answered, strict=True)]
    detail = f"the slowest of {_LIVE_CALLS}; median {median(delays):.2f} s"
    return Figure(f"A mark appears: {title}", f"{max(delays):.2f} s", "under 1 s", max(delays) < 1, detail)
