import pytest

from inrun.analysis.replay import Levers
from inrun.fold import FoldStyle
from inrun.history.levers import levers_on
from inrun.settings import Folders, Options
from inrun.trace import Agent, Request, Session, Usage
from tests.support.corpus import corpus  # noqa: F401
from tests.support.files import source
from tests.support.replays import replayed
from tests.support.server import inrun, inrun_json
from tests.support.sessions import Conversation, priced

LINES = source().splitlines()


def counted(talk, style=FoldStyle.INLINE):
    return replayed(talk.answer().session(), Levers(style), priced)[0]


def read_once():
    return Conversation().user().read("/p/a.py", lines=LINES)


def test_a_fold_saves_one_write_and_then_a_read_on_each_request():
    session = read_once().read("/p/a.py", lines=LINES).answer().answer().answer().session()
    result, saved = replayed(session, Levers(FoldStyle.INLINE), priced)
    assert result.folds == 1
    assert saved == pytest.approx(result.read_chars_saved / 4 * (1.25 + 0.1 + 0.1))


@pytest.mark.parametrize(
    "leave", [Conversation.compact, Conversation.rewind, lambda talk: talk.clear("/p/a.py")]
)
def test_nothing_is_folded_against_a_result_that_has_left(leave):
    assert counted(leave(read_once()).read("/p/a.py", lines=LINES)).folds == 0


def test_a_subagent_does_not_see_its_parents_reads():
    child = Conversation("child").user().read("/p/a.py", lines=LINES).answer()
    assert counted(read_once().delegate(child)).folds == 0


def test_a_host_that_keeps_one_stretch_saves_less_between_two_changes():
    changed = ["changed" if number in (20, 100) else line for number, line in enumerate(LINES)]
    ends, inline = (
        counted(read_once().read("/p/a.py", lines=changed), style)
        for style in (FoldStyle.ENDS, FoldStyle.INLINE)
    )
    assert 0 < ends.read_chars_saved < inline.read_chars_saved / 2


def test_what_a_fork_inherited_is_not_counted_again():
    assert counted(read_once().read("/p/a.py", lines=LINES).fork()).folds == 0


@pytest.mark.parametrize("host", ["claude-code", "opencode"])
def test_real_sessions_save_a_part_of_their_reads(sandbox, corpus, host):  # noqa: F811
    totals = inrun_json(sandbox, "replay", corpus / host)["totals"]
    assert 0.06 <= totals["read_chars_saved"] / totals["read_chars"] < 0.2
    assert 0 < totals["billed_input_saved_pct"] < 7


def test_it_says_so_when_there_is_no_history(sandbox):
    assert "no session" in inrun(sandbox, "replay").stdout


@pytest.mark.parametrize(("model", "goes"), [("claude-opus-5", True), ("gpt-5.5", False)])
def test_on_opencode_only_thinking_that_the_plugin_can_take_counts(model, goes):
    def request(at, prompt):
        usage = Usage(input=prompt, output=5000)
        return Request(id=str(at), at=at, model=model, provider="openai", usage=usage, thinking_chars=20_000)

    agent = Agent(id="main", moments=[request(1, 10_000), request(200_000, 15_000)])
    levers = levers_on(Folders.of_user(), "opencode", Options(trim_all=True))
    _, saved = replayed(Session(id="s", host="opencode", agents=[agent]), levers, priced)
    assert saved == (5000 if goes else 0)
