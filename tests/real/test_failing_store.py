"""A turn completes, with whole results and no error, while the server's store is locked."""

from contextlib import ExitStack

import pytest

from inrun.probe import ClaudeCode, Do, OpenCode, Read
from inrun.settings import Folders
from tests.conftest import versions_of
from tests.real.views import each_is_a_prefix_of_the_next, forms
from tests.support.faults import locked
from tests.support.files import source
from tests.support.server import Server

pytestmark = pytest.mark.host


@pytest.mark.parametrize(("runner", "name"), [(ClaudeCode, "claude"), (OpenCode, "opencode")])
def test_a_locked_store_costs_one_fold_and_nothing_else(sandbox, model, host_binary, runner, name):
    host = runner(host_binary(versions_of(name)[-1]), sandbox, model)
    Server(sandbox, "--optimize", "--host", "all")
    a, b, c = (Read(sandbox.write(f"{each}.py", source(name=each))) for each in "abc")
    # A host answers a repeat itself unless the file's time has moved.
    touch = Do(lambda: [file.touch() for file in sandbox.project.glob("*.py")])
    with ExitStack() as held:
        lock = Do(lambda: held.enter_context(locked(Folders.of_user().database)))
        script = model.script([a, b, c], touch, a, lock, b, Do(held.close), c)
        run = host.run(script)

    assert script.finished
    assert forms(script)[3:] == ["folded", "whole", "folded"]
    assert each_is_a_prefix_of_the_next(script.requests)
    assert run.process.stderr == ""
    assert not any(
        "hook_non_blocking_error" in file.read_text() for file in sandbox.home.glob(".claude/**/*.jsonl")
    )
