"""A major version of a host that inrun has not been run on."""

import shutil
import time

import pytest

from inrun.hosts import host_named
from inrun.install.coverage import scan
from inrun.settings import Folders
from tests.support.server import Server, inrun

WARNING = "inrun has not been run on OpenCode 3.0.0"


def install(sandbox, command, version):
    """A host that only tells its version, and leaves a mark if it is asked for more."""
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo {version} || touch "{sandbox.root}/ran"\n'
    sandbox.write(sandbox.bin / command, script).chmod(0o755)


@pytest.fixture(autouse=True)
def opencode_3(sandbox):
    install(sandbox, "opencode", "3.0.0")


@pytest.mark.parametrize(
    ("version", "is_tried"), [("1.19.5", True), ("2.9.0", True), ("10.0.0", False), ("0.9.1", False)]
)
def test_only_the_major_version_counts(version, is_tried):
    assert (host_named("opencode").untried(version) is None) == is_tried


def test_serve_is_ready_and_claims_folding_only_on_the_other_host(sandbox):
    server = Server(sandbox, "--optimize")
    assert WARNING in server.process.stderr
    assert "folding" not in server.process.stdout

    install(sandbox, "claude", "2.1.358")
    server.restart("--optimize")
    assert "ready: folding re-reads on Claude Code only" in server.process.stdout


def test_status_warns_and_does_not_call_its_process_covered(sandbox, monkeypatch):
    Server(sandbox, "--optimize")
    shutil.copy(shutil.which("sleep"), running := sandbox.root / "opencode")
    process = sandbox.start([running, "60"])
    printed = inrun(sandbox, "status").stdout
    assert WARNING in printed
    assert "not known to work on opencode" in printed

    monkeypatch.setattr("inrun.hosts.opencode.processes.running_version", lambda *_: "3.0.0")
    [row] = scan(Folders.of_user(), {process.pid: time.time() + 1})
    assert (row.hooks, row.covered) == ("unknown", False)
    assert WARNING in row.fix


def test_verify_cannot_tell_and_neither_it_nor_demo_runs_the_host(sandbox):
    Server(sandbox, "--optimize")
    verify, demo = inrun(sandbox, "verify"), inrun(sandbox, "demo")
    assert (verify.exit_code, demo.exit_code) == (2, 1)
    assert f"WARN    opencode version: {WARNING}" in verify.stdout
    assert WARNING in demo.stderr
    assert not (sandbox.root / "ran").exists()
