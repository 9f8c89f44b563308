import re
import tomllib

import pytest

from inrun.edits import TomlSetting
from inrun.errors import InrunError

FILES = [
    "# Only a comment\n",
    '#:schema https://example.com/s.json\nmodel = "m" # mine\n\n# About t\n[t]\na = 1\n',
    "\ufeffm = 1\r\n\r\n[agents]\r\nmost = 2 # few\r\n",
    "limit = 9_000 # why\nagents.enabled = true\n",
    "agents.most = 1\n",
    "[agents.one]\na = 1\n\n[t]\n[agents.two]\n",
    'text = """\n[agents]\nlimit = 1\n"""\n',
]


@pytest.fixture
def config(files):
    return files / "config.toml"


def changes(config):
    return [TomlSetting(config, ("limit",), 5), TomlSetting(config, ("agents", "enabled"), False)]


def data_of(config):
    return tomllib.loads(config.read_text("utf-8-sig"))


@pytest.mark.parametrize("text", [*FILES, "a = 1", "agents = { most = 1 }"])
def test_only_the_settings_change_and_an_undo_gives_the_old_bytes(editor, config, text):
    config.write_bytes(text.encode())
    old = data_of(config)
    editor.apply("f", changes(config))
    assert data_of(config) == old | {"limit": 5, "agents": old.get("agents", {}) | {"enabled": False}}
    new = config.read_bytes().decode()
    assert re.findall("#.*", new) == re.findall("#.*", text)
    assert new.count("\r") in (0, new.count("\n"))
    assert editor.apply("f", changes(config)) == []
    editor.undo("f")
    assert config.read_bytes() == text.encode()


@pytest.mark.parametrize("text", FILES[:5])
def test_an_undo_keeps_what_the_host_has_added_since(editor, config, text):
    config.write_bytes(text.encode())
    editor.apply("f", changes(config))
    added = '\n[projects."/a"]\ntrust_level = "trusted"\n'.replace("\n", "\r\n" if "\r" in text else "\n")
    config.write_bytes(config.read_bytes() + added.encode())
    editor.undo("f")
    assert config.read_bytes().decode() == text + added


def test_a_new_key_stays_clear_of_the_schema_line_and_of_a_tables_comment(editor, config):
    config.write_text("#:schema s\n# About t\n[t]\n")
    editor.apply("f", changes(config)[:1])
    assert config.read_text() == "#:schema s\nlimit = 5\n# About t\n[t]\n"


def test_a_file_that_inrun_made_goes_unless_the_user_changed_a_value(editor, config):
    editor.apply("f", changes(config))
    editor.undo("f")
    assert not config.exists()
    editor.apply("f", changes(config))
    config.write_text(config.read_text().replace("5", "6"))
    assert [outcome.action for outcome in editor.undo("f")] == ["kept"]
    assert config.read_text() == "limit = 6\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = 1\nb = \n", "not valid TOML .*line 2"),
        ("a = 1\na = 2\n", "not valid TOML"),
        ("agents = 1\n", 'no table at "agents"'),
        ("[limit]\n", 'a table at "limit"'),
    ],
)
def test_a_file_that_cannot_take_it_is_left_alone(editor, config, text, cause):
    config.write_text(text)
    with pytest.raises(InrunError, match=cause):
        editor.apply("f", changes(config))
    assert config.read_text() == text
