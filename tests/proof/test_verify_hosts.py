"""`inrun verify` on real hosts. The runs mostly wait, so all of them start together, each in its own home."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from inrun.hosts.claude.summaries import SWITCH
from inrun.probe import Sandbox
from tests.support.server import inrun

pytestmark = pytest.mark.host

PRELOAD_HOST, SWITCH_HOST = "claude-2.1.312", "claude-2.1.358"
on_both = pytest.mark.parametrize("host", [PRELOAD_HOST, SWITCH_HOST])


def nothing(sandbox):
    pass


def installed_off_path(sandbox):
    process = inrun(sandbox, "install-preload")
    assert process.exit_code == 0, process.stderr


def installed(sandbox):
    installed_off_path(sandbox)
    [wrapper] = sandbox.home.rglob("inrun/bin/claude")
    sandbox.env["PATH"] = f"{wrapper.parent}{os.pathsep}{sandbox.env['PATH']}"


def pass_mode(sandbox):
    installed(sandbox)
    sandbox.env["CC_AGENT_SUMMARY_MODE"] = "pass"


def wrong_anchor(sandbox):
    installed(sandbox)
    [preload] = sandbox.home.rglob("claude-preload.cjs")
    preload.write_text(preload.read_text().replace("Timer fired", "Timer went off"))


def preload_alone(sandbox):
    installed(sandbox)
    (sandbox.home / ".claude/settings.json").unlink()


def switch_in_the_shell(sandbox):
    sandbox.env[SWITCH] = "1"


def launcher(sandbox, first_line):
    link = sandbox.bin / "claude"
    binary = link.resolve()
    link.unlink()
    sandbox.write(link, f'#!/bin/sh\n{first_line}\nexec "{binary}" "$@"\n').chmod(0o755)


def silent_control(sandbox):
    launcher(sandbox, f"export {SWITCH}=1")


def dropped_bun_options(sandbox):
    installed(sandbox)
    launcher(sandbox, 'case "$BUN_OPTIONS" in *data:*) unset BUN_OPTIONS ;; esac')


FULL = [(PRELOAD_HOST, pass_mode)]
FULL_IF_THOROUGH = [
    (host, prepare) for host in (PRELOAD_HOST, SWITCH_HOST) for prepare in (nothing, installed)
]
QUICK = [
    *FULL,
    *FULL_IF_THOROUGH,
    (PRELOAD_HOST, wrong_anchor),
    (PRELOAD_HOST, dropped_bun_options),
    (SWITCH_HOST, preload_alone),
    (SWITCH_HOST, switch_in_the_shell),
    (SWITCH_HOST, silent_control),
]
QUICK_RUNS_AT_ONCE = 3


@dataclass
class Verified:
    exit_code: int
    checks: dict
    recorded: bool

    def arm(self, name):
        return self.checks["summaries"]["details"][name]


def run_verify(binary, prepare, *flags):
    with Sandbox() as sandbox:
        sandbox.put_on_path(binary)
        prepare(sandbox)
        process = inrun(sandbox, "verify", "--json", *flags)
        assert process.stdout, process.stderr
        checks = {check["name"]: check for check in json.loads(process.stdout)["checks"]}
        return Verified(process.exit_code, checks, any(sandbox.home.rglob("verified.json")))


@pytest.fixture(scope="module")
def verified(request, session_sandbox, host_binary):
    is_thorough = any(item.get_closest_marker("thorough") for item in request.session.items)
    full = FULL + FULL_IF_THOROUGH * is_thorough
    with ThreadPoolExecutor(len(full) + QUICK_RUNS_AT_ONCE) as pool:
        runs = {
            (host, prepare, *flags): pool.submit(run_verify, host_binary(host), prepare, *flags)
            for cases, flags in ((full, ["--full"]), (QUICK, []))
            for host, prepare in cases
        }
        yield lambda *case: runs[case].result()


@on_both
def test_verify_fails_before_the_install(verified, host):
    run = verified(host, nothing)
    assert (run.exit_code, run.checks["summaries"]["state"]) == (1, "fail")
    assert "inrun setup" in run.checks["summaries"]["fix"]


@on_both
def test_verify_passes_after_the_install_and_is_recorded(verified, host):
    run = verified(host, installed)
    assert {check["state"] for check in run.checks.values()} == {"pass", "skip"}, run.checks
    assert run.exit_code == 0
    assert run.recorded


@on_both
@pytest.mark.thorough
def test_a_40_second_agent_draws_summaries_only_before_the_install_and_ends_the_same(verified, host):
    before, after = (verified(host, prepare, "--full") for prepare in (nothing, installed))
    assert before.arm("installed")["requests"] > 0
    assert after.arm("installed")["requests"] == 0
    assert before.arm("installed")["result"] == after.arm("installed")["result"] == "Finished 10 steps."
    assert (before.exit_code, after.exit_code) == (1, 0)


@pytest.mark.parametrize("flags", [[], ["--full"]], ids=["quick", "full"])
def test_pass_mode_brings_the_summaries_back(verified, flags):
    run = verified(PRELOAD_HOST, pass_mode, *flags)
    assert run.arm("installed")["requests"] > 0
    assert run.checks["marker log"]["fix"] == "Unset CC_AGENT_SUMMARY_MODE."
    assert run.exit_code == 1


def test_a_preload_with_a_wrong_anchor_fails(verified):
    run = verified(PRELOAD_HOST, wrong_anchor)
    assert run.arm("installed")["requests"] > 0
    assert "did not recognise" in run.checks["marker log"]["evidence"]
    assert run.exit_code == 1


def test_a_preload_alone_fails_on_a_version_that_ignores_it(verified):
    run = verified(SWITCH_HOST, preload_alone)
    assert [run.checks[name]["state"] for name in ("summaries", "files", "path")] == ["fail", "pass", "pass"]
    assert run.exit_code == 1


def test_the_switch_alone_passes_with_no_word_about_the_wrapper(verified):
    run = verified(SWITCH_HOST, switch_in_the_shell)
    assert run.checks["switch"]["state"] == "warn"
    assert not {"files", "path"} & run.checks.keys()
    assert run.exit_code == 0


def test_a_control_without_summaries_cannot_tell_and_is_not_recorded(verified):
    run = verified(SWITCH_HOST, silent_control)
    assert run.arm("control")["summarised"] is False
    assert run.exit_code == 2
    assert not run.recorded


def test_a_launcher_that_drops_bun_options_does_not_pass_for_silence(verified):
    run = verified(PRELOAD_HOST, dropped_bun_options)
    assert run.arm("control")["summarised"]
    assert "could not be shortened" in run.checks["summaries"]["evidence"]
    assert run.exit_code == 2
