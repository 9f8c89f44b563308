import subprocess
import sys

import pytest

from inrun.errors import InrunError
from inrun.settings import HostChoice, Options, WorkingSetMode
from inrun.settings.loading import load_options
from tests.support.server import Server, inrun
from tests.support.settings import write_settings

SAMPLE = 'optimize = true\nworking_set = "off"\nhost = "opencode"\n'


@pytest.fixture(autouse=True)
def no_port_variable(sandbox, monkeypatch):
    """Only in this process, which starts no server."""
    monkeypatch.delenv("INRUN_PORT")


def test_with_nothing_set_the_defaults_hold():
    assert load_options({}) == Options()


def test_flags_win_over_the_environment_which_wins_over_the_file(monkeypatch):
    write_settings(SAMPLE)
    monkeypatch.setenv("INRUN_WORKING_SET", "live")
    monkeypatch.setenv("INRUN_HOST", "all")
    assert load_options({"host": HostChoice.CLAUDE_CODE}) == Options(
        optimize=True, working_set=WorkingSetMode.LIVE, host=HostChoice.CLAUDE_CODE
    )


@pytest.mark.parametrize(("text", "is_on"), [("0", False), ("No", False), ("TRUE", True), ("", True)])
def test_a_variable_takes_the_usual_spellings_and_an_empty_one_is_unset(monkeypatch, text, is_on):
    write_settings(SAMPLE)
    monkeypatch.setenv("INRUN_OPTIMIZE", text)
    assert load_options({}).optimize is is_on


def test_a_file_saved_on_windows_reads_like_a_clean_one():
    write_settings(SAMPLE.replace("\n", "\r\n"), "utf-8-sig")
    assert load_options({}) == Options(True, WorkingSetMode.OFF, host=HostChoice.OPENCODE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("optimize = true\nhost =\n", "line 2"),
        ("optimise = true", 'unknown key "optimise". The keys are optimize, working_set'),
        ('optimize = "yes"', "optimize cannot be 'yes'. Use true or false"),
        ('working_set = "on"', "working_set cannot be 'on'. Use one of stable, live, off"),
        ('host = "vim"', "host cannot be 'vim'. Use one of opencode, codex, claude-code, all"),
        ('exclude = "/work"', "exclude cannot be '/work'. Use a list"),
        ('exclude = ["work"]', "exclude cannot hold 'work'. Start each folder with /"),
    ],
)
def test_a_bad_file_is_named_with_its_fault_and_what_is_allowed(text, message):
    write_settings(text)
    with pytest.raises(InrunError, match=rf"config\.toml.*{message}"):
        load_options({})


def test_a_file_in_another_encoding_is_refused_with_the_fix():
    write_settings(SAMPLE, "utf-16")
    with pytest.raises(InrunError, match="Save it as UTF-8"):
        load_options({})


def test_a_bad_variable_stops_the_server_with_one_line(sandbox):
    process = inrun(sandbox, "serve", env={"INRUN_WORKING_SET": "on"})
    assert process.exit_code == 1
    assert process.stderr == "inrun: INRUN_WORKING_SET cannot be 'on'. Use one of stable, live, off.\n"


def test_the_server_obeys_the_file_unless_a_flag_says_otherwise(sandbox):
    write_settings(SAMPLE)
    server = Server(sandbox)
    assert "OpenCode: wrote" in server.process.stdout
    assert "ready: folding" in server.process.stdout
    server.restart("--no-optimize")
    assert "ready: observing" in server.process.stdout


def test_the_command_starts_without_its_heavy_imports():
    script = "import sys, inrun.cli.app; print(*{'msgspec', 'tomllib', 'aiohttp', 'psutil'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"
