"""Keeps every test away from the real home, and finds the hosts to test on.

INRUN_TEST_HOSTS, which scripts/test-hosts sets, names other versions than those in scripts/pinned-hosts.
"""

import gc
import os
import re
import shutil
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
from xdist.scheduler import LoadFileScheduling

from inrun.install.service.script import Script
from inrun.probe import Sandbox, ScriptedModel
from inrun.settings import FIXED_FOLDER
from tests.support.forking import QuickProcess

Sandbox.process_class = QuickProcess

CHECKOUT = Path(__file__).parent.parent
PINNED_HOSTS = (CHECKOUT / "scripts/pinned-hosts").read_text().split()
CHOSEN_HOSTS = os.environ.get("INRUN_TEST_HOSTS", "").split()
# Linked one by one: their folders, such as Homebrew's or nvm's, may also hold the developer's own hosts.
TOOL_NAMES = ["node", *(CHECKOUT / "scripts/system-packages").read_text().split()]
TOOLS = [Path(found) for name in TOOL_NAMES if (found := shutil.which(name))]


def versions_of(name):
    """Takes a host's name, or a pattern for the start of its folder's name."""
    chosen, pinned = (
        [host for host in hosts if re.match(name, host)] for hosts in (CHOSEN_HOSTS, PINNED_HOSTS)
    )
    return chosen or pinned


def first_always(first, *others):
    """Parameters, of which all but the first are left to a thorough run."""
    return [first, *(pytest.param(other, marks=pytest.mark.thorough) for other in others)]


# For what differs between the versions.
on_every_claude = pytest.mark.parametrize("claude_binary", versions_of("claude"), indirect=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Files that run real hosts take longest. With those first, no worker ends alone with one."""
    if not hasattr(config, "workerinput"):
        return
    on_hosts = Counter(item.path for item in items if item.get_closest_marker("host"))
    in_all = Counter(item.path for item in items)
    items.sort(key=lambda item: (-on_hosts[item.path], -in_all[item.path], item.path))


class _ByHostServer(LoadFileScheduling):
    """Each worker that gets one of OpenCode's files has to start their shared servers."""

    def _split_scope(self, nodeid):
        return "opencode" if nodeid.startswith("tests/real/opencode/") else super()._split_scope(nodeid)


def pytest_collection_finish():
    """Or each full collection of garbage would walk all that was imported and collected."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_xdist_make_scheduler(config, log):
    return _ByHostServer(config, log)


def installed_host(host):
    binary = CHECKOUT / ".hosts" / host / "bin" / host.partition("-")[0]
    if not binary.exists():
        pytest.fail(f"{host} is not installed. Run: scripts/install-hosts {host}", pytrace=False)
    return binary


@contextmanager
def entered_sandbox():
    # pytest removes this variable after each test, and fails if it is gone.
    kept = {"PYTEST_CURRENT_TEST": os.environ["PYTEST_CURRENT_TEST"]}
    with Sandbox() as sandbox, mock.patch.dict(os.environ, sandbox.env | kept, clear=True):
        for tool in TOOLS:
            sandbox.put_on_path(tool)
        try:
            yield sandbox
        finally:
            # A server that the start script started is no child of the sandbox.
            if os.access(sandbox.home / FIXED_FOLDER / "start-server.sh", os.R_OK):
                with mock.patch.dict(os.environ, sandbox.env, clear=True):
                    Script().stop()


@pytest.fixture(scope="session")
def session_sandbox():
    """Covers the fixtures that are set up before a test's own sandbox."""
    with entered_sandbox() as sandbox:
        yield sandbox


@pytest.fixture(autouse=True)
def sandbox(session_sandbox):
    """The scratch home and environment of this test, and of every process that it starts."""
    with entered_sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="session")
def host_binary():
    """Finds a host by name and version, for a test that is about that version."""
    return installed_host


@pytest.fixture(scope="session")
def opencode_binary():
    return installed_host(versions_of(r"opencode-[01]\.")[0])


@pytest.fixture(scope="session")
def opencode2_binary():
    """Version 2, or a later one that is being tried."""
    return installed_host(versions_of(r"opencode-(?![01]\.)")[0])


@pytest.fixture(scope="session")
def codex_binary():
    return installed_host(versions_of("codex")[0])


@pytest.fixture(scope="session")
def bun_binary():
    return installed_host(versions_of("bun")[0])


@pytest.fixture(scope="session", params=first_always(*versions_of("claude")))
def claude_binary(request):
    return installed_host(request.param)
