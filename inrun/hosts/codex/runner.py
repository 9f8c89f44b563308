"""Runs Codex against the scripted model."""

import json
import shlex
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from inrun.probe.model import ScriptedModel
from inrun.probe.prompt import Json, Prompt
from inrun.probe.runner import DUMMY_KEY, Run, Runner, prompt_of
from inrun.probe.sandbox import ProbeError, Process, Sandbox
from inrun.probe.script import Script
from inrun.probe.tools import Action, Bash, Call, Edit, FreeformCall, Read, Subagent, Write

# The one bundled model that calls its tools directly. The others write JavaScript that does: code mode.
PLAIN_TOOLS_MODEL = "gpt-5.5"

_SPAWN = "collaboration.spawn_agent"
_OFFLINE: Json = {
    "analytics.enabled": False,
    "features.plugins": False,
    "approval_policy": "never",
    "sandbox_mode": "danger-full-access",
}


class Codex(Runner):
    def __init__(
        self,
        binary: Path,
        sandbox: Sandbox,
        model: ScriptedModel,
        *,
        model_id: str | None = None,
        settings: Json | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """`settings` has dotted keys and plain values. They go as flags, and leave `config_file` alone."""
        super().__init__(binary, sandbox, model, {"CODEX_API_KEY": DUMMY_KEY, **(env or {})})
        self.config_file = sandbox.home / ".codex" / "config.toml"
        self.config_file.parent.mkdir(exist_ok=True)
        self.settings = {**_OFFLINE, "openai_base_url": f"{model.url}/v1", **(settings or {})}
        if model_id:
            self.settings["model"] = model_id
        self._subagent_numbers = count(1)
        model.calls_for = self._calls_for

    def fork(self, task: Script | str, session: str) -> Run:
        """Runs one prompt to its end, in a new session that starts from all of another."""
        return self._finish(self.start(*self._exec("fork", session, prompt_of(task))))

    def _run_arguments(self, prompt: str, resume: str | None) -> list[str]:
        return self._exec(*(["resume", resume] if resume else []), prompt)

    def _exec(self, *arguments: str) -> list[str]:
        flags = [f"--config={key}={json.dumps(value)}" for key, value in self.settings.items()]
        return ["exec", "--json", "--skip-git-repo-check", *flags, *arguments]

    def _read_run(self, events: list[Json], process: Process) -> Run:
        session = next((event["thread_id"] for event in events if "thread_id" in event), "")
        items = [event["item"] for event in events if event["type"] == "item.completed"]
        said = [item["text"] for item in items if item["type"] == "agent_message"]
        return Run(session, said[-1] if said else "", process)

    def _calls_for(self, action: Action, prompt: Prompt) -> list[Call]:
        if isinstance(action, Call):
            return [action]
        if isinstance(action, Subagent):
            if _SPAWN not in prompt.tools:
                raise ProbeError("A scripted subagent needs code mode, or features.multi_agent_v2.")
            # One in a reply: the wait ends on news from any subagent.
            name = f"subtask_{next(self._subagent_numbers)}"
            task = {"task_name": name, "message": action.script.prompt, "fork_turns": "none"}
            return [Call(_SPAWN, task), Call("collaboration.wait_agent", {})]
        call = self._plain_call(action)
        return [_in_code_mode(call) if "exec" in prompt.tools else call]

    def _plain_call(self, action: Action) -> Call:
        match action:
            case Bash(command):
                return Call("exec_command", {"cmd": command})
            case Read(path, offset, limit):
                first = offset or 1
                lines = f"{first},{first + limit - 1 if limit else '$'}p"
                return self._plain_call(Bash(shlex.join(["sed", "-n", lines, str(path)])))
            case Write(path, content):
                return _patch(f"*** Add File: {path}", *_marked("+", content))
            case Edit(path, old, new):
                before = _whole_lines(self.sandbox.project / path, old)
                after = before.replace(old, new, 1)
                return _patch(f"*** Update File: {path}", "@@", *_marked("-", before), *_marked("+", after))
        raise ProbeError(f"Codex has no tool for {action!r}")


def _in_code_mode(call: Call) -> Call:
    if isinstance(call, FreeformCall):
        return FreeformCall("exec", f"text(await tools.{call.tool}({json.dumps(call.input['input'])}));")
    return FreeformCall(
        "exec", f"const r = await tools.{call.tool}({json.dumps(call.input)});\ntext(r.output);"
    )


def _patch(*lines: str) -> Call:
    return FreeformCall("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def _marked(sign: str, text: str) -> list[str]:
    return [sign + line for line in text.removesuffix("\n").split("\n")] if text else []


def _whole_lines(file: Path, part: str) -> str:
    """A patch replaces lines. A part that is not in the file stays as it is, so that the patch fails."""
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    before, found, after = text.partition(part)
    if not found:
        return part
    rest_of_line = "" if part.endswith("\n") else after.partition("\n")[0]
    return before.rpartition("\n")[2] + part + rest_of_line
