"""The block of hot files and passing commands at the start of a request."""

import uuid

import pytest

from inrun.probe import Bash, HttpError, Read
from tests.real.opencode.rig import OPTIMIZE
from tests.real.views import (
    each_is_a_prefix_of_the_next,
    forms,
    on_both_providers_of_v1,
    on_v1_and_openai_if_thorough,
    on_v1_if_thorough,
    only_on_v1,
    only_on_v2,
    working_set,
)
from tests.support.files import source

pytestmark = pytest.mark.host


@pytest.fixture(autouse=True)
def earlier_session(rig, file):
    return rig.new_session().play(Read(file))


@pytest.fixture
def other(rig):
    """A file that no earlier test has put into the project's working set."""
    return rig.write(f"{uuid.uuid4().hex[:8]}.py", source(name="other"))


@only_on_v1
def test_on_anthropic_it_is_a_second_block_and_the_hosts_own_prompt_stays_cached(session, earlier_session):
    script = session.play()
    assert script.last.system == [earlier_session.last.system[0], working_set(script.last)]
    assert '"a.py"' in working_set(script.last)
    assert script.requests[0].usage.cache_write < 300


@only_on_v2
def test_it_opens_the_first_message_and_the_hosts_own_prompt_stays_cached(rig, other):
    earlier = rig.new_session().play(Read(other))
    script = rig.new_session().play()
    assert working_set(script.last) != working_set(earlier.last)
    assert script.last.system == earlier.last.system
    assert script.last.texts("user")[0] == working_set(script.last)
    assert script.requests[0].usage.cache_write < 300


@on_v1_if_thorough
def test_it_lists_a_check_for_as_long_as_it_last_passed(rig, session):
    rig.write("test_a.py", "def test_a(): pass\n")
    session.play(Bash("ruff check test_a.py"), Bash("echo hello"))
    listed = working_set(rig.new_session().play().last)
    assert '"ruff check test_a.py"' in listed
    assert "echo" not in listed
    rig.write("test_a.py", "def (")
    session.play(Bash("ruff check test_a.py"))
    assert "ruff" not in working_set(rig.new_session().play().last)


@on_both_providers_of_v1
def test_title_and_summary_requests_do_not_carry_it(rig, file):
    session = rig.new_session(title=None)
    assert working_set(session.play(Read(file)).last)
    session.summarize()
    [title], [summary] = rig.model.requests_of("title"), rig.model.requests_of("compaction")
    assert not working_set(title.prompt)
    assert not working_set(summary.prompt)


@on_v1_and_openai_if_thorough
def test_it_stays_across_turns_a_fork_and_a_resume_and_is_swapped_at_a_compaction(rig, session, other):
    first = session.play(Read(other))
    assert "a.py" in working_set(first.last)
    assert other.name not in working_set(first.last)
    assert first.last.is_prefix_of(session.fork().play().last)
    resumed, _ = rig.run(resume=session.id)
    assert first.last.is_prefix_of(resumed.last)
    session.summarize()
    after = session.play(Read(rig.write("c.py", source())))
    assert other.name in working_set(after.last)
    assert each_is_a_prefix_of_the_next(after.requests)


@on_v1_if_thorough
def test_a_retry_repeats_the_request(session, file):
    script = session.play(Read(file), Read(file), HttpError(529), "Done.")
    assert forms(script) == ["whole", "folded"]
    assert working_set(script.last)
    assert script.requests[-1].raw == script.requests[-2].raw


@on_v1_if_thorough
def test_live_swaps_it_at_every_change(rig, session, other):
    rig.restart_inrun(*OPTIMIZE, "--working-set", "live")
    script = session.play(Read(other))
    assert [other.name in working_set(request.prompt) for request in script.requests] == [False, True]


@on_v1_if_thorough
def test_off_omits_it_and_still_folds(rig, session, file):
    rig.restart_inrun(*OPTIMIZE, "--working-set", "off")
    script = session.play(Read(file), Read(file))
    assert forms(script) == ["whole", "folded"]
    assert not working_set(script.last)
