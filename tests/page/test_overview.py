"""The overview in Chromium. Most tests only read, and share one server and one history."""

import json
import re
import shutil
import socket
import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from bench.browser import page_address
from inrun.settings import Folders
from inrun.store import Store
from inrun.trace.limit_reading import LimitReading
from tests.cli.test_report_period import reading
from tests.conftest import entered_sandbox
from tests.page.test_page import MARKUP, SECRET, panel
from tests.support import rollouts
from tests.support.corpus import corpus  # noqa: F401
from tests.support.histories import (
    DAY,
    NOON,
    SONNET,
    answer,
    opencode_answer,
    opencode_database,
    opencode_prompt,
    opencode_session,
    record_a_saving,
    session_id,
    transcript,
    user,
)
from tests.support.server import Server, inrun_json
from tests.support.waiting import eventually

OLD_SESSIONS = 60


def write_history(sandbox):
    now = time.time() - NOON
    for n in range(OLD_SESSIONS):
        at, folder = -DAY * n, {"cwd": "/p/till" if n % 2 else "/p/shop"}
        transcript(f"c{n:02}", user(f"Task {n}", at, **folder), answer(f"c{n}", at + 1, output=1000 * n))
    transcript(
        "a1", *reading("a1", now - 2 * DAY, turns=25, gap=600, prompt=f"{MARKUP} {SECRET} {'x' * 150}")
    )
    hourly = {"cache_creation": {"ephemeral_1h_input_tokens": 100_000}}
    for name, ago, usage in (("warm", 600, hourly), ("cold", 900, {})):
        written = answer(name, now - ago, usage={"cache_creation_input_tokens": 100_000, **usage})
        transcript(name, user(f"A {name} one", now - ago - 1), written)

    asked = ("Help", "Leave no transcript")
    calls = [{"type": "tool_use", "id": each, "name": "Task", "input": {"prompt": each}} for each in asked]
    title = {"type": "ai-title", "aiTitle": "Titled by Claude Code"}
    transcript("b1", user("First words"), answer("b1", content=calls), title)
    transcript("b1", user("Help", 2), answer("b1-helper", 3), agent="helper")
    database = opencode_database(opencode_session("ses_1", opencode_prompt(), opencode_answer()))
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE session SET title = 'Titled by OpenCode'")
    named = rollouts.event("thread_name_updated", thread_name="Titled by Codex")
    rollouts.write(rollouts.meta(), *rollouts.turn(), rollouts.recorded("r1", 1000), named)

    private = sandbox.write("private/.inrun-disable", "").parent
    transcript("d1", user("Private", now - 5, cwd=str(private)), answer("d1", now - 4, output=10**7))
    record_a_saving(SONNET)
    with closing(Store(Folders.of_user().database)) as store:
        store.limit_readings.add(
            LimitReading("claude-code", "five_hour", 80.9, time.time() + 9000, time.time(), 18_000)
        )


def start_a_folded_run_with_summaries(sandbox):
    """A process that looks like Claude Code, and whose hooks have called the server."""
    pid = sandbox.start(["/bin/bash", "-c", "exec -a claude /bin/sleep 600"]).pid
    note = {"version": "2.1.358", "cwd": str(sandbox.project), "startedAt": time.time() * 1000}
    sandbox.write(sandbox.home / f".claude/sessions/{pid}.json", json.dumps(note))
    with socket.socket(socket.AF_UNIX) as hook:
        hook.connect(str(Folders.of_user().socket))
        hook.sendall(f"GET /status HTTP/1.0\r\nInrun-Pid: {pid}\r\n\r\n".encode())
        hook.recv(1)


@pytest.fixture(scope="module")
def served(browser):
    with entered_sandbox() as sandbox:
        write_history(sandbox)
        address = page_address(Server(sandbox, "--optimize", "--host", "opencode").process)
        start_a_folded_run_with_summaries(sandbox)
        yield SimpleNamespace(sandbox=sandbox, overview=f"{address}#overview")


def rows(page):
    return panel(page, "Sessions").locator("tbody tr")


def test_it_tells_what_was_spent_and_saved_and_what_next_as_the_commands_do(page, served):
    page.goto(served.overview)
    changes = panel(page, "What would have saved most")
    expect(changes).to_contain_text("Loses context")
    report = inrun_json(served.sandbox, "report", "--since", "30d", "--project", "/p/shop")
    summary = page.get_by_label("Summary")
    expect(summary).to_contain_text(f"Spent${report['recorded_usd']:.2f}")
    expect(summary).to_contain_text("Saved by inrun, in all$0.30 measured")
    expect(panel(page, "Cost by day").get_by_role("listitem")).to_have_count(31)
    expect(panel(page, "Where it went")).to_contain_text(
        f"Cache rebuilds${report['parts']['rebuilds']['cost_usd']:.2f}"
    )
    expect(changes.locator(".item > .row > b")).to_have_text([each["title"] for each in report["changes"]])
    expect(panel(page, "Your plan's limits")).to_contain_text(re.compile("Claude Code, 5-hour80%Full by"))

    page.get_by_label("Period of the figures").select_option("All time")
    expect(summary).to_contain_text(f"Sessions{OLD_SESSIONS + 6}")
    expect(page).to_have_url(re.compile("#overview&period=all$"))
    assert SECRET not in page.content() and "Private" not in page.content()
    expect(page.locator("img")).to_have_count(0)


def test_a_running_session_shows_its_cache_and_a_process_what_is_and_is_not_covered(page, served):
    page.goto(served.overview)
    running = panel(page, "Running now")
    # 100,110 tokens, at $6 a million for an hour and at $3.75 for five minutes.
    expect(running.get_by_role("link")).to_have_text(
        [
            re.compile(
                r"A warm onePaused 1\d min.*Cache warm for (50|4\d) min.*next prompt \$0\.60 if cold$"
            ),
            re.compile(r"A cold onePaused.*Cache cold.*next prompt \$0\.38$"),
        ]
    )
    expect(running.get_by_text("Partly covered")).to_have_class("pill warn")
    expect(running).to_contain_text(re.compile(r"Repeated text is folded\. Paid summaries .* are still on"))
    expect(running.locator("code")).to_have_text("inrun setup")
    expect(running).not_to_contain_text("`")

    now = page.wait_for_event("response", lambda response: response.url.endswith("/running")).json()
    now["processes"].append(
        now["processes"][0] | {"pid": 1, "hooks": "n/a", "summaries": "n/a", "covered": True}
    )
    page.route("**/running", lambda route: route.fulfill(json=now))
    page.reload()
    expect(running).to_contain_text(re.compile("0 of 1 fully covered.*Nothing to cover"))


def test_a_projects_dearest_session_is_found_and_back_returns_to_the_place(page, served):
    page.goto(served.overview)
    count = panel(page, "Sessions").get_by_role("status")
    expect(count).to_have_text(str(OLD_SESSIONS + 6))
    expect(rows(page)).to_have_count(50)
    page.get_by_label("Project", exact=True).select_option("till")
    page.get_by_role("button", name="Cost").click()
    expect(rows(page).first).to_contain_text("Task 59")  # The oldest, which the first page did not hold.
    expect(count).to_have_text(f"30 of {OLD_SESSIONS + 6}")
    expect(page).to_have_url(re.compile("#overview&project=%2Fp%2Ftill&sort=cost$"))

    rows(page).last.scroll_into_view_if_needed()
    place = rows(page).last.bounding_box()["y"]
    for leave in (lambda: None, page.reload):
        rows(page).last.get_by_role("link").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Task 1")
        leave()
        page.go_back()
        expect(rows(page)).to_have_count(30)
        expect(panel(page, "Where it went")).to_contain_text("Output")
        eventually(lambda: abs(rows(page).last.bounding_box()["y"] - place) < 2)

    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Search sessions").fill("TITLED by")
    expect(rows(page)).to_have_count(3)
    page.get_by_label("Coding agent").select_option("OpenCode")
    expect(rows(page)).to_have_text([re.compile("Titled by OpenCode")])
    page.get_by_label("Active in").select_option("Last 7 days")
    expect(panel(page, "Sessions")).to_contain_text("No session matches")
    page.goto(f"{served.overview}&sort=size")
    expect(page.get_by_role("alert")).to_contain_text("sort cannot be 'size'")
    page.goto(f"{served.overview}&period=soon")
    expect(page.get_by_role("alert").first).to_contain_text("period cannot be 'soon'")
    page.goto(served.overview.replace("#overview", "#session="))
    expect(page.get_by_role("heading", level=1)).to_have_text("A warm one")


def assert_the_row_and_its_page_agree(page, address, session, title, agents, mark):
    page.goto(f"{address}&search={session}")
    expect(rows(page)).to_have_count(1)
    expect(rows(page).get_by_role("link")).to_have_text(title)
    expect(rows(page)).to_contain_text(session)
    host, count, cost = (rows(page).get_by_role("cell").nth(n).inner_text().strip() for n in (2, 4, 5))
    assert (count, cost.startswith("≥")) == (str(agents), mark)
    rows(page).get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    expect(page.locator(".heading")).to_contain_text(re.compile(f"{host}.*{session}"))
    expect(page.get_by_label("Summary")).to_contain_text(f"Cost{cost}")
    expect(page.get_by_label("Summary")).to_contain_text(f"Agents{count}")


def test_a_row_and_its_page_agree_on_each_host(page, served):
    for session in (
        (session_id("b1"), "Titled by Claude Code", 2, True),
        ("ses_1", "Titled by OpenCode", 1, False),
        (rollouts.uuid(1), "Titled by Codex", 1, False),
    ):
        assert_the_row_and_its_page_agree(page, served.overview, *session)


@pytest.mark.thorough
def test_a_real_row_and_its_page_agree(page, sandbox, corpus):  # noqa: F811
    [file] = corpus.rglob("fe3ed705*.jsonl")
    shutil.copytree(file.parent, sandbox.home / ".claude/projects/skills")
    address = f"{page_address(Server(sandbox).process)}#overview"
    assert_the_row_and_its_page_agree(page, address, file.stem, "collab-dispatch-auto-approve", 15, True)


@pytest.mark.parametrize("width", [320, 900])
def test_a_narrow_window_keeps_name_and_cost_and_the_whole_row_is_a_link(page, served, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(served.overview)
    expect(panel(page, "Where it went")).to_contain_text("Output")
    row = rows(page).filter(has_text="A cold one")
    row.scroll_into_view_if_needed()
    name, cost = row.get_by_role("link").bounding_box(), row.get_by_text("$0.38").bounding_box()
    assert name["width"] > width / 2 and cost["x"] + cost["width"] < width
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.mouse.click(cost["x"] + cost["width"] - 2, cost["y"] + cost["height"] - 2)
    expect(page.get_by_role("heading", level=1)).to_have_text("A cold one")


def test_a_wrong_or_stale_token_gets_a_small_page(page, server, address):
    for wrong in (f"{address}x", address.partition("?")[0], address.replace("token=", "ticket=")):
        assert page.goto(wrong).status == 401
        expect(page.locator("pre")).to_have_text("inrun open")
    page.goto(f"{address}#overview")
    expect(panel(page, "Sessions")).to_contain_text("No sessions yet")
    Folders.of_user().token.unlink()
    server.restart("--port", str(urlsplit(address).port))
    expect(page.locator("pre")).to_have_text("inrun open")
