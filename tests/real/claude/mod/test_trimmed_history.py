import pytest

from inrun.probe import Read, Reply, total_usage
from tests.support.files import source
from tests.support.server import inrun_json

pytestmark = pytest.mark.host


def test_a_trimmed_run_and_its_fork_total_what_was_billed_and_report_agrees_with_savings(rig):
    rig.inrun.restart("--optimize", "--trim-all", "--working-set", "off")
    files = [rig.write(f"{n}.py", source(300, f"name{n}") if n < 3 else "x") for n in range(18)]
    session = rig.new_session()
    session.play(*(Reply(calls=[Read(file)], thinking="Let me see. " * 20) for file in files))
    saved = rig.savings(session)
    session.fork().play()

    totals, billed = inrun_json(rig.sandbox, "sessions")["totals"], total_usage(rig.model.requests)
    assert totals["requests"] == len(rig.model.requests)
    kinds = ("output", "cache_read", "cache_write")
    assert [totals[kind] for kind in kinds] == [getattr(billed, kind) for kind in kinds]
    report = inrun_json(rig.sandbox, "report", session.id)
    (trim,) = report["trims"]
    assert (trim["results"], report["tools"][0]["calls"]) == (saved["trims"], len(files)) == (3, 18)
    assert [rebuild["cause"] for rebuild in report["rebuilds"]] == ["trim"]
    parts = saved["parts"]
    assert trim["gain"]["billed_tokens"] == pytest.approx(parts["trims"], rel=0.02)
    assert trim["cost"]["billed_tokens"] == pytest.approx(-parts["cache_rebuilds"], rel=0.05)
