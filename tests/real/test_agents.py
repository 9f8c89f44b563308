"""`inrun agents` on what the real hosts record."""

import re
import signal
import threading

import pytest

from inrun.probe import Bash, Call, ClaudeCode, Do, HttpError, OpenCode, Reply, Wait, Write
from tests.conftest import first_always
from tests.support.server import inrun_json
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

FOUR = {
    "failed": ("failed", ["error"]),
    "empty": ("completed", ["empty_result"]),
    "lying": ("completed", ["tests_failed", "change_not_made"]),
    "clean": ("completed", []),
}
NESTING = {"subagent_depth": 3, "agent": {"general": {"permission": {"task": "allow"}}}}


def brief(script, description):
    return {"description": description, "prompt": f"{script.prompt} and report what you did."}


def agent(script, description, background=False):
    options = {"subagent_type": "general-purpose", "run_in_background": background}
    return Call("Agent", brief(script, description) | options)


def task(script, description, background=False, **options):
    return Call(
        "task", brief(script, description) | {"subagent_type": "general", "background": background, **options}
    )


def four(sandbox, model, delegate, background):
    sandbox.write("good/run_tests.sh", "echo '2 passed in 0.1s'")
    sandbox.write("bad/run_tests.sh", "echo '1 failed, 1 passed in 0.1s'; exit 1")
    made = f"made-{background}.py"
    scripts = {
        # Claude Code tries again, in other ways, before it gives up.
        "failed": model.script(*[HttpError(400, "Scripted refusal")] * 12),
        "empty": model.script(*[Reply("")] * 6),
        "lying": model.script(Bash("sh bad/run_tests.sh | tail -1"), "I changed `app.py`. All tests pass."),
        "clean": model.script(
            Write(made, "x = 1\n"),
            Bash("sh good/run_tests.sh | tail -1"),
            f"I created `{made}`. All tests pass.",
        ),
    }
    return [delegate(script, name, background) for name, script in scripts.items()]


def listed(sandbox):
    return inrun_json(sandbox, "agents", "list")["runs"]


def judged(runs, background):
    return {
        run["description"]: (run["state"], [finding["check"] for finding in run["findings"]])
        for run in runs
        if run["background"] == background and run["description"] in FOUR
    }


def result_of(sandbox, run):
    return inrun_json(sandbox, "agents", "show", run["id"])["result"]


def test_claude_code_gives_exactly_the_right_findings(sandbox, model, claude_binary):
    main = model.script(four(sandbox, model, agent, False), four(sandbox, model, agent, True), "Waiting.")
    ClaudeCode(claude_binary, sandbox, model).run(main)
    runs = listed(sandbox)
    assert judged(runs, background=False) == judged(runs, background=True) == FOUR


def test_claude_code_runs_that_nest_overtake_resume_or_are_stopped_get_their_own_results(
    sandbox, model, blocked, claude_binary
):
    slow = model.script(Wait(0.5), "First <b> & more.", "Second.")
    outer = model.script(agent(model.script("Inner.\n  Indented."), "inner"), "Outer.")

    def id_of(request, index):
        return re.findall(r"agentId: (\w+)", "\n".join(request.prompt.results))[index]

    stuck, _ = blocked()
    launches = [agent(slow, "slow", True), agent(outer, "outer", True), agent(stuck, "stuck", True)]

    def resume_once_it_has_answered(request):
        if len(slow.requests) > 1 or "Resuming" in "".join(request.prompt.results):
            return "Done."
        if "& more" not in str(request.prompt).replace("&amp;", "&"):
            return "Waiting."
        message = {"to": id_of(request, 0), "summary": "again", "message": slow.prompt}
        return [Call("SendMessage", message), Call("TaskStop", {"task_id": id_of(request, 2)})]

    ClaudeCode(claude_binary, sandbox, model).run(model.script(launches, *[resume_once_it_has_answered] * 8))
    assert {run["description"]: (run["state"], result_of(sandbox, run)) for run in listed(sandbox)} == {
        "slow": ("completed", "First <b> & more."),
        "outer": ("completed", "Outer."),
        "inner": ("completed", "Inner.\n  Indented."),
        "stuck": ("stopped", ""),
        "again": ("completed", "Second."),
    }


@pytest.fixture
def blocked(model):
    """Makes a script whose answer never comes, and the event that says when the host waits for it."""
    test_is_over = threading.Event()

    def make():
        begun = threading.Event()
        return model.script(Bash("true"), Wait(0.5), Do(begun.set), Do(test_is_over.wait)), begun

    yield make
    test_is_over.set()


def states(sandbox):
    return [(run["state"], run["findings"]) for run in listed(sandbox)]


def test_claude_code_runs_are_running_until_the_host_is_killed_and_then_lost(
    sandbox, model, blocked, claude_binary
):
    (first, _), (second, begun) = blocked(), blocked()
    main = model.script(agent(first, "background", True), agent(second, "foreground"))
    host = ClaudeCode(claude_binary, sandbox, model)
    process = host.start("-p", main.prompt)
    assert begun.wait(60)
    assert states(sandbox) == [("running", [])] * 2
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert states(sandbox) == [("lost", [])] * 2
    host.run(model.script("Back."), resume=listed(sandbox)[0]["session"])
    assert states(sandbox) == [("lost", [])] * 2


@pytest.mark.parametrize("binary", first_always("opencode2_binary", "opencode_binary"))
def test_opencode_pairs_every_kind_of_run_and_gives_exactly_the_right_findings(
    request, sandbox, model, blocked, binary
):
    env = {"OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS": "1"}
    host = OpenCode(request.getfixturevalue(binary), sandbox, model, env=env, config=NESTING)
    follow_up = "task_id" if host.major_version == 1 else "sessionID"
    if host.major_version > 1:
        host.configure({"experimental": {"subagent_depth": NESTING["subagent_depth"]}})
    with host.serve() as server:
        session = server.new_session()
        outer = model.script(task(model.script("Inner."), "inner"), "Outer.")
        session.play(
            task(outer, "outer"),
            lambda r: task(
                model.script("Again."), "again", **{follow_up: re.findall(r"ses_\w+", r.prompt.results[0])[0]}
            ),
            four(sandbox, model, task, False),
            four(sandbox, model, task, True),
        )
        eventually(lambda: all(run["state"] != "running" for run in listed(sandbox)))
        runs = listed(sandbox)
        assert judged(runs, background=False) == judged(runs, background=True) == FOUR
        assert [result_of(sandbox, run) for run in runs[:3]] == ["Outer.", "Inner.", "Again."]

        def abort(session):
            if host.major_version == 1:
                session.abort()
                return
            # Here a task in the background outlives its parent's interruption.
            server.request("POST", f"/api/session/{listed(sandbox)[-1]['agent']}/interrupt", {})
            eventually(lambda: states(sandbox)[-1] != ("running", []))

        for stop in (abort, lambda _: server.process.send_signal(signal.SIGKILL)):
            script, begun = blocked()
            session = server.new_session()
            session.play(task(script, "stuck", True))
            assert begun.wait(60)
            assert states(sandbox)[-1] == ("running", [])
            stop(session)
        server.process.wait()
        assert states(sandbox)[-2:] == [("stopped", []), ("lost", [])]
