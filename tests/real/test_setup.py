"""Run a task on a real host, set inrun up, kill its server, and run the task again."""

import json

import pytest

from inrun.probe import Bash, Edit, Read, Reply
from tests.conftest import first_always
from tests.real.test_tune import rig  # noqa: F401
from tests.support.files import source
from tests.support.server import inrun
from tests.support.start_script import kill_the_server

pytestmark = pytest.mark.host
WORDS = "".join(f"Point {number} holds, as far as I can see. " for number in range(1200))


def task(sandbox, level):
    """Each level gets what only it can save: re-reads; then old results; then the agent's own words.

    None reaches the host's own window: a replay leaves such a compaction where it was recorded.
    """
    steps = []
    for number in range({"lossless": 2, "balanced": 10, "max": 7}[level]):
        file = sandbox.write(f"{number}.py", source(400, f"name{number}"))
        steps += [Read(file), Edit(file, f"name{number}_060", "other"), Read(file)]
        if level != "lossless":
            steps += [Bash(f"seq {number}00000 {number}03000"), *[Bash("true")] * 6]
        if level == "max":
            steps += [Reply(WORDS, [Bash("true")])] * 2
    return [*steps, *[Bash("true")] * (70 if level == "max" else 14)]


@pytest.mark.parametrize("level", first_always("lossless", "balanced", "max"))
def test_the_next_bill_is_as_predicted_also_after_the_server_was_killed(rig, sandbox, level):  # noqa: F811
    settings = [sandbox.home / ".claude/settings.json", sandbox.home / ".config/opencode/opencode.json"]
    before = rig.bill(task(sandbox, level))
    users_own = {file: file.read_bytes() for file in settings if file.exists()}

    done = inrun(sandbox, "setup", "--yes", "--json", "--level", level)
    report = json.loads(done.stdout)
    assert (done.exit_code, report["result"]) == (0, "pass"), done.stdout
    kill_the_server()
    after = rig.bill(task(sandbox, level))

    # A scripted model fetches nothing again.
    predicted = next(each["at_best"]["saved_pct"] for each in report["levels"] if each["level"] == level)
    billed = 100 * (1 - after / before)
    print(f"{level}: predicted {predicted:.1f}%, billed {billed:.1f}%; {report['settings']}")
    assert billed > 10
    assert predicted == pytest.approx(billed, abs=4)
    assert inrun(sandbox, "uninstall").exit_code == 0
    assert {file: file.read_bytes() for file in settings if file.exists()} == users_own
