"""Reads of every shape. The rig compares each with the file's true lines."""

import os

import pytest

from inrun.probe import Bash, Call, Do, Edit, Read, Write
from tests.real.claude.rig import PAST_THE_REFETCH_WINDOW, Session, on_the_claude_with_stubs
from tests.real.views import forms, reads
from tests.support.claude_decoder import notes_by_call, rebuild_all
from tests.support.decoder import shown_lines
from tests.support.files import source

pytestmark = pytest.mark.host


def test_parallel_reads_each_get_their_own_note(rig, session):
    files = [Read(rig.write(f"{name} é.py", source(name=name))) for name in "bcde"]
    assert forms(session.play(files, files)) == 4 * ["whole"] + 4 * ["folded"]


def test_a_read_of_a_written_file_points_at_the_write(rig, session):
    new = rig.sandbox.project / "new.py"
    script = session.play(Write(new, source()), Read(new))
    assert forms(script) == ["folded"]
    assert "your last write" in reads(script)[0]


def test_odd_files_fold_and_rebuild(rig, session):
    texts = [
        "\ufeff" + source().replace("\n", "\r\n"),
        "\n\n \n" + source().replace("\n", "\n\n") + "\n\t\n",
        source(30) + 6000 * "x" + "\n" + source(30, "other"),
        source().rstrip("\n"),
        source(30).replace(" = ", "\t→\u2028\f"),
    ]
    files = [Read(rig.write(f"{number}.txt", text)) for number, text in enumerate(texts)]
    assert forms(session.play(files, files)) == 5 * ["whole"] + 5 * ["folded"]


def test_a_read_cut_at_the_token_cap_goes_out_as_it_is_and_is_a_source_for_what_it_shows(rig, session):
    big = rig.write("big.py", source(2600))
    script = session.play(Read(big), Read(big), Read(big, 1500, 400))
    assert forms(script) == ["whole", "whole", "folded"]
    first, _, last = map(shown_lines, reads(script))
    assert 1500 < min(last) <= max(first) + 1


def test_a_line_changed_and_restored_in_the_same_answer_as_the_read_shows(session, file):
    restore = Bash(f"sed -i.bak s/other_060/value_060/ {file}")
    script = session.play(Read(file), [Edit(file, "value_060", "other_060"), restore, Read(file)])
    assert "value_060" in shown_lines(reads(script)[1])[60]


def test_a_note_written_into_a_file_is_refused_with_a_hint(rig, session, file):
    def copying(action):
        return lambda request: action(*(note[0] for note in notes_by_call(request.prompt).values()))

    script = session.play(
        Read(file),
        Read(file),
        copying(lambda note: Write(file, note)),
        copying(lambda note: Edit(file, "value_060", note)),
        copying(lambda note: Bash(f"cat > {file} <<'END'\n{note}\nEND")),
    )
    assert [call.is_error and "Read the file again" in call.result for call in script.last.calls[2:]] == 3 * [
        True
    ]
    assert file.read_text() == source()


@on_the_claude_with_stubs
def test_the_hosts_unchanged_stub_never_stands_for_a_folded_read(rig, session, file):
    rig.model.touches_before_reading = False
    script = session.play(Read(file, 1, 500), Read(file), Read(file))
    assert forms(script) == ["whole", "folded", "whole"]
    assert reads(script)[2] == reads(script)[0]


@on_the_claude_with_stubs
def test_the_hosts_unchanged_stub_is_no_source_and_no_saving(rig, session, file):
    rig.model.touches_before_reading = False
    script = session.play(Read(file), Read(file), *PAST_THE_REFETCH_WINDOW, Read(file, 1, 500))
    assert forms(script)[2] == "folded"
    assert rig.savings(session)["folds"] == forms(script).count("folded")


@on_the_claude_with_stubs
def test_the_hosts_unchanged_stub_hides_no_change_that_keeps_the_mtime(rig, session, file):
    def change():
        before = file.stat()
        file.write_text(source().replace("value_060", "other_060"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    rig.model.touches_before_reading = False
    script = session.play(Read(file), Do(change), Read(file))
    assert forms(script) == ["whole", "folded"]
    assert "other_060" in shown_lines(reads(script)[1])[60]


@pytest.mark.parametrize("mode", ["content", "files_with_matches"])
def test_a_repeated_search_folds_and_rebuilds(rig, mode):
    # Only a list of files is sorted; matches from several files come in any order.
    files, lines = (1, 60) if mode == "content" else (60, 1)
    for number in range(files):
        text = "".join(f"needle = {line}\n" for line in range(lines))
        rig.write(f"package/a_module_with_a_long_name_{number}.py", text)
    search = Call("Grep", {"pattern": "needle", "output_mode": mode})
    session = Session(rig, args=["--tools", "Grep"])
    script = session.play(search, search)
    first, second = script.last.calls

    assert "[inrun view" in second.result
    assert sorted(rebuild_all(script.last)[second.id].split("\n")) == sorted(first.result.split("\n"))
