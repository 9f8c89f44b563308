"""Calls as OpenCode 2.2.5 records them."""

import pytest

from inrun.hosts.opencode.calls import tool_call
from inrun.hosts.opencode.unknown import unknown_in_result
from inrun.trace import FileChange, FileLines, PatchHunk

PATCH = "Index: b.py\n=======\n--- b.py\n+++ b.py\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n"
HUNKS = (PatchHunk(1, [" x", "-y", "+z"]),)


def completed(tool, arguments, output="", **metadata):
    state = {"status": "completed", "input": arguments, "output": output, "metadata": metadata}
    call = tool_call("id", tool, state, "/p", 1)
    assert unknown_in_result(call) is None
    return call


def test_a_relative_path_starts_at_the_project():
    call = completed("read", {"path": "./a.py"}, "Read file ./a.py, lines 1-1\n1: x")
    assert (call.target, call.lines) == ("/p/a.py", FileLines(1, ["x"], 1))


@pytest.mark.parametrize(
    "output", ["Read file a, 0 lines", "Read directory a, entries 1-1\nb", "Image read successfully"]
)
def test_a_read_without_lines_ends_what_was_known_of_the_file(output):
    assert completed("read", {"path": "a"}, output).blind


def test_an_edit_has_its_patch():
    call = completed("edit", {"path": "b.py"}, files=[{"file": "b.py", "patch": PATCH}])
    assert call.changes == (FileChange("/p/b.py", HUNKS),)


def test_a_patch_names_what_it_changed_deleted_and_moved():
    statuses = {"b.py": "modified", "gone": "deleted", "new": "modified"}
    files = [{"file": name, "status": status, "patch": PATCH} for name, status in statuses.items()]
    call = completed("patch", {"patchText": "*** Update File: old\n*** Move to: new\n"}, files=files)
    gone, old = (FileChange(path, deleted=True) for path in ("/p/gone", "/p/old"))
    assert call.changes == (FileChange("/p/b.py", HUNKS), gone, FileChange("/p/new"), old)


@pytest.mark.parametrize(
    ("metadata", "state"),
    [
        ({"exit": 0}, "ok"),
        ({"exit": 3}, "failed"),
        ({"timeout": True}, "failed"),
        ({"signal": "SIGKILL"}, "failed"),
    ],
)
def test_a_command_fails_by_its_exit_code_a_timeout_or_a_signal(metadata, state):
    call = completed("shell", {"command": "make"}, **metadata)
    assert (call.target, call.state, call.exit_code) == ("make", state, metadata.get("exit"))


@pytest.mark.parametrize(("tool", "arguments"), [("subagent", {"description": "x"}), ("skill", {"id": "x"})])
def test_reports_and_instructions_never_fold(tool, arguments):
    call = completed(tool, arguments)
    assert (call.target, call.foldable) == ("x", False)
