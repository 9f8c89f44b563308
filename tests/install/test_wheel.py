"""The built package, offline. scripts/check-install does the same with real installers and hosts."""

import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest

from inrun.hosts.claude.install import script_path
from inrun.hosts.claude.mod.files import mod_folder
from inrun.hosts.claude.summaries.preload import preload_path, wrapper_path
from inrun.hosts.opencode.install import plugin_path
from inrun.settings import Folders
from tests.support.files import unpack

CHECKOUT = Path(__file__).parents[2]
MARK = "from the wheel"


def build(sandbox, source, target):
    folder = sandbox.root / target
    command = ["sh", "-c", 'cd "$0" && exec "$@"', source, sys.executable, "-m", "hatchling", "build"]
    process = sandbox.run([*command, "--target", target, "--directory", folder])
    assert process.exit_code == 0, process.stderr
    [built] = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def wheel(session_sandbox):
    """By way of the sdist, so that a file missing from either shows."""
    unpack(build(session_sandbox, CHECKOUT, "sdist"), session_sandbox.root / "source")
    [source] = (session_sandbox.root / "source").iterdir()
    return build(session_sandbox, source, "wheel")


def files_below(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(CHECKOUT)) for path in files if not path.name.startswith(".")}


def test_the_wheel_holds_the_package_and_the_hooks_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    hooks = {f"inrun/{name}" for name in files_below(CHECKOUT / "hooks")}
    assert held == files_below(CHECKOUT / "inrun") | hooks


def test_an_environment_that_was_moved_deploys_the_wheels_hooks_and_serves_its_page(sandbox, wheel):
    built, moved = sandbox.root / "built", sandbox.root / "moved env"
    venv.create(built, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": built}))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(packages)
    # For the dependencies. The .pth files there, which lead to the checkout, are not read.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for file in [*(packages / "inrun/hooks").rglob("*.*"), packages / "inrun/server/web/index.html"]:
        file.write_text(f"{file.read_text()}# {MARK}\n")
    inrun = [built.rename(moved) / "bin/python", "-m", "inrun"]

    sandbox.start([*inrun, "serve", "--host", "all"]).wait_for_output("ready")
    assert sandbox.run([*inrun, "install-preload"]).exit_code == 0
    folders = Folders.of_user()
    mod = mod_folder() / "hooks/register.js"
    for file in (plugin_path(), mod, script_path(folders), preload_path(folders), wrapper_path(folders)):
        assert MARK in file.read_text()
    # So none of them breaks when the environment moves again.
    naming_it = [
        file for file in sandbox.home.rglob("*") if file.is_file() and b"moved env" in file.read_bytes()
    ]
    assert naming_it == []
    address = sandbox.run([*inrun, "open", "--print"]).stdout.strip()
    with urlopen(address) as page, urlopen(urljoin(address, "/vendor/libraries.js")) as script:
        assert (MARK in page.read().decode(), script.status) == (True, 200)
