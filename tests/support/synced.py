"""The files that people keep in step between machines, and what the first release left in them."""

import shutil
from pathlib import Path

from tests.support.files import unpack

SYNCED = (".claude/settings.json", ".claude/skills", ".config", ".bashrc", ".profile", ".zshrc")
_SAMPLE = Path(__file__).parents[2] / "fixtures/stored/1.tar.gz"


def synced_files(home):
    """The bytes of each, by its path in the home."""
    paths = [path for name in SYNCED for path in (home / name, *(home / name).rglob("*"))]
    return {str(path.relative_to(home)): path.read_bytes() for path in paths if path.is_file()}


def put(files, home):
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)


def released(sandbox):
    """Those of another machine: before the release was installed there, and after."""
    elsewhere = sandbox.root / "released"
    unpack(_SAMPLE, elsewhere)
    files = synced_files(elsewhere / "before/home"), synced_files(elsewhere / "home")
    shutil.rmtree(elsewhere)
    return files


def install_elsewhere(sandbox):
    """Runs inrun's installers in another home, and returns its files. That home is then gone."""
    home = sandbox.root / "another home"
    home.mkdir()
    server = sandbox.start(["inrun", "serve", "--host", "all"], {"HOME": str(home)})
    server.wait_for_output("ready")
    server.stop()
    files = synced_files(home)
    shutil.rmtree(home)
    return files
