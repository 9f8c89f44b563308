import sys

import pytest

from tests.support.histories import SONNET, answer, append, record_a_saving, transcript, user
from tests.support.server import inrun, inrun_json

DAY = 86_400


def test_json_has_sessions_and_totals_and_warnings_stay_out_of_it(sandbox):
    append(transcript("a", user(), answer("m1", usage={"cache_read_input_tokens": 1000})), "junk\n")
    report = inrun_json(sandbox, "sessions")
    figures = {"input": 100, "output": 10, "cache_read": 1000, "cache_write": 0, "cost_usd": 0.00075}
    assert figures.items() <= report["totals"].items()
    assert {**figures, "project": "/p/shop", "first_prompt": "Fix it"}.items() <= report["sessions"][
        0
    ].items()
    assert report["bad_lines"] == 1
    assert "Skipped 1 unreadable line" in inrun(sandbox, "sessions").stderr


@pytest.mark.parametrize(
    ("by", "inputs"),
    [
        ("project", {"/p/shop": 200, "/p/blog": 100}),
        ("model", {SONNET: 200, "homemade": 100}),
        ("day", {"2026-03-01": 200, "2026-03-02": 100}),
    ],
)
def test_groups_split_the_total_by_request(sandbox, by, inputs):
    sandbox.env["TZ"] = "UTC"
    transcript("a", answer("m1"), answer("m2", at=DAY, model="homemade"))
    transcript("b", answer("m3", cwd="/p/blog"))
    assert {g[by]: g["input"] for g in inrun_json(sandbox, "sessions", "--by", by)["groups"]} == inputs
    assert all(name in inrun(sandbox, "sessions", "--by", by).stdout for name in inputs)


def test_several_groupings_combine_and_sort(sandbox):
    sandbox.env["TZ"] = "UTC"
    # The first is on a Sunday.
    transcript("a", answer("m1"), answer("m2", at=DAY, model="homemade"), answer("m3", at=2 * DAY, output=50))
    transcript("b", answer("m4", at=31 * DAY, output=1000))

    def groups(*flags):
        found = inrun_json(sandbox, "sessions", *flags)["groups"]
        return [(group.get("week") or group["month"], group.get("model"), group["output"]) for group in found]

    weeks = [
        ("2026-02-23", SONNET, 10),
        ("2026-03-02", SONNET, 50),
        ("2026-03-02", "homemade", 10),
        ("2026-03-30", SONNET, 1000),
    ]
    assert groups("--by", "week", "--by", "model") == groups("--by", "Week,models") == weeks
    assert groups("--by", "week,model", "--sort", "cost") == [weeks[index] for index in (3, 1, 0, 2)]
    assert groups("--by", "month") == [("2026-03", None, 70), ("2026-04", None, 1000)]
    rows = inrun(sandbox, "sessions", "--sort", "cost").stdout.split("\n")[2:4]
    assert [row[0] for row in rows] == ["b", "a"]
    assert "'year' is not one of" in inrun(sandbox, "sessions", "--by", "day,year").stderr


def test_worktrees_are_one_row_and_keep_their_own_groups_in_json(sandbox):
    folders = ["/p/shop", "/p/shop/.worktrees/2"]
    for number, folder in enumerate(folders):
        transcript(str(number), answer(f"m{number}", cwd=folder))
    groups = inrun_json(sandbox, "sessions", "--by", "project")["groups"]
    assert [(group["project"], group["repository"]) for group in groups] == [(f, "/p/shop") for f in folders]
    rows = inrun(sandbox, "sessions", "--by", "project").stdout.split("\n")[2:4]
    assert [row.split()[:2] for row in rows] == [["shop", "2"], ["In", "all"]]
    assert inrun_json(sandbox, "report", "1")["repository"] == "/p/shop"
    record_a_saving(SONNET)
    assert inrun_json(sandbox, "savings")["sessions"][0]["repository"] == "/p/shop"


@pytest.mark.parametrize("command", ["sessions", "report", "tune", "replay", "sources", "agents list"])
def test_1m_is_said_to_be_a_minute_when_nothing_matches(sandbox, command):
    transcript("a", answer("m1"))
    hint, arguments = (
        "--since 1m means a minute ago; for a month, write 1mo.",
        [*command.split(), "--since", "1m"],
    )
    assert hint in " ".join(inrun(sandbox, *arguments).stdout.split())
    assert hint in inrun(sandbox, *arguments, "--json").stderr


def test_an_unknown_model_shows_as_unpriced_and_cost_as_an_estimate(sandbox):
    transcript("a", answer("m1", model="homemade"))
    transcript("b", answer("m2", at=2, output=100_000))
    shown = inrun(sandbox, "sessions").stdout
    assert [line.split("  ")[-1].strip() for line in shown.split("\n")[2:5]] == [
        "unpriced",
        "$1.50",
        "≥ $1.50",
    ]
    assert "estimate at API prices" in shown
    assert "No price is known for homemade" in shown


def test_markup_and_terminal_escapes_print_as_text(sandbox):
    transcript("a", user("[/x] [bold]\x1b[2J", cwd="/p/[red]\x07"), answer("m1", model="[/m]\x1b]0;"))
    shown = inrun(sandbox, "sessions").stdout + inrun(sandbox, "sessions", "--by", "model").stdout
    assert all(text in shown for text in (r"[/x] [bold]\x1b[2J", r"[red]\x07", r"[/m]\x1b]0;"))
    assert not {"\x1b", "\x07"} & set(shown)


def test_a_row_is_one_line_that_fits_and_its_id_tells_it_from_the_others(sandbox):
    for number in range(2):
        path = transcript("a", user("漢字 " * 100, at=number), answer(f"m{number}", at=number))
        path.rename(path.with_stem(f"aaaaaaaa-{number}000-4000-8000-000000000000"))
    rows = inrun(sandbox, "sessions").stdout.split("\n")[2:4]
    assert [(row.split()[0], row[-1]) for row in rows] == [("aaaaaaaa-0", "…"), ("aaaaaaaa-1", "…")]


def test_an_empty_list_says_why(sandbox):
    assert "Found no sessions" in inrun(sandbox, "sessions").stdout
    transcript("a", answer("m1"))
    assert "No session matches" in inrun(sandbox, "sessions", "--project", "blog").stdout


def test_a_second_listing_imports_neither_the_price_list_nor_the_server(sandbox):
    transcript("a", answer("m1"))
    command = [sys.executable, "-X", "importtime", "-m", "inrun", "sessions"]
    first, second = (sandbox.run(command).stderr for _ in range(2))
    assert ("genai_prices" in first, "genai_prices" in second, "aiohttp" in first) == (True, False, False)
