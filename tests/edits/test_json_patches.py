import json

import pytest

from inrun.edits import ListItem, Setting
from inrun.errors import InrunError


@pytest.fixture
def settings(files):
    return files / "settings.json"


def hook(settings, version=1):
    return ListItem(settings, ("hooks", "Stop"), {"run": f"inrun-hook v{version}"}, "inrun-hook")


def edit_as_user(settings, old, new):
    assert old in settings.read_text()
    settings.write_text(settings.read_text().replace(old, new))


def test_a_new_setting_is_laid_out_like_the_rest_of_the_file(editor, settings):
    settings.write_bytes(b'\xef\xbb\xbf{\r\n\t"a" : [1,  2.50]\r\n}')
    editor.apply("f", [Setting(settings, ("env", "X"), "1")])
    assert (
        settings.read_bytes()
        == b'\xef\xbb\xbf{\r\n\t"a" : [1,  2.50],\r\n\t"env": {\r\n\t\t"X": "1"\r\n\t}\r\n}'
    )


def test_one_is_not_taken_for_true(editor, settings):
    settings.write_text('{"a": 1}')
    editor.apply("f", [Setting(settings, ("a",), True)])
    assert settings.read_text() == '{"a": true}'


def test_a_value_that_the_user_already_had_stays_after_an_undo(editor, settings):
    settings.write_text('{"a": 1}')
    assert editor.apply("f", [Setting(settings, ("a",), 1)]) == []
    assert editor.undo() == []
    assert settings.read_text() == '{"a": 1}'


def test_a_replaced_value_comes_back_beside_later_edits(editor, settings):
    settings.write_text('{"a": 1.50, "b": 1}')
    editor.apply("f", [Setting(settings, ("a",), 2), hook(settings)])
    edit_as_user(settings, '"b": 1', '"b": 7')
    editor.undo()
    assert settings.read_text() == '{"a": 1.50, "b": 7}'


def test_a_value_that_the_user_has_changed_since_is_kept(editor, settings):
    settings.write_text('{"a": 1}')
    editor.apply("f", [Setting(settings, ("a",), 2)])
    edit_as_user(settings, "2", "3")
    assert [outcome.action for outcome in editor.undo()] == ["kept"]
    assert settings.read_text() == '{"a": 3}'


def test_an_upgraded_item_takes_the_place_of_the_old_one_among_other_items(editor, settings):
    settings.write_text('{"hooks": {"Stop": ["first"]}}')
    editor.apply("f", [hook(settings)])
    edit_as_user(settings, "]", ', "last"]')
    editor.apply("f", [hook(settings, 2)])
    assert json.loads(settings.read_text())["hooks"]["Stop"] == ["first", {"run": "inrun-hook v2"}, "last"]
    editor.undo()
    assert settings.read_text() == '{"hooks": {"Stop": ["first", "last"]}}'


def test_an_item_that_the_user_edited_is_neither_doubled_nor_removed(editor, settings):
    editor.apply("f", [hook(settings)])
    edit_as_user(settings, "v1", "v1 --mine")
    assert editor.apply("f", [hook(settings, 2)]) == []
    assert [outcome.action for outcome in editor.undo()] == ["kept"]
    assert "v1 --mine" in settings.read_text()


def test_a_shared_object_goes_with_the_last_feature_that_uses_it(editor, settings):
    settings.write_text('{"b": 1}')
    editor.apply("first", [Setting(settings, ("env", "A"), "x")])
    editor.apply("second", [Setting(settings, ("env", "B"), "y")])
    edit_as_user(settings, "1", "2")
    editor.undo("first")
    assert json.loads(settings.read_text()) == {"b": 2, "env": {"B": "y"}}
    editor.undo("second")
    assert settings.read_text() == '{"b": 2}'


def test_a_created_file_stays_once_the_user_has_added_to_it(editor, settings):
    editor.apply("f", [hook(settings)])
    edit_as_user(settings, '"hooks"', '"mine": 1, "hooks"')
    editor.undo()
    assert json.loads(settings.read_text()) == {"mine": 1}


def test_two_features_cannot_share_a_setting(editor, settings):
    editor.apply("first", [Setting(settings, ("a",), 1)])
    with pytest.raises(ValueError, match="both change"):
        editor.apply("second", [Setting(settings, ("a",), 2)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3, column 1: Expecting ','"),
        ('{"a": 1 // Its program takes no comments.\n}', "line 1, column 9"),
        ('{"a": 1,}', "not valid JSON"),
        ('{"hooks": "all"}', 'no object at "hooks"'),
        ("[]", "no object at its top level"),
        ('{"hooks": null}', 'no object at "hooks"'),
        ('{"hooks": {"Stop": {}}}', 'no list at "hooks.Stop"'),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_file_that_does_not_fit_is_left_alone_with_the_cause_named(editor, settings, text, cause):
    settings.write_text(text)
    with pytest.raises(InrunError, match=f"settings.json .*{cause}"):
        editor.apply("f", [hook(settings)])
    assert settings.read_text() == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n  "a": 1 // one\n}', '{\n  "a": 1, // one\n  "b": 2\n}'),
        ('{\n  "a": 1, // é\n  // "b": 1,\n}', '{\n  "a": 1, // é\n  // "b": 1,\n  "b": 2,\n}'),
        ('/*\n * Mine\n */\n{\n\t"a": "//",\n}', '/*\n * Mine\n */\n{\n\t"a": "//",\n\t"b": 2,\n}'),
        ('{"a": 1,}', '{"a": 1, "b": 2,}'),
        ('{"a": 1 // one\n}', '{"a": 1, // one\n  "b": 2\n}'),
        ("{\r\n  // None\r\n}", '{\r\n  // None\r\n  "b": 2\r\n}'),
        ("// None\n", '// None\n{\n  "b": 2\n}\n'),
        ('{"b": /* old */ 1}', '{"b": /* old */ 2}'),
    ],
)
def test_comments_stay_beside_what_they_are_about(editor, settings, before, after):
    settings.write_bytes(before.encode())
    editor.apply("f", [Setting(settings, ("b",), 2, allows_comments=True)])
    assert settings.read_bytes() == after.encode()
    settings.write_bytes(f"/* Later */{after}".encode())
    editor.undo()
    assert settings.read_bytes() == f"/* Later */{before}".encode()


def test_a_comment_that_the_user_put_in_inruns_object_stays(editor, settings):
    editor.apply("f", [Setting(settings, ("a", "b"), 2, allows_comments=True)])
    edit_as_user(settings, '"b": 2', '// Why\n    "b": 2')
    editor.undo()
    assert settings.read_text() == '{\n  "a": {\n    // Why\n  }\n}\n'


@pytest.mark.parametrize(
    "text", ["{a: 1}", "{'a': 1}", '{"a": [,]}', '{"a": 1,,}', "{} /* open", '{"a": 0x1}']
)
def test_what_only_javascript_takes_is_refused_at_its_place(editor, settings, text):
    settings.write_text(f"/* Two\nlines */\n{text}")
    with pytest.raises(InrunError, match=r"not valid JSON \(line 3, column"):
        editor.apply("f", [Setting(settings, ("b",), 2, allows_comments=True)])
