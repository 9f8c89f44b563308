"""Which run the page shows, and what it does while the server is away."""

import re
import time
from urllib.parse import urlsplit

from playwright.sync_api import expect

from bench.browser import post_events
from tests.page.test_page import FAIL_FIX_PASS, panel
from tests.support.histories import NOON, SONNET


def act(address, run, ago=0, **event):
    """Adds an event to the session `run`: a call, unless another is described."""
    event = event or {"type": "call", "tool": "read"}
    post_events(address, run, [{"id": str(time.time_ns()), "at": time.time() - ago, **event}])


def begin(address, run, ago=0):
    act(address, run, ago, type="prompt", text=f"Task {run}")


def finish(address, run, ago=0):
    act(address, run, ago, type="request", model=SONNET, text="Done.", usage={"input": 9})


def shows(page, name):
    expect(page.get_by_role("heading", level=1)).to_contain_text(name)


def listed_as_latest(page, run):
    """The page asks again only when it has dealt with an answer."""
    for _ in range(2):
        with page.expect_response(
            lambda answer: "/sessions?" in answer.url and answer.json()["items"][0]["id"] == run
        ):
            pass


def test_the_latest_run_is_the_one_at_work_and_two_do_not_take_turns(page, address):
    begin(address, "old", ago=9_000_000)
    begin(address, "a", ago=18)
    page.goto(address)
    shows(page, "Task a")
    expect(page).to_have_title("Task a · inrun")
    expect(page.get_by_text("Following", exact=True)).to_be_visible()

    begin(address, "b", ago=17)
    shows(page, "Task b")
    act(address, "a", ago=16)
    listed_as_latest(page, "a")
    assert page.title() == "Task b · inrun"

    finish(address, "b", ago=15)
    act(address, "a", ago=14)
    shows(page, "Task a")
    finish(address, "a", ago=13)
    expect(page.get_by_text("Last active")).to_be_visible()
    act(address, "old")
    shows(page, "Task old")


def test_a_run_that_fell_silent_gives_way(page, address):
    begin(address, "a", ago=200)
    begin(address, "killed", ago=100)
    page.goto(address)
    shows(page, "Task killed")
    act(address, "a")
    shows(page, "Task a")


def test_a_new_run_appears_unless_the_user_is_reading(page, address):
    post_events(address, "shop", FAIL_FIX_PASS)
    page.goto(address)
    expect(page.get_by_text(re.compile("Ended Mar 1, 2026"))).to_be_visible()
    expect(page.get_by_text("Following", exact=True)).to_have_count(0)

    page.locator("#marks").click(position={"x": 600, "y": 5})
    begin(address, "a", ago=9)
    act(address, "a", ago=8)
    shows(page, "Task a")

    page.get_by_label("Moment").fill("1")
    begin(address, "b", ago=7)
    expect(page.get_by_text("A later run: Task b")).to_be_visible()
    shows(page, "Task a")
    page.get_by_role("button", name="Latest").click()
    shows(page, "Task b")

    page.set_viewport_size({"width": 800, "height": 400})
    page.get_by_role("button", name="Copy").scroll_into_view_if_needed()
    begin(address, "c")
    expect(page.get_by_text("A later run: Task c")).to_be_in_viewport()
    shows(page, "Task b")
    page.get_by_role("button", name="Show it").click()
    shows(page, "Task c")


def scrolled_down(page):
    return page.evaluate("() => { scrollTo(0, 300); return scrollY; }")


def test_a_stalled_or_stopped_server_is_noticed_and_the_page_comes_back_as_it_was(page, server, address):
    post_events(address, "shop", FAIL_FIX_PASS)
    page.set_viewport_size({"width": 1280, "height": 500})
    page.goto(address)
    expect(panel(page, "Handoff")).to_contain_text("cart.py")
    assert scrolled_down(page) == 300
    notice = page.get_by_role("alert")

    server.stall()
    expect(notice).to_contain_text("not answering")
    expect(notice).to_be_in_viewport()
    server.wake()
    expect(notice).to_have_count(0)

    server.kill()
    expect(notice).to_contain_text("Disconnected")
    page.get_by_label("Moment").fill("2")
    place = page.evaluate("scrollY")
    server.start("--port", str(urlsplit(address).port))
    expect(page.locator("#as-of")).to_contain_text("event 2.")
    expect(panel(page, "Handoff")).not_to_contain_text("cart.py")
    expect(notice).to_have_count(0)
    assert page.evaluate("scrollY") == place > 0


def test_the_overview_keeps_its_list_and_place_through_a_restart(page, server, address):
    for number in range(20):
        post_events(address, f"s{number}", [{"id": "p", "at": NOON, "type": "prompt", "text": "Old task"}])
    page.set_viewport_size({"width": 1280, "height": 400})
    page.goto(f"{address}#overview")
    rows = panel(page, "Sessions").get_by_text("Old task")
    expect(rows).to_have_count(20)
    expect(page.get_by_text("Saved by inrun")).to_be_visible()
    assert scrolled_down(page) == 300
    first_row = rows.first.element_handle()

    server.kill()
    expect(page.get_by_role("alert")).to_be_in_viewport()
    server.start("--port", str(urlsplit(address).port))
    expect(page.get_by_role("alert")).to_have_count(0)
    begin(address, "new")
    expect(panel(page, "Sessions")).to_contain_text("Task new")
    assert first_row.evaluate("(row) => row.isConnected")
    assert page.evaluate("scrollY") >= 300
