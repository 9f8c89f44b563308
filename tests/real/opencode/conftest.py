"""OpenCode takes seconds to start, so tests share one per version and provider, with an emptied project."""

from contextlib import ExitStack
from functools import cache

import pytest

from tests.real.opencode.rig import running
from tests.support.files import source


def pytest_generate_tests(metafunc):
    """A test runs on both major versions, unless it names its own."""
    is_named = any("version" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "version" in metafunc.fixturenames and not is_named:
        metafunc.parametrize("version", [1, 2])


@pytest.fixture(scope="session")
def binaries(opencode_binary, opencode2_binary):
    return {1: opencode_binary, 2: opencode2_binary}


@pytest.fixture(scope="session")
def shared_rig(session_sandbox, binaries):
    with ExitStack() as rigs:
        yield cache(lambda version, api: rigs.enter_context(running(binaries[version], api)))


@pytest.fixture
def api():
    """A test that depends on the provider overrides this by parametrizing it."""
    return "anthropic"


@pytest.fixture
def rig(shared_rig, version, api):
    rig = shared_rig(version, api)
    rig.reset()
    return rig


@pytest.fixture
def file(rig):
    return rig.write("a.py", source())


@pytest.fixture
def session(rig, file):
    return rig.new_session()
