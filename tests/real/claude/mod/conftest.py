import pytest

from tests.real.claude.rig import Rig


@pytest.fixture
def rig(claude_binary, sandbox, witness):
    # The mod needs no transcript.
    witness.outruns_the_transcript = True
    return Rig(claude_binary, sandbox, witness, mod=True)
