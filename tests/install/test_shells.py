"""The PATH line, in real shells."""

import shlex
import sys
from pathlib import Path

import pytest

from inrun.edits import Editor
from inrun.errors import InrunError
from inrun.hosts.claude.summaries import preload as summaries
from inrun.install import shells
from tests.support.summaries import deploy, fake_claude, move_home

STARTUP_FILES = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
each_shell = pytest.mark.parametrize("shell", STARTUP_FILES)


@pytest.fixture
def folders(sandbox, monkeypatch):
    move_home(sandbox, monkeypatch, "Jo O'Neil $x \\")
    fake_claude(sandbox.bin, 'echo "real${BUN_OPTIONS:+ with the preload}"')
    # Else an interactive fish starts a long job that builds them.
    (folders := deploy()).data.with_name("fish").joinpath("generated_completions").mkdir(parents=True)
    (sandbox.home / ".cache/fish/generated_completions").mkdir(parents=True)
    return folders


def install(shell, folders):
    Editor(folders.journal).apply(summaries.FEATURE, shells.path_blocks(shell, folders.bin))


@each_shell
def test_the_wrapper_gets_ahead_of_what_the_user_puts_on_path(sandbox, folders, shell):
    sandbox.write(sandbox.home / STARTUP_FILES[shell], f'export PATH="{sandbox.bin}:$PATH"')
    install(shell, folders)
    assert sandbox.run([shell, "-ic", "claude"]).stdout == "real with the preload\n"


@each_shell
def test_a_nested_shell_does_not_lengthen_path(sandbox, folders, shell):
    install(shell, folders)
    path = sandbox.run([shell, "-ic", f"{shell} -ic 'printenv PATH'"]).stdout
    assert path.split(":").count(str(folders.bin)) == 1


@each_shell
def test_a_shell_that_is_open_during_a_purge_still_starts_claude(sandbox, folders, shell):
    install(shell, folders)
    inrun = shlex.quote(str(Path(sys.executable).with_name("inrun")))
    process = sandbox.run([shell, "-ic", f"claude; {inrun} uninstall --purge >/dev/null; claude; true"])
    assert process.stdout == "real with the preload\nreal\n"


@pytest.mark.parametrize("login_file", [".bash_profile", ".bash_login", ".profile"])
def test_a_bash_login_that_prepends_after_bashrc_still_gets_the_wrapper(sandbox, folders, login_file):
    sandbox.write(sandbox.home / login_file, f'. ~/.bashrc\nPATH="{sandbox.bin}:$PATH"\n')
    install("bash", folders)
    assert sandbox.run(["bash", "-lc", "claude"]).stdout == "real with the preload\n"


def test_plain_sh_can_read_the_profile(sandbox, folders):
    install("bash", folders)
    process = sandbox.run(["sh", "-ec", '. "$HOME/.profile"; claude'])
    assert (process.stdout, process.stderr) == ("real with the preload\n", "")


@pytest.mark.parametrize(("shell", "variable"), [("zsh", "ZDOTDIR"), ("fish", "XDG_CONFIG_HOME")])
def test_a_moved_startup_file_is_found(sandbox, folders, monkeypatch, shell, variable):
    moved = str(sandbox.root / "moved")
    monkeypatch.setenv(variable, moved)
    install(shell, folders)
    assert sandbox.run([shell, "-ic", "claude"], {variable: moved}).stdout == "real with the preload\n"


def test_a_folder_with_a_colon_is_refused():
    with pytest.raises(InrunError, match="has a colon"):
        shells.path_line("bash", Path("/a:b"))
