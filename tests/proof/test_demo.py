import json
import re
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.conftest import first_always, versions_of
from tests.support.summaries import deploy

pytestmark = pytest.mark.usefixtures("only_path")
DEMO = [sys.executable, "-m", "inrun", "demo"]


def left_behind(sandbox):
    return [*sandbox.home.iterdir(), *Path(sandbox.env["TMPDIR"]).iterdir()]


def fake_host(sandbox, task_command):
    script = f'#!/bin/sh\nif [ "$1" = --version ]; then echo 1.0.0; exit; fi\n{task_command}\n'
    sandbox.write(sandbox.bin / "opencode", script).chmod(0o755)


def descendants_once(process, condition):
    while process.exit_code is None:
        if condition():
            return psutil.Process(process.pid).children(recursive=True)
        time.sleep(0.02)
    raise process.failure("ended early")


@pytest.mark.host
@pytest.mark.parametrize("host", first_always(versions_of("claude")[0], versions_of("opencode")[0]))
def test_it_shows_a_fold_and_two_bills_and_leaves_nothing(sandbox, host_binary, host):
    sandbox.put_on_path(host_binary(host))
    demo = sandbox.run(DEMO)
    assert demo.exit_code == 0, demo.stderr
    for text in ("[inrun", "width=88", "Plain", "With inrun", "re-read-heavy by design"):
        assert text in demo.stdout
    assert "running" in demo.stderr
    assert left_behind(sandbox) == []


@pytest.mark.host
@pytest.mark.thorough
def test_its_json_holds_the_bills_of_the_same_requests(sandbox, opencode_binary):
    sandbox.put_on_path(opencode_binary)
    [report] = json.loads(sandbox.run([*DEMO, "--json"]).stdout)["hosts"]
    plain, optimized = report["plain"], report["optimized"]
    assert report["folds"] == 3
    assert plain["requests"] == optimized["requests"]
    assert 0 < optimized["billed_input_tokens"] < plain["billed_input_tokens"]


@pytest.mark.host
@pytest.mark.thorough
def test_on_claude_code_it_shows_the_note_too_even_through_the_wrapper(sandbox, host_binary):
    sandbox.put_on_path(host_binary("claude-2.1.312"))  # A version that would load the preload.
    folders = deploy()
    demo = sandbox.run(DEMO, {"PATH": f"{folders.bin}:{sandbox.env['PATH']}"})
    assert demo.exit_code == 0, demo.stderr
    assert re.search(r"(?s)\[inrun view \w+: .*width=88.*With inrun", demo.stdout)
    assert list(folders.markers.glob("*")) == []


def test_with_no_host_it_fails_in_one_line(sandbox):
    demo = sandbox.run([*DEMO, "--json"])
    assert (demo.exit_code, demo.stdout) == (1, "")
    [line] = demo.stderr.splitlines()
    assert "npm install -g @opencode/cli" in line


def test_a_host_that_skips_the_task_gives_no_bill(sandbox):
    fake_host(sandbox, "echo 'Out of order' >&2")
    demo = sandbox.run(DEMO)
    assert (demo.exit_code, demo.stdout) == (1, "")
    assert "stopped before the end of the scripted task. Its last output: Out of order" in demo.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_process_or_folder_even_when_repeated(sandbox, number):
    started, stopping, may_end = (sandbox.project / name for name in ("started", "stopping", "may-end"))
    end_slowly = f"touch {stopping}; until [ -e {may_end} ]; do sleep 0.1; done"
    fake_host(sandbox, f"trap '{end_slowly}' TERM; sleep 600 & touch {started}; wait")
    # A test run in the background ignores some signals, which the demo would inherit.
    earlier_handler = signal.signal(number, signal.SIG_DFL)
    demo = sandbox.start(DEMO)
    signal.signal(number, earlier_handler)
    descendants = descendants_once(demo, started.exists)
    demo.send_signal(number)
    descendants_once(demo, stopping.exists)
    demo.send_signal(number)
    may_end.touch()
    assert demo.wait() == 130
    assert "Traceback" not in demo.stderr
    assert descendants
    assert [p for p in descendants if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
    assert left_behind(sandbox) == []
