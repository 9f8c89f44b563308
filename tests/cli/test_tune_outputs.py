"""The limit on tool output of Claude Code and OpenCode, with stand-ins for the hosts."""

import json
from itertools import pairwise

import pytest

from inrun.advice.tune.trials import Choice, Trials
from inrun.history import PriceList, loading
from inrun.history.levers import Variant, levers_on, run_engine
from inrun.hosts.claude.tuning import ClaudeTuning
from inrun.hosts.opencode.tuning import OpenCodeTuning
from inrun.hosts.opencode.tuning_v2 import OpenCode2Tuning
from inrun.settings import Folders, Options, TrimWhen
from tests.cli.test_tune import OLD_SETTINGS, OPUS, settings, suggested, tune  # noqa: F401
from tests.support.histories import answer, listed, transcript, user

LIMIT = "bashOutputMaxChars"


def log(name, chars=20_000):
    return "".join(f"{name} {line}".ljust(99, ".") + "\n" for line in range(chars // 100)).rstrip()


def session(results, tool="Bash", pause_before=None):
    """Thirty short results follow, and the prompt grows by each."""
    records, read, prompt, at = [user()], 0, 20_000, 0
    for step, text in enumerate([*results, *["ok"] * 30]):
        if step == pause_before:
            read, at = 0, at + 7200
        call = {"type": "tool_use", "id": f"c{step}", "name": tool, "input": {"command": f"make {text[0]}"}}
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": prompt - read,
        }
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        records += [
            answer(f"m{step}", at + 1, content=[call], usage=usage, model=OPUS),
            user([result], at + 2, toolUseResult={"stdout": text}),
        ]
        read, prompt, at = prompt, prompt + len(text) // 4 + 10, at + 10
    for before, each in pairwise(records):
        each["parentUuid"] = before["uuid"]
    transcript("a", *records)


def tokens_saved_by_a_limit(**options):
    """Alone, and on top of what the engine does."""
    entries, price_of = listed(), PriceList().of
    levers = levers_on(Folders.of_user(), "claude-code", Options(optimize=True, **options))
    runs = run_engine(entries, levers, [Variant(300)], price_of, {}, {})
    trials = Trials(ClaudeTuning(None), entries, price_of, 0, with_outputs=True)
    cases = (each.cases(Choice(output_limit=8000))[0] for each in (trials, trials.given(Choice(runs=runs))))
    key = entries[0].id
    return [case.now[key].cost.billed_tokens - case.then[key].cost.billed_tokens for case in cases]


def test_only_naming_writes_it_and_a_revert_takes_it_back(settings):  # noqa: F811
    session([log(name) for name in "abc"])
    (output,) = (each for each in tune("--apply")["suggestions"] if each["kind"] == "output")
    assert (output["setting"], output["now"], output["value"]) == (LIMIT, 30_000, 16_000)
    assert 0 < output["saved_pct_low"] < output["saved_pct_high"]
    assert output["price"].startswith("3 command output(s)")
    assert LIMIT not in settings.read_text()

    tune("--apply", "--only", "output")
    assert json.loads(settings.read_text())[LIMIT] == 16_000
    assert LIMIT not in suggested()
    tune("--revert")
    assert settings.read_bytes() == OLD_SETTINGS.encode()


def test_another_tools_results_get_no_limit():
    session([log(name) for name in "abc"], tool="mcp__zoo__feed")
    assert LIMIT not in suggested()


def test_a_session_is_read_again_only_when_it_has_changed(monkeypatch):
    session([log("a")])
    first = tune()
    with monkeypatch.context() as unread:
        unread.setattr(loading, "load", lambda *_, **__: pytest.fail("It was read."))
        assert tune() == first
    session([log("a"), log("b")])
    assert any(each["price"].startswith("2 command") for each in tune()["suggestions"])


def test_a_trimmed_result_saves_only_until_its_trim():
    session([log(name) for name in "abcdef"], pause_before=20)
    alone, on_top = tokens_saved_by_a_limit(trim_all=True, trim_when=TrimWhen.COLD)
    cut = (len(log("a")) - 2250) / 4
    # Each is written once, and read until the pause.
    assert on_top == pytest.approx(sum(cut * (1.25 + 0.1 * (18 - step)) for step in range(6)), rel=0.01)
    assert alone == pytest.approx(on_top + 6 * cut * (1.25 + 0.1 * 15), rel=0.01)


def test_a_folded_result_is_not_saved_again_and_its_preview_costs_more():
    session([log("a"), *["ok"] * 3])
    one, _ = tokens_saved_by_a_limit()
    session([log("a"), *["ok"] * 2, log("a")])
    alone, on_top = tokens_saved_by_a_limit()
    assert alone > 1.8 * one
    assert 0.9 * one < on_top < 0.97 * one


@pytest.mark.parametrize(
    ("chosen", "variable", "now"),
    [
        (1000, "", 4000),
        (10**6, "", 128_000),
        ("8000", "", 30_000),
        (None, "9000", 9000),
        (None, "90000", 30_000),
        (20_000, "9000", 20_000),
    ],
)
def test_claude_codes_limit_now(settings, chosen, variable, now):  # noqa: F811
    settings.write_text(json.dumps({LIMIT: chosen, "env": {"BASH_MAX_OUTPUT_LENGTH": variable}}))
    assert ClaudeTuning(None).output().now == now


@pytest.mark.parametrize(("tuning", "now"), [(OpenCodeTuning, 9000), (OpenCode2Tuning, 51_200)])
def test_opencodes_limit_joins_the_last_section_so_as_not_to_hide_it(sandbox, tuning, now):
    folder = sandbox.home / ".config/opencode"
    sandbox.write(folder / "config.json", '{"tool_output": {"max_bytes": 9000}}')
    file = sandbox.write(folder / "opencode.json", '{"tool_output": {"max_lines": 500}}')
    sandbox.write(folder / "opencode.jsonc", "{}")
    dial = tuning().output()
    assert (dial.now, dial.changes(8000)[0].path) == (now, file)
