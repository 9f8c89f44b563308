"""inrun's commands beside OpenCode 2's shared service, which they may neither start nor stop."""

import json
import socket
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from inrun.probe import Do, OpenCode, Read
from inrun.settings import Folders
from tests.proof.test_demo import DEMO, left_behind
from tests.proof.test_folding import verify
from tests.support.orphans import adopting_orphans
from tests.support.server import Server, inrun, inrun_json
from tests.support.waiting import eventually

pytestmark = [pytest.mark.host, pytest.mark.usefixtures("only_path")]


@pytest.fixture
def hosts_running(sandbox, opencode2_binary):
    """The pids of the OpenCode processes that this test has caused, even if they have left their parent."""
    sandbox.put_on_path(opencode2_binary)
    sandbox.put_on_path(Path(sys.executable).with_name("inrun"))
    earlier = set(psutil.Process().children(recursive=True))

    def pids():
        for process in set(psutil.Process().children(recursive=True)) - earlier:
            with suppress(psutil.NoSuchProcess):
                if process.name() == "opencode" and process.status() != psutil.STATUS_ZOMBIE:
                    yield process.pid

    with adopting_orphans():
        yield lambda: list(pids())


def start_service(host):
    # Not on its usual port, which the developer's own may hold.
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    service = host.start("serve", "--service", "--port", str(port))
    eventually((host.sandbox.home / ".local/state/opencode/service.json").exists)
    return service


def test_status_verify_and_uninstall_work_on_a_running_service(
    sandbox, model, opencode2_binary, hosts_running
):
    host = OpenCode(opencode2_binary, sandbox, model)
    service, rows = start_service(host), {}
    sandbox.write("a.py", "".join(f"value_{n} = {n}\n" for n in range(300)))

    def is_folded(*steps, env=None):
        script = model.script(Read("a.py"), Read("a.py"), *steps)
        sandbox.run([opencode2_binary, "run", script.prompt], host.env | (env or {}))
        return "[inrun" in script.last.results[1]

    def look():
        rows.update({row["role"]: row for row in inrun_json(sandbox, "status")["processes"]})

    Server(sandbox, "--optimize")
    look()
    assert (rows["service"]["hooks"], rows["service"]["fix"]) == ("unknown", "")
    assert is_folded(Do(look), env={"INRUN_DISABLE": "1"})
    assert (rows["service"]["pid"], rows["service"]["hooks"]) == (service.pid, "live")
    assert rows["headless"]["hooks"] == "n/a"
    assert "--standalone" in rows["headless"]["evidence"]

    assert verify(sandbox).states("opencode") == {"hooks": "pass", "fold": "pass", "prefix": "pass"}
    assert inrun(sandbox, "uninstall", "--purge").exit_code == 0
    assert not is_folded()
    assert hosts_running() == [service.pid]
    assert not Folders.of_user().data.exists()


@pytest.mark.thorough
def test_the_demo_folds_and_leaves_no_service(sandbox, hosts_running):
    [report] = json.loads(sandbox.run([*DEMO, "--json"]).stdout)["hosts"]
    assert report["folds"] == 3
    assert 0 < report["optimized"]["billed_input_tokens"] < report["plain"]["billed_input_tokens"]
    assert (hosts_running(), left_behind(sandbox)) == ([], [])
