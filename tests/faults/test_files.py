"""A write that fails leaves the old file, and the failure is one line."""

import errno
import os
import signal
import sys
from contextlib import closing
from pathlib import Path

import pytest

from inrun.cli.failure import failure_as_one_line
from inrun.errors import InrunError
from inrun.hosts.executables import version_of
from inrun.install.verified import last_verified, record_verify
from inrun.live.set_aside import set_aside
from inrun.server.lock import server_lock
from inrun.settings import Folders
from inrun.settings.tokens import access_token
from inrun.store import Store
from tests.support.faults import files_limited_to
from tests.support.histories import answer, transcript, user
from tests.support.server import inrun

FAILING_COMMAND = """
from inrun.cli.failure import failure_as_one_line
with failure_as_one_line():
    raise ValueError("odd")
"""


@pytest.fixture
def folders():
    return Folders.of_user()


def verify(folders, version):
    record_verify(folders, "opencode", Path(sys.executable), version, True)


def take_the_lock(folders):
    with server_lock(folders):
        pass


def test_a_full_disk_leaves_the_old_file_and_no_draft(folders):
    verify(folders, "old")
    before = folders.last_verify.read_bytes()
    with files_limited_to(10), pytest.raises(InrunError, match=r"verified\.json: File too large. Raise"):
        verify(folders, "new")
    assert [file.read_bytes() for file in folders.data.iterdir()] == [before]


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file(folders):
    verify(folders, "old")
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGXFSZ, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
            with files_limited_to(10):
                verify(folders, "new")
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert last_verified(folders)["opencode"].version == "old"


@pytest.mark.parametrize(("write", "name"), [(take_the_lock, "server.lock"), (access_token, "token")])
def test_a_first_write_to_a_full_disk_is_named_and_works_later(folders, write, name):
    with files_limited_to(0), pytest.raises(InrunError, match=f"{name}: File too large"):
        write(folders)
    write(folders)
    assert [file.name for file in folders.data.iterdir()] == [name]


def test_half_a_version_is_not_kept(sandbox, folders):
    host = sandbox.write("host", "#!/bin/sh\necho 2.1.358\n")
    host.chmod(0o755)
    with files_limited_to(6):
        assert version_of(folders, host) == "2.1.358"
    assert version_of(folders, host) == "2.1.358"


def test_half_an_output_is_not_set_aside(folders, tmp_path):
    with closing(Store(folders.database)) as store, files_limited_to(1_000_000):
        assert set_aside(store, tmp_path, "key", "x" * 2_000_000) is None
    assert list(tmp_path.iterdir()) == []


def test_a_page_that_does_not_fit_leaves_the_old_page(sandbox):
    session = transcript("a", user(), answer("m"))
    page = sandbox.write("page.html", "old")
    with files_limited_to(60_000):
        process = inrun(sandbox, "report", session, "--html", page)
    assert process.stderr.startswith(f"inrun: Cannot change {page}: File too large.")
    assert [file.read_text() for file in sandbox.project.iterdir()] == ["old"]


def test_a_system_error_gets_its_fix():
    with pytest.raises(SystemExit) as exit, failure_as_one_line():
        raise OSError(errno.EROFS, "Read-only file system", "/data")
    assert exit.value.code == (
        "inrun: Cannot use /data: Read-only file system. Make the file system writable, then try again."
    )


@pytest.mark.parametrize("in_the_way", ["inrun", "inrun/inrun.log/file"])
def test_a_failure_is_told_even_if_the_log_cannot_be_written(sandbox, folders, in_the_way):
    sandbox.write(folders.data.parent / in_the_way, "")
    stderr = sandbox.run([sys.executable, "-c", FAILING_COMMAND]).stderr
    assert stderr.endswith(f"inrun: ValueError: odd. The traceback could not be written to {folders.log}.\n")
    assert "Traceback" not in stderr
