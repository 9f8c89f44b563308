import pytest

from inrun.errors import InrunError
from inrun.proof import find_hosts

pytestmark = pytest.mark.usefixtures("only_path")


def executable(sandbox, path, text):
    sandbox.write(path, text).chmod(0o755)
    return path


def shim(sandbox):
    """Like a version manager's: it finds the host through the home."""
    executable(sandbox, sandbox.home / "versions/opencode", "#!/bin/sh\necho 1.0.0\n")
    return executable(sandbox, sandbox.bin / "opencode", '#!/bin/sh\nexec "$HOME/versions/opencode" "$@"\n')


def test_with_no_host_it_says_how_to_get_one():
    with pytest.raises(InrunError, match="npm install -g @opencode/cli"):
        find_hosts()


def test_a_host_on_the_path_comes_before_the_one_in_the_usual_folder(sandbox):
    executable(sandbox, sandbox.home / ".opencode/bin/opencode", "#!/bin/sh\necho 1.0.0\n")
    assert [str(host) for host in find_hosts()] == ["OpenCode 1.0.0"]
    executable(sandbox, sandbox.bin / "opencode", "#!/bin/sh\necho 2.0.0\n")
    assert [str(host) for host in find_hosts()] == ["OpenCode 2.0.0"]


def test_a_launcher_gets_the_users_node(sandbox):
    (sandbox.bin / "node").unlink()
    executable(sandbox, sandbox.bin / "node", "#!/bin/sh\necho 3.0.0\n")
    executable(sandbox, sandbox.bin / "opencode", "#!/usr/bin/env node\n")
    assert find_hosts()[0].version == "3.0.0"


def test_a_shim_that_needs_the_users_home_is_explained(sandbox):
    path = shim(sandbox)
    with pytest.raises(InrunError, match=f"{path} does not start in a scratch home.*versions/opencode"):
        find_hosts()


def test_a_real_executable_behind_a_shim_is_used(sandbox):
    shim(sandbox)
    real = executable(sandbox, sandbox.home / ".opencode/bin/opencode", "#!/bin/sh\necho 2.0.0\n")
    assert find_hosts()[0].binary == real


def test_a_host_that_does_not_start_is_named_and_keeps_no_other_from_running(sandbox):
    path, warnings = shim(sandbox), []
    executable(sandbox, sandbox.bin / "claude", "#!/bin/sh\necho '2.1.358 (Claude Code)'\n")
    assert [str(host) for host in find_hosts(warn=warnings.append)] == ["Claude Code 2.1.358"]
    assert f"{path} does not start" in warnings[0]
