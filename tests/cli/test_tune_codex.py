"""`inrun tune` on Codex's config.toml, with a stand-in for the host."""

import json
import tomllib

import pytest

from inrun.errors import InrunError
from inrun.hosts.codex import config as layers
from inrun.hosts.codex import measuring
from inrun.hosts.codex.tuning import CodexTuning
from inrun.trace import ToolCall
from tests.cli.test_tune import inrun, suggested, tune
from tests.support.server import inrun as run_inrun

WINDOW, OUTPUT = "model_auto_compact_token_limit", "tool_output_token_limit"
MINE = '# Mine\nmodel = "gpt-5.5" # for now\n\n[mcp_servers.my-zoo]\ncommand = "zoo"\n'
MODELS = [
    {"slug": "gpt-5.5", "context_window": 400_000, "max_context_window": 600_000, "priority": 2},
    {"slug": "newest", "context_window": 500_000, "priority": 1},
]


@pytest.fixture(autouse=True)
def config(sandbox, monkeypatch):
    script = f"#!/bin/sh\n[ $1 = debug ] || exec echo 0.177.3\necho '{json.dumps({'models': MODELS})}'\n"
    sandbox.write(sandbox.bin / "codex", script).chmod(0o755)
    monkeypatch.setattr(measuring, "_measure", lambda *_: dict.fromkeys(measuring.FEATURES, 2000))
    monkeypatch.setattr(layers, "SYSTEM_FOLDER", sandbox.root / "etc")
    return sandbox.write(sandbox.home / ".codex/config.toml", MINE)


def rollout(sandbox, script="text(1)", large=30, small=90, result_tokens=9000):
    lines = [
        ("session_meta", {"id": "a", "cwd": str(sandbox.project)}),
        ("turn_context", {"model": "gpt-5.5"}),
    ]
    read, prompt = 0, 15_000
    for step, tokens in enumerate([result_tokens] * large + [10] * small):
        usage = {"input_tokens": prompt, "cached_input_tokens": read, "output_tokens": 10}
        call = {"type": "custom_tool_call", "call_id": f"c{step}", "name": "exec", "input": script}
        result = {"type": "custom_tool_call_output", "call_id": f"c{step}", "output": "word" * tokens}
        billed = {"response_id": f"r{step}", "usage": usage}
        lines += [("response_item", call), ("token_usage_record", billed), ("response_item", result)]
        read, prompt = prompt, prompt + tokens + 10
    text = "".join(
        json.dumps(
            {"timestamp": f"2026-05-01T12:{n // 60:02}:{n % 60:02}Z", "type": kind, "payload": payload}
        )
        + "\n"
        for n, (kind, payload) in enumerate(lines)
    )
    sandbox.write(sandbox.home / ".codex/sessions/2026/05/01/rollout-a.jsonl", text)


def added_to(config):
    return {key: value for key, value in tomllib.loads(config.read_text()).items() if key not in MINE}


def test_a_plain_apply_cuts_no_output_and_turns_nothing_off(sandbox, config):
    rollout(sandbox)
    suggestions = {each["kind"]: each for each in tune("--apply")["suggestions"]}
    assert added_to(config) == {WINDOW: suggestions["window"]["value"]}
    output = suggestions["output"]
    assert (output["needs_naming"], output["lossless"]) == (True, False)
    assert 0 < output["saved_pct_low"] < output["saved_pct_high"]
    assert output["price"].startswith("30 tool result")
    assert f"--only {OUTPUT}" in " ".join(inrun("tune").split())


def test_what_is_named_is_written_once_and_reverted(sandbox, config):
    rollout(sandbox)
    limit = suggested()[OUTPUT]
    tune("--apply", "--only", OUTPUT, "--turn-off", "agents", "--turn-off", "my-zoo")
    assert added_to(config) == {OUTPUT: limit, "agents": {"enabled": False}}
    assert tomllib.loads(config.read_text())["mcp_servers"]["my-zoo"] == {"command": "zoo", "enabled": False}
    assert OUTPUT not in suggested()
    assert {each["name"] for each in tune()["unused"]} == {"tool:web_search", "tool:skills"}
    tune("--revert")
    assert config.read_text() == MINE


def test_short_results_get_no_limit(sandbox):
    rollout(sandbox, result_tokens=2000)
    assert OUTPUT not in suggested()


@pytest.mark.parametrize(
    ("headers", "outputs"),
    [
        (["", ""], [(100, 1), (100, 1)]),
        (["", "Script completed"], [(200, 1.2)]),
        (["Script completed"] * 2, [(100, 1.2), (100, 1.2)]),
    ],
)
def test_the_commands_of_one_script_are_cut_as_one(headers, outputs):
    calls = [
        ToolCall(id="c", tool="exec_command", kind="command", result=each.ljust(400)) for each in headers
    ]
    assert [(each.size, each.allowance) for each in CodexTuning().output().outputs_of(calls)] == outputs


def test_what_a_script_used_is_not_offered(sandbox):
    rollout(sandbox, "tools.web__run(); tools.mcp__my_zoo__feed(); tools.exec_command('cat a/SKILL.md')", 0)
    assert [each["name"] for each in tune()["unused"]] == ["tool:agents"]


@pytest.mark.parametrize(
    ("text", "now"),
    [
        ("", 450_000),
        ('model = "gpt-5.5-2026"', 360_000),
        (f"{WINDOW} = 300_000", 300_000),
        (f"{WINDOW} = 900_000", 450_000),
        ('model = "gpt-5.5"\nmodel_context_window = 1_000_000', 540_000),
        ('model = "unknown"', None),
    ],
)
def test_the_window_now_is_the_limit_or_nine_tenths_of_the_models(config, text, now):
    config.write_text(text)
    assert getattr(CodexTuning().window(""), "now", None) == now


@pytest.mark.parametrize("trust", ["trusted", "untrusted"])
def test_a_trusted_projects_limit_leaves_nothing_to_gain_there(sandbox, config, trust):
    rollout(sandbox)
    file = sandbox.write(".codex/config.toml", f"{OUTPUT} = 9000")
    config.write_text(f'{MINE}[projects."{sandbox.project}"]\ntrust_level = "{trust}"\n')
    is_noted = any(note.startswith(f"{file} overrides {OUTPUT}") for note in tune()["notes"])
    assert is_noted == (OUTPUT not in suggested()) == (trust == "trusted")


def test_the_administrators_file_wins(sandbox):
    rollout(sandbox)
    sandbox.write(sandbox.root / "etc/managed_config.toml", f'{WINDOW} = 350000\nweb_search = "live"')
    assert WINDOW not in suggested()
    with pytest.raises(InrunError, match=r"managed_config\.toml keeps it on"):
        tune("--apply", "--turn-off", "web_search")


def test_a_profile_is_named_and_left_alone(sandbox, config):
    rollout(sandbox)
    profile = sandbox.write(config.with_name("deep.config.toml"), f"{WINDOW} = 350000")
    assert any(f"{profile} keeps its own {WINDOW}" in note for note in tune("--apply")["notes"])
    assert profile.read_text() == f"{WINDOW} = 350000"


@pytest.mark.parametrize(
    ("text", "mode", "cause"), [("a = \n", 0o600, "line 1"), (MINE, 0o400, f"by hand: {WINDOW} = 2")]
)
def test_a_change_that_cannot_be_made_fails_with_its_cause(sandbox, config, text, mode, cause):
    rollout(sandbox)
    config.write_text(text)
    config.chmod(mode)
    with pytest.raises(InrunError, match=cause):
        tune("--apply")
    assert config.read_text() == text


def test_without_a_journal_uninstall_lists_the_values(sandbox, config):
    config.write_text(text := f'{WINDOW} = 200000\nweb_search = "live"\nagents.enabled = false\n')
    said = " ".join(run_inrun(sandbox, "uninstall").stdout.split())
    assert f"{WINDOW} = 200000" in said
    assert "agents.enabled = false" in said
    assert "web_search" not in said
    assert config.read_text() == text
