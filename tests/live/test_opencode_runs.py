"""The real plugin and server under a simulated host, for what the real host cannot be made to do quickly."""

from contextlib import closing

import pytest

from inrun.settings import Folders
from inrun.store import Store
from tests.support.decoder import is_folded
from tests.support.files import source
from tests.support.server import inrun_json
from tests.support.simulated_opencode import Session
from tests.support.waiting import eventually

HOUR = 3600


def fold_once(session):
    session.read("a.py")
    assert is_folded(session.read("a.py"))


def test_a_fold_that_missed_its_deadline_stays_whole_in_a_new_process(session, host, server, sandbox):
    session.read("a.py")
    server.stall()
    assert not is_folded(session.read("a.py"))
    server.wake()
    host.restart()
    session.say()

    assert not is_folded(session.calls[-1].result)
    assert inrun_json(sandbox, "savings")["totals"]["folds"] == 0


def test_what_went_whole_because_the_server_was_down_at_the_start_stays_whole(session, host, server):
    fold_once(session)
    server.kill()
    host.restart()
    session.say()
    assert not is_folded(session.calls[-1].result)

    server.start("--optimize")
    host.restart()
    session.say()
    assert not is_folded(session.calls[-1].result)


def test_requests_made_while_the_server_was_down_still_count(session, server, sandbox):
    fold_once(session)
    before = inrun_json(sandbox, "savings")["totals"]["billed_tokens_saved"]
    server.kill()
    session.bash("true")

    assert inrun_json(sandbox, "savings")["totals"]["billed_tokens_saved"] == pytest.approx(2 * before, abs=1)


def test_a_plugin_that_never_meets_a_server_writes_nothing(host, server, sandbox):
    server.kill()
    session = Session(host, {"a.py": source()})
    session.read("a.py")
    session.read("a.py")

    assert session.calls[-1].result == session.originals[-1]
    assert not (sandbox.home / ".local/share/inrun/outbox.jsonl").exists()


def test_a_fork_keeps_its_parents_folds_and_counts_none_twice(session, host, sandbox):
    fold_once(session)
    host.restart()
    fork = session.fork()
    fork.say()

    assert fork.calls == session.calls
    assert inrun_json(sandbox, "savings")["totals"]["folds"] == 1


def test_an_agent_that_refetched_too_often_gets_no_folds_after_a_compaction_and_a_restart(session, server):
    session.read("a.py")
    for _ in range(3):
        session.wait()
        assert [is_folded(session.read("a.py")) for _ in range(2)] == [True, False]
    session.compact()
    server.restart("--optimize")

    assert [is_folded(session.read("a.py")) for _ in range(2)] == [False, False]


def test_an_unknown_output_format_passes_through(session):
    for _ in range(2):
        part = session.read_part("a.py")
        part["state"]["output"] = part["state"]["output"].replace(": ", "#AB|")
        assert session.use(part) == part["state"]["output"]


def test_observing_counts_what_it_would_have_saved(session, server, sandbox):
    server.restart()
    session.read("a.py")
    session.read("a.py")

    totals = inrun_json(sandbox, "savings")["totals"]
    assert [seen.result for seen in session.calls] == session.originals
    assert (totals["folds"], totals["billed_tokens_saved"], totals["would_have"]["folds"]) == (0, 0, 1)
    assert totals["would_have"]["billed_tokens_saved"] > 1000


def test_the_store_holds_no_text_of_a_file(session, sandbox):
    session.read("a.py")
    session.edit("a.py", session.files["a.py"].replace("value_060", "value_new"))
    assert is_folded(session.read("a.py"))

    files = [file for file in (sandbox.home / ".local/share/inrun").iterdir() if file.is_file()]
    stored = b"".join(file.read_bytes() for file in files)
    assert b"skipped lines" in stored
    assert b"value_" not in stored


@pytest.mark.parametrize(("idle", "swapped"), [(HOUR - 60, False), (HOUR + 60, True)])
def test_the_block_is_swapped_only_past_the_longest_cache_life(host, sandbox, idle, swapped):
    sandbox.write("a.py", source())
    session = Session(host, {"a.py": source()}, seconds_ago=idle)
    session.read("a.py")
    session.seconds_ago = 0
    session.say()

    assert ('"a.py"' in session.system[-1]) == swapped


def test_the_block_is_never_swapped_on_idle_when_the_cache_life_is_unknown(host, sandbox):
    sandbox.write("a.py", source())
    session = Session(host, {"a.py": source()}, seconds_ago=100 * HOUR)
    session.messages[0]["info"]["model"] = {"providerID": "other", "modelID": "other"}
    session.read("a.py")

    assert session.system == ["<env>"]


def test_the_block_lists_files_that_exist_and_commands_whose_latest_run_passed(session, host, sandbox):
    sandbox.write("a.py", source())
    session.files["gone.py"] = source()
    session.read("a.py")
    session.read("gone.py")
    session.bash("pytest -q")
    session.bash("make lint")
    session.bash("make lint", exit=2)

    block = Session(host).system[1]
    assert [name in block for name in ("a.py", "pytest -q", "gone.py", "make lint")] == [
        True,
        True,
        False,
        False,
    ]


def test_a_revert_to_an_old_message_is_no_idle_gap(host, sandbox):
    sandbox.write("a.py", source())
    session = Session(host, {"a.py": source()})
    session.read("a.py")
    session.messages[-1]["info"]["time"] = {"created": 1000}
    session.messages[0]["info"]["time"] = {"created": 1000}
    session.request()

    assert session.system == ["<env>"]


def test_a_fork_that_went_whole_does_not_unfold_its_parent(session, host, server):
    fold_once(session)
    fork = session.fork()
    server.kill()
    host.restart()
    fork.say()
    server.start("--optimize")
    session.say()

    assert [is_folded(each.calls[-1].result) for each in (fork, session)] == [False, True]


@pytest.mark.parametrize(
    ("args", "refused"),
    [
        ({"content": "a\nNOTE\n"}, True),
        ({"patchText": "@@\n\n+NOTE\n"}, True),
        ({"command": "python3 - <<END\nopen('a', 'w').write('NOTE')\nEND"}, True),
        ({"command": "echo 'NOTE' >> a.py"}, True),
        ({"command": "grep -rF 'NOTE' . 2>/dev/null"}, False),
        ({"oldString": "NOTE a", "newString": "NOTE b"}, False),
        ({"patchText": "@@\n-NOTE\n"}, False),
        ({"content": "[inrun: skipped lines 7-77]"}, False),
    ],
)
def test_only_writing_a_note_that_was_sent_is_refused(session, host, args, refused):
    fold_once(session)
    args = {name: text.replace("NOTE", "[inrun: skipped lines 1-120]") for name, text in args.items()}
    answer = host.call("tool.execute.before", {"sessionID": session.id}, {"args": args})

    assert ("Read the file again" in answer.get("error", "")) == refused


def test_a_request_is_recorded_with_the_size_of_its_new_results_as_sent(session):
    sent = [session.read("a.py"), session.read("a.py")]
    with closing(Store(Folders.of_user().database)) as store:
        requests = eventually(lambda: (r := store.requests.of(session.id))[-1].carried.folded and r)
    assert [r.carried.arrived for r in requests[-2:]] == pytest.approx(list(map(len, sent)), abs=10)
