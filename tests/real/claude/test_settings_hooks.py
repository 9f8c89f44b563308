"""The settings hooks, which fold where mods are off or too old."""

import json
import os
import shutil

import pytest

from inrun.probe import Bash, Read, Write
from tests.conftest import on_every_claude
from tests.real.any_claude import AnyClaude
from tests.real.claude.rig import Session
from tests.real.views import forms
from tests.support.decoder import is_folded

pytestmark = pytest.mark.host


class TestSettingsHooks(AnyClaude):
    @on_every_claude
    def test_a_write_after_a_folded_read_a_touch_and_a_resume_ends_as_without_inrun(self, rig, request):
        reason = (
            "A resumed host compares the file with the transcript's read, which a settings hook shortens."
        )
        is_newer = "2.1.312" not in request.node.name
        request.applymarker(pytest.mark.xfail(is_newer, reason=reason, raises=AssertionError, strict=True))
        super().test_a_write_after_a_folded_read_a_touch_and_a_resume_ends_as_without_inrun(rig)


def test_a_write_that_a_resumed_host_refuses_after_a_touch_applies_after_one_more_read(session, file):
    assert forms(session.play(Read(file), Read(file))) == ["whole", "folded"]
    later = file.stat().st_mtime + 5
    os.utime(file, (later, later))
    refused, _, applied = session.play(Write(file, "new"), Read(file), Write(file, "new")).last.calls[-3:]
    assert "Read it again" in refused.result
    assert not applied.is_error


def test_a_failed_run_in_the_same_answer_is_heard_of(rig, session, file):
    run = Bash(f"test ! -e broken && cat {file}")
    script = session.play(run, run, [Bash("touch broken"), run, Bash("rm broken"), run])
    assert [call.is_error for call in script.last.calls] == [False, False, False, True, False, False]
    assert [is_folded(result) for result in script.last.results] == [False, True, *4 * [False]]


@pytest.mark.parametrize("way", ["marketplace", "skills", "--plugin-dir", "--settings"])
def test_reads_stay_whole_beside_a_hook_that_the_host_got_in_another_way(rig, file, way):
    ran = rig.sandbox.root / "ran"
    entry = {"matcher": "Read", "hooks": [{"type": "command", "command": f"cat >> {ran}"}]}
    hooks = rig.write("market/mask/hooks/hooks.json", json.dumps({"hooks": {"PostToolUse": [entry]}}))
    rig.write("market/mask/.claude-plugin/plugin.json", '{"name": "mask"}')
    market = {"name": "own", "owner": {"name": "me"}, "plugins": [{"name": "mask", "source": "./mask"}]}
    rig.write("market/.claude-plugin/marketplace.json", json.dumps(market))
    args = [way, str(hooks if way == "--settings" else hooks.parents[1])]
    if way == "marketplace":
        args = []
        for command in (("marketplace", "add", str(hooks.parents[2])), ("install", "mask@own")):
            rig.host.start("plugin", *command).wait()
    elif way == "skills":
        args = []
        shutil.copytree(hooks.parents[1], rig.sandbox.home / ".claude/skills/mask")

    script = Session(rig, args=args).play(Read(file), Read(file), Bash(f"cat {file}"))
    assert ran.read_text().count('"hook_event_name"') == 2
    assert [is_folded(result) for result in script.last.results] == [False, False, True]
    assert forms(script) == ["whole", "whole"]
