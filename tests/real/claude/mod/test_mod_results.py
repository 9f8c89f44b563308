"""What only the mod can fold."""

import os

import pytest

from inrun.probe import Bash, Do, Edit, Read, Write, total_usage
from tests.real.claude.rig import PAST_THE_REFETCH_WINDOW, on_the_claude_with_stubs
from tests.real.replaying import lines_folded, replayed, task
from tests.real.views import forms, reads
from tests.support.claude_decoder import rebuild_all
from tests.support.decoder import is_folded, shown_lines
from tests.support.files import source

pytestmark = pytest.mark.host


def test_the_middle_of_a_read_a_failing_command_and_a_repeat_within_one_answer_fold(rig, session, file):
    changed = source().replace("value_010", "other_010").replace("value_110", "other_110")
    failing = Bash(f"cat {rig.write('report', source(name='test'))}; exit 3")
    big = rig.write("big.py", source(2600, "big"))
    script = session.play(
        [Read(file), failing, failing, Read(big)],
        Do(lambda: file.write_text(changed)),
        [Read(file), Read(big)],
    )
    _, first, second, _, reread, capped = script.last.calls
    assert {10, 110} <= shown_lines(reread.result).keys()
    assert 60 not in shown_lines(reread.result)
    assert (is_folded(second.result), second.is_error, "(exit code 3)" in second.result) == (True,) * 3
    assert rebuild_all(script.last)[second.id] == first.result
    assert len(capped.result) < 2000


def test_odd_files_fold_and_rebuild(rig, session):
    texts = [
        "\ufeff" + source(name="a").replace("\n", "\r\n"),
        "\n\n \n" + source(name="b").replace("\n", "\n\n") + "\n\t\n",
        source(30, "c") + 6000 * "x" + "\n" + source(30, "other"),
        source(name="d").rstrip("\n"),
        source(30, "e").replace(" = ", "\t→\u2028\f"),
    ]
    files = [Read(rig.write(f"{number}.txt", text)) for number, text in enumerate(texts)]
    assert forms(session.play(files, files)) == 5 * ["whole"] + 5 * ["folded"]


def test_a_note_written_into_a_file_is_refused_with_a_hint(session, file):
    def copying(action):
        return lambda request: action(request.prompt.results[1].split("\n")[0])

    script = session.play(
        Read(file),
        Read(file),
        copying(lambda note: Write(file, note)),
        copying(lambda note: Edit(file, "value_060", note)),
        copying(lambda note: Bash(f"cat > {file} <<'END'\n{note}\nEND")),
        Write(file.with_name("about.md"), "A note starts [inrun view abcd: like this]."),
    )
    refused = [call.is_error and "Read the file again" in call.result for call in script.last.calls[2:]]
    assert refused == [True, True, True, False]
    assert file.read_text() == source()


def test_after_a_resume_an_edit_applies_and_a_file_that_has_changed_is_not_overwritten(rig, session, file):
    other = rig.write("b.py", source(name="b"))
    assert (
        forms(session.play([Read(file), Read(other)], [Read(file, 20, 80), Read(other)]))[2:]
        == ["folded"] * 2
    )
    other.write_text("the user's work\n")
    os.utime(other, (other.stat().st_mtime + 5,) * 2)
    edit, write = session.play(Edit(file, "value_060", "other_060"), Write(other, "")).last.calls[-2:]
    assert (edit.is_error, write.is_error, other.read_text()) == (False, True, "the user's work\n")


@on_the_claude_with_stubs
def test_no_saving_is_claimed_that_the_hosts_own_stub_would_have_had(rig, file):
    def bill(*flags):
        rig.inrun.restart(*flags, "--working-set", "off")
        session, again = rig.new_session(), [Read(file), *PAST_THE_REFETCH_WINDOW]
        script = session.play(Read(file, 1, 500), *again, *again, *again, *PAST_THE_REFETCH_WINDOW)
        return script, total_usage(script.requests).billed_input, rig.savings(session)

    rig.model.touches_before_reading = False
    rig.host.configure({"model": "claude-sonnet-4-5"})
    rig.new_session().play()
    _, plain, _ = bill()
    script, optimized, savings = bill("--optimize")
    assert forms(script) == ["whole", "folded", "folded", "folded"]
    assert all("to get them" in read for read in reads(script)[1:])
    assert savings["billed_tokens_saved"] == pytest.approx(plain - optimized, rel=0.05)


def test_a_replay_of_the_plain_run_makes_the_folds_of_the_live_one(rig):
    rig.inrun.restart()
    plain_session = rig.new_session()
    plain = plain_session.play(*task(rig, 6))
    rig.inrun.restart("--optimize")
    live = rig.new_session().play(*task(rig, 6))
    folds, _ = replayed(rig.sandbox.home / ".claude/projects", plain_session.id)
    assert len(folds) >= 3
    assert lines_folded(plain, live) == folds
