"""The API on what the real hosts record."""

import re

import pytest

from inrun.probe import Bash, ClaudeCode, Do, OpenCode, Read, Subagent
from tests.support.api import events, get
from tests.support.files import source
from tests.support.server import Server
from tests.support.waiting import eventually

pytestmark = pytest.mark.host


def check_a_run(sandbox, model, host):
    Server(sandbox, "--optimize", "--host", "all")
    file = sandbox.write("a.py", source())
    other = sandbox.write("b.py", source(name="other"))
    during = []

    def look():
        eventually(lambda: get("/sessions")["items"])
        during.extend(eventually(lambda: any(each.get("kind") == "read" for each in events()) and events()))

    child = model.script([Read(file), Read(other)], Read(file), Bash(f"cat {other}"))
    host.run(model.script(Read(file), Do(look), Subagent(child)).prompt)

    def folds():
        return [each for each in events() if each.get("fold")]

    sent = "\n".join([*child.last.texts(), *child.last.results])
    views = set(re.findall(r"\[inrun view (\w+)", sent))
    assert views
    eventually(lambda: len(folds()) == len(views), seconds=15)
    assert all(fold["fold"]["notes"] and fold["fold"]["chars_saved"] > 0 for fold in folds())
    assert all(note in sent for fold in folds() for note in fold["fold"]["notes"])
    assert [each["id"] for each in events()[: len(during)]] == [each["id"] for each in during]
    _, subagent = get("/graph")["agents"]
    assert (subagent["parent"], subagent["state"]) == ("main", "completed")
    assert {fold["agent"] for fold in folds()} == {subagent["id"]}


@pytest.mark.thorough
def test_an_opencode_run_shows_as_it_goes_with_its_subagent_and_the_notes_that_were_sent(
    sandbox, model, opencode_binary
):
    check_a_run(sandbox, model, OpenCode(opencode_binary, sandbox, model))


def test_an_opencode_2_run_shows_as_it_goes_with_its_subagent_and_the_notes_that_were_sent(
    sandbox, model, opencode2_binary
):
    check_a_run(sandbox, model, OpenCode(opencode2_binary, sandbox, model))


def test_a_claude_code_run_shows_as_it_goes_with_its_subagent_and_the_notes_that_were_sent(
    sandbox, model, claude_binary
):
    check_a_run(sandbox, model, ClaudeCode(claude_binary, sandbox, model))
