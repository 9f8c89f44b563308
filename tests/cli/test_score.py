import json

import pytest

from inrun.advice.rules import advice_for
from inrun.analysis.score import score_of
from inrun.cli.score_text import print_score
from inrun.errors import InrunError
from inrun.settings.loading import load_options
from tests.support.chat_server import ScriptedChat
from tests.support.server import inrun
from tests.support.sessions import Conversation, priced

ACTION = "Turn off the plugins that you do not need."


@pytest.fixture
def printed(capsys):
    def score(talk):
        scored = score_of(talk.session(), priced)
        print_score(scored, advice_for(scored))
        return capsys.readouterr().out

    return score


@pytest.fixture
def transcript(sandbox):
    usage = {"input_tokens": 90_000, "output_tokens": 100}
    message = {"id": "m", "model": "claude-sonnet-4-5", "content": [], "usage": usage}
    record = {"type": "assistant", "uuid": "u", "sessionId": "s", "timestamp": "2026-01-01T00:00:00Z"}
    return str(sandbox.write("s.jsonl", json.dumps({**record, "message": message}) + "\n"))


def test_markup_and_escapes_in_an_offender_print_as_text(printed):
    assert r"[/x]\x1b[2J" in printed(Conversation().user().read("/p/[/x]\x1b[2J", 20_000).answer())


def test_a_clean_run_gets_no_advice_and_says_what_was_left_out(printed):
    text = printed(Conversation().user().answer())
    assert "Score 100 of 100" in text
    assert "No advice" in text
    assert "Writing that stayed is left out: nothing was written." in text


def test_each_metric_says_what_it_measures(printed):
    text = printed(Conversation().user().run("make", 20_000).answer())
    assert "Oversized results: the share of all tool output that came after the first 5,000 tokens" in text


def test_lost_points_without_advice_say_why(printed):
    assert "knows no step that would save enough" in printed(
        Conversation().user().answer().change_prefix().answer()
    )


def test_waste_within_good_values_is_not_said_to_be_there_to_win_back(printed):
    text = printed(Conversation().user().run("make", 5500).answer())
    assert "Score 100 of 100" in text and "make" in text
    assert "no more was wasted than is usual" in text and "up to" not in text


def test_a_session_without_requests_says_so(printed):
    assert "has no score" in printed(Conversation().user())


def test_show_digest_prints_all_that_suggest_sends_and_sends_nothing(sandbox, transcript):
    with ScriptedChat({"m": f"1. {ACTION}"}) as chat:
        arguments, env = ("score", transcript, "--suggest", "local"), {"INRUN_SUGGEST_URL": chat.url}
        shown = inrun(sandbox, *arguments, "--show-digest", env=env).stdout
        assert chat.asked == []
        report = json.loads(inrun(sandbox, *arguments, "--json", env=env).stdout)
    assert shown.strip() == "\n\n".join(message["content"] for message in chat.questions[0]["messages"])
    assert report["metrics"]["tool_overhead"]["win_back"]["cost_usd"] == pytest.approx(0.18)
    assert [(item["action"], item["source"]) for item in report["advice"]] == [(ACTION, "m")]


@pytest.mark.parametrize(("name", "value"), [("suggest_url", "localhost:8080"), ("suggest_timeout", "0")])
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"INRUN_{name.upper()}", value)
    with pytest.raises(InrunError, match=name):
        load_options({})
