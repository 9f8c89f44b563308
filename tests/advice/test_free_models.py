"""`--suggest free` through the real OpenCode, whose free provider is pointed at a scripted server."""

import json

import pytest

from inrun.advice.rules import advice_for
from inrun.advice.score_digest import digest_of
from inrun.advice.suggest import suggest
from inrun.analysis.score import score_of
from inrun.errors import InrunError
from inrun.hosts.opencode.free_models import FreeModels
from inrun.settings import Options, SuggestMode
from tests.support.chat_server import Ended, ScriptedChat
from tests.support.sessions import Conversation, dearly_priced

ACTION = "Send the output of `make` to a file and search it for errors."


@pytest.mark.host
@pytest.mark.thorough
def test_free_moves_past_a_rate_limit_and_gives_opencode_only_the_digest(
    sandbox, opencode_binary, monkeypatch
):
    score = score_of(Conversation().user().run("make", 30_000).answer().session(), dearly_priced)
    told = []
    with (
        ScriptedChat({"local": 500}) as local,
        ScriptedChat({"b-busy": 429, "b-cut": Ended("", "length"), "c-fine": f"1. {ACTION}"}) as zen,
    ):
        free, paid = {"cost": {"input": 0, "output": 0}}, {"cost": {"input": 1, "output": 1}}
        models = {"a-paid": paid, "b-busy": free, "b-cut": free, "c-fine": free}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": zen.url, "apiKey": "dummy"},
            "models": models,
            "whitelist": list(models),
        }
        notes = sandbox.write(sandbox.home / "notes.md", "PRIVATE notes")
        config = {"provider": {"opencode": provider}, "permission": "allow", "instructions": [str(notes)]}
        sandbox.write(sandbox.home / ".config/opencode/opencode.json", json.dumps(config))
        sandbox.write(sandbox.home / ".config/opencode/AGENTS.md", "PRIVATE memory")
        sandbox.write(sandbox.project / "AGENTS.md", "PRIVATE project")
        sandbox.put_on_path(opencode_binary)
        monkeypatch.setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")
        monkeypatch.chdir(sandbox.project)

        def tell(text):
            told.append((text, len(zen.questions)))

        [item] = suggest(score, Options(suggest=SuggestMode.FREE, suggest_url=local.url), tell)

    assert (item.action, item.source) == (ACTION, "opencode/c-fine"), told
    assert (local.asked, zen.asked) == (["local"], ["b-busy", "b-cut", "c-fine"])
    assert [sent for text, sent in told if "off this machine" in text] == [0, 1, 2]
    assert any(text.startswith("opencode/b-cut: its reply was cut short") for text, _ in told)
    question = zen.questions[-1]
    assert not question.get("tools")
    assert question["messages"][-1]["content"].strip() == digest_of(score, advice_for(score))
    assert "PRIVATE" not in json.dumps(question)
    assert str(sandbox.project) not in json.dumps(question)
    assert not list(sandbox.home.glob(".local/share/opencode/*.db"))


@pytest.mark.host
def test_on_opencode_2_it_says_why_not_and_starts_no_service(sandbox, opencode2_binary):
    with pytest.raises(InrunError, match="OpenCode 2 cannot use your login"):
        FreeModels(str(opencode2_binary), 60).names()
    assert not list(sandbox.home.rglob("service.json"))


@pytest.mark.parametrize(("script", "cause"), [("sleep 60", "no answer within"), ("exit 3", "exited with 3")])
def test_an_opencode_that_hangs_or_fails_is_given_up(sandbox, script, cause):
    binary = sandbox.write("opencode", f"#!/bin/sh\n{script}\n")
    binary.chmod(0o755)
    with pytest.raises(InrunError, match=cause):
        FreeModels(str(binary), 0.2 if "sleep" in script else 60).names()
