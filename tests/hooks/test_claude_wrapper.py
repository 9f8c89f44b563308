import shutil

import pytest

from inrun.hosts.claude import HOST
from inrun.hosts.claude.summaries.preload import preload_option, preload_path, wrapper_path
from tests.support.summaries import deploy, fake_claude, move_home


@pytest.fixture
def folders(sandbox, monkeypatch):
    move_home(sandbox, monkeypatch, "Jo O'Neil $x")
    return deploy()


@pytest.fixture
def claude(sandbox, folders):
    """Runs the wrapper, with no system folder on PATH."""

    def claude(*args, path=(folders.bin, sandbox.bin), **env):
        return sandbox.run([wrapper_path(folders), *args], {"PATH": ":".join(map(str, path)), **env}, 30)

    return claude


def test_it_becomes_the_real_one_with_the_same_arguments_and_exit_status(claude, sandbox):
    fake_claude(sandbox.bin, 'printf "<%s>" $$ "$@"; exit 7')
    process = claude("a b", "", "*", "-p")
    assert (process.stdout, process.exit_code) == (f"<{process.pid}><a b><><*><-p>", 7)


@pytest.mark.parametrize("shell", [["bash", "--posix"], ["zsh", "--emulate", "sh"]], ids=str)
def test_it_runs_whichever_shell_is_sh(sandbox, folders, shell):
    fake_claude(sandbox.bin)
    assert sandbox.run([*shell, wrapper_path(folders)]).stdout == f"real: {preload_option(folders)}\n"


def test_it_keeps_the_users_bun_options(claude, sandbox, folders):
    fake_claude(sandbox.bin)
    assert claude(BUN_OPTIONS="--smol").stdout == f"real: --smol {preload_option(folders)}\n"


def test_it_adds_the_preload_once_however_deeply_nested(claude, sandbox, folders):
    fake_claude(sandbox.bin, 'if [ "$1" -gt 0 ]; then claude $(($1 - 1)); else echo "$BUN_OPTIONS"; fi; exit')
    assert claude("5").stdout == f"{preload_option(folders)}\n"


def test_it_adds_no_preload_when_disabled(claude, sandbox):
    fake_claude(sandbox.bin)
    assert claude(INRUN_DISABLE="1", BUN_OPTIONS="--smol").stdout == "real: --smol\n"


def test_it_starts_claude_when_the_preload_is_gone(claude, sandbox, folders):
    fake_claude(sandbox.bin)
    preload_path(folders).unlink()
    assert claude().stdout == "real: \n"


def test_it_follows_an_update_that_moves_claude_to_its_usual_folder(claude, sandbox):
    old = fake_claude(sandbox.bin, "echo old")
    fake_claude(sandbox.home / ".local/bin", "echo new")
    assert claude().stdout == "old\n"
    old.unlink()
    old.symlink_to("a-version-that-is-gone")
    assert claude().stdout == "new\n"


def test_it_never_takes_itself_a_link_or_a_copy_for_the_real_one(claude, sandbox, folders, monkeypatch):
    linked, copied = sandbox.root / "linked", sandbox.root / "copied"
    linked.symlink_to(folders.bin)
    shutil.copytree(folders.bin, copied)
    real = fake_claude(sandbox.bin)
    path = [folders.bin, f"{folders.bin}/", linked, "", copied, folders.bin, sandbox.bin]
    assert claude(path=path).stdout == f"real: {preload_option(folders)}\n"
    monkeypatch.setenv("PATH", ":".join(map(str, path)))
    assert HOST.binary() == real


def test_it_gets_past_a_shim_that_hands_back_to_it(claude, sandbox, folders):
    shim = fake_claude(sandbox.root / "shims", 'exec claude "$@"')
    fake_claude(sandbox.bin, "echo real")
    assert claude(path=[folders.bin, shim.parent, sandbox.bin]).stdout == "real\n"


def test_claude_can_restart_itself_through_it(claude, sandbox):
    fake_claude(sandbox.bin, '[ "$1" = again ] || exec claude again; echo restarted')
    assert claude().stdout == "restarted\n"


def test_it_says_so_when_there_is_no_claude(claude, folders, monkeypatch):
    process = claude()
    assert process.exit_code == 127
    assert "found no Claude Code" in process.stderr
    monkeypatch.setenv("PATH", str(folders.bin))
    assert HOST.binary() is None
