"""What must hold on every host. Each host's folder runs these with its own `rig`, `session` and `file`."""

import os
import re
from pathlib import Path

from inrun.probe import Bash, Do, Edit, Read, Subagent
from tests.real.views import each_is_a_prefix_of_the_next, forms, line, numbered, reads, working_set
from tests.support.decoder import is_folded, shown_lines, whole_output_file
from tests.support.files import source


class AnyHost:
    def test_a_subagent_and_its_sibling_each_get_the_full_text_and_fold_only_their_own(
        self, rig, session, file
    ):
        first, second = rig.model.script(Read(file), Read(file)), rig.model.script(Read(file))
        parent = session.play(Read(file), Subagent(first), Subagent(second), Read(file))
        assert forms(first) == ["whole", "folded"]
        assert forms(second) == ["whole"]
        assert forms(parent) == ["whole", "folded"]

    def test_a_new_session_gets_the_full_text(self, rig, session, file):
        assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]
        assert forms(rig.new_session().play(Read(file))) == ["whole"]

    def test_going_back_to_before_a_read_gives_the_full_text(self, session, file):
        session.play()
        session.play(Read(file))
        before_the_read = session.prompt_ids()[1]
        assert forms(session.fork(before_the_read).play(Read(file))) == ["whole"]
        session.revert(before_the_read)
        assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]

    def test_a_read_after_a_compaction_gets_the_full_text(self, session, file):
        session.play(Read(file))
        session.summarize()
        assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]

    def test_a_change_that_keeps_size_and_mtime_shows(self, session, file):
        def change():
            before = file.stat()
            file.write_text(source().replace("value_060", "other_060"))
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

        script = session.play(Read(file), Do(change), Read(file))
        assert forms(script) == ["whole", "folded"]
        assert "other_060" in shown_lines(reads(script)[1])[60]

    def test_repeating_a_folded_read_gets_the_full_text(self, session, file):
        script = session.play(Read(file), Read(file), Read(file))
        assert forms(script) == ["whole", "folded", "whole"]
        assert "to get them" in reads(script)[1]

    def test_the_folded_lines_can_be_had_by_range_or_by_cat(self, session, file):
        script = session.play(Read(file), Read(file), [Read(file, 20, 60), Bash(f"cat {file}")])
        assert forms(script) == ["whole", "folded", "whole"]
        assert source().strip() in script.last.results[-1]

    def test_an_agent_that_keeps_asking_again_gets_no_more_folds(self, rig, session):
        files = [Read(rig.write(f"{name}.py", source(name=name))) for name in "bcde"]
        script = session.play(files, files[:3], files[:3], files[3])
        assert forms(script) == 4 * ["whole"] + 3 * ["folded"] + 4 * ["whole"]

    def test_overlapping_ranges_keep_their_true_line_numbers(self, rig, session):
        file = rig.write("long.py", source(250))
        script = session.play(Read(file, 55, 75), Read(file, 100, 100))
        assert forms(script) == ["whole", "folded"]
        shown = shown_lines(reads(script)[1])
        assert shown.keys() >= set(range(130, 200))
        assert shown.items() <= numbered(source(250)).items()

    def test_an_edit_applies_after_a_folded_read_and_shows_in_the_next(self, session, file):
        script = session.play(Read(file), Read(file), Edit(file, "value_060", "other_060"), Read(file))
        assert file.read_text() == source().replace("value_060", "other_060")
        assert forms(script) == ["whole", "folded", "folded"]
        assert "other_060" in shown_lines(reads(script)[2])[60]

    def test_each_request_is_a_prefix_of_the_next_while_the_working_set_changes(self, rig, session, file):
        rig.new_session().play(Read(file))
        for names in ("bcd", "efg"):
            steps = []
            for name in names:
                other = rig.write(f"{name}.py", source(name=name))
                steps += [Read(other), Edit(other, f"{name}_060", "changed"), Read(other)]
            script = session.play(*steps)
        assert len(session.requests) == 20
        assert forms(script) == 6 * ["whole", "folded"]
        assert '"a.py"' in working_set(script.last)
        assert each_is_a_prefix_of_the_next(session.requests)

    def test_lines_that_git_restores_show_although_the_first_read_holds_them(self, rig, session):
        file = rig.write("repository/a.py", source())
        git = f"git -C {file.parent}"
        script = session.play(
            [Bash(f"{git} init -q && {git} add a.py"), Read(file)],
            Edit(file, line(60) + line(61), "    changed = 1\n"),
            Bash(f"{git} checkout a.py"),
            Read(file),
        )
        assert forms(script) == ["whole", "folded"]
        assert line(60) + line(61) == "".join(shown_lines(reads(script)[1])[n] + "\n" for n in (60, 61))

    def test_lines_shared_with_another_file_get_a_note_that_names_it_and_the_range(self, rig, session, file):
        other = rig.write("b.py", source(20) + source(10, "other"))
        note = reads(session.play(Read(file), Read(other)))[1]
        assert re.search(f'the same as in your last full read of lines 1-12[01] of "{file}"', note)
        assert "lines 1-20" in note

    def test_a_command_that_prints_a_file_again_folds_and_its_file_holds_the_whole(self, rig, session, file):
        def take_the_way_out(request):
            return Read(whole_output_file(request.prompt.results[-1]))

        script = session.play(Read(file), Bash(f"cat {file}"), take_the_way_out)
        _, printed, whole = script.last.calls
        assert "really ran just now" in printed.result
        assert line(60) not in printed.result
        assert line(120).strip() in printed.result
        assert [text.strip() for text in shown_lines(whole.result).values()] == [
            text.strip() for text in source().splitlines()
        ]
        assert Path(whole_output_file(printed.result)).stat().st_mode & 0o777 == 0o600

    def test_a_test_that_fails_passes_and_fails_again_shows_its_failure(self, rig, session):
        passing = source(name="test")
        failing = passing.replace("    test_060", source(12, "traceback") + "    test_060")
        report, status = rig.write("report", failing), rig.write("status", "1")
        run = Bash(f"cat {report}; exit $(cat {status})")

        def next_run(text, code):
            return Do(lambda: (report.write_text(text), status.write_text(code)))

        script = session.play(run, next_run(passing, "0"), run, next_run(failing, "1"), run)
        assert is_folded(script.last.results[1])
        assert source(12, "traceback") in script.last.results[2]
