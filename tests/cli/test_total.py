"""Each estimate is held against the real bills of the same work, recorded under both settings."""

import json
import os
import time
from contextlib import closing

import pytest
from msgspec import structs

from inrun.advice import total
from inrun.edits import Editor, ListItem, Setting
from inrun.hosts import host_named
from inrun.install.verified import record_verify
from inrun.settings import Folders
from inrun.store import Store
from inrun.store.pings import Outcome, Ping
from inrun.store.requests import LiveSession
from inrun.trace import Carried, SentRequest, Usage
from tests.cli.test_tune import OPUS, inrun, install, session, session_with_extras, settings, tune  # noqa: F401
from tests.support import histories
from tests.support.histories import NOON, answer, record, transcript, user

LATER = time.time() + 3600 - NOON


def overall():
    return json.loads(inrun("savings", "--json"))["overall"]


def estimates():
    return {each["kind"]: each for each in overall()["estimated"]["settings"]}


def entry(name):
    return next(each for each in histories.listed() if each.id.startswith(name))


def bill(name):
    return entry(name).cost_usd


def run(name, prompts, between=lambda step: (), start=LATER):
    """With a warm cache, but for a prompt that has shrunk."""
    records, before = [user(at=start)], 0
    for step, prompt in enumerate(prompts):
        at, read = start + 1 + 10 * step, before if prompt >= before else 0
        if prompt < before:
            records.append(
                record("system", at - 1, subtype="compact_boundary", compactMetadata={"trigger": "auto"})
            )
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": prompt - read,
        }
        call = {"type": "tool_use", "id": f"{name}call{step}", "name": "Bash", "input": {"command": "make"}}
        results = [
            {"type": "tool_result", "tool_use_id": call["id"], "content": each} for each in between(step)
        ]
        records.append(answer(f"{name}{step}", at, usage=usage, model=OPUS, content=[call] * len(results)))
        records += [user(results, at + 1)] * len(results)
        before = prompt
    transcript(name, *records)


def seen_by_the_server(name, carried, pinged=False):
    """Under ids of its own, as Claude Code's mod reports them."""
    with closing(Store(Folders.of_user().database)) as store, store.transaction():
        for each in entry(name).requests:
            sent = SentRequest(f"mod{each.id}", each.at + 2, "", "anthropic", OPUS, each.usage, carried)
            store.requests.add(LiveSession(entry(name).id, "claude-code", "/p/shop"), sent)
            for after in (240, 480) * pinged:
                ping = structs.replace(
                    sent, id=f"{sent.id}+{after}", at=each.at + after, usage=Usage(input=1)
                )
                store.pings.put(Ping(entry(name).id, ping, 0, Outcome.READ))


def an_hours_cache():
    session("a", requests=30, gap=600)
    tune("--apply", "--only", "lifetime")


def test_a_cache_life_saves_what_the_same_work_cost_more_before():
    an_hours_cache()
    assert estimates()["lifetime"]["usd_saved"] == 0
    session("b", requests=30, gap=600, hourly=True, start=LATER)
    found = overall()
    assert found["usd_saved"] == found["estimated"]["usd_saved"] == pytest.approx(bill("a") - bill("b"))
    assert found["measured"]["usd_saved"] == 0
    assert json.loads(inrun("status", "--json"))["overall"] == found
    for command in ((), ("status",), ("savings",)):
        assert f"Saved in all: ${found['usd_saved']:.2f}" in inrun(*command)


def test_a_loss_shows_as_one_and_needs_attention():
    an_hours_cache()
    session("b", requests=30, hourly=True, start=LATER)
    session("c", requests=30, start=100_000)
    assert overall()["usd_saved"] == pytest.approx(bill("c") - bill("b"))
    assert "Lost in all: $" in inrun() and "cost more than it saved" in inrun()


def test_a_session_that_did_not_obey_counts_nothing():
    an_hours_cache()
    session("b", requests=30, gap=600, start=LATER)
    assert (estimates()["lifetime"]["sessions"], overall()["usd_saved"]) == (0, 0)


@pytest.mark.parametrize("end", ["revert", "uninstall", "edit"])
def test_a_setting_stops_counting_when_it_ends_and_keeps_what_it_saved(settings, monkeypatch, end):  # noqa: F811
    an_hours_cache()
    session("b", requests=60, gap=600, hourly=True, start=LATER)
    session("c", requests=30, gap=600, hourly=True, start=100_000)
    ended = NOON + LATER + 30 * 600 - 100
    monkeypatch.setattr(time, "time", lambda: ended)
    if end == "edit":
        settings.write_text(settings.read_text().replace('"1h"', '"5m"'))
    else:
        inrun(*{"revert": ("tune", "--revert"), "uninstall": ("uninstall",)}[end])
    for file in (settings, Folders.of_user().journal / "edits.json"):
        os.utime(file, (ended, ended))
    assert overall()["usd_saved"] == pytest.approx(bill("a") - bill("c"))
    # A later edit of the file does not move the end.
    monkeypatch.setattr(time, "time", lambda: ended + 99_000)
    os.utime(settings, (ended + 9000, ended + 9000))
    assert overall()["usd_saved"] == pytest.approx(bill("a") - bill("c"))


def test_what_pings_keep_warm_is_no_saving_against_an_hours_cache():
    session("a", requests=30, hourly=True)
    tune("--apply", "--only", "lifetime")
    session("b", requests=30, gap=600, hourly=True, start=100_000)
    file = session("c", requests=30, gap=600, hourly=True, start=LATER)
    file.write_text(file.read_text().replace("ephemeral_1h", "ephemeral_5m"))
    seen_by_the_server("c", Carried(), pinged=True)
    found = overall()
    assert found["measured"]["usd_saved"] > 5 * (bill("b") - bill("c"))
    assert found["usd_saved"] == pytest.approx(bill("b") - bill("c"), rel=0.01)


def test_folds_and_a_cache_life_add_up_to_the_difference_of_the_bills():
    an_hours_cache()
    session("b", requests=30, gap=600, hourly=True, start=LATER, growth=3000)
    with closing(Store(Folders.of_user().database)) as store, store.transaction():
        for step, each in enumerate(entry("b").requests):
            sent = SentRequest(
                str(step), each.at, "", "anthropic", OPUS, each.usage, Carried(folded=4000 * step)
            )
            store.requests.add(LiveSession("b", "claude-code", "/p/shop"), sent)
    found = overall()
    assert found["measured"]["usd_saved"] > 0
    assert found["usd_saved"] == pytest.approx(bill("a") - bill("b"), rel=0.001)


def compacting(rereads):
    """The work of `session()`, under a window of 200,000 tokens."""
    prompt, again = 20_000, 0
    for _ in range(120):
        yield prompt
        while again:
            prompt, again = prompt + 10_000, again - 1
            yield prompt
        prompt += 4000
        if prompt > 167_000:
            prompt, again = 30_000, rereads


@pytest.mark.parametrize("rereads", [0, 3])
def test_a_window_is_estimated_on_the_low_side(rereads):
    # The price of a long prompt has changed since NOON.
    session(start=LATER - 100_000)
    tune("--apply")
    run("b", compacting(rereads))
    # Claude Code records no request for a summary.
    real = bill("a") - bill("b") - len(entry("b").compactions) * (165_000 * 0.5 + 4000 * 25) / 1e6
    assert 0.7 * real < estimates()["window"]["usd_saved"] <= real


def test_a_session_beyond_the_window_did_not_run_under_it():
    session()
    tune("--apply")
    run("b", [*compacting(0), 300_000])
    assert (estimates()["window"]["sessions"], overall()["usd_saved"]) == (0, 0)


def test_a_tool_that_is_off_saves_its_size_in_each_request():
    session_with_extras()
    tune("--apply", "--only", "Workflow")
    run("b", [20_000 + 100 * step for step in range(30)])
    size = entry("a").offered["tool:Workflow"]
    assert estimates()["tool"]["billed_tokens_saved"] == pytest.approx(size * (1.25 + 29 * 0.1), abs=1)


def test_an_output_limit_counts_only_what_the_old_one_would_have_let_through():
    run("a", [20_000 + 7000 * step for step in range(30)], lambda _: ["x" * 28_000], start=0)
    tune("--apply", "--only", "output")
    for name, size in (("b", "64"), ("c", "27.3")):
        preview = f"<persisted-output>\nOutput too large ({size}KB). Full output saved to: /x\n{'x' * 1700}"
        run(name, [20_000 + 450 * step for step in range(30)], lambda _, preview=preview: [preview])
        if name == "b":
            assert estimates()["output"]["usd_saved"] == 0
    assert 0.6 < estimates()["output"]["usd_saved"] / (bill("a") - bill("c")) < 0.8


def test_what_the_first_release_wrote_counts_too(settings):  # noqa: F811
    session_with_extras()
    session("b", requests=30, gap=600)
    folders = Folders.of_user()
    deny = ListItem(settings, ("permissions", "deny"), "Gone", marker="Gone")
    changes = [
        Setting(settings, ("promptCacheTtl",), "1h"),
        Setting(settings, ("autoCompactWindow",), 200_000),
        deny,
    ]
    Editor(folders.data).apply("tune", changes)
    (folders.data / "tuned.json").write_text(json.dumps({"claude-code": {"at": time.time(), "settings": []}}))
    session("c", requests=30, gap=600, hourly=True, start=LATER)
    assert {kind: each["usd_saved"] for kind, each in estimates().items()} == {
        "lifetime": pytest.approx(bill("b") - bill("c")),
        "window": 0,
    }
    assert "Not counted: tool:Gone, as the size of tool:Gone is not known." in inrun("savings")


def opencode_pausing(name, start, hits):
    reads = [49_000 * (hits and step > 0) for step in range(30)]
    answers = [
        histories.opencode_answer(
            start + 1 + 600 * step,
            tokens={"input": 0, "output": 9, "cache": {"read": read, "write": 50_000 - read}},
        )
        for step, read in enumerate(reads)
    ]
    prompt = histories.opencode_prompt(at=start)
    histories.opencode_database(histories.opencode_session(name, prompt, *answers, at=start))


def test_an_hours_cache_on_opencode_is_charged_though_its_history_hides_that():
    opencode_pausing("ses_a", 0, False)
    tune("--apply")
    opencode_pausing("ses_b", LATER, True)
    assert estimates()["lifetime"]["billed_tokens_saved"] == 30 * 62_500 - 100_000 - 29 * (4900 + 2000)


def test_opencodes_warming_is_charged_the_pings_that_its_history_leaves_out(sandbox):
    install(sandbox, "opencode", "2.2.5")
    opencode_pausing("ses_a", 0, False)
    predicted = tune("--apply", "--only", "warming")["suggestions"]
    (warming,) = (each for each in predicted if each["kind"] == "warming")
    opencode_pausing("ses_b", LATER, True)
    saved = estimates()["warming"]["usd_saved"]
    assert saved == pytest.approx(warming["saved_usd"], rel=0.05)
    assert saved < 0.9 * (bill("ses_a") - bill("ses_b"))


def test_a_long_history_gets_the_last_total_with_its_time(monkeypatch):
    monkeypatch.setattr(total, "_FEW_BYTES", 0)
    an_hours_cache()
    assert "not worked out yet: run `inrun savings`" in inrun()
    first = overall()
    assert total.total(Folders.of_user()) == first
    session("b", requests=30, gap=600, hourly=True, start=LATER)
    kept = total.total(Folders.of_user())
    assert kept["outdated_since"] and kept["usd_saved"] == first["usd_saved"]
    assert "`inrun savings` brings it up to date" in inrun("status")
    assert total.total(Folders.of_user(), wait=True)["usd_saved"] > 0


def test_alone_it_names_each_problem_with_its_fix(sandbox):
    folders = Folders.of_user()
    an_hours_cache()
    assert "Nothing needs your attention" in inrun()
    hooks = host_named("claude-code").hooks(folders)
    hooks.install()
    hooks.file.write_text(hooks.file.read_text() + "# edited\n")
    record_verify(folders, "claude-code", sandbox.bin / "claude", "2.1.358", passed=False)
    said = inrun()
    assert "The server is not running, so no request is shortened. Run `inrun setup`." in said
    assert f"{hooks.file} is out of date" in said
    assert "OpenCode has no hooks of inrun's. Run `inrun setup`." in said
    assert "verify of claude-code failed" in said
    sandbox.write(folders.settings, "optimize = 7")
    assert inrun().count("optimize cannot be 7") == 1


def test_a_look_between_the_record_and_the_edit_does_not_end_a_setting(settings):  # noqa: F811
    an_hours_cache()
    editor = Editor(Folders.of_user().journal)
    patches = editor.patches("tune")
    editor.undo("tune")
    assert estimates()["lifetime"]["until"]
    editor.apply("tune", patches)
    assert estimates()["lifetime"]["until"] is None


def test_status_names_the_level_in_force(sandbox):
    assert "Level: none." in inrun("status")
    sandbox.write(Folders.of_user().settings, "optimize = true\ntrim_all = true")
    assert json.loads(inrun("status", "--json"))["level"] == "balanced"


def test_summaries_turned_off_are_named_and_given_no_figure():
    inrun("install-preload")
    assert "Not counted: agent summaries turned off" in inrun()
    assert overall()["usd_saved"] == 0
