"""The real hosts fold with entries that another machine wrote, whatever they know of the data folder."""

import pytest

from inrun.hosts.claude.mod.files import PLUGIN
from inrun.probe import ClaudeCode, Edit, OpenCode, Read, Wait
from tests.conftest import first_always
from tests.support.files import source
from tests.support.synced import install_elsewhere, put, synced_files

pytestmark = pytest.mark.host


@pytest.fixture
def play(sandbox, model):
    """Returns a read and its repeat. The host lacks XDG_DATA_HOME, as when it is started from an icon."""

    def play(host):
        put(synced := install_elsewhere(sandbox), sandbox.home)
        moved = {"XDG_DATA_HOME": str(sandbox.root / "moved data")}
        sandbox.start(["inrun", "serve", "--optimize", "--host", "all"], moved).wait_for_output("ready")
        assert synced_files(sandbox.home).items() >= synced.items()
        runner, file = host(), sandbox.write("a.py", source())
        # Settings hooks need the transcript to have kept up.
        script = model.script(Read(file), Edit(file, "value_060", "other_060"), Wait(0.5), Read(file))
        runner.run(script)
        return script.last.results[0], script.last.results[-1]

    return play


@pytest.mark.parametrize("mod", [True, False], ids=["mod", "settings hooks"])
def test_claude_code(sandbox, model, play, claude_binary, mod):
    def host():
        runner = ClaudeCode(claude_binary, sandbox, model)
        runner.configure({"enabledPlugins": {PLUGIN: mod}})
        return runner

    read, reread = play(host)
    assert len(reread) < len(read) / 2
    assert ("other_060" in reread, "[inrun view" in reread) == (True, mod)


@pytest.mark.parametrize("binary", first_always("opencode2_binary", "opencode_binary"))
def test_opencode(sandbox, model, play, request, binary):
    read, reread = play(lambda: OpenCode(request.getfixturevalue(binary), sandbox, model))
    assert len(reread) < len(read) / 2
    assert "other_060" in reread
