"""The simulated host reports no cache, so with `--trim` a result goes as soon as it is old."""

import json
import re
from pathlib import Path

import pytest

from inrun.live.backlog import Backlog
from inrun.live.backoff import Backoff
from inrun.settings import Folders
from inrun.store import Store
from tests.support.decoder import is_folded, is_trimmed
from tests.support.files import source
from tests.support.server import inrun, inrun_json
from tests.support.simulated_opencode import Session

TRIM = ("--optimize", "--trim")


@pytest.fixture(autouse=True)
def trimming(server):
    server.restart(*TRIM)


def grow_old(session):
    for _ in range(5):
        session.wait()


def trimmed(session):
    return [is_trimmed(seen.result) for seen in session.calls if seen.result]


def test_an_output_goes_to_the_file_that_its_line_names_until_uninstall(session, sandbox):
    session.bash("make", source())
    grow_old(session)

    file = Path(json.loads(re.search('".*"', session.calls[0].result)[0]))
    assert file.read_text() == source()
    inrun(sandbox, "uninstall")
    assert not file.exists()


def test_instructions_reports_the_latest_failure_and_a_file_being_edited_stay(session):
    session.files |= {"AGENTS.md": source(name="rule"), "b.py": source(name="other")}
    session.read("b.py")
    session.bash("make", source(name="first"), exit=2)
    session.read("AGENTS.md")
    session.use(*(session.part(tool, {}, source(name=tool)) for tool in ("skill", "task", "question")))
    session.bash("make all", source(name="latest"), exit=2)
    session.read("a.py")
    session.bash("grep nothing", exit=1)
    session.wait()
    session.edit("a.py", source().replace("value_060", "other"))
    session.wait()
    session.wait()
    session.wait()

    assert trimmed(session) == [True, True] + 7 * [False]


def test_a_source_stays_for_as_long_as_a_recent_note_needs_it(session):
    session.read("a.py")
    session.wait()
    session.wait()
    assert is_folded(session.read("a.py"))
    session.wait()
    session.wait()
    assert trimmed(session) == [False, False]
    grow_old(session)
    assert trimmed(session) == [True, True]


def test_trims_stay_with_the_server_dead_in_a_new_process_in_a_fork_and_with_trimming_off(
    session, host, server
):
    session.read("a.py")
    grow_old(session)
    sent = session.calls
    server.kill()
    offline = session.fork()
    for each in (session, offline):
        each.request()
        assert each.calls == sent
    server.start()
    host.restart()
    for each in (session, session.fork()):
        each.request()
        assert each.calls == sent


@pytest.mark.parametrize(("idle", "goes"), [(0, False), (4000, True)])
def test_when_cold_waits_for_an_idle_gap(host, server, idle, goes):
    server.restart(*TRIM, "--trim-when", "cold")
    session = Session(host, {"a.py": source()}, seconds_ago=idle)
    session.read("a.py")
    grow_old(session)

    assert trimmed(session) == [goes]


def test_a_read_of_a_file_that_has_since_changed_is_set_aside_again_if_that_expired(session, sandbox, server):
    sandbox.write("a.py", "other")
    session.read("a.py")
    session.write("a.py", "other")
    session.wait()
    grow_old(session)
    file = Path(json.loads(re.search('".*"', session.calls[0].result)[0]))
    file.unlink()
    server.restart(*TRIM)
    session.say()

    assert file.read_text() == session.originals[0]


@pytest.mark.parametrize("changed", [False, True])
def test_a_file_is_its_own_way_back_only_if_no_command_has_changed_it(session, sandbox, changed):
    sandbox.write("a.py", source().replace("value_060", "other") if changed else source())
    session.read("a.py")
    grow_old(session)

    named = re.search('".*"', session.calls[0].result)
    assert trimmed(session) == [True]
    assert (named and Path(json.loads(named[0])).read_text()) == (session.originals[0] if changed else None)


def test_printing_a_trimmed_file_is_a_refetch(session, sandbox):
    session.read("a.py")
    grow_old(session)
    session.cat("a.py")

    assert inrun_json(sandbox, "savings")["models"][0]["refetches"] == 1


def test_it_stands_down_beside_another_pruning_plugin(session, host):
    host.call("config", {"plugin": ["@tarquinen/opencode-dcp@latest"]})
    session.read("a.py")
    grow_old(session)

    assert trimmed(session) == [False]


def test_refetches_are_counted_for_trims_and_folds_apart(session, sandbox):
    session.read("a.py")
    grow_old(session)
    assert [is_folded(session.read("a.py")) for _ in range(2)] == [False, True]

    rows = inrun_json(sandbox, "savings")["models"]
    assert [(row["kind"], row["count"], row["refetch_rate"]) for row in rows] == [
        ("folds", 1, 0),
        ("trims", 1, 1),
    ]


def test_a_model_whose_refetches_outweigh_the_gain_gets_no_more_folds(host, server, sandbox):
    def refetch():
        session = Session(host, {"a.py": source()})
        return [is_folded(session.read("a.py")) for _ in range(3)]

    assert [refetch() for _ in range(10)] == 10 * [[False, True, False]]
    server.restart(*TRIM)

    assert refetch() == [False, False, False]
    assert "backed off: claude-sonnet-4-5 gets no new folds" in inrun(sandbox, "savings").stdout
    assert Backoff(Store(Folders.of_user().database), Backlog()).allows("another-model", "folds")
