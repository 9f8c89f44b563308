import sys

import pytest

from inrun.errors import InrunError
from inrun.hosts.claude import install as claude
from inrun.settings import Folders


@pytest.fixture(autouse=True)
def no_curl(sandbox, monkeypatch):
    monkeypatch.setenv("PATH", str(sandbox.project))


@pytest.mark.skipif(sys.platform != "linux", reason="the script uses Perl only on Linux")
def test_with_the_systems_perl_it_needs_no_curl():
    assert claude.script_path(Folders.of_user()) in claude.ClaudeHooks(Folders.of_user()).install()


def test_with_neither_it_asks_for_curl(monkeypatch):
    monkeypatch.setattr(claude, "_PERL", "/absent")
    with pytest.raises(InrunError, match="needs curl"):
        claude.ClaudeHooks(Folders.of_user()).install()
