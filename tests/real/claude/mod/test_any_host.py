import pytest

from tests.real.any_claude import AnyClaude
from tests.real.any_host import AnyHost


@pytest.mark.host
class TestMod(AnyHost, AnyClaude):
    pass
