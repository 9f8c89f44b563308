import pytest

from inrun.fold import Arrival, Conversation, FoldStyle, TrimPolicy, reminders_in, thinking_tokens, with_notes
from inrun.prices import price_of
from inrun.settings import TrimWhen
from inrun.trace import FileChange, FileLines, Request, ToolCall, Usage
from tests.support.files import source

TEXT = source()
RESULTS, EVERYTHING = TrimPolicy(TrimWhen.PAYS), TrimPolicy(TrimWhen.PAYS, everything=True)


class Agent:
    def __init__(self):
        self.conversation, self.step = Conversation(FoldStyle.INLINE), 0

    def call(self, kind, target="", result="", text=None, **arguments):
        self.step += 1
        lines = FileLines(1, text.splitlines(), len(text.splitlines())) if text else None
        call = ToolCall(
            id=f"{kind}{self.step}",
            tool=kind,
            kind=kind,
            input=arguments,
            target=target,
            step=self.step,
            state="ok",
            result=result,
            lines=lines,
        )
        call.changes = (FileChange(target),) if kind == "edit" else ()
        fold = self.conversation.fold_for(arrival := Arrival.of(call))
        self.conversation.add(arrival, fold)
        return fold

    def read(self, path, text=TEXT):
        return self.call("read", path, text, text)

    def write(self, path, text=TEXT):
        return self.call("write", path, "Done.", text, file_path=path, content=text)

    def wait(self, steps=12):
        for _ in range(steps):
            self.call("other")
        return self

    def cold_batch(self, policy=EVERYTHING):
        return self.conversation.due_trims(policy, True, None)


def keys(parts):
    return [held.key for held in parts]


@pytest.fixture
def agent():
    return Agent()


def test_inputs_and_thinking_go_only_when_everything_may(agent):
    agent.write("/a.py")
    agent.read("/b.py", source(name="other"))
    agent.conversation.thought(500, 1)
    results, everything = agent.wait().cold_batch(RESULTS), agent.cold_batch()
    assert (keys(results.parts), results.thinking_tokens) == (["read2"], 0)
    assert (keys(everything.parts), everything.thinking_tokens) == (["read2", "write1"], 500)


def test_a_brief_instructions_and_a_file_being_edited_keep_their_inputs(agent):
    agent.call("delegate", prompt=TEXT)
    agent.write("/AGENTS.md", source(name="rule"))
    agent.write("/busy.py", source(name="busy"))
    agent.write("/done.py")
    agent.wait().call("edit", "/busy.py")
    assert keys(agent.cold_batch().inputs) == ["write4"]


def test_a_result_with_a_reminder_goes_only_when_everything_may_and_the_reminder_stays(agent):
    reminder = "\n<system-reminder>Use tabs.</system-reminder>"
    agent.call("command", "make", TEXT + reminder + "\nDone.")
    assert not agent.wait().cold_batch(RESULTS)
    [held] = agent.cold_batch().results
    assert reminders_in(TEXT + reminder + "\nDone.") == reminder
    assert held.chars_saved == len(TEXT + "\nDone.") - len(held.note())


@pytest.mark.parametrize(("command", "count"), [("cat ./0.py | head", 1), ("cat 20.py 0.pyi", 0)])
def test_a_command_fetches_a_trimmed_file_again_only_by_its_whole_name(agent, command, count):
    agent.read("/p/0.py")
    agent.conversation.trim(agent.wait().cold_batch())
    call = ToolCall(id="new", tool="bash", kind="command", target=command, result=TEXT)
    assert len(agent.conversation.trims_asked_for(call)) == count


def test_a_here_document_keeps_its_first_line(agent):
    command = f"cat > a.py <<'END'\n{TEXT}END"
    agent.call("command", command, command=command, description="Write it")
    [held] = agent.wait().cold_batch().inputs
    held.whole_at = "/kept"
    assert with_notes({"command": command, "description": "Write it"}, held.notes()) == {
        "command": "cat > a.py <<'END'\n"
        f'[inrun: trimmed this old input, {len(command):,} characters. It is in "/kept".]',
        "description": "Write it",
    }


def test_a_write_stays_while_a_note_points_at_it_and_is_no_source_once_it_has_gone(agent):
    agent.write("/a.py")
    assert agent.wait().read("/a.py")
    assert not agent.wait(3).cold_batch()
    batch = agent.wait().cold_batch()
    assert keys(batch.parts) == ["read14", "write1"]
    agent.conversation.trim(batch)
    assert agent.read("/a.py") is None


def test_only_the_last_change_to_a_file_can_be_read_back_from_it(agent):
    agent.write("/a.py")
    agent.write("/a.py", source(name="second"))
    assert list(map(agent.conversation.can_be_read_again, agent.wait().cold_batch().inputs)) == [False, True]


def test_a_fold_is_whole_again_when_its_source_is_removed(agent):
    agent.read("/a.py")
    fold = agent.read("/a.py")
    assert agent.conversation.has_the_needs_of(fold)
    agent.conversation.remove(["read1"])
    assert not agent.conversation.has_the_needs_of(fold)
    assert agent.wait().read("/a.py").spans[0].source.key == "read2"


def answered(conversation, model, usage):
    conversation.answered(Request(id="r", at=0, model=model, provider="anthropic", usage=usage))


@pytest.mark.parametrize(
    ("hourly", "is_recorded", "is_cold"), [(0, True, True), (9000, True, False), (0, False, False)]
)
def test_ten_idle_minutes_are_cold_only_for_a_cache_known_to_last_five(agent, hourly, is_recorded, is_cold):
    answered(agent.conversation, "claude-opus-5", Usage(cache_write=9000, cache_write_1h=hourly))
    assert agent.conversation.is_cold("anthropic", "claude-opus-5", 600, is_recorded) is is_cold
    assert agent.conversation.is_cold("anthropic", "claude-sonnet-5", 0, is_recorded)


def test_cheaper_cache_reads_put_a_trim_off():
    def steps_until_it_pays(model):
        agent = Agent()
        answered(agent.conversation, model, Usage(cache_write=10_000))
        agent.read("/a.py")
        answered(agent.conversation, model, Usage(cache_read=10_000, cache_write=6_000))
        while not agent.wait(1).conversation.due_trims(RESULTS, False, price_of(model)):
            pass
        return agent.step - 9

    assert steps_until_it_pays("claude-opus-5-5") == pytest.approx(
        steps_until_it_pays("claude-opus-5") * 24 / 11.5, rel=0.05
    )


def test_summarised_thinking_is_sized_by_the_output_that_was_billed():
    assert thinking_tokens(Usage(output=1100), 400, 250) == 1000
    assert thinking_tokens(Usage(output=1100), 0, 250) == 0


def test_a_name_that_fits_two_calls_of_one_answer_is_not_used():
    agent, other = Agent(), source(name="other")
    agent.call("search", "compute", other, path="a")
    agent.step -= 1
    agent.call("search", "compute", TEXT, path="b")
    assert agent.call("search", "compute", TEXT, path="b") is None
    assert agent.call("search", "compute", TEXT, path="b")
