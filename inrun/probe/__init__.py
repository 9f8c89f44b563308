"""A scripted model, and real hosts run against it in a sandbox: no key, no network, none of the user's files.

with Sandbox() as sandbox, ScriptedModel() as model:
    sandbox.write("a.py", "print(1)\\n")
    script = model.script(Read("a.py"), Edit("a.py", "1", "2"), Read("a.py"), "Changed.")
    OpenCode(binary, sandbox, model).run(script)
    print(script.last.results[-1], model.usage.billed_input)
"""

from importlib import import_module
from typing import Any

from inrun.probe.billing import Usage
from inrun.probe.model import ScriptedModel
from inrun.probe.prompt import Prompt, ToolCall
from inrun.probe.request import Request, total_usage
from inrun.probe.runner import Run, Runner
from inrun.probe.runner import Runner as Host
from inrun.probe.sandbox import ProbeError, Process, Sandbox
from inrun.probe.script import CONTEXT_OVERFLOW, Do, HttpError, Reply, Script, Step, Wait
from inrun.probe.thinking import BINDING_MODEL
from inrun.probe.tools import Action, Bash, Call, Edit, FreeformCall, Read, Subagent, Write

# Each host keeps its runner in its own folder.
_RUNNERS = {
    "ClaudeCode": ("claude", "ClaudeCode"),
    "OpenCode": ("opencode", "OpenCode"),
    "OpenCodeServer": ("opencode", "OpenCodeServer"),
    "Session": ("opencode", "OpenCode1Session"),
}


def __getattr__(name: str) -> Any:
    if name not in _RUNNERS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    folder, own_name = _RUNNERS[name]
    return getattr(import_module(f"inrun.hosts.{folder}.runner"), own_name)


__all__ = [
    "BINDING_MODEL",
    "CONTEXT_OVERFLOW",
    "Action",
    "Bash",
    "Call",
    "ClaudeCode",
    "Do",
    "Edit",
    "FreeformCall",
    "Host",
    "HttpError",
    "OpenCode",
    "OpenCodeServer",
    "ProbeError",
    "Process",
    "Prompt",
    "Read",
    "Reply",
    "Request",
    "Run",
    "Runner",
    "Sandbox",
    "Script",
    "ScriptedModel",
    "Session",
    "Step",
    "Subagent",
    "ToolCall",
    "Usage",
    "Wait",
    "Write",
    "total_usage",
]
