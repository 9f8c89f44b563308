import json

from inrun.hosts.opencode.install import OpenCodePlugin
from inrun.install.uninstall import uninstall
from inrun.settings import Folders


def test_the_plugin_is_deployed_once_with_its_paths_and_can_be_taken_back(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    folders = Folders(tmp_path / 'my "data"', tmp_path / "config")
    plugin = tmp_path / "xdg/opencode/plugins/inrun.js"

    assert OpenCodePlugin(folders).install() == [plugin]
    assert json.dumps(str(folders.socket)) in plugin.read_text()
    assert json.dumps(str(folders.outbox)) in plugin.read_text()
    assert "__INRUN_" not in plugin.read_text()
    assert OpenCodePlugin(folders).install() == []

    uninstall(folders, purge=False)
    assert not (tmp_path / "xdg").exists()
