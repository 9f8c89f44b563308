"""Files in an encoding that added UTF-8 would ruin."""

import pytest

from inrun.edits import ListItem, MarkedBlock, Setting
from inrun.errors import InrunError

PATCHES = {
    "setting": lambda path: Setting(path, ("a",), 1),
    "list item": lambda path: ListItem(path, ("a",), "x", "x"),
    "block": lambda path: MarkedBlock(path, "path", "x"),
}


@pytest.mark.parametrize("kind", PATCHES)
@pytest.mark.parametrize(
    ("data", "name"),
    [
        ("\ufeff{}\r\n".encode("utf-16-le"), "UTF-16"),
        ("\ufeff{}\n".encode("utf-16-be"), "UTF-16"),
        ("{}\n".encode("utf-16-le"), "UTF-16-LE"),
        ("{}\n".encode("utf-32"), "UTF-32"),
    ],
)
def test_it_is_left_alone_with_the_encoding_named(editor, files, kind, data, name):
    (path := files / "file").write_bytes(data)
    with pytest.raises(InrunError, match=f"{path}: it is {name}, not UTF-8. Save it as UTF-8"):
        editor.apply("f", [PATCHES[kind](path)])
    assert path.read_bytes() == data


@pytest.mark.parametrize("kind", PATCHES)
def test_an_undo_waits_until_the_file_is_utf_8_again(editor, files, kind):
    (path := files / "file").write_text("{}\n")
    editor.apply("f", [PATCHES[kind](path)])
    text = path.read_text()
    path.write_text(text, encoding="utf-16")
    [outcome] = editor.undo()
    assert (outcome.action, "UTF-16" in outcome.detail) == ("failed", True)
    assert path.read_text(encoding="utf-16") == text
    path.write_text(text)
    editor.undo()
    assert path.read_text() == "{}\n"
