"""The page in Chromium: served, as a file, and during real runs."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from bench.browser import page_address, post_events
from inrun.probe import Bash, ClaudeCode, Do, OpenCode, Read, Subagent
from inrun.server.address import single_use_address
from inrun.settings import Folders
from tests.conftest import first_always, versions_of
from tests.support.files import source
from tests.support.histories import NOON, SONNET, answer, record_a_saving, transcript, user
from tests.support.server import Server, inrun
from tests.support.trimmed import Trimmed

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>"
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def turns(*calls, start=0):
    """Each call, after the request that made it."""
    request = {"type": "request", "model": SONNET, "usage": {"input": 100_000}}
    return [
        {"id": f"{each['type']}-{n}", "at": NOON + n, **each}
        for n, call in enumerate(calls, start)
        for each in (request, {"type": "call", "tool": call["kind"], **call})
    ]


FAIL_FIX_PASS = turns(
    {"kind": "command", "target": "pytest", "exit_code": 1, "result": "1 failed"},
    {"kind": "edit", "target": "/shop/cart.py", "paths": ["/shop/cart.py"]},
    {"kind": "command", "target": "pytest", "exit_code": 0, "result": "1 passed"},
)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def copied_handoff(page):
    page.get_by_role("button", name="Copy").click()
    expect(panel(page, "Handoff").get_by_role("status")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_the_scrubber_takes_every_panel_to_a_moment_and_a_link_keeps_it(page, address):
    post_events(address, "shop", FAIL_FIX_PASS)
    page.goto(address)
    expect(page.get_by_label("Summary")).to_contain_text("$0.90")
    expect(panel(page, "What failed")).to_contain_text("fixed")

    page.get_by_label("Moment").fill("2")
    expect(page).to_have_url(re.compile("#session=shop&seq=2$"))
    page.reload()
    expect(page.locator("#as-of")).to_contain_text("event 2.")
    expect(page.get_by_label("Summary")).to_contain_text("$0.30")
    expect(panel(page, "What failed")).not_to_contain_text("fixed")
    assert "cart.py" not in copied_handoff(page)

    page.get_by_role("button", name="Play").click()
    expect(page.locator("#position")).to_contain_text("6 of 6")
    expect(panel(page, "Handoff")).to_contain_text("cart.py")


def test_a_busy_stretch_opens_on_zoom_and_keys_reach_each_event(page, address):
    reads = turns(*({"kind": "read", "target": f"/shop/{n}.py"} for n in range(400)), start=3)
    post_events(address, "shop", FAIL_FIX_PASS + reads)
    page.goto(address)
    expect(panel(page, "Handoff")).to_be_visible()
    marks = page.locator("#marks[data-marks]")
    assert int(marks.get_attribute("data-marks")) < 100

    for key, shown in (("f", "exit code 1"), ("ArrowRight", "/shop/cart.py"), ("Shift+ArrowRight", SONNET)):
        page.get_by_role("application").press(key)
        expect(panel(page, "Inspector")).to_contain_text(shown)

    box = marks.bounding_box()
    on_the_reads = box["x"] + box["width"] / 2, box["y"] + box["height"] * 0.22
    page.mouse.move(*on_the_reads)
    expect(page.get_by_role("tooltip")).to_contain_text("reads. Click to open.")
    page.mouse.click(*on_the_reads)
    page.get_by_role("button", name="Zoom in").click()
    page.mouse.click(*on_the_reads)
    expect(panel(page, "Inspector")).to_contain_text(re.compile(r"/shop/\d+\.py"))


def test_an_empty_page_takes_up_the_first_run_and_outlives_a_restart(page, server, address):
    page.goto(address)
    expect(page.get_by_role("status")).to_contain_text("No sessions yet")
    post_events(address, "shop", FAIL_FIX_PASS[:2])
    expect(page.locator("#position")).to_contain_text("2 of 2")

    server.kill()
    expect(page.get_by_role("alert")).to_contain_text("Disconnected")
    server.start("--port", str(urlsplit(address).port))
    post_events(address, "shop", FAIL_FIX_PASS)
    expect(page.locator("#position")).to_contain_text("6 of 6")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_role("link", name="Overview").click()
    expect(panel(page, "Sessions")).to_contain_text("$0.90")
    expect(page.get_by_text("Saved by inrun")).to_be_visible()
    page.goto(f"{address}#session=unknown")
    expect(page.get_by_role("alert")).to_contain_text("unknown")


def test_totals_that_leave_a_model_out_are_marked(page, address):
    record_a_saving(SONNET, "homemade")
    unpriced = {"id": "other", "at": NOON + 9, "type": "request", "model": "homemade", "usage": {"input": 9}}
    post_events(address, "shop", [*FAIL_FIX_PASS, unpriced])
    page.goto(address)
    expect(page.get_by_label("Summary")).to_contain_text("≥ $0.90")
    page.get_by_role("link", name="Overview").click()
    expect(panel(page, "Sessions")).to_contain_text("≥ $0.90")
    expect(page.get_by_text("≥ $0.30")).to_be_visible()


def test_a_report_works_from_a_file_with_markup_as_text_and_no_secret(page, sandbox):
    hostile = f"{MARKUP} {SECRET}"
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": hostile}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": hostile, "is_error": True}
    session = transcript("a", user(hostile), answer("m1", content=[call]), user([result], 2), answer("m2", 3))
    file = sandbox.project / "report.html"
    assert inrun(sandbox, "report", session, "--html", file).exit_code == 0
    assert SECRET not in file.read_text()

    page.goto(file.as_uri())
    panel(page, "What failed").get_by_role("button").click()
    expect(panel(page, "Inspector").locator("pre")).to_contain_text([MARKUP, MARKUP])
    expect(page.locator("img")).to_have_count(0)
    page.get_by_label("Moment").fill("2")
    expect(page.locator("#as-of")).to_contain_text("event 2.")
    page.get_by_role("button", name="Dark theme").click()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_trim_is_shown_with_its_cost_and_gain(page, sandbox):
    talk = Trimmed()
    talk.say()
    talk.trim([talk.read(name) for name in "abc"][:1])
    talk.answer()
    file = sandbox.project / "report.html"
    assert inrun(sandbox, "report", transcript("a", *talk.rows), "--html", file).exit_code == 0
    page.goto(f"{file.as_uri()}#event=8")
    expect(page.get_by_label("Summary")).to_contain_text("Trims1")
    expect(panel(page, "Inspector")).to_contain_text(
        re.compile(r"Trim.*Its rebuild\$0\.00[1-9].*Spared since")
    )


def test_a_report_never_overwrites_a_transcript(sandbox):
    session = transcript("a", user(), answer("m1"))
    before = session.read_text()
    assert "not an .html file" in inrun(sandbox, "report", session, "--html", session).stderr
    assert session.read_text() == before


@pytest.mark.host
@pytest.mark.parametrize("name", first_always("claude", "opencode"))
def test_a_real_run_appears_as_it_happens(name, page, sandbox, model, host_binary):
    binary = host_binary(versions_of(name)[-1])
    host = {"opencode": OpenCode, "claude": ClaudeCode}[name](binary, sandbox, model)
    path = "<img src=x>.py"
    sandbox.write(path, source())
    seen = threading.Event()
    helper = model.script(Bash(f"echo '{MARKUP}'; exit 3"), Do(lambda: seen.wait(60)), "It failed.")
    change = Bash(f"sed -i.old s/value_060/changed/ '{path}'")
    task = model.script(Read(path), Subagent(helper), change, Read(path), "Finished.")
    page.goto(page_address(Server(sandbox, "--optimize", "--host", "all").process))

    with ThreadPoolExecutor() as threads:
        run = threads.submit(host.run, task)
        try:
            expect(page.locator(".lane")).to_contain_text(["1 read", "1 failed"], timeout=60_000)
            marks_so_far = int(page.locator("#marks").get_attribute("data-marks"))
            assert not run.done()
        finally:
            seen.set()
        run.result()

    expect(panel(page, "Handoff")).to_contain_text("Finished.")
    assert int(page.locator("#marks").get_attribute("data-marks")) > marks_so_far
    assert "Finished." in copied_handoff(page)
    panel(page, "What failed").get_by_role("button").click()
    expect(panel(page, "Inspector").locator("pre")).to_contain_text([MARKUP, MARKUP])
    page.get_by_role("button", name="Close").click()
    panel(page, "What cost most").get_by_title(path).first.click()
    panel(page, "Inspector").get_by_title(path).click()
    expect(panel(page, "Inspector").locator(".folded")).to_contain_text("inrun")
    expect(page.locator("img")).to_have_count(0)
    page.get_by_label("Moment").fill("1")
    expect(panel(page, "Handoff")).not_to_contain_text("Finished.")


def test_a_ticket_leads_to_a_page_that_works_after_a_reload(page, address):
    post_events(address, "s", [{"id": "p", "at": NOON, "type": "prompt", "text": "Mend the till"}])
    page.goto(single_use_address(Folders.of_user(), urlsplit(address).port))
    page.reload()
    expect(page.get_by_text("Mend the till").first).to_be_visible()
