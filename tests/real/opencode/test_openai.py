"""What only OpenAI's API has. In one file, so that one worker starts the hosts for it."""

import pytest

from inrun.probe import Call, Do, Read, Reply
from tests.real.opencode.rig import PATCHING_MODEL
from tests.real.views import forms, line, only_on_v2, reads, working_set
from tests.support.decoder import shown_lines
from tests.support.files import source

pytestmark = [pytest.mark.host, pytest.mark.parametrize("api", ["openai"])]


def test_a_read_after_a_patch_shows_the_patched_lines_and_those_that_were_restored(rig, session, file):
    patch = f"*** Begin Patch\n*** Update File: a.py\n@@\n {line(59)}-{line(60)}+    other = 1\n*** End Patch"
    apply = Call("apply_patch", {"patchText": patch})
    restore = Do(lambda: file.write_text(source()))
    script = session.play(Read(file), apply, restore, Read(file), apply, Read(file), model=PATCHING_MODEL)
    assert forms(script) == ["whole", "folded", "folded"]
    assert [shown_lines(result)[60] + "\n" for result in reads(script)[1:]] == [line(60), "    other = 1\n"]


def test_a_backend_that_takes_one_system_message_gets_one(rig, session, file, version):
    rig.new_session().play(Read(file))
    script = session.play(Read(file), Read(file))
    assert forms(script) == ["whole", "folded"]
    for request in script.requests:
        [system] = [message for message in request.body["messages"] if message["role"] == "system"]
        assert working_set(request.prompt)
        assert system["content"].endswith("</inrun-working-set>") == (version == 1)


@only_on_v2
def test_a_read_that_a_stream_error_kept_from_running_is_no_source(session, file):
    """On this API the host runs a call only once the answer is complete."""
    session.play(Reply(calls=[Read(file)], ending="stream_error"))
    assert session.tool_parts()[0]["state"]["status"] == "error"
    assert forms(session.play(Read(file), Read(file))) == ["whole", "whole", "folded"]
