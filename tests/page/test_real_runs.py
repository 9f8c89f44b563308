"""The page while the real hosts work."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from inrun.probe import Bash, ClaudeCode, Do, OpenCode, Subagent
from tests.conftest import versions_of
from tests.page.test_following import begin, finish, shows
from tests.page.test_page import panel

pytestmark = pytest.mark.host


class Gate(threading.Event):
    """Holds a script until the test has looked."""

    def step(self):
        return Do(lambda: self.wait(120))


@contextmanager
def running(run, *gates):
    with ThreadPoolExecutor() as threads:
        result = threads.submit(run)
        try:
            yield
        finally:
            for gate in gates:
                gate.set()
        result.result()


@pytest.fixture
def claude(sandbox, model, host_binary):
    return ClaudeCode(host_binary(versions_of("claude")[-1]), sandbox, model)


def test_an_opencode_subagent_shows_live_and_again_after_a_short_run_of_another_host(
    page, address, sandbox, model, claude, opencode_binary
):
    opencode, heading = OpenCode(opencode_binary, sandbox, model), page.locator(".heading")
    second_call, end = Gate(), Gate()
    helper = model.script(Bash("exit 3"), second_call.step(), Bash("true"), end.step(), "It failed once.")
    task = model.script(Subagent(helper), "Finished.")
    page.goto(address)

    with running(lambda: opencode.run(task), second_call, end):
        expect(page.locator(".lane").nth(1)).to_contain_text("1 failed", timeout=60_000)
        expect(heading).to_contain_text("Following")
        claude.run(model.script("A short answer."))
        expect(heading).to_contain_text("Claude Code")
        second_call.set()
        expect(heading).to_contain_text("OpenCode")
        expect(page.locator(".lane").nth(1)).to_contain_text("2 runs")
    expect(panel(page, "Handoff")).to_contain_text("Finished.")
    expect(heading).to_contain_text("Last active")


def test_a_continued_session_takes_over_and_loses_nothing_to_a_restart(page, server, address, model, claude):
    session = claude.run(model.script(Bash("echo one"), "Stopped for now.")).session
    begin(address, "other")
    finish(address, "other")
    page.goto(address)
    shows(page, "Task other")
    server_is_down, call_was_made, end = Gate(), threading.Event(), Gate()
    steps = Bash("echo two"), server_is_down.step(), Bash("echo three"), Do(call_was_made.set), end.step()
    task = model.script(*steps, "Finished.")

    with running(lambda: claude.run(task, args=["--continue"]), server_is_down, end):
        expect(page.locator(".heading")).to_contain_text(session)
        expect(page.locator(".lane")).to_contain_text("2 runs")
        server.kill()
        expect(page.get_by_role("alert")).to_contain_text("Disconnected")
        server_is_down.set()
        assert call_was_made.wait(60)
        server.start("--port", str(urlsplit(address).port))
        expect(page.locator(".lane")).to_contain_text("3 runs")
        expect(page.locator(".heading")).to_contain_text("Following")
    expect(panel(page, "Handoff")).to_contain_text("Finished.")
    expect(page.get_by_role("alert")).to_have_count(0)
