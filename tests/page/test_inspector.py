"""The inspector and the lists that lead to it, on the live page and in an exported file."""

import re
from datetime import datetime

import pytest
from playwright.sync_api import expect

from bench.browser import page_address, post_events
from tests.conftest import entered_sandbox
from tests.history.test_delegations import called, launched, notification
from tests.page.test_page import MARKUP, SECRET, panel, turns
from tests.support.corpus import corpus  # noqa: F401
from tests.support.histories import DAY, NOON, answer, session_id, transcript, user
from tests.support.server import Server, inrun, inrun_json
from tests.support.waiting import eventually

CAUSE = "FAILED tests/test_cart.py::test_total - assert 3 == 4"
NOISE = "collecting one more item\n" * 100
REPORT = f"All tests pass. {MARKUP} {SECRET}\n{NOISE}Its last words."
# The number of the test run that fails and is then fixed.
FIXED = 5


def a_session_of_two_days():
    def command(name, at, line, output, failed=False):
        return called(name, "Bash", at, "Exit code 1\n" * failed + output, failed=failed, command=line)

    def cached(name, at, how):
        return answer(name, at, output=at // 100, usage={f"cache_{how}_input_tokens": 200_000})

    edit = {"file_path": "/p/shop/cart.py", "old_string": "3", "new_string": "the mended sum"}
    slips = [row for n in range(4) for row in command(f"s{n}", 10 + n, f"cat {n}", "No such file", True)]
    return transcript(
        "a",
        user(),
        *command("lint", 1, "ruff check", "Found 1 error.", True),
        *command("red", 2, "pytest", f"{NOISE}In the middle.\n{CAUSE}\n{NOISE}1 failed in 1s", True),
        *called("fix", "Edit", 3, "The file has been updated.", **edit),
        *command("green", 4, "pytest", "1 passed in 1s"),
        *slips,
        *command("again", 15, "cat 3", "It is here now."),
        *launched(at=20, description="Find the bug"),
        user(notification("a1", "completed", REPORT), 20 + 1500),
        cached("warm", 1600, "creation"),
        cached("hit", 1601, "read"),
        user("Go on", 1601 + DAY - 1),
        cached("cold", 1601 + DAY, "creation"),
    )


def exported(sandbox, session):
    file = sandbox.project / "report.html"
    assert inrun(sandbox, "report", session, "--html", file).exit_code == 0
    return file


def texts_on_the_map(page):
    """Call it before the page opens. It gives a function that lists what has been drawn."""
    page.add_init_script("""
        const draw = CanvasRenderingContext2D.prototype.fillText;
        window.drawn = [];
        CanvasRenderingContext2D.prototype.fillText = function (...given) {
          drawn.push(given[0]);
          draw.apply(this, given);
        };""")
    return lambda: page.evaluate("drawn")


def heading(page):
    return panel(page, "Inspector").get_by_role("heading", level=2)


@pytest.fixture(scope="module")
def recorded(session_sandbox):
    """One history for the tests that only read: its two addresses, and what `inrun report` says."""
    with entered_sandbox() as sandbox:
        session = a_session_of_two_days()
        yield {
            "live": f"{page_address(Server(sandbox).process)}#session={session_id('a')}",
            "exported": f"{exported(sandbox, session).as_uri()}#session={session_id('a')}",
            "report": inrun_json(sandbox, "report", session),
        }


@pytest.fixture(params=["live", "exported"])
def link(request, recorded):
    return recorded[request.param]


def test_a_failure_tells_its_cause_and_leads_to_its_fix_and_pass_once_they_have_happened(page, link):
    page.goto(link)
    inspector = panel(page, "Inspector")
    page.get_by_role("application").press("f")
    expect(inspector).to_contain_text("Open. This check has not passed since.")
    page.get_by_role("application").press("f")
    expect(inspector).to_contain_text("Fixed.")
    expect(inspector.locator(".cause")).to_contain_text(CAUSE)
    expect(inspector).to_contain_text("Cut at “…”.")

    inspector.get_by_role("group", name="The pass").get_by_role("button").click()
    expect(inspector).to_contain_text("1 passed")
    inspector.get_by_role("group", name="It got past").get_by_role("button").click()
    inspector.get_by_role("group", name="The fix").get_by_role("button").click()
    expect(heading(page)).to_have_text("Edit cart.py")

    page.goto(f"{link}&event={FIXED}&seq={FIXED + 2}")
    expect(inspector).to_contain_text("Open at this moment.")
    expect(inspector).not_to_contain_text(re.compile("Fixed|The fix|The pass"))


def test_what_failed_lists_all_with_the_open_ones_first(page, link):
    page.goto(link)
    outcomes = panel(page, "What failed").get_by_role("button").locator("b")
    expect(outcomes).to_have_text(["open", *["redone"] * 4, "fixed"])
    panel(page, "What failed").get_by_role("button", name="redone").first.click()
    expect(panel(page, "Inspector")).to_contain_text("Redone. Another try got past it.")
    expect(page.get_by_role("group", name="The try that worked")).to_contain_text("cat 3")


def test_a_finding_opens_its_subagent_with_the_whole_prompt_and_answer(page, link):
    page.goto(link)
    panel(page, "Subagent findings").get_by_role("button", name="Slow run").click()
    inspector = panel(page, "Inspector")
    expect(heading(page)).to_have_text("Subagent: Find the bug")
    expect(inspector).to_be_in_viewport()
    expect(inspector.locator("pre")).to_have_text([REPORT.replace(SECRET, "[redacted]"), "Report the bug"])
    for words in "Statecompleted", "Took25 min", "Slow run", "could not be checked":
        expect(inspector).to_contain_text(words)
    expect(inspector).not_to_contain_text(re.compile("Async agent launched|Cut|Still running"))

    inspector.get_by_role("button", name="Go to this moment").click()
    expect(inspector).to_contain_text("Still running at this moment.")
    expect(inspector.locator("pre")).to_have_text(["Report the bug"])
    expect(inspector).not_to_contain_text(re.compile("completed|Took|Answer|Slow run"))


def test_a_rebuild_has_its_pause_and_the_one_cost_of_the_report(page, link, recorded):
    [rebuild] = recorded["report"]["rebuilds"]
    cost = f"${rebuild['cost_usd']:.2f}"
    drawn = texts_on_the_map(page)
    page.goto(link)
    eventually(lambda: f"{cost} rebuilt" in drawn())
    expect(page.get_by_label("Summary")).to_contain_text(f"cost {cost}")
    lead = panel(page, "What cost most").get_by_role("button", name="Cache rebuilt")
    expect(lead).to_contain_text(cost)
    lead.click()
    expect(panel(page, "Inspector")).to_contain_text("Idle for 1 d; the cache lasts 5 min")
    assert re.findall(r"\$[\d.]+", panel(page, "Inspector").inner_text()) == [cost]


def test_times_carry_their_day_in_a_session_that_spans_days(page, link):
    first, last = (f"Mar {datetime.fromtimestamp(at).day}," for at in (NOON, NOON + 1601 + DAY))
    drawn = texts_on_the_map(page)
    page.goto(link)
    expect(panel(page, "What failed")).to_contain_text(first)
    expect(page.locator("#position")).to_contain_text(last)
    eventually(lambda: {first, last} <= {text[: len(first)] for text in drawn()})
    panel(page, "What cost most").get_by_role("button", name="Cache rebuilt").click()
    expect(panel(page, "Inspector")).to_contain_text(f"{last} 2026")


def test_a_call_shows_its_whole_input_and_output_when_asked(page, recorded):
    page.goto(f"{recorded['live']}&event={FIXED}")
    inspector, ask = panel(page, "Inspector"), page.get_by_role("button", name="Show the whole")
    expect(ask).to_be_visible()
    expect(inspector).not_to_contain_text("In the middle.")
    ask.click()
    expect(inspector).to_contain_text("In the middle.")
    expect(inspector).not_to_contain_text("Cut at")

    inspector.get_by_role("group", name="The fix").get_by_role("button").click()
    expect(inspector).not_to_contain_text("In the middle.")
    ask.click()
    expect(inspector).to_contain_text("new_string: the mended sum")


def test_a_long_list_of_failures_opens_whole_and_posted_text_says_why_it_is_cut(page, address):
    failures = ({"kind": "command", "target": f"run{n}", "exit_code": 1, "result": NOISE} for n in range(60))
    post_events(address, "shop", turns(*failures))
    page.goto(address)
    page.get_by_role("button", name="Show the other 10").click()
    expect(panel(page, "What failed").get_by_role("button")).to_have_count(60)
    panel(page, "What failed").get_by_role("button").last.click()
    expect(page.locator("#position")).not_to_contain_text("Mar")
    page.get_by_role("button", name="Show the whole").click()
    expect(panel(page, "Inspector").get_by_role("status")).to_contain_text("only excerpts of posted text")


@pytest.mark.thorough
def test_real_sessions_list_every_failure_and_give_a_whole_answer(page, sandbox, corpus):  # noqa: F811
    page.goto(exported(sandbox, next(corpus.rglob("8dff8357*"))).as_uri())
    expect(panel(page, "What failed").get_by_role("button")).to_have_count(5)
    page.goto("about:blank")
    page.goto(f"{exported(sandbox, next(corpus.rglob('4f8f5e9b*'))).as_uri()}#event=194")
    expect(panel(page, "Inspector").locator("pre")).to_have_count(2)
    assert len(panel(page, "Inspector").locator("pre").first.text_content()) == 3852
    expect(panel(page, "Subagent findings")).to_contain_text("The claims of 4 runs could not be checked")
