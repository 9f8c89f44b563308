import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from inrun.hosts.claude.install import script_path
from inrun.settings import Folders
from inrun.settings.opt_out import MARKER
from tests.support.decoder import is_folded
from tests.support.files import source
from tests.support.server import Server, inrun_json
from tests.support.settings import write_settings
from tests.support.simulated_opencode import Session


def stored():
    with closing(sqlite3.connect(Folders.of_user().database)) as database:
        return list(database.iterdump())


def folds_a_re_read(session, name="a.py"):
    session.files[name] = source(name=name)
    session.read(name)
    return is_folded(session.read(name))


@pytest.fixture(autouse=True)
def file_for_the_working_set(sandbox):
    sandbox.write("a.py", source())


@pytest.fixture
def session_with_a_fold_and_a_block(session, host):
    session.read("a.py")
    later = Session(host)
    assert folds_a_re_read(later)
    assert len(later.system) == 2
    return later


def test_an_opted_out_project_gets_no_fold_or_block_and_nothing_is_recorded(sandbox, session, host):
    session.read("a.py")
    sandbox.write(MARKER, "")
    before = stored()
    later = Session(host)

    assert not folds_a_re_read(later)
    assert later.system == ["<env>"]
    assert stored() == before
    assert not Folders.of_user().outbox.exists()


@pytest.mark.parametrize("how", ["running", "resumed", "forked"])
def test_what_was_sent_before_the_opt_out_stays_as_it_was_sent(
    sandbox, host, session_with_a_fold_and_a_block, how
):
    session = session_with_a_fold_and_a_block
    sent, before = (session.system, session.calls), stored()
    write_settings(f'exclude = ["{sandbox.project}"]')
    if how == "resumed":
        host.restart()
    if how == "forked":
        session = session.fork()

    assert not folds_a_re_read(session, "b.py")
    assert (session.system, session.calls[:2]) == sent
    assert stored() == before


def test_the_old_block_goes_at_the_next_compaction(sandbox, session_with_a_fold_and_a_block):
    sandbox.write(MARKER, "")
    session_with_a_fold_and_a_block.compact()
    assert session_with_a_fold_and_a_block.system == ["<env>"]


def test_opting_back_in_folds_only_what_is_new(sandbox, session):
    marker = sandbox.write(MARKER, "")
    folds_a_re_read(session)
    sent = session.calls
    marker.unlink()

    assert folds_a_re_read(session, "b.py")
    assert session.calls[:2] == sent


def test_a_report_that_waited_in_the_outbox_is_dropped_too(sandbox, server, session):
    sandbox.write(MARKER, "")
    before = stored()
    server.kill()
    session.say()
    assert Folders.of_user().outbox.exists()
    inrun_json(sandbox, "savings")
    assert stored() == before


def test_while_the_settings_are_broken_every_project_is_left_alone(session):
    write_settings("exclude = [")
    before = stored()
    assert not folds_a_re_read(session)
    assert stored() == before
    assert "config.toml" in Folders.of_user().log.read_text()


def test_inrun_disable_leaves_the_plugin_without_hooks(sandbox, server):
    plugin = sandbox.write("plugin.mjs", (sandbox.home / ".config/opencode/plugins/inrun.js").read_text())
    script = f"const {{Inrun}} = await import('{plugin}'); console.log(Object.keys(await Inrun({{}})).length)"
    command = ["node", "--input-type=module", "-e", script]
    assert sandbox.run(command).stdout != "0\n"
    assert sandbox.run(command, {"INRUN_DISABLE": "1"}).stdout == "0\n"


def test_claude_codes_hook_is_silent_when_disabled_or_opted_out(sandbox, server, session):
    session.read("a.py")
    server.process.stop()
    Server(sandbox, "--optimize", "--host", "claude-code")
    start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "s"}
    start |= {"cwd": str(sandbox.project), "transcript_path": str(sandbox.root / "s.jsonl")}

    def answer(**env):
        command = ["sh", script_path(Folders.of_user())]
        return subprocess.check_output(command, input=json.dumps(start), text=True, env=sandbox.env | env)

    assert "a.py" in answer()
    assert answer(INRUN_DISABLE="1") == ""
    sandbox.write(MARKER, "")
    before = stored()
    assert answer() == ""
    assert stored() == before
