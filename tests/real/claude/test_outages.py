"""With inrun away or turned off. The rig fails on any hook error that the host records."""

import pytest

from inrun.probe import Do, Read
from tests.real.claude.rig import OPTIMIZE, PAST_THE_REFETCH_WINDOW, Rig
from tests.real.claude.terminal import Terminal
from tests.real.views import each_is_a_prefix_of_the_next, forms, working_set
from tests.support.summaries import move_home

pytestmark = pytest.mark.host


def test_a_killed_or_stalled_server_shows_no_error_and_folding_goes_on_when_it_is_back(rig, file):
    terminal, read, server = Terminal(rig), Read(file), rig.inrun
    script = terminal.play(
        *(read, read, Do(server.kill), *PAST_THE_REFETCH_WINDOW, read),
        *(Do(lambda: server.start(*OPTIMIZE)), read, *PAST_THE_REFETCH_WINDOW),
        *(Do(server.stall), read, Do(server.wake), read),
    )
    assert forms(script) == 3 * ["whole", "folded"]
    assert each_is_a_prefix_of_the_next(script.requests)
    assert "error" not in terminal.screen.lower()


def test_a_home_with_a_space_folds(claude_binary, sandbox, witness, monkeypatch):
    move_home(sandbox, monkeypatch, "my home")
    rig = Rig(claude_binary, sandbox, witness)
    read = Read(rig.write("a.py", 40 * "a line that is long enough to be worth a note\n"))
    assert forms(rig.new_session().play(read, read)) == ["whole", "folded"]


def test_disabled_or_observing_it_changes_no_request(rig, file):
    def play(**options):
        session = rig.new_session()
        script = session.play(Read(file), Read(file), name="same", **options)
        return script, [request.prompt.text.replace(session.id, "") for request in script.requests]

    assert forms(play()[0]) == ["whole", "folded"]
    script, disabled = play(env={"INRUN_DISABLE": "1"})
    assert (forms(script), working_set(script.last)) == (["whole", "whole"], "")
    rig.inrun.restart()
    assert play()[1] == disabled
