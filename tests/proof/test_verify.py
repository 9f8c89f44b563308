import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from inrun.hosts.checks import Check, State, result_of
from inrun.hosts.claude.summaries import SWITCH, installation
from inrun.hosts.claude.summaries.setup import Setup, find_setup
from inrun.settings import Folders


def stand_in_claude(sandbox, otherwise="exit 0"):
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo "2.1.358 (Claude Code)" && exit\n{otherwise}\n'
    sandbox.write(sandbox.bin / "claude", script).chmod(0o755)


def verify(sandbox, env=None):
    process = sandbox.run([sys.executable, "-m", "inrun", "verify", "--json"], env)
    return process.exit_code, json.loads(process.stdout)["checks"][0]


@pytest.mark.parametrize(
    ("states", "result"),
    [("pass warn", "pass"), ("pass unknown", "unknown"), ("unknown fail pass", "fail"), ("", "unknown")],
)
def test_a_failure_outranks_a_doubt_and_a_warning_counts_for_nothing(states, result):
    assert result_of(Check("host", "name", State(state), "") for state in states.split()) == result


def test_without_claude_code_it_cannot_tell_and_says_how_to_get_it(sandbox, only_path):
    process = sandbox.run([sys.executable, "-m", "inrun", "verify"])
    assert process.exit_code == 2
    assert "Found no Claude Code" in process.stdout
    assert "Fix: Install it" in process.stdout


def test_a_claude_that_does_not_start_cannot_tell(sandbox):
    sandbox.write(sandbox.bin / "claude", "#!/bin/sh\necho no version is set >&2; exit 1\n").chmod(0o755)
    exit_code, check = verify(sandbox)
    assert exit_code == 2
    assert "no version is set" in check["evidence"]


def test_a_host_that_exits_without_doing_the_task_does_not_pass_for_silence(sandbox):
    stand_in_claude(sandbox)
    exit_code, check = verify(sandbox)
    assert exit_code == 2
    assert "did not finish the scripted task" in check["evidence"]


def test_only_the_switch_and_the_launch_variables_reach_the_run_and_none_the_control(sandbox):
    seen = sandbox.root / "seen"
    seen.mkdir()
    stand_in_claude(sandbox, f'(env; cat "$HOME/.claude/settings.json") > "{seen}/$$"')
    settings = {"model": "private", "env": {SWITCH: "true", "TOKEN": "private"}}
    sandbox.write(sandbox.home / ".claude/settings.json", json.dumps(settings))
    verify(
        sandbox, {"BUN_OPTIONS": "--smol", "CC_AGENT_SUMMARY_MODE": "pass", "ANTHROPIC_API_KEY": "private"}
    )
    control, installed = sorted((file.read_text() for file in seen.iterdir()), key=len)
    for carried in (f'"{SWITCH}": "true"', "BUN_OPTIONS=--smol", "CC_AGENT_SUMMARY_MODE=pass"):
        assert carried in installed
        assert carried not in control
    assert not re.search(r'[="]private\b', control + installed)
    assert str(sandbox.home) not in control + installed


def test_settings_that_cannot_be_parsed_are_named_with_the_line(sandbox):
    stand_in_claude(sandbox)
    sandbox.write(sandbox.home / ".claude/settings.json", '{\n"env": }')
    [check] = installation.switch(find_setup())
    assert check.state == "warn"
    assert "line 2" in check.evidence


@pytest.mark.parametrize(
    ("patch", "switch", "states"),
    [(312, "1", ["fail"]), (330, "0", ["fail"]), (330, "1", []), (358, "0", [])],
)
def test_missing_files_and_path_order_fail_only_where_the_preload_is_the_method(patch, switch, states):
    binary, folders = Path("/opt/claude"), Folders.of_user()
    setup = Setup(binary, (2, 1, patch), binary, "", {}, {SWITCH: switch})
    assert [check.state for check in installation.files(setup, folders)] == states
    assert [check.state for check in installation.path_order(setup, folders)] == states


def test_each_process_that_is_not_known_to_be_covered_is_a_warning():
    rows = [
        SimpleNamespace(pid=pid, role="daemon", summaries=summaries, evidence="", fix="Restart it.")
        for pid, summaries in enumerate(["off", "on", "unknown", "n/a"])
    ]
    checks = installation.processes(rows)
    assert [(check.details["pid"], check.state) for check in checks] == [(1, "warn"), (2, "warn")]
