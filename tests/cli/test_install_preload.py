import json
import sys

import pytest

from inrun.hosts.claude.config import settings_file
from inrun.hosts.claude.summaries import SWITCH
from inrun.hosts.claude.summaries.preload import wrapper_path
from inrun.settings import Folders
from tests.support.server import inrun
from tests.support.summaries import fake_claude

EVERYTHING = ["--shell", *(["--systemd"] if sys.platform == "linux" else [])]
OTHER_TOOLS_SETTINGS = (
    '{\r\n\t"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "lint"}]}]},\r\n'
    '\t"env": {\r\n\t\t"ANTHROPIC_AUTH_TOKEN": "made-up-0123456789abcdef"\r\n\t}\r\n}'
)


@pytest.fixture(autouse=True)
def claude(sandbox):
    return fake_claude(sandbox.bin, "echo '2.1.312 (Claude Code)'")


def install(sandbox, *flags, env=None):
    process = inrun(sandbox, "install-preload", *flags, env=env)
    assert process.exit_code == 0, process.stderr
    return process.stdout


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_installing_twice_and_uninstalling_leaves_linked_settings_as_they_were(sandbox):
    target = sandbox.write(sandbox.home / "dotfiles/claude.json", OTHER_TOOLS_SETTINGS)
    sandbox.write(sandbox.home / ".bashrc", "alias l=ls")
    settings_file().parent.mkdir()
    settings_file().symlink_to(target)
    before = files_in(sandbox.home)

    install(sandbox, *EVERYTHING)
    expected = json.loads(OTHER_TOOLS_SETTINGS)
    expected["env"][SWITCH] = "1"
    assert json.loads(target.read_text()) == expected
    installed = files_in(sandbox.home)
    assert "no file changed" in install(sandbox, *EVERYTHING)
    assert files_in(sandbox.home) == installed

    assert inrun(sandbox, "uninstall").exit_code == 0
    left = files_in(sandbox.home)
    assert {path.name for path in left.keys() - before.keys()} == {"edits.json", "edits.lock"}
    assert before.items() <= left.items()
    assert settings_file().is_symlink()


def test_a_dry_run_shows_redacted_diffs_and_writes_nothing(sandbox):
    sandbox.write(settings_file(), OTHER_TOOLS_SETTINGS)
    before = files_in(sandbox.home)
    output = install(sandbox, "--dry-run", *EVERYTHING)
    assert files_in(sandbox.home) == before
    assert not Folders.of_user().data.exists()
    for path in (settings_file(), sandbox.home / ".bashrc", wrapper_path(Folders.of_user())):
        assert f"+++ {path}\n" in output
    assert f'"{SWITCH}": "1"\n' in output
    assert "ANTHROPIC_AUTH_TOKEN" in output
    assert "0123456789abcdef" not in output


def test_unparsable_settings_are_named_and_nothing_is_installed(sandbox):
    sandbox.write(settings_file(), '{\n  "model": "opus"\n  "env": {}\n}\n')
    process = inrun(sandbox, "install-preload", "--shell")
    assert process.exit_code == 1
    assert f"{settings_file()} is not valid JSON (line 3, column 3: Expecting ','" in process.stderr
    assert {path.name for path in files_in(sandbox.home)} == {"settings.json", "edits.lock"}
    assert SWITCH not in settings_file().read_text()


def test_without_shell_it_prints_a_line_that_works_and_what_to_know(sandbox):
    output = install(sandbox)
    assert not (sandbox.home / ".bashrc").exists()
    [line] = [line for line in output.splitlines() if "export PATH" in line]
    found = sandbox.run(["bash", "-c", f"{line}; command -v claude"]).stdout
    assert found == f"{wrapper_path(Folders.of_user())}\n"
    for topic in ("claude daemon stop", "Cron, CI and editors", "status lines", "terms of service"):
        assert topic in output


def test_an_unknown_shell_is_refused_before_anything_changes(sandbox):
    process = inrun(sandbox, "install-preload", "--shell", env={"SHELL": "/bin/tcsh"})
    assert process.exit_code == 1
    assert "SHELL is tcsh" in process.stderr
    assert files_in(sandbox.home) == {}


@pytest.mark.parametrize(
    ("answer", "method"),
    [
        ("echo 2.1.317", "2.1.317 is served by the preload"),
        ("exit 1", "did not tell its version"),
    ],
)
def test_it_says_which_method_serves_the_installed_version(sandbox, answer, method):
    fake_claude(sandbox.bin, answer)
    assert method in install(sandbox)


@pytest.mark.parametrize(("version", "flags"), [("2.1.318", []), ("2.1.358", []), ("2.1.358", EVERYTHING)])
def test_where_the_switch_does_the_job_one_line_says_so(sandbox, version, flags):
    fake_claude(sandbox.bin, f"echo {version}")
    [line] = [line for line in install(sandbox, *flags).splitlines() if line and not line.startswith("Wrote")]
    assert f"{version} is served by the official switch, {SWITCH}" in line
    assert json.loads(settings_file().read_text()) == {"env": {SWITCH: "1"}}


def test_the_terms_are_named_where_a_flag_makes_the_preload_load(sandbox):
    fake_claude(sandbox.bin, "echo 2.1.337")
    assert "terms of service" in install(sandbox, "--shell")


def test_it_installs_ahead_of_claude_code_and_into_a_moved_config_folder(sandbox):
    inrun_alone = [sys.executable, "-m", "inrun", "install-preload"]
    process = sandbox.run(inrun_alone, {"PATH": str(sandbox.home), "CLAUDE_CONFIG_DIR": str(sandbox.project)})
    assert "Claude Code was not found" in process.stdout
    assert json.loads((sandbox.project / "settings.json").read_text()) == {"env": {SWITCH: "1"}}
