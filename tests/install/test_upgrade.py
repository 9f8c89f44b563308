"""What an earlier inrun has left behind, or still runs, when a new one is installed."""

from contextlib import closing

import pytest

from inrun import __version__
from inrun.hosts.claude.install import script_path
from inrun.hosts.claude.summaries.preload import preload_path, wrapper_path
from inrun.hosts.opencode.install import plugin_path
from inrun.settings import Folders
from tests.support import simulated_claude, simulated_opencode
from tests.support.decoder import is_folded
from tests.support.files import source
from tests.support.older import OLDER_VERSION, older_inrun
from tests.support.server import Server, inrun
from tests.support.summaries import deploy

FLAGS = ("--optimize", "--host", "all")


def serve(sandbox, env=None):
    process = sandbox.start(["inrun", "serve", *FLAGS], env)
    process.wait_for_output("ready")
    return process


def folds_in_each_host(sandbox):
    claude = simulated_claude.Session(sandbox, {"a.py": source()})
    claude.say()
    forms = [claude.read("a.py") for _ in range(2)]
    with closing(simulated_opencode.Host(sandbox)) as host:
        opencode = simulated_opencode.Session(host, {"a.py": source()})
        results = [opencode.read("a.py") for _ in range(2)]
    assert is_folded(results[1]) or results[1] == results[0]
    return [forms == ["whole", "folded"], is_folded(results[1])]


def test_serve_refreshes_all_that_was_deployed_and_uninstall_still_takes_it_back(sandbox):
    folders, older = Folders.of_user(), older_inrun(sandbox)
    deployed = [plugin_path(), script_path(folders), preload_path(folders), wrapper_path(folders)]
    serve(sandbox, older).stop()
    assert inrun(sandbox, "install-preload", env=older).exit_code == 0
    before, installed_at = [file.read_text() for file in deployed], preload_path(folders).stat().st_mtime

    server = serve(sandbox)
    for file, old_text in zip(deployed, before, strict=True):
        assert file.read_text() != old_text
        assert str(file) in server.stdout
    assert preload_path(folders).stat().st_mtime == installed_at
    assert folds_in_each_host(sandbox) == [True, True]

    assert inrun(sandbox, "uninstall").exit_code == 0
    assert [left for file in deployed for left in file.parent.glob(f"{file.name}*")] == []


@pytest.mark.parametrize("older_part", ["hooks", "server"])
def test_hooks_and_a_server_of_different_protocols_send_results_whole(sandbox, older_part):
    older = older_inrun(sandbox)
    serve(sandbox, older if older_part == "hooks" else None).stop()
    hooks = {file: file.read_text() for file in (plugin_path(), script_path(Folders.of_user()))}
    serve(sandbox, older if older_part == "server" else None)
    for file, text in hooks.items():
        file.write_text(text)

    assert folds_in_each_host(sandbox) == [False, False]


def test_serve_names_an_older_server_and_leaves_it_its_hooks(sandbox):
    serve(sandbox, older_inrun(sandbox))
    plugin = plugin_path().read_text()
    process = inrun(sandbox, "serve", *FLAGS)

    assert (process.exit_code, plugin_path().read_text()) == (1, plugin)
    assert f"inrun {OLDER_VERSION}, but this is {__version__}. Stop it" in process.stderr


def test_serve_does_not_bring_back_a_wrapper_that_the_user_removed(sandbox):
    wrapper = wrapper_path(deploy())
    wrapper.unlink()
    Server(sandbox)
    assert not wrapper.exists()
