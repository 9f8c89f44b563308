"""`--trim-all` on the real hosts, judged by the requests."""

import itertools
import json
import re
from pathlib import Path

import pytest

from inrun.probe import BINDING_MODEL, Bash, Edit, Read, Reply, Write, total_usage
from tests.real.opencode.rig import STRICT_MODEL
from tests.real.replaying import replayed_batches
from tests.real.views import on_v1_if_thorough
from tests.support.decoder import is_trimmed
from tests.support.files import source

pytestmark = pytest.mark.host

TRIM_ALL = ("--optimize", "--trim-all", "--working-set", "off")
NOTE = "[inrun: trimmed this old input"


def task(rig):
    """The bulk comes first, so that one batch pays before the end."""
    read, written = rig.write("read.py", source(500, "read")), rig.sandbox.project / "written.py"
    written.unlink(missing_ok=True)
    actions = [
        Edit(rig.write("edited.py", "old\n"), "old", source(100, "edited")),
        Write(written, source(500, "written")),
        Bash(f"cat > script.py <<'END'\n{source(500, 'script')}END"),
        Read(read),
        Bash(f"sed -i s/read_003/changed/ {read}"),
        *(Bash(f"echo {number}") for number in range(12)),
    ]
    return [
        Reply(calls=[each], thinking=f"Step {n}. " + 30 * "Let me see. ") for n, each in enumerate(actions)
    ]


def thinking(request):
    return [block.text for block in request.prompt.blocks if block.kind == "thinking"]


def batches_in(script):
    """By request: the places of the results, and of the inputs, that it is the first to lack."""
    batches, gone = {}, (set(), set())
    for number, request in enumerate(script.requests):
        calls = list(enumerate(request.prompt.calls))
        now = {i for i, c in calls if is_trimmed(c.result)}, {i for i, c in calls if NOTE in str(c.input)}
        if now != gone:
            batches[number], gone = (sorted(now[0] - gone[0]), sorted(now[1] - gone[1])), now
    return batches


def copy_named_in(note):
    return Path(json.loads(re.search('".*"', note)[0])).read_text()


@on_v1_if_thorough
def test_it_trims_as_a_replay_does_saves_what_it_claims_and_lasts_through_a_fork_and_a_resume(rig):
    rig.restart_inrun()
    rig.new_session().play(model=BINDING_MODEL)
    plain_session = rig.new_session()
    plain = plain_session.play(*task(rig), model=BINDING_MODEL)
    rig.restart_inrun(*TRIM_ALL)
    session = rig.new_session()
    live = session.play(*task(rig), model=BINDING_MODEL)

    history = rig.sandbox.home / ".local/share/opencode/opencode.db"
    [(at, batch)] = batches_in(live).items()
    assert batch == ([3], [0, 1, 2])
    assert replayed_batches(history, plain_session.id, trim_all=True) == {at: batch}
    assert [len(thinking(request)) for request in live.requests[at - 1 : at + 2]] == [at - 1, 0, 1]
    assert not any(request.dropped_thinking or request.rejection for request in rig.model.requests)
    saved = total_usage(plain.requests).billed_input - total_usage(live.requests).billed_input
    assert rig.savings(session.id)["billed_tokens_saved"] == pytest.approx(saved, rel=0.03)

    write, script, read = live.last.calls[1:4]
    assert "read_003" in copy_named_in(read.result)
    assert "The file still holds it" in write.input["content"]
    assert source(500, "script") in copy_named_in(script.input["command"])

    rig.restart_inrun("--optimize", "--working-set", "off")
    copying = session.fork().play(
        Write(rig.sandbox.project / "new.py", write.input["content"]), model=BINDING_MODEL
    )
    assert "Give the full text" in copying.last.results[-1]
    assert not (rig.sandbox.project / "new.py").exists()
    resumed, _ = rig.run(resume=session.id, args=["--model", f"anthropic/{BINDING_MODEL}"])
    for later in (copying, resumed):
        assert later.last.calls[: len(live.last.calls)] == live.last.calls
        assert thinking(later.requests[-1]) == thinking(live.requests[-1])


@pytest.mark.parametrize(
    ("api", "model"),
    [
        ("anthropic", STRICT_MODEL),
        pytest.param("anthropic", None, marks=pytest.mark.thorough),
        pytest.param("openai", None, marks=pytest.mark.thorough),
    ],
)
def test_one_batch_breaks_the_cache_once_and_no_request_is_refused(rig, model):
    rig.restart_inrun(*TRIM_ALL)
    live = rig.new_session().play(*task(rig), model=model)

    prompts = [request.prompt for request in live.requests]
    breaks = sum(not one.is_prefix_of(other) for one, other in itertools.pairwise(prompts))
    assert (breaks, NOTE in str(live.last.calls[1].input)) == (len(batches_in(live)), True)
    assert not any(request.rejection for request in rig.model.requests)
