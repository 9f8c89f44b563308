"""inrun's entries in files that come from another machine, or from before the data folder moved."""

import json
import sys

import pytest
from typer.testing import CliRunner

from inrun.cli.app import app
from inrun.edits import Editor, MarkedBlock, OwnedFile
from inrun.hosts import all_hosts
from inrun.hosts.claude.hook_entries import COMMAND
from inrun.hosts.claude.install import ClaudeHooks
from inrun.hosts.claude.summaries import preload
from inrun.install import shells
from inrun.install.completion import install_completion, upgrade_completion
from inrun.install.uninstall import uninstall
from inrun.install.upgrade import upgrade_preload
from inrun.settings import Folders
from tests.install.test_upgrade import folds_in_each_host, serve
from tests.support.summaries import fake_claude, move_home
from tests.support.synced import put, released, synced_files

SHELLS = ("bash", "zsh", "fish")


def install_everything(monkeypatch):
    folders = Folders.of_user()
    for host in all_hosts():
        if host.hooks:
            host.hooks(folders).install()
    for shell in SHELLS:
        monkeypatch.setenv("SHELL", shell)
        flags = ["--shell", *(["--systemd"] if sys.platform == "linux" else [])]
        CliRunner().invoke(app, ["install-preload", *flags], catch_exceptions=False)
        install_completion(folders, shell, "echo completion")


def set_data_home(sandbox, monkeypatch, name):
    sandbox.env["XDG_DATA_HOME"] = str(sandbox.root / name)
    monkeypatch.setenv("XDG_DATA_HOME", sandbox.env["XDG_DATA_HOME"])


def test_two_homes_with_different_data_folders_get_the_same_bytes(sandbox, monkeypatch):
    install_everything(monkeypatch)
    first = synced_files(sandbox.home)
    move_home(sandbox, monkeypatch, "Jo O'Neil")
    set_data_home(sandbox, monkeypatch, "long" * 30)
    install_everything(monkeypatch)
    assert synced_files(sandbox.home) == first
    assert len(first) > 15


@pytest.mark.parametrize("name", ["data", "long" * 30])
def test_after_the_data_folder_has_moved_all_still_works_and_is_taken_back(sandbox, monkeypatch, name):
    before = released(sandbox)[0] | {".bashrc": b"true\n"}
    put(before, sandbox.home)
    install_everything(monkeypatch)
    installed = synced_files(sandbox.home)
    set_data_home(sandbox, monkeypatch, name)

    server = serve(sandbox)
    assert synced_files(sandbox.home) == installed
    assert list(sandbox.home.rglob("*.edited")) == []
    assert folds_in_each_host(sandbox) == [True, True]
    fake_claude(sandbox.bin, 'echo "real${BUN_OPTIONS:+ with the preload}"')
    assert sandbox.run(["bash", "-ic", "claude"]).stdout == "completion\nreal with the preload\n"

    server.stop()
    assert {outcome.action for outcome in uninstall(Folders.of_user(), purge=True)} == {"removed", "restored"}
    assert synced_files(sandbox.home) == before
    assert not Folders.of_user().fixed.exists()


def test_a_purge_leaves_the_data_of_a_folder_that_is_not_in_use(sandbox, monkeypatch):
    earlier = sandbox.write(Folders.of_user().fixed / "inrun.db", "")
    set_data_home(sandbox, monkeypatch, "data")
    [outcome] = uninstall(Folders.of_user(), purge=True)
    assert (outcome.action, earlier.exists()) == ("kept", True)


def test_serve_upgrades_the_released_entries_of_another_home_beside_the_users_own_hook(sandbox):
    put(released(sandbox)[1], sandbox.home)
    file, own = sandbox.home / ".claude/settings.json", {"type": "command", "command": "say done"}
    settings = json.loads(file.read_text())
    settings["hooks"]["UserPromptSubmit"][0]["hooks"].append(own)
    file.write_text(json.dumps(settings))

    serve(sandbox)
    files = synced_files(sandbox.home)
    assert [name for name, content in files.items() if b"inrun-sample" in content] == []
    [group] = json.loads(file.read_text())["hooks"]["UserPromptSubmit"]
    assert [hook["command"] for hook in group["hooks"]] == [COMMAND, "say done"]
    assert not Folders.of_user().bin.exists()
    assert folds_in_each_host(sandbox) == [True, True]


def test_entries_that_name_another_home_fail_the_check(sandbox):
    hooks = ClaudeHooks(Folders.of_user())
    hooks.install()
    put({name: content for name, content in released(sandbox)[1].items() if ".claude" in name}, sandbox.home)
    assert hooks.check_files().state == "fail"


@pytest.mark.parametrize("shell", SHELLS)
def test_what_the_release_put_beside_its_data_elsewhere_is_upgraded_and_taken_back(
    sandbox, monkeypatch, shell
):
    """As on macOS, or under XDG_DATA_HOME."""
    set_data_home(sandbox, monkeypatch, "Jo's data")
    folders, startup = Folders.of_user(), sandbox.write(shells.startup_files(shell)[0], "true")
    script = folders.data / f"completion.{shell}"
    quoted, old = shells.quote(shell, script), Editor(folders.data)
    beside_the_data = [
        OwnedFile(folders.data / file.path.relative_to(folders.fixed), file.content, file.mode)
        for file in preload.changes(folders)[:2]
    ]
    path_block = MarkedBlock(startup, "path", shells.path_line(shell, folders.data / "bin"))
    old.apply(preload.FEATURE, [*beside_the_data, path_block])
    heading = "# Completion for inrun. `inrun uninstall` removes this file."
    block = MarkedBlock(startup, "completion", f"test ! -r {quoted} || source {quoted}")
    old.apply("completion", [OwnedFile(script, f"{heading}\necho completion\n"), block])

    assert all(file.exists() for file in preload.installed_files(folders))
    assert upgrade_preload(folders, preload) and upgrade_completion(folders)
    assert upgrade_preload(folders, preload) + upgrade_completion(folders) == []
    assert str(sandbox.root) not in startup.read_text()
    fake_claude(sandbox.bin, 'echo "real${BUN_OPTIONS:+ with the preload}"')
    # Else an interactive fish starts a long job that builds them.
    for folder in (folders.data.with_name("fish"), sandbox.home / ".cache/fish"):
        (folder / "generated_completions").mkdir(parents=True)
    printed = sandbox.run([shell, "-ic", "claude"]).stdout
    assert printed == "completion\nreal with the preload\n"

    uninstall(folders, purge=False)
    assert startup.read_text() == "true"
    assert [path for path in folders.fixed.rglob("*") if path.is_file()] == []


def test_the_released_file_for_systemd_is_upgraded(sandbox):
    folders, file = Folders.of_user(), preload.environment_path()
    heading = "# Loads inrun's preload into Claude Code. `inrun uninstall` removes this file."
    line = f'BUN_OPTIONS="${{BUN_OPTIONS:+$BUN_OPTIONS }}{preload.preload_option(folders)}"'
    sandbox.write(file, f"{heading}\n{line}\n")
    assert upgrade_preload(folders, preload) == [file]
    assert "${HOME}" in file.read_text()
    assert list(file.parent.iterdir()) == [file]
