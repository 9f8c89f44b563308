import json

import pytest

from inrun.history import catalog
from inrun.history.loading import load
from inrun.settings import Folders
from inrun.trace import FileLines, Prompt, Removal, Request, ToolCall
from tests.support.rollouts import (
    START,
    call,
    count,
    custom_call,
    event,
    exited,
    item,
    message,
    meta,
    output,
    recorded,
    spawned_by,
    turn,
    uuid,
    write,
)

CART = "/p/shop/cart.py"
PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** Add File: new.py\n+x\n*** End Patch"
CHANGES = {CART: {"type": "update", "unified_diff": "@@ -7,1 +7,1 @@\n-a\n+b\n"}}


def session_of(*lines):
    write(meta(), *turn(), *lines)
    return load(catalog(Folders.of_user())[0])


def calls_of(*lines):
    return list(session_of(*lines).each(ToolCall))


def ran(command, printed, code=0):
    return calls_of(call("c", "exec_command", cmd=command), output("c", exited(printed, code)))[0]


@pytest.mark.parametrize(
    ("command", "printed", "lines"),
    [
        ("cat cart.py", "a\nb\n", FileLines(1, ["a", "b"], 2)),
        ("sed -n '5,6p' cart.py", "a\nb\n", FileLines(5, ["a", "b"])),
        ("cd .. && sed -n 5,90p shop/cart.py", "a\nb\n", FileLines(5, ["a", "b"], 6)),
        ("nl -ba cart.py | sed -n '5,6p'", "     5\ta\n     6\t\tb\n", FileLines(5, ["a", "\tb"])),
        ("head -n 1 cart.py", "a\n", FileLines(1, ["a"])),
        ("tail -n 2 cart.py", "a\nb\n", None),
        ("cat cart.py", "a\n…900 tokens truncated…\nz\n", None),
    ],
)
def test_a_command_that_prints_a_files_lines_is_a_read(command, printed, lines):
    read = ran(command, printed)

    assert (read.kind, read.target, read.lines) == ("read", CART, lines)


@pytest.mark.parametrize(
    "command",
    [
        "cat a b",
        "cat a > b",
        "cat *.py",
        "cat $F",
        "cat a | wc -l",
        "cat a && cat b",
        "sed -i 1d a",
        "tail -f a",
    ],
)
def test_any_other_stays_a_command(command):
    other = ran(command, "a\n")

    assert (other.kind, other.target, other.exit_code) == ("command", command, 0)


def test_the_exit_code_is_the_headers_and_not_one_that_was_printed():
    failed = ran("pytest", "Process exited with code 0\n", code=2)

    assert (failed.state, failed.exit_code) == ("failed", 2)


def test_a_slow_command_is_one_command_with_its_final_exit_code():
    calls = calls_of(
        call("c", "exec_command", cmd="pytest"),
        output("c", "Process running with session ID 7\nOutput:\n"),
        call("w", "write_stdin", session_id=7),
        output("w", exited("1 failed", 1)),
    )

    assert [(c.target, c.exit_code) for c in calls if c.kind == "command"] == [("pytest", 1)]


def test_a_patch_says_which_files_it_deleted():
    patch = f"*** Begin Patch\n*** Delete File: {CART}\n*** End Patch"
    calls = calls_of(
        *[custom_call(name, "apply_patch", patch) for name in "ab"],
        event("patch_apply_end", call_id="a", success=True, changes={CART: {"type": "delete"}}),
        *[output(name, "Exit code: 0\nOutput:\nSuccess.") for name in "ab"],
    )
    assert [[(each.path, each.deleted) for each in call.changes] for call in calls] == 2 * [[(CART, True)]]


def test_a_patch_is_an_edit_unless_it_failed():
    recorded_edit, bare, failed = calls_of(
        *[custom_call(name, "apply_patch", PATCH) for name in "abc"],
        event("patch_apply_end", call_id="a", success=True, changes=CHANGES),
        output("a", json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})),
        output("b", "Exit code: 0\nOutput:\nSuccess."),
        output("c", "apply_patch verification failed: Failed to find expected lines"),
    )

    assert [(hunk.old_start, hunk.lines) for hunk in recorded_edit.changes[0].hunks] == [(7, ["-a", "+b"])]
    assert bare.changed_paths == [CART, "/p/shop/new.py"]
    assert (failed.kind, failed.state, failed.changes) == ("edit", "failed", ())


def inner(name, command, printed, code=0):
    fields = {"command": ["/bin/bash", "-lc", command], "cwd": "file:///p/shop", "aggregated_output": printed}
    return item(
        "CommandExecution", id=name, exit_code=code, status="failed" if code else "completed", **fields
    )


def test_a_scripts_calls_are_reads_and_edits_and_only_what_it_printed_counts():
    shown, unseen, test, edit = calls_of(
        custom_call("s", "exec", "await tools.exec_command({})"),
        inner("1", "cat cart.py", "first\nsecond\n"),
        inner("2", "cat other.py", "never printed\n"),
        inner("3", "pytest", "1 failed\n", code=1),
        item("FileChange", id="4", status="completed", changes=CHANGES),
        output("s", [{"text": "Script completed\nOutput:\n"}, {"text": "first\nsecond\n"}]),
    )

    assert (shown.target, shown.lines.lines, shown.result) == (CART, ["first", "second"], "first\nsecond\n")
    assert (unseen.kind, unseen.lines, unseen.result) == ("read", None, "Script completed\nOutput:\n")
    assert (test.kind, test.state, test.exit_code) == ("command", "failed", 1)
    assert (edit.kind, edit.changed_paths) == ("edit", [CART])


def test_a_scripts_output_counts_only_as_far_as_it_was_sent():
    (script,) = calls_of(custom_call("s", "exec", ""), output("s", [{"text": "x" * 900_000}]))

    assert 40_000 < len(script.result) < 40_100


def test_a_request_comes_before_its_calls_though_its_usage_comes_after():
    step = [message("assistant", "Looking"), call("c", "exec_command", cmd="ls"), output("c", exited(""))]
    session = session_of(*step, count(10, 10), message("assistant", "Done"), count(30, 20))
    injected, typed, first, listing, second = session.agents[0].moments

    assert (injected.typed, typed) == (False, Prompt(typed.at, "Fix the cart"))
    assert [(r.text, r.usage.prompt) for r in (first, second)] == [("Looking", 10), ("Done", 20)]
    assert listing.step == 1


def test_a_rollback_removes_the_results_of_its_turns():
    lines = [call("a", "exec_command"), *turn(2), call("b", "exec_command")]

    (removal,) = session_of(*lines, event("thread_rolled_back", num_turns=1)).each(Removal)

    assert (removal.cause, removal.calls) == ("rewind", ("b",))


def test_a_subagents_run_ends_as_its_own_rollout_says():
    child = [*turn(2), message("assistant", "Found"), recorded("r2", 20)]
    write(
        meta(2, source=spawned_by(1)),
        *child,
        event("task_complete", last_agent_message="Found"),
        at=START + 9,
    )
    session = session_of(
        call("c", "spawn_agent", task_name="scout", message="Look"),
        recorded("r1", 10),
        item("SubAgentActivity", id="c", kind="started", agent_thread_id=uuid(2), agent_path="/root/scout"),
        output("c", '{"task_name": "/root/scout"}'),
    )
    (run,) = session.delegations

    assert (run.agent, run.description, run.state, run.result) == (uuid(2), "scout", "completed", "Found")
    assert [request.text for request in session.agent(uuid(2)).each(Request)] == ["Found"]


def test_a_task_without_a_name_is_titled_in_whole_words_so_that_a_secret_keeps_its_shape():
    start = "Log in " * 10 + "ghp_" + "a1B2c3" * 6
    session = session_of(call("c", "spawn_agent", message=f"{start} and look"), count(10, 10))

    assert [each.target for each in session.each(ToolCall)] == [f"{start} …"]


def test_without_its_rollout_the_parents_word_counts_and_the_cost_is_a_lower_bound():
    told = json.dumps({"agent_path": uuid(2), "status": {"errored": "Overloaded"}})
    session = session_of(
        call("refused", "spawn_agent", message="Look"),
        call("c", "spawn_agent", message="Look"),
        output("refused", "collab spawn failed: agent thread limit reached (max 6)"),
        output("c", json.dumps({"agent_id": uuid(2)})),
        count(10, 10),
        message("user", f"<subagent_notification>\n{told}\n</subagent_notification>"),
        call("more", "send_input", target=uuid(2), message="Again"),
        output("more", "{}"),
        call("w", "wait_agent"),
        output("w", json.dumps({"status": {uuid(2): {"completed": "Found"}}})),
        count(30, 20),
    )

    assert [(r.state, r.result) for r in session.delegations] == [
        ("failed", "Overloaded"),
        ("completed", "Found"),
    ]
    assert catalog(Folders.of_user())[0].totals.unkept_runs == 2
