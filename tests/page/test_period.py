"""A period's report as one file, in Chromium."""

from playwright.sync_api import expect

from tests.cli.test_report_period import MARCH, reading, run
from tests.page.test_page import MARKUP, SECRET, panel
from tests.support.histories import DAY, transcript


def test_the_file_is_redacted_keeps_text_as_text_and_fits_a_phone(page, tmp_path):
    transcript("a", *reading("a", turns=25, gap=600, prompt=f"{MARKUP} {SECRET} {'x' * 100}"))
    transcript("b", *reading("b", -DAY))
    run("report", *MARCH, "--html", file := tmp_path / "march.html")
    assert SECRET not in file.read_text()
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(file.as_uri())
    expect(panel(page, "Dearest sessions")).to_contain_text(MARKUP)
    expect(panel(page, "Cost by day").get_by_role("listitem")).to_have_count(31)
    expect(panel(page, "What would have saved most")).to_contain_text("inrun setup --level lossless")
    expect(panel(page, "Where it went")).to_contain_text("Cache rebuilds")
    expect(page.get_by_label("Summary")).to_contain_text("higher")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
