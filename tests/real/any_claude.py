"""What must hold on Claude Code, with the mod and with settings hooks alike. Runs on any Claude `rig`."""

import os
import re

import pytest

from inrun.probe import Bash, Call, Do, Read, Write
from tests.conftest import on_every_claude
from tests.real.views import forms, reads
from tests.support.claude_decoder import rebuild, rebuild_all, told_to_read_again
from tests.support.decoder import is_folded, shown_lines
from tests.support.files import source

# Answers at once, so a slower hook that replaces the same result wins.
MASK = "s/hunter2/*******/g"
MASKING_HOOK = f"""
sed -e '{MASK}' -e 's/.*"tool_response":\\(.*\\),"tool_use_id".*/\\1/' \\
  -e 's/.*/{{"hookSpecificOutput":{{"hookEventName":"PostToolUse","updatedToolOutput":&}}}}/'
"""
WITH_THE_WORD = source().replace("value_060", "hunter2")

# The host writes its transcript about every 100 ms, so only a pause lets it show an answer's first results.
whatever_the_lag = pytest.mark.parametrize("pause", ["true", "sleep 0.3"], ids=["lagging", "written"])


def play_unchecked(rig, *steps, args=()):
    """For files that differ, by the next request, from what their reads gave."""
    script = rig.model.script(*steps)
    rig.host.run(script, args=list(args))
    assert script.finished
    return script


class AnyClaude:
    @whatever_the_lag
    def test_a_file_that_is_restored_between_two_reads_of_one_answer_shows_as_restored(
        self, rig, file, pause
    ):
        first, second = rig.write("first", source()), source().replace("value_060", "other_060")
        script = play_unchecked(
            rig,
            Read(file),
            Do(lambda: file.write_text(second)),
            [Read(file), Bash(f"cp {first} {file}; {pause}"), Read(file)],
        )
        lines = rebuild(script.last)[script.last.calls[-1].id]
        assert "\n".join(lines[number] for number in sorted(lines)) == source()
        assert "other_060" in shown_lines(reads(script)[1])[60]
        assert "value_060" in shown_lines(reads(script)[2])[60]

    @whatever_the_lag
    def test_a_failure_that_comes_back_within_one_answer_shows(self, rig, session, pause):
        passing = source(name="test")
        failing = passing.replace("    test_060", source(12, "traceback") + "    test_060")
        report, broken = rig.write("report", failing), rig.write("broken", failing)
        run = Bash(f"sh {rig.write('check.sh', f'cat {report}')}")
        script = session.play(
            run, Do(lambda: report.write_text(passing)), [run, Bash(f"cp {broken} {report}; {pause}"), run]
        )
        assert "traceback" not in script.last.results[1]
        assert source(12, "traceback") in script.last.results[3]

    def test_no_note_names_a_search_that_one_answer_holds_for_two_folders(self, rig):
        def search(folder):
            return Call("Grep", {"pattern": "compute", "path": folder, "output_mode": "content"})

        for folder in "ab":
            rig.write(f"{folder}/module.py", source(60, folder))
        a, b = search("a"), search("b")
        script = play_unchecked(rig, a, a, [a, b], b, a, [b, a], args=["--tools", "Grep"])
        calls, whole = script.last.calls, rebuild_all(script.last)
        answers = [calls[:1], calls[1:2], calls[2:4], calls[4:5], calls[5:6], calls[6:]]

        assert is_folded(calls[1].result)
        assert not told_to_read_again(script.last)
        named = []  # The whole results of the newest answer that has any.
        for answer in answers:
            named = [call for call in answer if not is_folded(call.result)] or named
            for call in answer:
                assert len(re.findall(rf" {call.input['path']}_\d+ = ", whole[call.id])) == 60
                if is_folded(call.result):
                    assert [each.input for each in named] == [call.input]
                    assert named[0] not in answer

    @on_every_claude
    def test_a_word_that_the_users_hook_masks_never_reaches_the_model(self, rig, file):
        rig.add_hook("PostToolUse", f"sh {rig.write('mask.sh', MASKING_HOOK)}", "Read")
        script = play_unchecked(
            rig,
            Read(file),
            Do(lambda: file.write_text(WITH_THE_WORD)),
            Read(file),
            # Older hosts answer this repeat with a stub.
            Do(lambda: setattr(rig.model, "touches_before_reading", False)),
            Read(file),
        )
        assert "*******" in shown_lines(reads(script)[1])[60]
        assert not any("hunter2" in request.prompt.text for request in rig.model.requests)

    def test_a_write_after_a_folded_read_a_touch_and_a_resume_ends_as_without_inrun(self, rig):
        def outcome(name, env):
            file, session = rig.write(name, source()), rig.new_session()
            shapes = forms(session.play(Read(file), Read(file), env=env))
            later = file.stat().st_mtime + 5
            os.utime(file, (later, later))
            write = session.play(Write(file, "new\n"), env=env).last.calls[-1]
            return shapes, (write.is_error, write.result.replace(name, ""), file.read_text())

        shapes, with_inrun = outcome("with.py", None)
        plain_shapes, without = outcome("without.py", {"INRUN_DISABLE": "1"})
        assert (shapes, plain_shapes) == (["whole", "folded"], ["whole", "whole"])
        assert with_inrun == without
