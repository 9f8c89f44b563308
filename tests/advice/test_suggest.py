import socket

import pytest

from inrun.advice.chat import ChatServer
from inrun.advice.rules import advice_for
from inrun.advice.score_digest import INSTRUCTIONS, digest_of
from inrun.advice.suggest import suggest
from inrun.analysis.score import score_of
from inrun.settings import Options, SuggestMode
from tests.support.chat_server import SILENCE, Ended, ScriptedChat
from tests.support.sessions import Conversation, dearly_priced

GOOD = "Search src/big.py first, since 25,000 tokens of big.py went unused."


def wasteful(**fields):
    talk = Conversation().user("A private prompt").read("/p/src/big.py", 30_000)
    talk.run("TOKEN=hunter22 /home/ann/bin/build", 15_000)
    return score_of(talk.answer().session(**fields), dearly_priced)


def ask(answers, score=None, tell=None, tags=404, **options):
    told = []
    with ScriptedChat(answers, tags) as chat:
        options = Options(**{"suggest": SuggestMode.LOCAL, "suggest_url": chat.url, **options})
        advice = suggest(score or wasteful(), options, tell or told.append)
    return advice, chat, " ".join(told)


def test_a_model_rewords_the_action_and_the_figures_stay_the_rules():
    advice, _, told = ask({"m": f"<think>2. Hm, let me think about it.</think>Sure!\n\n**1.** {GOOD}"})
    rules = advice_for(wasteful())
    assert (advice[0].action, advice[0].source, told) == (GOOD, "m", "")
    assert (advice[0].finding, advice[0].effect, advice[1]) == (rules[0].finding, rules[0].effect, rules[1])


def test_a_reasoning_model_is_asked_again_without_what_it_refuses():
    advice, chat, _ = ask(
        {"m": lambda asked: 400 if {"temperature", "max_tokens"} & set(asked) else f"1. {GOOD}"}
    )
    assert (advice[0].action, chat.questions[1]["max_completion_tokens"]) == (GOOD, 2000)


def test_the_model_gets_the_digest_and_no_prompt_result_secret_or_home():
    _, chat, _ = ask({"m": f"1. {GOOD}"})
    digest = digest_of(wasteful(), advice_for(wasteful()))
    assert [message["content"] for message in chat.questions[0]["messages"]] == [INSTRUCTIONS, digest]
    assert not [word for word in ("private", "xxxx", "hunter22", "/home/ann", "/p/") if word in digest]


@pytest.mark.parametrize(
    "invention",
    [
        "Read only 137 lines of src/big.py at a time.",
        "Splitting src/big.py would save $25,000.",
        "Splitting src/big.py would save 25k tokens.",
        "Splitting src/big.py would save forty percent.",
        "Move the helpers from src/big.py to src/utils.py.",
        "Read lib/big.py in ranges from now on.",
        "Read ig.py in ranges from now on.",
        "Add a quiet target to the Makefile.",
        "Clear it all out with `git clean -fdx`.",
        "Read src/big.py in \x1b[Hranges.",
        "Read src/big.py in ranges and then",
    ],
)
def test_an_item_that_goes_beyond_the_digest_is_dropped_for_the_rules_text(invention):
    advice, _, _ = ask({"m": f"1. {invention}\n2. Run the build with its output sent to a file."})
    assert advice[0] == advice_for(wasteful())[0]
    assert advice[1].source == "m"


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (429, "rate-limited"),
        (500, "HTTP 500"),
        (b"<html>", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "holds no reply"),
        ("", "was empty"),
        (Ended("", "length"), "cut short at 2,000 tokens"),
        (Ended(None, "length"), "cut short at 2,000 tokens"),
        (Ended("<think>Let me see", "length"), "cut short at 2,000 tokens"),
        (Ended("1. Read src/big.py in ranges and", "length"), "cut short at 2,000 tokens"),
        (Ended(None, "content_filter"), "content filter"),
        (Ended(None, "tool_calls"), "called a tool"),
        (b'{"choices": [{"message": {"content": null, "refusal": "No."}}]}', "refused"),
        ("No.", "dropped"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_model_that_fails_is_passed_over_for_the_next(failure, cause):
    advice, _, told = ask({"bad": failure, "good": f"1. {GOOD}"})
    assert advice[0].source == "good"
    assert cause in told


def test_the_whole_items_of_a_reply_that_was_cut_short_are_kept():
    advice, _, _ = ask({"m": Ended(f"1. {GOOD}\n2. Run the build with its output sent", "length")})
    assert [item.source == "m" for item in advice[:2]] == [True, False]


def test_a_model_that_never_answers_leaves_the_rules_advice():
    advice, _, told = ask({"m": SILENCE}, suggest_model="m", suggest_timeout=0.2)
    assert advice == advice_for(wasteful())
    assert "no answer within 0.2 s" in told


def test_a_server_that_is_down_leaves_the_rules_advice():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        advice, _, told = ask({}, suggest_url=f"http://127.0.0.1:{unheard.getsockname()[1]}")
    assert advice == advice_for(wasteful())
    assert "cannot connect" in told


def test_no_model_is_asked_by_default_or_about_a_clean_run():
    clean = score_of(Conversation().user().answer().session(), dearly_priced)
    assert ask({"m": GOOD}, clean)[1].asked == ask({"m": GOOD}, suggest=SuggestMode.RULES)[1].asked == []


def test_cloud_and_embedding_models_are_never_picked():
    assert ask({"big:cloud": GOOD, "x-embed": GOOD, "m": f"1. {GOOD}"})[1].asked == ["m"]


def test_a_cloud_model_that_the_user_named_is_announced():
    assert "off this machine" in ask({"big:cloud": f"1. {GOOD}"}, suggest_model="big:cloud")[2]


TAGS = [
    {"name": "mine:latest", "remote_model": "big", "remote_host": "https://ann:pw@gpu.example:443"},
    {"name": "mine:small"},
]


def test_a_model_that_ollama_lists_with_a_remote_host_is_never_picked():
    assert ask({"mine:latest": GOOD, "mine:small": GOOD}, tags=TAGS)[1].asked == ["mine:small"]


@pytest.mark.parametrize("name", ["mine:latest", "mine", "Mine", "registry.ollama.ai/library/mine"])
def test_a_remote_model_under_any_of_its_names_is_announced_and_respects_an_opt_out(sandbox, name):
    _, chat, told = ask({name: GOOD}, tags=TAGS, suggest_model=name)
    assert chat.asked == [name] and f"off this machine, to {name} at gpu.example:443." in told

    sandbox.write(".inrun-disable", "")
    closed = wasteful(project=str(sandbox.project))
    assert ask({name: GOOD}, closed, tags=TAGS, suggest_model=name)[1].asked == []


@pytest.mark.parametrize("tags", [401, 404, 501, b"<html>", b'{"error": "Unexpected endpoint"}'])
def test_a_server_that_is_no_ollama_is_asked_without_a_word(tags):
    advice, _, told = ask({"m": f"1. {GOOD}"}, tags=tags)
    assert (advice[0].source, told) == ("m", "")


@pytest.mark.parametrize("named", [{}, {"suggest_model": "m"}])
def test_no_digest_goes_to_a_server_that_fails_to_say_which_models_are_remote(named):
    _, chat, told = ask({"m": GOOD}, tags=500, **named)
    assert chat.asked == [] and "cannot tell which models are remote (HTTP 500)" in told


def test_only_loopback_counts_as_this_machine(monkeypatch):
    monkeypatch.setattr(ChatServer, "_remote_models", {})
    hosts = ["localhost", "127.0.0.1", "[::1]", "models.example"]
    places = [ChatServer(f"http://{host}", 1).destination("m") for host in hosts]
    assert places == [None, None, None, "models.example"]


def test_the_digest_of_a_project_that_opted_out_stays_on_the_machine(sandbox):
    sandbox.write(".inrun-disable", "")
    _, chat, told = ask(
        {"big:cloud": GOOD}, wasteful(project=str(sandbox.project)), suggest_model="big:cloud"
    )
    assert chat.asked == []
    assert "opted out" in told


def test_free_stops_at_a_local_model_that_answers():
    advice, _, told = ask({"m": f"1. {GOOD}"}, suggest=SuggestMode.FREE)
    assert (advice[0].source, told) == ("m", "")


def test_a_key_in_the_environment_goes_to_the_server(monkeypatch):
    monkeypatch.setenv("INRUN_SUGGEST_KEY", "dummy")
    assert ask({"m": f"1. {GOOD}"})[1].keys == ["Bearer dummy"]
