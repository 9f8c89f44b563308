"""OpenCode stores a result unfolded, so the score has to find the fold by the plugin's own key."""

import pytest

from inrun.probe import Read
from tests.real.opencode.rig import running
from tests.real.views import on_v1_if_thorough
from tests.support.server import inrun_json

pytestmark = pytest.mark.host


@pytest.fixture
def rig(binaries, version, api):
    """Its own, since lessons are drawn from every run in a project."""
    with running(binaries[version], api) as rig:
        yield rig


@on_v1_if_thorough
def test_a_reread_is_waste_unless_inrun_folded_it(rig):
    def offenders():
        session = rig.new_session()
        session.play(Read(file), Read(file))
        return inrun_json(rig.sandbox, "score", session.id)["metrics"]["redundant_rereads"]["offenders"]

    def long_files():
        return inrun_json(rig.sandbox, "memory", "--project", str(file.parent))["lessons"]["files"]

    file = rig.write("a.py", "".join(f"value_{number} = compute({number})\n" for number in range(320)))
    assert (offenders(), long_files()) == ([], [])
    rig.restart_inrun()
    assert [each["name"] for each in offenders()] == [str(file)]
    assert long_files() == ["a.py"]
