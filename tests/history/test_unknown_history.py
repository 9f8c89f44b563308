"""History that inrun cannot read is named in a warning. What holds no history is passed over."""

import json
from contextlib import closing

import pytest

from inrun.errors import InrunError
from inrun.history.following import Follower
from inrun.history.index import Index
from inrun.settings import Folders
from tests.support import opencode2_histories as v2
from tests.support.histories import answer, append, lines, listed, record, transcript
from tests.support.server import inrun

USAGE = {"input_tokens": 100, "output_tokens": 5}


def warnings_about(path=None):
    """They must come again when the index already has the session."""
    first, second = [], []
    listed(path, tell=first.append)
    listed(path, tell=second.append)
    assert first == second
    return first


@pytest.mark.parametrize(
    "table", ["session_v3 (id)", "message_v3 (id)", "turn (session_id, data)", "step (tokens_input)"]
)
def test_a_new_table_of_history_is_named_once_it_has_rows(table):
    name = table.split()[0]
    path = v2.database(v2.session("ses_a", v2.answer()))
    v2.execute(path, f"CREATE TABLE {table}")
    assert warnings_about() == []
    v2.execute(path, f"INSERT INTO {name} DEFAULT VALUES")
    [warning] = warnings_about()
    assert f"'{name}' of {path}" in warning
    assert len(listed()[0].requests) == 1


def test_rows_in_session_part_are_named_and_other_tables_are_not():
    path = v2.database(v2.session("ses_a", v2.answer()))
    v2.execute(path, "CREATE TABLE session_tag AS SELECT 'ses_a' AS session_id, 'mine' AS tag")
    v2.execute(path, "INSERT INTO session_part DEFAULT VALUES")
    [warning] = warnings_about()
    assert "table 'session_part' of" in warning


def test_a_database_with_no_known_table_is_refused_with_those_that_it_has():
    path = v2.database()
    v2.execute(path, "ALTER TABLE session_message RENAME TO turn")
    [warning] = warnings_about()
    assert "turn" in warning and str(path) in warning
    with pytest.raises(InrunError, match=r"session_v2, turn\)\. Try a newer inrun"):
        listed(path)


@pytest.mark.parametrize(
    ("row", "name"),
    [
        (v2.row("review", 2, tokens=v2.tokens(), text={}), "review"),
        (v2.row("synthetic", 2, tokens=v2.tokens()), "synthetic"),
        (v2.answer(2, tokens=None, usage={"in": 5}), "assistant"),
    ],
)
def test_a_row_with_usage_that_opencode_did_not_use_to_write_is_named(sandbox, row, name):
    session = v2.session("ses_a", v2.answer(), v2.row("bookmark", 1.8, text={}), row)
    exported = sandbox.write("a.json", json.dumps(session))
    for path in (v2.database(session), exported):
        [warning] = warnings_about(path)
        assert f"of type '{name}', in {path}" in warning


def test_an_export_of_another_shape_is_named(sandbox):
    path = sandbox.write("a.json", json.dumps({"session": {"id": "ses_a"}, "messages": []}))
    sandbox.write("locale.json", json.dumps({"messages": {}}))
    [warning] = warnings_about(sandbox.project)
    assert f"{path} is not an OpenCode export in a form that inrun knows" in warning


@pytest.mark.parametrize("fields", [{"usage": USAGE}, {"message": {"usage": USAGE, "content": 7}}])
def test_claude_codes_unknown_record_is_named_if_it_carries_usage(fields):
    path = transcript("a1", answer("m1"), record("bookmark", text='"input_tokens"!'))
    assert warnings_about() == []
    append(path, lines(record("review", **fields)))
    [warning] = warnings_about()
    assert f"of type 'review', in {path}" in warning


def test_the_command_and_the_server_both_tell(sandbox):
    transcript("a1", answer("m1"), record("review", usage=USAGE))
    warnings = []
    with closing(Index(Folders.of_user().history)) as index:
        list(Follower(index, warnings.append).scan())
    process = inrun(sandbox, "sessions", "--json")
    assert ["'review'" in warning for warning in [*warnings, process.stderr]] == [True, True]
    assert json.loads(process.stdout)["unknown_records"] == ["review"]
