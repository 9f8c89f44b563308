"""Whatever happens to the server or the host's process, no turn is lost and what was sent stays."""

import socket

import pytest

from inrun.probe import Bash, Do, OpenCode, Read
from tests.real.opencode.rig import OPTIMIZE, running
from tests.real.views import (
    each_is_a_prefix_of_the_next,
    forms,
    on_both_providers,
    on_both_providers_of_v2,
    on_v1_and_openai_if_thorough,
    on_v1_if_thorough,
    only_on_v1,
    only_on_v2,
    reads,
    working_set,
)
from tests.support.files import source
from tests.support.waiting import eventually

pytestmark = pytest.mark.host


@pytest.fixture
def four_reads(rig, file):
    """Of four files, so that no re-read is a refetch. An earlier session has left a working set."""
    rig.new_session().play(Read(file))
    return [Read(file), *(Read(rig.write(f"{name}.py", source(name=name))) for name in "bcd")]


def re_reads(script):
    return forms(script)[4:]


@on_both_providers
@pytest.mark.parametrize("outage", ["kill", "stall"])
def test_results_go_out_whole_during_an_outage_and_stay_whole_after_it(rig, session, four_reads, outage):
    a, b, c, d = four_reads
    begin = Do(getattr(rig.inrun, outage))
    end = Do(rig.inrun.wake if outage == "stall" else lambda: rig.inrun.start(*OPTIMIZE))
    script = session.play(four_reads, a, begin, b, c, end, d)
    assert re_reads(script) == ["folded", "whole", "whole", "folded"]
    assert working_set(script.last)
    assert each_is_a_prefix_of_the_next(script.requests)


@on_v1_if_thorough
def test_a_restart_between_two_requests_costs_no_fold(rig, session, four_reads):
    a, b, _, _ = four_reads
    script = session.play(four_reads, a, Do(lambda: rig.restart_inrun(*OPTIMIZE)), b, a)
    assert re_reads(script) == ["folded", "folded", "whole"]
    assert each_is_a_prefix_of_the_next(script.requests)


@only_on_v1
def test_with_the_server_dead_a_fold_lasts_only_as_long_as_its_source(rig, session, file):
    session.play(Read(file), Read(file))
    rig.inrun.kill()
    assert forms(session.play()) == ["whole", "folded"]
    session.delete_part(session.tool_parts()[0])
    assert forms(session.play()) == ["whole"]


def test_a_fork_made_with_the_server_dead_keeps_its_prefix(rig, session, four_reads):
    before = session.play(four_reads, four_reads[0])
    rig.inrun.kill()
    fork = session.fork()
    fork.play()
    rig.inrun.start(*OPTIMIZE)
    assert re_reads(fork.play(four_reads[1])) == ["folded", "folded"]
    assert each_is_a_prefix_of_the_next(before.requests + fork.requests)


def test_switching_optimize_off_and_on_changes_only_new_results(rig, session, four_reads):
    a, b, c, _ = four_reads
    script = session.play(
        four_reads, a, Do(rig.restart_inrun), b, Do(lambda: rig.restart_inrun(*OPTIMIZE)), c
    )
    assert re_reads(script) == ["folded", "whole", "folded"]
    assert each_is_a_prefix_of_the_next(script.requests)


@on_v1_if_thorough
def test_a_session_that_began_observed_keeps_its_prompt_when_folding_starts(rig, session, four_reads):
    a, b, _, _ = four_reads
    rig.restart_inrun()
    script = session.play(four_reads, a, Do(lambda: rig.restart_inrun(*OPTIMIZE)), b)
    assert re_reads(script) == ["whole", "folded"]
    assert each_is_a_prefix_of_the_next(script.requests)


@on_v1_if_thorough
def test_a_new_process_resumes_with_the_same_folds_and_the_same_whole_results(rig, four_reads):
    a, b, c, d = four_reads
    first, run = rig.run(four_reads, a, Do(rig.inrun.stall), b, Do(rig.inrun.wake), c, Do(rig.inrun.kill), d)
    # Requests made while the server was dead count, and results that were sent whole do not.
    savings = rig.savings(run.session)
    assert (savings["requests"], savings["folds"]) == (6, 2)
    rig.inrun.start(*OPTIMIZE)
    second, _ = rig.run(a, resume=run.session)
    assert re_reads(second) == ["folded", "whole", "folded", "whole", "folded"]
    assert each_is_a_prefix_of_the_next(first.requests + second.requests)
    assert run.process.stderr == ""


def test_a_host_that_starts_with_the_server_down_sends_all_whole_and_keeps_to_that(rig, session, four_reads):
    a, b, c, _ = four_reads
    assert re_reads(session.play(four_reads, a)) == ["folded"]
    rig.inrun.kill()
    script, run = rig.run(b, Do(lambda: rig.inrun.start(*OPTIMIZE)), c, resume=session.id)
    assert re_reads(script) == ["whole", "whole", "folded"]
    assert run.process.stderr == ""
    later, _ = rig.run(resume=session.id)
    assert each_is_a_prefix_of_the_next(script.requests + later.requests)


@on_v1_and_openai_if_thorough
def test_observing_changes_no_byte_of_any_request(rig, four_reads):
    rig.restart_inrun()
    without_the_plugin = {"args": ["--pure"]} if rig.version == 1 else {"env": {"INRUN_DISABLE": "1"}}
    plain, _ = rig.run(four_reads, four_reads, name="same", **without_the_plugin)
    observed, run = rig.run(four_reads, four_reads, name="same")
    assert [request.raw for request in observed.requests] == [request.raw for request in plain.requests]
    assert rig.savings(run.session)["would_have"]["folds"] == 4


def test_hook_traffic_does_not_go_to_a_proxy_and_the_last_request_of_a_run_counts(rig, file):
    # A proxy that accepts and never answers. Only the model is exempt from it.
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {
            "HTTP_PROXY": address,
            "http_proxy": address,
            "NO_PROXY": rig.model.url.removeprefix("http://"),
        }
        script, run = rig.run(Read(file), Read(file), env=env)
    assert forms(script) == ["whole", "folded"]
    savings = rig.savings(run.session)
    assert (savings["requests"], savings["folds"]) == (3, 1)


@on_both_providers_of_v2
@pytest.mark.parametrize("server", ["alive", "dead"])
def test_a_reload_of_the_plugin_in_the_middle_of_a_turn_changes_nothing(rig, session, four_reads, server):
    a, b, c, _ = four_reads
    loaded = rig.sandbox.project / "loaded"

    def reload():
        if server == "dead":
            rig.inrun.kill()
        mark = f"(await import('node:fs')).writeFileSync({str(loaded)!r}, '');"
        rig.plugin.write_text(f"{rig.plugin.read_text()}{mark}\n")
        eventually(loaded.exists)

    # Starting again also puts the plugin's own text back, which is a second reload.
    script = session.play(four_reads, a, Do(reload), b, Do(lambda: rig.restart_inrun(*OPTIMIZE)), c)
    assert re_reads(script) == ["folded", "folded" if server == "alive" else "whole", "folded"]
    assert working_set(script.last)
    assert each_is_a_prefix_of_the_next(script.requests)
    assert rig.savings(session.id)["requests"] == len(script.requests)


@only_on_v2
def test_a_marker_file_opts_a_project_out_of_a_host_that_is_running(rig, session, four_reads):
    a, b, _, _ = four_reads
    script = session.play(four_reads, a, Do(lambda: rig.write(".inrun-disable", "")), b)
    assert re_reads(script) == ["folded", "whole"]
    assert each_is_a_prefix_of_the_next(script.requests)


@only_on_v2
def test_a_warming_request_repeats_the_folds_and_the_working_set(binaries, version):
    with running(binaries[version], config={"warming": {"interval": "1 second"}}) as rig:
        file = rig.write("a.py", source())
        rig.new_session().play(Read(file))
        script = rig.new_session().play(Read(file), Read(file))
        assert forms(script) == ["whole", "folded"]
        assert working_set(script.last)
        warming = eventually(
            lambda: [each for each in rig.model.requests_of("warming") if script.marker in each.prompt.text]
        )
        assert script.last.is_prefix_of(warming[-1].prompt)


def test_a_session_of_version_1_goes_on_in_version_2_with_its_folds(binaries):
    with running(binaries[1]) as rig:
        file = rig.write("a.py", source())
        before, run = rig.run(Read(file), Read(file))
        after = rig.model.script(Bash("true"), Bash("true"), Read(file))
        with OpenCode(binaries[2], rig.sandbox, rig.model).serve() as server:
            path = f"/api/session/{run.session}"
            eventually(lambda: run.session in str(server.request("GET", "/api/session")))
            server.request("POST", f"{path}/prompt", {"text": after.prompt})
            eventually(lambda: len(after.requests) == 4)
        assert forms(after) == ["whole", "folded", "folded"]
        assert reads(after)[:2] == reads(before)
