"""The simulated host reports no cache, so with `--trim-all` a batch goes as soon as it is old and large."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.decoder import is_folded, is_trimmed
from tests.support.files import source
from tests.support.server import Server, inrun_json
from tests.support.simulated_opencode import Session

TRIM_ALL = ("--optimize", "--trim-all")
NOTE = "[inrun: trimmed this old input"
REMINDER = "\n<system-reminder>Use tabs.</system-reminder>"
SCRIPT = f"python - <<'END'\n{source(name='script')}END"


@pytest.fixture
def server(sandbox):
    (sandbox.home / ".config/opencode").mkdir(parents=True)
    return Server(sandbox, *TRIM_ALL)


def grow_old(session):
    for _ in range(6):
        session.wait()


def copy_named_in(note):
    return Path(json.loads(re.search('".*"', note)[0]))


def think(session, text, **fields):
    session.use({"type": "reasoning", "text": text, **fields}, session.part("bash", {"command": "true"}, ""))


def work(session):
    """A thought, a write, and a result with a reminder."""
    session.model = {"providerID": "anthropic", "modelID": "claude-opus-5-5"}
    session.say()
    think(session, "Let me see.")
    session.write("b.py", source(name="written"))
    session.bash("make", source(200) + REMINDER)
    grow_old(session)
    return sent(session)


def sent(session):
    return session.calls, session.thoughts


def test_each_kind_of_input_has_a_way_back_that_is_made_again(session, sandbox, server):
    edit = {
        "filePath": session.path("a.py"),
        "oldString": source(name="old"),
        "newString": source(name="new"),
    }
    sandbox.write("same.py", source())
    sandbox.write("formatted.py", source().replace("value_060", "other"))
    session.write("same.py", source())
    session.write("formatted.py", source())
    session.use(session.part("edit", edit, "Edited."))
    session.use(session.part("apply_patch", {"patchText": source(200, "patch")}, "Patched."))
    session.bash(SCRIPT)
    grow_old(session)
    same, formatted, edited, patch, script = (seen.input for seen in session.calls[:5])

    assert same["content"].endswith("The file still holds it.]")
    assert script["command"].startswith(f"python - <<'END'\n{NOTE}")
    assert edited["filePath"] == edit["filePath"]
    notes = formatted["content"], patch["patchText"], script["command"], edited["oldString"]
    files = list(map(copy_named_in, notes))
    texts = [file.read_text() for file in files]
    assert texts[:3] == [source(), source(200, "patch"), SCRIPT]
    assert edit["oldString"] in texts[3]
    assert edit["newString"] in texts[3]
    for file in files:
        file.unlink()
    server.restart("--optimize")
    session.say()
    assert [file.read_text() for file in files] == texts


def test_what_was_sent_stays_in_an_outage_a_new_process_a_fork_and_with_the_flag_off(session, host, server):
    calls, thoughts = before = work(session)
    assert (thoughts, calls[1].input["content"].startswith(NOTE)) == ([], True)
    assert is_trimmed(calls[2].result)
    assert calls[2].result.endswith(REMINDER)
    server.kill()
    for each in (session, session.fork()):
        each.request()
        assert sent(each) == before
    server.start()
    host.restart()
    for each in (session, session.fork()):
        each.request()
        assert sent(each) == before


def test_what_went_out_whole_for_want_of_a_server_stays_whole(session, host, server):
    work(session)
    server.kill()
    host.restart()
    session.request()
    whole = sent(session)
    assert (session.thoughts, session.calls[1].input["content"]) == (["Let me see."], source(name="written"))
    server.start()
    host.restart()
    session.request()
    assert sent(session) == whole


def test_trim_alone_leaves_inputs_thinking_and_results_with_reminders(session, server):
    server.restart("--optimize", "--trim")
    calls, thoughts = work(session)
    assert (thoughts, "[inrun" in str(calls)) == (["Let me see."], False)


def test_a_plugin_that_does_not_say_its_version_is_sent_only_trims_of_results(session, host, sandbox):
    work(session)
    plugin = sandbox.home / ".config/opencode/plugins/inrun.js"
    plugin.write_text(plugin.read_text().replace("major: 1,", ""))
    host.restart()
    session.request()
    assert (session.calls[1].input["content"], is_trimmed(session.calls[2].result)) == (
        source(name="written"),
        True,
    )


@pytest.mark.parametrize(
    ("model", "fields", "left"),
    [
        ("claude-sonnet-4-5", {}, ["0", "2"]),
        ("deepseek-v4", {}, 3 * ["..."]),
        ("gpt-5", {"metadata": {"openai": {"itemId": "rs_1"}}}, ["0", "1", "2"]),
    ],
)
def test_thinking_that_a_provider_may_insist_on_stays(session, model, fields, left):
    session.model = {"providerID": "some", "modelID": model}
    session.say()
    for number in range(3):
        think(session, str(number), **fields)
    session.bash("make", source(200))
    grow_old(session)
    assert (is_trimmed(session.calls[3].result), session.thoughts) == (True, left)


def test_a_call_that_holds_a_note_is_refused_once_the_agent_has_seen_one(session, host):
    def refusal(**args):
        return host.call("tool.execute.before", {"sessionID": session.id}, {"args": args}).get("error")

    made_up = f"{NOTE}, 12 characters. The file still holds it.]"
    assert not refusal(content=made_up)
    work(session)
    for argument in ("content", "newString", "patchText", "command"):
        assert "Give the full text" in refusal(**{argument: f"first\n{made_up}"})
    assert not refusal(content=source())


def test_reading_a_trimmed_write_comes_whole_and_is_a_refetch(session, sandbox):
    work(session)
    assert not is_folded(session.read("b.py"))
    [row] = inrun_json(sandbox, "savings")["models"]
    assert (row["kind"], row["count"], row["refetches"]) == ("trims", 2, 1)


@pytest.mark.parametrize(("options", "goes"), [({}, True), ({"cacheControl": {"ttl": "1h"}}, False)])
def test_ten_idle_minutes_are_cold_unless_a_config_asks_for_an_hour(host, server, sandbox, options, goes):
    os.utime(sandbox.write("opencode.json", json.dumps({"agent": {"build": {"options": options}}})), (1, 1))
    server.restart(*TRIM_ALL, "--trim-when", "cold")
    session = Session(host, seconds_ago=600)
    session.bash("make", source(200))
    grow_old(session)
    assert is_trimmed(session.calls[0].result) == goes
