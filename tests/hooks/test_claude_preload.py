"""The deployed preload, in real Bun."""

import json
import os
import time

import pytest

from inrun.hosts.claude.summaries.preload import preload_option, preload_path
from tests.support.summaries import deploy

pytestmark = pytest.mark.host

SUMMARY = 'const summary = () => console.log("[AgentSummary] Timer fired", "agent_summary");'
FIRED = "[AgentSummary] Timer fired agent_summary\n"


@pytest.fixture
def folders():
    return deploy()


@pytest.fixture
def run(sandbox, folders, bun_binary):
    def run(code, main="/$bunfs/root/cli", binary=bun_binary, **env):
        disguise = sandbox.write("disguise.js", f"Bun.main = {json.dumps(main)};")
        options = f"--preload={disguise} {preload_option(folders)}"
        program = sandbox.write("program.cjs", f"{SUMMARY}\n{code}")
        process = sandbox.run([binary, program], {"BUN_OPTIONS": options, **env}, timeout=30)
        assert process.exit_code == 0, process.stderr
        return process

    return run


def messages(log):
    return [line.split(" ", 2)[2] for line in log.read_text().splitlines()]


@pytest.mark.parametrize("schedule", ["setTimeout", "setInterval"])
def test_the_summary_timer_never_fires_and_keeps_no_process_alive(run, schedule):
    process = run(f"{schedule}(summary, 1).ref().refresh(); setTimeout(() => console.log('end'), 30);")
    assert (process.stdout, process.stderr) == ("end\n", "")


def test_the_inert_handle_can_be_cleared(run):
    code = "const handle = setTimeout(summary, 1); clearTimeout(handle); console.log(handle._destroyed);"
    assert run(code).stdout == "true\n"


def test_other_timers_keep_their_arguments_handles_promises_and_errors(run):
    process = run("""
        clearTimeout(setTimeout(() => console.log("cleared"), 1));
        setTimeout((a, b) => console.log("agent_summary", a, b), 1, "x", "y");
        const tick = setInterval(() => { console.log("tick"); clearInterval(tick); }, 1);
        require("node:util").promisify(setTimeout)(1, "promised").then(console.log);
        try { setTimeout(undefined); } catch (error) { console.log(error.name); }
    """)
    assert sorted(process.stdout.splitlines()) == ["TypeError", "agent_summary x y", "promised", "tick"]


def test_a_callback_is_inspected_once(run):
    process = run("""
        const { toString } = Function.prototype;
        let looks = 0;
        Function.prototype.toString = function () { looks += 1; return toString.call(this); };
        const other = () => {};
        for (const callback of [summary, other, summary, other]) setTimeout(callback, 1);
        console.log(looks);
    """)
    assert process.stdout == "2\n"


def test_pass_only_logs(run, sandbox, folders):
    log = sandbox.root / "log"
    process = run("setTimeout(summary, 1)", CC_AGENT_SUMMARY_MODE="pass", CC_AGENT_SUMMARY_LOG=str(log))
    assert process.stdout == FIRED
    assert messages(log)[1] == "summary timer #1 passed (setTimeout, delay=1)"
    assert json.loads((folders.markers / f"{process.pid}.json").read_text())["mode"] == "pass"


def test_an_unknown_mode_warns_and_acts_as_off(run):
    process = run("setTimeout(summary, 1)", CC_AGENT_SUMMARY_MODE="of")
    assert process.stdout == ""
    assert 'CC_AGENT_SUMMARY_MODE is "of"' in process.stderr


def test_the_log_gains_the_load_line_twenty_matches_and_a_count(run, sandbox):
    log = sandbox.write("log", "then pid=1 an earlier line\n")
    run("for (let n = 0; n < 25; n++) setTimeout(summary, 30000);", CC_AGENT_SUMMARY_LOG=str(log))
    earlier, load, *matches, count = messages(log)
    assert earlier == "an earlier line"
    assert load.startswith("preload active mode=off ")
    assert matches == [f"summary timer #{n} suppressed (setTimeout, delay=30000)" for n in range(1, 21)]
    assert count == "exit: 25 summary timer(s) suppressed"


def test_the_marker_file_is_overwritten_with_the_load_line(run, sandbox):
    marker = sandbox.write("marker", "then pid=1 an earlier line\n")
    run("setTimeout(summary, 1)", CC_AGENT_SUMMARY_MARKER=str(marker))
    [load] = messages(marker)
    assert load.startswith("preload active mode=off ")


def test_files_that_cannot_be_written_cost_nothing_else(run, sandbox):
    nowhere = str(sandbox.write("file", "") / "below")
    controls = dict.fromkeys(["CC_AGENT_SUMMARY_LOG", "CC_AGENT_SUMMARY_MARKER", "INRUN_MARKERS"], nowhere)
    process = run("setTimeout(summary, 1)", **controls)
    assert (process.stdout, process.stderr) == ("", "")


def test_a_process_leaves_its_pid_and_start_time(run, folders):
    before = time.time()
    process = run("")
    marker = json.loads((folders.markers / f"{process.pid}.json").read_text())
    assert before - 1 <= marker.pop("started") <= time.time()
    assert marker == {"pid": process.pid, "mode": "off"}


def test_only_the_markers_of_dead_processes_are_cleared_away(run, folders):
    run("")
    kept = {f"{os.getpid()}.json", "notes.txt"}
    for name in kept:
        (folders.markers / name).touch()
    newest = run("")
    assert {file.name for file in folders.markers.iterdir()} == {*kept, f"{newest.pid}.json"}


def test_markers_can_be_sent_elsewhere(run, sandbox, folders):
    process = run("", INRUN_MARKERS=str(sandbox.root / "elsewhere"))
    assert (sandbox.root / "elsewhere" / f"{process.pid}.json").exists()
    assert not folders.markers.exists()


def test_a_second_copy_in_one_process_does_nothing(run, sandbox, folders):
    copy, log = sandbox.write("copy.cjs", preload_path(folders).read_text()), sandbox.root / "log"
    run(f"require({json.dumps(str(copy))})", CC_AGENT_SUMMARY_LOG=str(log))
    assert log.read_text().count("preload active") == 1


@pytest.mark.parametrize(
    "case", [{"main": "/project/cli"}, {"main": "/$bunfs/root/opencode"}, {"INRUN_DISABLE": "1"}], ids=str
)
def test_it_does_nothing_in_another_program_or_when_disabled(run, sandbox, folders, case):
    log = sandbox.root / "log"
    process = run("setTimeout(summary, 1)", CC_AGENT_SUMMARY_MODE="?", CC_AGENT_SUMMARY_LOG=str(log), **case)
    assert (process.stdout, process.stderr) == (FIRED, "")
    assert not log.exists()
    assert not folders.markers.exists()


def test_it_does_nothing_in_a_compiled_program_named_cli(sandbox, folders, bun_binary):
    source = sandbox.write("cli.js", f"{SUMMARY} console.log(Bun.main); setTimeout(summary, 1);")
    sandbox.run([bun_binary, "build", "--compile", source, "--outfile", "cli"])
    process = sandbox.run([sandbox.project / "cli"], {"BUN_OPTIONS": preload_option(folders)})
    assert process.stdout == f"/$bunfs/root/cli\n{FIRED}"
