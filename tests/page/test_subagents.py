"""A subagent on the page."""

from playwright.sync_api import expect

from tests.history.test_delegations import launched, notification
from tests.page.test_page import panel
from tests.support.histories import session_id, transcript, user


def test_a_background_run_shows_its_own_end_and_that_it_could_not_be_checked(page, request):
    transcript("a", user(), *launched(), user(notification("a1", "completed", "It is in cart.py."), 31))
    page.goto(f"{request.getfixturevalue('address')}#session={session_id('a')}&event=3")
    for words in "completed", "30", "It is in cart.py.", "could not be checked":
        expect(panel(page, "Inspector")).to_contain_text(words)
    expect(panel(page, "Inspector")).not_to_contain_text("Async agent launched")
    expect(panel(page, "Subagent findings")).to_contain_text("The claims of 1 run could not be checked")
    expect(panel(page, "Subagent findings")).not_to_contain_text("Findings in")
