"""A host is one folder and one line."""

import shutil
import sys
from pathlib import Path

from tests.support.server import inrun

CHECKOUT = Path(__file__).parents[2]

TOY_HOST = """
from pathlib import Path
from inrun.hosts.protocol import Host
from inrun.hosts.sources import whole_file
from inrun.trace import Agent, Request, Session, Usage
from inrun.trace.digest import Billed, Digest

class Logs:
    kinds = ("toy log",)
    def places(self): return [Path.home() / "toy"]
    def kind_by_name(self, name): return "toy log" if name.endswith(".toy") else None
    def kind_by_content(self, path): return None
    def kind_of_folder(self, folder): return None
    def owner(self): return lambda path: True
    def sources_in(self, path, kind, warn, *, named): yield whole_file(path, kind)
    def result_key(self, call): return call.id
    def skim(self, source, digest, at):
        billed = Billed("r", "main", 2e9, "toy-1", "toy", Usage(input=int(source.path.read_text())))
        return Digest("toy", source.path.stem, started=2e9, ended=2e9, requests=[billed]), None
    def load(self, session_id, sources, *, for_subagents):
        request = Request(id="r", at=2e9, model="toy-1", provider="toy", usage=Usage())
        return Session(id=session_id, host="toy", agents=[Agent(id="main", moments=[request])])

HOST = Host("toy", "Toy", "toy", "bin", "install toy", None, history=Logs)
"""


def copy_with_a_toy_host(sandbox):
    package = sandbox.root / "copy/inrun"
    shutil.copytree(CHECKOUT / "inrun", package)
    shutil.copytree(CHECKOUT / "hooks", package / "hooks")
    sandbox.write(package / "hosts/toy/__init__.py", TOY_HOST)
    registry = package / "registry.py"
    registry.write_text(registry.read_text().replace("{\n", '{\n    "toy": "toy",\n'))
    return package


def test_a_host_that_has_only_history_reaches_the_commands(sandbox):
    env = {"PYTHONPATH": str(copy_with_a_toy_host(sandbox).parent)}
    sandbox.write(sandbox.home / "toy/first.toy", "4321")
    for command in (["sessions"], ["report", "first"], ["replay"]):
        assert "4321" in inrun(sandbox, *command, "--json", env=env).stdout, command
    assert "toy is left out" in inrun(sandbox, "tune", env=env).stdout
    assert "Claude Code, Codex, OpenCode or Toy" in inrun(sandbox, "status", env=env).stdout


def test_the_import_rule_closes_a_new_host_without_being_told_of_it(sandbox):
    package = copy_with_a_toy_host(sandbox)
    sandbox.write(package / "cli/nosy.py", "from inrun.hosts import toy\n")
    command = [
        Path(sys.executable).with_name("lint-imports"),
        "--config",
        CHECKOUT / "pyproject.toml",
        "--no-cache",
    ]
    linter = sandbox.run(command, {"PYTHONPATH": str(package.parent)})
    assert linter.exit_code == 1
    assert "inrun.cli.nosy -> inrun.hosts.toy" in linter.stdout
