"""The provider's rule for thinking blocks, and what each host does under it."""

import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from inrun.probe import BINDING_MODEL, Bash, ClaudeCode, OpenCode, Reply
from inrun.probe.thinking import binds_thinking

BETA = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
DROP = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}


class Chat:
    """Three answers, each with thinking, at messages 1, 3 and 5."""

    def __init__(self, model, name=BINDING_MODEL):
        self.model = model
        self.script = model.script(*(Reply(f"Answer {n}", thinking="Hmm. " * 100) for n in range(5)))
        self.messages = [{"role": "user", "content": self.script.prompt}]
        self.body = {"model": name, "system": "Be brief.", "tools": [{"name": "read"}]}
        for _ in range(3):
            self.ask()

    def ask(self, headers=BETA, **fields):
        body = json.dumps(self.body | {"messages": self.messages} | fields).encode()
        with urlopen(Request(f"{self.model.url}/v1/messages", body, headers)) as response:
            self.messages.append({"role": "assistant", "content": json.load(response)["content"]})
        self.messages.append({"role": "user", "content": "More."})
        return self.model.requests[-1]

    def rejection(self, **options):
        with pytest.raises(HTTPError, match="400") as caught:
            self.ask(**options)
        return json.load(caught.value)["error"]["message"]

    def remove_thinking(self, *numbers):
        for number in numbers:
            del self.messages[number]["content"][0]


@pytest.fixture
def chat(model):
    return Chat(model)


def test_a_changed_message_is_rejected_at_the_next_block_and_uses_up_no_step(chat):
    chat.messages[2]["content"] = "Changed."
    assert chat.rejection().startswith("messages.3.content.0: Invalid `signature` in `thinking` block.")
    assert len(chat.script.requests) == 3
    assert chat.model.requests[-1].usage.input == 0


@pytest.mark.parametrize("change", [{"system": "Be long."}, {"tools": [{"name": "write"}]}])
def test_the_system_prompt_and_the_tools_come_before_every_block(chat, change):
    assert chat.rejection(**change).startswith("messages.1.content.0")


def test_with_drop_block_the_later_thinking_is_lost_and_not_billed(chat):
    chat.messages[2]["content"] = "Changed."
    dropping = chat.ask(thinking=DROP)
    assert dropping.dropped_thinking == ("messages.3.content.0", "messages.5.content.0")
    assert chat.ask(thinking=DROP).dropped_thinking == dropping.dropped_thinking  # new thinking is valid

    del chat.messages[7:]
    chat.remove_thinking(3, 5)
    assert chat.ask().usage.input == dropping.usage.input


def test_drop_block_needs_its_beta_header(chat):
    assert "anthropic-beta" in chat.rejection(headers={}, thinking=DROP)


@pytest.mark.parametrize("numbers", [(1,), (1, 3), (5,), (1, 3, 5)])
def test_thinking_can_be_removed_from_either_end(chat, numbers):
    chat.remove_thinking(*numbers)
    assert chat.ask(thinking=DROP).dropped_thinking == ()


def test_thinking_cannot_be_removed_from_the_middle(chat):
    chat.remove_thinking(3)
    assert chat.rejection().startswith("messages.5.content.0")


def test_a_cache_mark_can_move(chat):
    chat.messages[2]["content"] = [{"type": "text", "text": "More.", "cache_control": {"type": "ephemeral"}}]
    assert chat.ask(thinking=DROP).dropped_thinking == ()


def test_an_older_model_takes_any_change(model):
    assert Chat(model, "claude-sonnet-4-5").ask(system="Be long.", thinking=DROP).dropped_thinking == ()


def test_the_models_that_have_the_rule():
    assert all(map(binds_thinking, ["claude-fable-5-1", "claude-opus-5-6", "claude-haiku-6-20270101"]))
    assert not any(map(binds_thinking, ["claude-opus-5", "claude-opus-5-20260101", "claude-mythos-5-1"]))


def think_then_resume(host, args=(), change=lambda: None):
    """The requests of a resumed session after a change to what came before its thinking."""
    steps = [Reply(calls=[Bash("echo one")], thinking="First."), Reply("Done.", thinking="Second.")]
    run = host.run(host.model.script(*steps))
    assert any(block.kind == "thinking" for block in host.model.requests[-1].prompt.blocks)
    assert not any(each.rejection or each.dropped_thinking for each in host.model.requests)
    host.model.requests.clear()
    change()
    assert host.run(host.model.script("Resumed."), resume=run.session, args=args).text == "Resumed."
    return host.model.requests


@pytest.mark.host
@pytest.mark.parametrize(
    "binary", ["opencode2_binary", pytest.param("opencode_binary", marks=pytest.mark.thorough)]
)
def test_opencode_asks_to_drop_thinking_whose_prefix_changed(request, binary, sandbox, model):
    config = {"agent": {"other": {"mode": "primary", "prompt": "You are another."}}}
    host = OpenCode(request.getfixturevalue(binary), sandbox, model, model_id=BINDING_MODEL, config=config)
    [resumed] = think_then_resume(host, ["--agent", "other"])
    assert len(resumed.dropped_thinking) == 2


@pytest.mark.host
def test_claude_code_retries_without_thinking_whose_prefix_changed(claude_binary, sandbox, model):
    host = ClaudeCode(claude_binary, sandbox, model, model_id=BINDING_MODEL)

    def change_the_prompt():
        [transcript] = sandbox.home.glob(".claude/projects/*/*.jsonl")
        transcript.write_text(transcript.read_text().replace("Carry out", "Perform"))

    rejected, retried = think_then_resume(host, change=change_the_prompt)
    assert "bound to a different conversation" in rejected.rejection
    assert not any(block.kind == "thinking" for block in retried.prompt.blocks)
