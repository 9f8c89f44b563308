import json

from inrun.hosts.opencode.install import OpenCodePlugin
from inrun.install.uninstall import uninstall
from inrun.settings import Folders


def test_the_plugin_is_deployed_once_with_its_paths_and_can_be_taken_back(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg"))
    folders = Folders(tmp_path / 'my "data"', tmp_path / "config")
    plugin = tmp_path / "xdg/opencode/plugins/inrun.js"
    notice = [plugin.with_name("inrun-notice") / name for name in ("index.js", "tui.js")]

    assert OpenCodePlugin(folders).install() == [folders.server_paths, plugin, *notice]
    paths = json.loads(folders.server_paths.read_text())
    assert paths == {"socket": str(folders.socket), "outbox": str(folders.outbox)}
    assert OpenCodePlugin(folders).install() == []

    uninstall(folders, purge=False)
    assert not (tmp_path / "xdg").exists()
