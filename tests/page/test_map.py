"""Getting around a session: keys, focus, Back, a phone, labels, growth, and an exported file."""

import re
from functools import partial
from itertools import combinations

import pytest
from playwright.sync_api import expect

from bench.browser import post_events
from tests.page.test_page import FAIL_FIX_PASS, panel, turns
from tests.support.histories import NOON, SONNET, answer, transcript, user
from tests.support.server import inrun
from tests.support.waiting import eventually

READS = [{"kind": "read", "target": f"/shop/a_long_name_{n}.py"} for n in range(20)]
TASK = {"id": "p", "at": NOON - 1, "type": "prompt", "text": "Mend the till and all that belongs to it"}
# Keeps the boxes of the text that stands on each canvas.
NOTE_TEXT = """
const { fillText, scale } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.scale = function (...by) {
  this.canvas.boxes = [];
  scale.apply(this, by);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  const size = this.measureText(text);
  const [left, top] = [x - size.actualBoundingBoxLeft, y - size.actualBoundingBoxAscent];
  const [right, bottom] = [x + size.actualBoundingBoxRight, y + size.actualBoundingBoxDescent];
  this.canvas.boxes.push({ text, left, top, right, bottom });
  fillText.call(this, text, x, y);
};
"""


@pytest.fixture
def shop(address):
    """Event 1 is the prompt, 3 the failure, and each odd one from 9 a read."""
    post_events(address, "shop", [TASK, *FAIL_FIX_PASS, *turns(*READS, start=3)])
    return f"{address}#session=shop"


def has_chosen(page, seq):
    expect(panel(page, "Inspector")).to_contain_text(re.compile(rf"· event {seq}(?!\d)"))


def test_keys_start_from_the_moment_focus_returns_and_back_undoes_a_choice(page, shop):
    page.goto(shop)
    expect(panel(page, "Handoff")).to_be_visible()
    entries = page.evaluate("history.length")
    for moment in "30", "25", "20":
        page.get_by_label("Moment").fill(moment)
        expect(page).to_have_url(re.compile(f"seq={moment}$"))
    assert page.evaluate("history.length") == entries

    the_map = page.get_by_role("application")
    the_map.press("ArrowLeft")
    has_chosen(page, 19)
    page.get_by_label("Moment").fill("30")
    the_map.press("ArrowRight")
    has_chosen(page, 31)
    page.go_back()
    has_chosen(page, 19)
    page.keyboard.press("Escape")
    expect(panel(page, "Inspector")).to_have_count(0)
    expect(the_map).to_be_focused()

    line = panel(page, "What failed").get_by_role("button").first
    line.press("Enter")
    has_chosen(page, 3)
    expect(page.locator("aside :focus")).to_contain_text("pytest")
    page.keyboard.press("Escape")
    expect(panel(page, "Inspector")).to_have_count(0)
    expect(line).to_be_focused()


def test_on_a_phone_a_tap_opens_the_inspector_and_a_swipe_scrolls(browser, shop):
    with browser.new_page(viewport={"width": 390, "height": 640}, has_touch=True, is_mobile=True) as page:
        page.goto(shop)
        expect(panel(page, "Handoff")).to_be_visible()
        assert page.get_by_role("heading", level=1).bounding_box()["width"] > 200
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        box, touch = page.locator("#marks").bounding_box(), page.context.new_cdp_session(page)
        for kind, rise in ("touchStart", 0), ("touchMove", 40), ("touchMove", 80), ("touchCancel", None):
            fingers = [] if rise is None else [{"x": box["x"] + 99, "y": box["y"] + 30 - rise}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        page.wait_for_function("() => scrollY > 0")

        page.locator(".lane").tap()
        expect(panel(page, "Inspector").get_by_role("heading").first).to_be_in_viewport()
        page.get_by_role("button", name="Close").tap()
        expect(page.locator(".lane")).to_be_in_viewport()


def test_labels_never_print_over_each_other(page, address):
    calls = [{"kind": kind, "target": f"/shop/{kind}ing.py"} for kind in ("read", "edit", "command")]
    events = [
        event | {"agent": f"helper-{lane}", "at": NOON + 90_000 * lane}
        for lane in range(7)
        for event in turns(*calls, start=3 * lane)
    ]
    post_events(address, "shop", [TASK, *events])
    page.add_init_script(NOTE_TEXT)
    page.goto(address)
    expect(panel(page, "Handoff")).to_be_visible()
    for width in 1440, 900, 320:
        page.set_viewport_size({"width": width, "height": 820})
        page.wait_for_function("() => marks.width === marks.clientWidth")
        for boxes in page.locator(".surface canvas").evaluate_all("(all) => all.map((each) => each.boxes)"):
            assert len(boxes) > 1
            for a, b in combinations(boxes, 2):
                is_beside = a["right"] <= b["left"] or b["right"] <= a["left"]
                assert is_beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"], (a, b)


def test_a_map_that_grew_with_late_and_changed_events_is_the_one_that_a_reload_draws(page, address):
    running = {"id": "c", "at": NOON + 3.5, "type": "call", "tool": "shell", "kind": "command"}
    many = turns(*READS * 15, start=4)
    post_events(address, "shop", [*FAIL_FIX_PASS, running | {"state": "running"}, *many])
    page.goto(address)
    expect(page.locator("#position")).to_contain_text("607 of 607")
    late = {"id": "late", "at": NOON + 100.5, "agent": "helper", "type": "request", "model": SONNET}
    post_events(address, "shop", [running | {"exit_code": 2}, late | {"usage": {"input": 9}}])
    expect(page.locator("#position")).to_contain_text("608 of 608")
    post_events(address, "shop", [late | {"usage": {"input": 190_000}}, *turns(READS[0], start=9000)])

    def drawn():
        expect(page.locator("#as-of")).to_contain_text("event 610.")
        pictures = page.locator(".surface canvas").evaluate_all("(all) => all.map((c) => c.toDataURL())")
        return page.get_by_label("Summary").inner_text(), page.locator(".lanes").inner_text(), pictures

    grown = drawn()
    assert "$91.77" in grown[0]
    page.reload()
    assert drawn() == grown


def test_a_long_session_is_drawn_from_drafts_and_claims_nothing_until_they_are_whole(page, address):
    post_events(address, "shop", [*FAIL_FIX_PASS, *turns(*READS * 30, start=3)])
    held = []

    def hold_whole_events(socket):
        def pass_on(text):
            is_whole = '"events"' in text and '"draft":true' not in text
            held.append(partial(socket.send, text)) if is_whole else socket.send(text)

        socket.connect_to_server().on_message(pass_on)

    page.route_web_socket(re.compile("/stream"), hold_whole_events)
    page.goto(f"{address}#session=shop&event=2")
    expect(page.get_by_label("Summary")).to_contain_text(re.compile(r"\$180\.90.*Failures…"))
    expect(page.get_by_text("This event is still being read")).to_be_visible()
    eventually(lambda: page.title() and len(held) >= 2)  # Playwright takes messages only during a call.
    for send in held:
        send()
    expect(page.get_by_label("Summary")).to_contain_text("Failures1")
    expect(panel(page, "Inspector")).to_contain_text("pytest")


def exported(sandbox, *records):
    file = sandbox.project / "report.html"
    assert inrun(sandbox, "report", transcript("a", user(), *records), "--html", file).exit_code == 0
    return file


def test_a_command_that_only_served_until_it_was_stopped_is_no_failure(page, sandbox):
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "timeout 5 npm run dev"}}
    output = "Exit code 124\nServer listening on http://localhost:3000"
    result = {"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": True}
    file = exported(sandbox, answer("m1", content=[call]), user([result], 121), answer("m2", 122))
    assert '"state":"failed"' in file.read_text()
    page.goto(file.as_uri())
    expect(page.get_by_label("Summary")).to_contain_text("Failures0")
    expect(page.locator(".map .bad")).to_have_count(0)
    red_pixels = """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
      .data.filter((red, at, all) => at % 4 === 0 && red > 200 && all[at + 1] < 60).length"""
    assert page.locator("#marks[data-marks]").evaluate(red_pixels) == 0


def test_a_files_panels_agree_with_its_tiles_wherever_the_scrubber_is_put(page, sandbox):
    file = exported(sandbox, *(answer(f"m{n}", n, usage={"input_tokens": 100_000}) for n in range(1, 300)))
    assert file.stat().st_size < 1_000_000
    page.goto(file.as_uri())
    expect(page).to_have_title("Fix it · inrun")
    slider = page.get_by_label("Moment")

    def moment():
        seq = int(re.search(r"(\d+) of 300", page.locator("#position").inner_text())[1])
        assert f"event {seq}." in page.locator("#as-of").inner_text()
        assert ("Nothing has been billed" in panel(page, "Score and advice").inner_text()) == (seq == 1)
        return seq

    for wanted in 1, 2, 3, 97, 250:
        slider.fill(str(wanted))
        assert wanted <= (reached := moment()) <= wanted * 1.05
    slider.press("ArrowLeft")
    assert moment() < reached
    slider.press("ArrowRight")
    assert moment() == reached
