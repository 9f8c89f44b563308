import os
from pathlib import Path

from inrun.install.coverage import scan
from inrun.settings import Folders
from inrun.settings.opt_out import MARKER, opted_out_by
from inrun.trace.process import HostProcess
from tests.support.settings import write_settings


def test_a_marker_covers_its_folder_and_those_below(sandbox):
    marker = sandbox.write(MARKER, "")
    assert opted_out_by(str(sandbox.project / "a/b")) == str(marker)
    assert opted_out_by(str(sandbox.root)) is None


def test_an_excluded_folder_covers_those_below_but_not_one_with_a_longer_name(sandbox):
    write_settings('exclude = ["~/work/"]')
    assert opted_out_by(str(sandbox.home / "work/client"))
    assert opted_out_by(str(sandbox.home / "workshop")) is None


def test_a_link_neither_hides_an_excluded_folder_nor_leads_past_one(sandbox):
    inner = sandbox.write("inner/a.py", "").parent
    (sandbox.home / "to-project").symlink_to(sandbox.project)
    (sandbox.home / "to-inner").symlink_to(inner)
    write_settings('exclude = ["~/to-project"]')
    assert opted_out_by(str(sandbox.project))
    assert opted_out_by(str(sandbox.home / "to-inner"))


def test_status_shows_an_opted_out_process_as_such_and_asks_for_no_fix(sandbox, monkeypatch):
    marker = sandbox.write(MARKER, "")
    process = HostProcess(
        "opencode", os.getpid(), 0, Path("opencode"), ["opencode"], str(sandbox.project), {}
    )
    monkeypatch.setattr("inrun.install.coverage.host_processes", lambda: [process])
    monkeypatch.setattr("inrun.hosts.opencode.processes.running_version", lambda *_: "1.19.5")
    [row] = scan(Folders.of_user())
    assert (row.hooks, row.evidence, row.covered, row.fix) == ("opted out", str(marker), True, "")
