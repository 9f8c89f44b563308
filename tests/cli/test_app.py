import re
import sys
from itertools import chain

import typer

from inrun import __version__
from inrun.cli.app import app
from tests.support.server import inrun, inrun_json


def test_alone_it_says_what_to_do_first(sandbox):
    before = set(sandbox.home.rglob("*"))
    process = inrun(sandbox)
    assert (process.exit_code, process.stderr) == (0, "")
    assert "inrun setup" in process.stdout
    assert set(sandbox.home.rglob("*")) == before
    assert len(process.stdout.splitlines()) < 10


def test_it_tells_its_version(sandbox):
    assert inrun(sandbox, "--version").stdout == f"inrun {__version__}\n"


def test_help_begins_with_setup_and_lists_each_command_once_in_a_section(sandbox):
    about, *sections = re.split(r"^(Start|See|Advanced):$", inrun(sandbox, "--help").stdout, flags=re.M)
    listed = [re.findall(r"^  (\S+)", text, flags=re.M) for text in sections[1::2]]
    assert "Start with `inrun setup`" in about
    assert sections[::2] == ["Start", "See", "Advanced"]
    assert ("demo" in listed[0], "sessions" in listed[1], "memory" in listed[2]) == (True, True, True)
    assert sorted(chain(*listed, ["optimize"])) == sorted(typer.main.get_command(app).commands)


def test_memory_answers_to_its_released_name_too(sandbox):
    assert inrun_json(sandbox, "optimize") == inrun_json(sandbox, "memory")


def test_help_imports_nothing_heavy(sandbox):
    process = sandbox.run([sys.executable, "-X", "importtime", "-m", "inrun", "--help"])
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {
        "aiohttp",
        "genai_prices",
        "msgspec",
        "opentelemetry",
        "psutil",
        "pydantic",
        "sqlite3",
    }
