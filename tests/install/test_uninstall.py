import pytest

from inrun.edits import Editor, Outcome, Setting
from inrun.install.uninstall import uninstall
from inrun.settings import Folders, make_private


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path / "inrun-data", tmp_path / "inrun-config")


@pytest.fixture
def settings(tmp_path, folders):
    path = tmp_path.resolve() / "settings.json"
    Editor(folders.journal).apply("feature", [Setting(path, ("a",), 1)])
    folders.config.mkdir()
    folders.data.mkdir()
    folders.database.touch()
    return path


def test_with_nothing_installed_nothing_is_done_or_created(folders):
    assert uninstall(folders, purge=False) == []
    assert not folders.data.exists()


def test_the_data_stays_unless_it_is_purged(folders, settings):
    assert uninstall(folders, purge=False) == [Outcome(settings, "removed")]
    assert folders.database.exists()
    assert uninstall(folders, purge=True) == [
        Outcome(folders.data, "removed"),
        Outcome(folders.config, "removed"),
        Outcome(folders.fixed, "removed"),
    ]
    assert not folders.data.exists()
    assert not folders.config.exists()


def test_nothing_is_purged_while_an_undo_fails(folders, settings):
    settings.write_text("{")
    assert [outcome.action for outcome in uninstall(folders, purge=True)] == ["failed", "kept"]
    assert folders.database.exists()


def test_a_purge_removes_the_sockets_folder_when_it_lies_outside(tmp_path):
    folders = Folders(tmp_path / ("long" * 30), tmp_path / "inrun-config")
    make_private(folders.socket.parent)
    assert uninstall(folders, purge=True) == [Outcome(folders.socket.parent, "removed")]
    assert not folders.socket.parent.exists()


def test_a_purge_does_not_follow_a_link_into_the_users_dotfiles(folders, tmp_path):
    (tmp_path / "dotfiles").mkdir()
    folders.config.symlink_to("dotfiles")
    uninstall(folders, purge=True)
    assert not folders.config.is_symlink()
    assert (tmp_path / "dotfiles").exists()
