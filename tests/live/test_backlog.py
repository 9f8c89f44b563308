"""A context that takes long to rebuild is rebuilt between hooks, and costs only the folds of that time."""

from inrun.live.backlog import Backlog
from tests.support import simulated_claude
from tests.support.decoder import is_folded, rebuild
from tests.support.files import source
from tests.support.simulated_opencode import Session
from tests.support.waiting import eventually


def test_jobs_run_in_turn_and_one_that_fails_holds_up_no_other():
    done, backlog = [], Backlog()

    def job(name):
        for part in (1, 2):
            done.append(f"{name}{part}")
            yield
            if name == "a":
                raise ValueError

    for name in "ab":
        backlog.add(job(name), name)
    assert not backlog.admit_long_hook("a")
    while backlog.do_a_slice():
        pass
    assert done == ["a1", "b1", "b2"]
    assert [backlog.admit_long_hook(name) for name in "aab"] == [True, True, False]


def test_a_long_opencode_session_keeps_what_was_sent_and_folds_again(host, server):
    session = Session(host, {name: source(name=name) for name in "ab"})
    assert [is_folded(session.read(name)) for name in "aba"] == [False, False, True]
    session.use(
        *(session.part("bash", {"command": f"dump {n}"}, f"{n} " * 50_000, exit=0) for n in range(25))
    )
    session.wait()
    sent = session.calls
    server.restart("--optimize")

    session.files["b"] = session.files["b"].replace("060", "sixty")
    assert not is_folded(session.read("b"))
    again = eventually(lambda: is_folded(result := session.read("b")) and result)

    assert "sixty" not in again  # The read that was put off is its source.
    assert session.calls[: len(sent)] == sent
    assert rebuild(session.calls) == session.originals


def test_a_resumed_opencode_session_gets_its_folds_at_once_however_long_it_is(host, server):
    session = Session(host, {"a": source()})
    assert [is_folded(session.read("a")) for _ in range(2)] == [False, True]
    session.use(
        *(session.part("bash", {"command": f"dump {n}"}, f"{n} " * 50_000, exit=0) for n in range(25))
    )
    sent = session.calls
    server.restart("--optimize")
    host.restart()
    session.say()
    assert session.calls == sent

    eventually(lambda: is_folded(session.cat("a")))
    assert session.calls[: len(sent)] == sent
    assert rebuild(session.calls) == session.originals


def test_a_long_claude_code_transcript_is_read_between_hooks(sandbox, server):
    server.restart("--optimize", "--host", "claude-code")
    session = simulated_claude.Session(sandbox, {"a": source()})
    session.say()
    session.read("a")
    for _ in range(60):
        session.record("assistant", message={"content": [{"type": "text", "text": "x" * 100_000}]})
    server.restart("--optimize", "--host", "claude-code")

    assert session.read("a") == "whole"
    eventually(lambda: session.read("a") == "folded")


def test_large_first_results_are_no_rebuild_and_so_never_wait_behind_another_session(host, server):
    sessions = [Session(host, {name: source(1500, name) for name in "ab"}) for _ in range(3)]
    for session in sessions:
        session.use(session.read_part("a"), session.read_part("a"), session.read_part("b"))
    assert [is_folded(session.calls[1].result) for session in sessions] == [True, True, True]
