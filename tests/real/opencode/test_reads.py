"""The forms that OpenCode gives to a file's text, and the ways that it changes files."""

import pytest

from inrun.probe import Bash, Call, Do, Edit, Read, Write
from tests.real.views import (
    forms,
    line,
    on_both_providers,
    on_both_providers_of_v1,
    on_both_providers_of_v2,
    on_v1_if_thorough,
    only_on_v1,
    only_on_v2,
    reads,
)
from tests.support.decoder import is_folded, shown_lines
from tests.support.files import source

pytestmark = pytest.mark.host

# The host cuts a line at 2000 UTF-16 units.
AWKWARD_TEXTS = {
    "crlf": source().replace("\n", "\r\n"),
    "bom": "\ufeff" + source(),
    "form-feed": source().replace("value_030", "a\fb\u2028c\x85d"),
    "no-final-newline": source().rstrip(),
    "long-line": source().replace("value_030", "x" * 5000),
    "cut-inside-an-emoji": source().replace("    value_030", "x" * 1999 + "😀" * 5),
    "looks-like-output": source() + "\n(End of file - total 3 lines)\n</content>\n",
}
# So that none folds against another.
AWKWARD_TEXTS = {name: text.replace("compute", name) for name, text in AWKWARD_TEXTS.items()}


@on_both_providers
def test_awkward_text_folds_around_a_change(rig, session):
    files = {rig.write(name, text): text for name, text in AWKWARD_TEXTS.items()}
    read_all = [Read(file) for file in files]
    change_all = Do(lambda: [rig.write(f, text.replace("value_060", "other")) for f, text in files.items()])
    script = session.play(read_all, change_all, read_all)
    assert forms(script) == len(files) * ["whole"] + len(files) * ["folded"]
    assert all(list(shown_lines(result)) == [59, 60, 61] for result in reads(script)[len(files) :])


@on_v1_if_thorough
def test_the_agents_own_edit_of_awkward_text_shows(rig, session):
    files = [rig.write(name, text) for name, text in AWKWARD_TEXTS.items()]
    read_all = [Read(file) for file in files]
    script = session.play(read_all, [Edit(file, "value_002", "other") for file in files], read_all)
    assert forms(script) == len(files) * ["whole"] + len(files) * ["folded"]
    assert all("other" in shown_lines(result)[2] for result in reads(script)[len(files) :])


def test_a_read_that_the_host_capped_folds_and_keeps_its_footer(rig, session):
    many_lines = rig.write("many.txt", "".join(f"line {n}\n" for n in range(2500)))
    many_bytes = rig.write("large.py", source(1500))
    both = [Read(many_lines, 1), Read(many_bytes)]
    script = session.play(both, both)
    assert forms(script) == ["whole", "whole", "folded", "folded"]
    footers = {
        1: ["Use offset=2001 to continue", "Output capped at 50 KB"],
        2: ["Continue reading with offset: 2001", "[Output truncated."],
    }[rig.version]
    assert footers[0] in reads(script)[2]
    assert footers[1] in reads(script)[3]


def test_results_without_lines_pass_through(rig, session):
    nothing = [Read(rig.write("empty.py", "")), Read(rig.sandbox.project), Read("missing.py")]
    script = session.play(nothing, nothing)
    assert reads(script)[:3] == reads(script)[3:]


@only_on_v1
def test_a_reminder_of_nested_instructions_survives_a_fold(rig, session):
    file = rig.write("nested/a.py", source())
    script = session.play(Read(file), Do(lambda: rig.write("nested/AGENTS.md", "Use tabs.")), Read(file))
    assert forms(script) == ["whole", "folded"]
    assert "Use tabs." in reads(script)[1].partition("<system-reminder>")[2]


@on_both_providers_of_v1
def test_an_attached_file_is_a_source(session, file):
    assert forms(session.play(Read(file), attach=file)) == ["folded"]


@only_on_v1
def test_a_file_that_is_attached_again_is_folded(session, file):
    session.play(attach=file)
    attached = [text for text in session.play(attach=file).last.texts("user") if text.startswith("<path>")]
    assert [is_folded(text) for text in attached] == [False, True]


@on_v1_if_thorough
def test_a_path_is_the_same_however_it_is_spelled(session, file):
    assert forms(session.play(Read(file), Read("./a.py"))) == ["whole", "folded"]


def test_parallel_reads_of_one_file_fold_against_the_first(session, file):
    assert forms(session.play([Read(file), Read(file)])) == ["whole", "folded"]


@on_both_providers
def test_a_read_of_a_file_that_the_agent_wrote_points_at_the_write(session):
    script = session.play(Write("new.py", source()), Read("new.py"))
    assert "unchanged from your last write of this file" in reads(script)[0]


@on_v1_if_thorough
def test_a_read_after_the_agents_own_deletion_says_what_went_and_where_lines_moved(session, file):
    script = session.play(Read(file), Edit(file, line(60) + line(61), ""), Read(file))
    assert "2 lines deleted here, were 60-61" in reads(script)[1]
    assert "skipped lines 61-118, were 63-120" in reads(script)[1]


@on_v1_if_thorough
def test_a_failed_edit_changes_nothing(session, file):
    script = session.play(Read(file), Edit(file, "nothing like this", "other"), Read(file))
    assert forms(script) == ["whole", "folded"]


@on_both_providers
def test_writing_a_note_into_a_file_is_refused_with_a_hint_to_read_again(session, file):
    def copy_the_note(request):
        note = next(text for text in request.prompt.results[-1].split("\n") if "skipped lines" in text)
        return [
            Write(file, f"first = 1\n{note}\n"),
            Edit(file, line(1), f"{note}\n"),
            Bash(f"cat > {file} <<'END'\n{note}\nEND"),
        ]

    script = session.play(Read(file), Read(file), copy_the_note, Read(file))
    assert file.read_text() == source()
    assert all("Read the file again" in result for result in script.last.results[2:5])
    assert forms(script) == ["whole", "folded", "whole"]


@only_on_v2
def test_a_change_that_the_agent_saw_in_an_attachment_shows_when_it_is_undone(session, file):
    session.play(Read(file))
    file.write_text(source().replace("value_060", "other_060"))
    session.play(attach=file)
    file.write_text(source())
    assert "value_060" in shown_lines(reads(session.play(Read(file)))[1])[60]


@only_on_v2
def test_a_window_loses_its_carriage_returns_and_so_differs_from_the_whole_file(rig, session):
    file = rig.write("crlf.py", AWKWARD_TEXTS["crlf"])
    script = session.play(Read(file), Read(file, 10, 100), Read(file, 20, 100))
    assert ["\r" in result for result in reads(script)] == [True, False, False]
    assert forms(script) == ["whole", "whole", "folded"]


@on_both_providers_of_v2
def test_a_failing_command_folds_and_keeps_its_exit_code(session, file):
    failing = Bash(f"cat {file}; exit 3")
    first, second = session.play(failing, failing).last.results
    assert (is_folded(first), is_folded(second)) == (False, True)
    assert second.endswith("Exited with code 3")


@only_on_v2
def test_the_text_result_of_any_other_tool_folds(session):
    script = Call("execute", {"code": f"return {source()!r}"})
    assert [is_folded(result) for result in session.play(script, script).last.results] == [False, True]
