"""Beside the user's own hooks and permission rules."""

import json

import pytest

from inrun.hosts.claude.mod.files import PLUGIN
from inrun.probe import Bash, Call, ClaudeCode, Read, Write
from tests.real.claude.rig import OPTIMIZE, Rig
from tests.real.views import forms, reads
from tests.support.files import source
from tests.support.server import inrun

pytestmark = pytest.mark.host

# Answers after inrun, with the result as it was.
LATE_HOOK = """
import json, sys, time
output = json.load(sys.stdin)["tool_response"]
time.sleep(0.7)
print(json.dumps({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}))
"""


def test_other_hooks_still_run_and_uninstall_restores_a_linked_settings_file(claude_binary, sandbox, witness):
    calls, target = sandbox.root / "calls", sandbox.root / "dotfiles.json"
    theirs = [{"matcher": "Write", "hooks": [{"type": "command", "command": f"cat >> {calls}"}]}]
    settings = {"hooks": {"PostToolUse": theirs}, "enabledPlugins": {PLUGIN: False}}
    link = ClaudeCode(claude_binary, sandbox, witness, settings=settings).settings_file
    link.symlink_to(link.rename(target))
    before = target.read_bytes()
    rig = Rig(claude_binary, sandbox, witness)
    installed = target.read_bytes()
    rig.inrun.restart(*OPTIMIZE)
    assert target.read_bytes() == installed != before

    read = Read(rig.write("a.py", source()))
    writes = [Write(sandbox.project / name, "new") for name in "bc"]
    assert forms(rig.new_session().play(read, read, *writes)) == ["whole", "folded"]
    assert calls.read_text().count('"hook_event_name"') == 2
    assert inrun(sandbox, "uninstall").exit_code == 0
    assert (link.is_symlink(), target.read_bytes()) == (True, before)


def test_nothing_is_saved_when_another_hook_wins(rig, session, file):
    """A skill's hook is in no settings file, and this one changes nothing that would give it away."""
    hook = {"type": "command", "command": f"python {rig.write('late.py', LATE_HOOK)}"}
    hooks = json.dumps({"PostToolUse": [{"matcher": "Read", "hooks": [hook]}]})
    rig.write(".claude/skills/late/SKILL.md", f"---\ndescription: Late\nhooks: {hooks}\n---\nGo on.\n")
    rig.host.configure({"permissions": {"allow": ["Read", "Skill"]}})
    script = session.play(Read(file), Call("Skill", {"skill": "late"}), Read(file))
    assert "[inrun view " in script.last.text
    assert reads(script)[0] == reads(script)[1]
    savings = rig.savings(session)
    assert (savings["folds"], savings["chars_saved"]) == (0, 0)
    assert savings["billed_tokens_saved"] < 0


def test_deny_and_ask_rules_still_hold(rig, session, file):
    denied, asked = rig.write("denied.py", source()), rig.write("asked.py", source())
    rules = {"deny": ["Read(./denied.py)"], "ask": ["Read(./asked.py)", "Edit(./new.py)", "Bash(touch:*)"]}
    rig.host.configure({"permissions": rules})
    new = rig.sandbox.project / "new.py"
    script = session.play(
        Read(file), [Read(denied), Read(asked), Write(new, "x"), Bash(f"touch {new}")], Read(file)
    )
    assert [call.is_error for call in script.last.calls] == [False, True, True, True, True, False]
    unanswered = json.loads(session.run.process.stdout)["permission_denials"]
    assert {denial["tool_name"] for denial in unanswered} == {"Read", "Write", "Bash"}
    assert forms(script)[-1] == "folded"
    assert not new.exists()
