import pytest

from tests.real.claude.rig import Rig, WitnessingModel
from tests.support.files import source


@pytest.fixture
def witness(sandbox):
    with WitnessingModel(sandbox) as model:
        yield model


@pytest.fixture
def rig(claude_binary, sandbox, witness):
    return Rig(claude_binary, sandbox, witness)


@pytest.fixture
def file(rig):
    return rig.write("a.py", source())


@pytest.fixture
def session(rig, file):
    return rig.new_session()
