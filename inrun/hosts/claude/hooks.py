"""What Claude Code sends to a hook, and the answers that it takes."""

import os
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import Struct

Answer = dict[str, Any]

SCRIPT = "inrun-claude-hook.sh"
# The events that inrun listens to, each with the tools that it is for.
EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "Write|Edit|Bash",
    "PostToolUse": "",
    "PostToolUseFailure": "",
    "PostToolBatch": "",
}


class Delivered(Struct):
    """A call of a finished batch, with its result as the model will get it."""

    tool_name: str
    tool_use_id: str
    tool_input: Any = None
    tool_response: Any = None


class Hook(Struct):
    hook_event_name: str
    session_id: str
    transcript_path: str
    cwd: str
    agent_id: str | None = None
    prompt_id: str | None = None
    source: str = ""
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Any = None
    tool_response: Any = None
    error: str = ""
    tool_calls: list[Delivered] = []

    @property
    def agent(self) -> str:
        """A subagent's hooks carry its parent's session id."""
        return f"{self.session_id}/{self.agent_id}" if self.agent_id else self.session_id

    @property
    def transcript(self) -> Path:
        main = Path(self.transcript_path)
        if not self.agent_id:
            return main
        usual = main.with_suffix("") / "subagents" / f"agent-{self.agent_id}.jsonl"
        in_workflows = (run / usual.name for run in usual.parent.glob("workflows/*"))
        return next(filter(os.path.exists, chain([usual], in_workflows)), usual)

    @property
    def config_folder(self) -> Path | None:
        """The session's own, which need not be the server's."""
        projects = Path(self.transcript_path).parent.parent
        return projects.parent if projects.name == "projects" else None

    @property
    def long_outputs_folder(self) -> Path:
        return Path(self.transcript_path).with_suffix("") / "tool-results"

    def calls_moved_to_files(self) -> list[str]:
        return calls_moved_to(self.long_outputs_folder)

    def answer(self, context: str = "", output: Any = None) -> Answer | None:
        fields = {"additionalContext": context, "updatedToolOutput": output}
        return self._specific({name: value for name, value in fields.items() if value})

    def refusal(self, reason: str) -> Answer | None:
        return self._specific({"permissionDecision": "deny", "permissionDecisionReason": reason})

    def _specific(self, fields: Answer) -> Answer | None:
        return {"hookSpecificOutput": {"hookEventName": self.hook_event_name, **fields}} if fields else None


def calls_moved_to(long_outputs_folder: Path) -> list[str]:
    """The only trace of results that the host clears when the API reports a full context."""
    try:
        return [name.rpartition(".")[0] for name in os.listdir(long_outputs_folder)]  # noqa: PTH208
    except FileNotFoundError:
        return []
