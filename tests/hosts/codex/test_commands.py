"""Every command on a host that has history and no hooks."""

import json
import shutil
import time

import pytest

from inrun.hosts import host_named
from tests.support import api
from tests.support.rollouts import (
    call,
    count,
    event,
    exited,
    message,
    meta,
    output,
    spawned_by,
    turn,
    uuid,
    write,
)
from tests.support.server import Server, inrun, inrun_json
from tests.support.waiting import eventually

NOTHING = "inrun folds and trims nothing on Codex"
FILE = "".join(f"line {number} of a file that is read again and again\n" for number in range(900))


def rereading(sandbox, order=1):
    lines = [meta(order, cwd=str(sandbox.project)), *turn(order)]
    for step in range(1, 4):
        name = f"c{step}"
        lines += [call(name, "exec_command", cmd="cat cart.py"), output(name, exited(FILE))]
        lines.append(count(6000 * step * (step + 1), 12_000 * step))
    lines += [call("t", "exec_command", cmd="pytest"), output("t", exited("1 failed", 1))]
    lines += [call("s", "spawn_agent", message="Look around"), output("s", f'{{"agent_id": "{uuid(90)}"}}')]
    return write(*lines, message("assistant", "All tests pass."), count(120_000, 48_000), at=time.time() - 99)


def test_the_reports_tell_of_its_sessions(sandbox):
    rereading(sandbox)
    done = event("task_complete", last_agent_message="Nothing here")
    write(meta(90, source=spawned_by(1)), *turn(90), count(5, 5), done, at=time.time() - 9)
    expected = {
        "sessions": "Fix the cart",
        "report": "cart.py",
        "score": "66.7%",  # Two of three reads were repeats.
        "handoff": "**Failed**: `pytest`",
        "agents list": "completed",
        "audit": "All tests pass",
    }
    for command, words in expected.items():
        assert words in inrun(sandbox, *command.split()).stdout, command


def test_optimize_learns_from_its_reads(sandbox):
    sandbox.write("cart.py", FILE)
    for order in range(1, 4):
        rereading(sandbox, order)

    assert "cart.py" in inrun(sandbox, "memory").stdout


def test_replay_counts_no_saving_and_says_why(sandbox):
    rereading(sandbox)

    report = inrun_json(sandbox, "replay", "--trim-all")

    totals = report["totals"]
    assert totals["billed_input_tokens"] > 0
    assert totals["billed_input_saved_tokens"] == totals["working_set_cost_pct"] == totals["folds"] == 0
    assert report["best"] is None
    assert f"{NOTHING}, so no saving is counted" in inrun(sandbox, "replay").stdout


def test_limits_are_the_newest_that_a_thread_was_itself_told(sandbox):
    now = time.time()

    def reading(percent, limit="codex"):
        window = {"used_percent": percent, "window_minutes": 300, "resets_at": int(now + 3600)}
        return count(10, 10, rate_limits={"limit_id": limit, "primary": window, "secondary": None})

    write(meta(), *turn(), reading(20), reading(35), reading(2, "a_model"), count(10, 10), at=now - 600)
    write(meta(5, forked_from_id=uuid(1)), *turn(), reading(20), *turn(5), at=now - 60)

    (window,) = inrun_json(sandbox, "limits")["windows"]

    assert (window["host"], window["percent_used"], window["window_seconds"]) == ("codex", 35, 18_000)
    assert window["spent"]["requests"] == 1
    assert "as Codex last reported" in inrun(sandbox, "limits").stdout


def test_the_server_shows_its_sessions_and_nothing_touches_its_folder(sandbox):
    rollout = rereading(sandbox)
    sandbox.put_on_path(sandbox.write("tools/codex", "#!/bin/sh\necho codex-cli 0.177.3\n"))
    (sandbox.project / "tools/codex").chmod(0o755)
    server = Server(sandbox, "--optimize", "--host", "codex")

    eventually(lambda: [row["host"] for row in api.call("/sessions")[1].get("items", ())] == ["codex"])
    assert "cart.py" in str(api.events(session=uuid(1)))
    assert NOTHING in server.process.stderr
    assert NOTHING in inrun(sandbox, "status").stdout
    server.kill()
    assert "Found no coding agent to run" in inrun(sandbox, "demo").stderr
    assert "codex" not in {check["host"] for check in inrun_json_of_verify(sandbox)["checks"]}
    assert inrun(sandbox, "uninstall").exit_code == 0
    assert [path for path in (sandbox.home / ".codex").rglob("*") if path.is_file()] == [rollout]


def inrun_json_of_verify(sandbox):
    """It exits with 2 where there is nothing to verify."""
    return json.loads(inrun(sandbox, "verify", "--json").stdout)


def test_status_lists_its_process(sandbox):
    binary = shutil.copy(shutil.which("bash"), sandbox.root / "codex")
    process = sandbox.start([binary, "-c", "sleep 60; :"])

    (row,) = eventually(lambda: inrun_json(sandbox, "status")["processes"])

    assert (row["pid"], row["host"], row["role"]) == (process.pid, "codex", "interactive")


@pytest.mark.parametrize(
    ("command", "is_host"),
    [("/x/codex -m login exec hi", True), ("codex login", False), ("node /x/codex", False)],
)
def test_only_the_executable_that_runs_agents_is_listed(command, is_host):
    assert host_named("codex").processes().is_host(command.split()) == is_host
