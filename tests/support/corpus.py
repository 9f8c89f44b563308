"""Real sessions of the hosts. They are not ours to publish, so their tests skip where they are absent.

Import the fixture by name. It gives a folder with `claude-code/` and `opencode/`; only read it.
"""

import tarfile
from pathlib import Path

import pytest

ARCHIVE = Path(__file__).parents[3] / "shared/sessions/sessions.tar.xz"


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return _unpacked(ARCHIVE, tmp_path_factory.getbasetemp() / "corpus")


@pytest.fixture(scope="session")
def codex_corpus(tmp_path_factory):
    """A folder of Codex's rollouts."""
    return _unpacked(ARCHIVE.with_name("codex.tar.xz"), tmp_path_factory.getbasetemp() / "codex-corpus")


def _unpacked(path, folder):
    if not path.exists():
        pytest.skip("the archive of real sessions is not beside this checkout")
    # Each module that imports this fixture gets its own instance, and they share one copy.
    if not folder.exists():
        with tarfile.open(path) as archive:
            archive.extractall(folder, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    return folder
