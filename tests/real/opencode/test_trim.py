import itertools

import pytest

from inrun.probe import Read, Reply, total_usage
from tests.real.views import (
    on_v1_if_thorough,
    reads,
)
from tests.support.decoder import is_trimmed, shown_lines
from tests.support.files import source
from tests.support.server import inrun_json

pytestmark = pytest.mark.host


@on_v1_if_thorough
def test_one_batch_spares_thinking_blocks_saves_what_is_claimed_and_a_file_comes_back_whole(rig):
    lengths = [160, 800, 800, 800, *11 * [10]]
    files = [rig.write(f"{n}.py", source(length, f"name{n}")) for n, length in enumerate(lengths)]
    steps = [Reply(calls=[Read(file)], thinking=f"About {file.name}") for file in files]
    rig.restart_inrun()
    rig.new_session().play()
    plain = total_usage(rig.new_session().play(*steps).requests).billed_input
    rig.restart_inrun("--optimize", "--trim", "--working-set", "off")
    session = rig.new_session()
    script = session.play(*steps)

    prompts = [request.prompt for request in script.requests]
    assert sum(not one.is_prefix_of(other) for one, other in itertools.pairwise(prompts)) == 1
    thoughts = [[block for block in prompt.blocks if block.kind == "thinking"] for prompt in prompts]
    assert len(thoughts[-1]) == len(files)
    assert all(earlier == thoughts[-1][: len(earlier)] for earlier in thoughts)
    saved = plain - total_usage(script.requests).billed_input
    assert rig.savings(session.id)["billed_tokens_saved"] == pytest.approx(saved, abs=0.01 * plain)
    report = inrun_json(rig.sandbox, "report", session.id)
    (trim,) = report["trims"]
    assert [rebuild["cause"] for rebuild in report["rebuilds"]] == ["trim"]
    assert trim["results"] == rig.savings(session.id)["trims"]
    net = trim["gain"]["billed_tokens"] - trim["cost"]["billed_tokens"]
    assert net == pytest.approx(saved, abs=0.01 * plain)

    first, *_, again = reads(session.play(Read(files[0])))
    assert is_trimmed(first)
    assert len(shown_lines(again)) == 160
