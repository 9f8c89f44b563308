"""What Claude Code has in every request that could wait behind its tool search."""

from inrun.hosts.claude.extras import of_tool
from inrun.trace.extras import Deferrable, extra

_ESSENTIAL = {
    "reading": ("Read", "Glob", "Grep", "LS", "NotebookRead", "LSP"),
    "editing": ("Edit", "MultiEdit", "Write", "NotebookEdit"),
    "running": ("Bash", "PowerShell", "REPL", "BashOutput", "KillShell", "TaskOutput", "TaskStop", "Skill"),
    "delegating": ("Agent", "SendMessage"),
    "asking": ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "SendUserMessage", "StructuredOutput"),
    "searching": ("ToolSearch", "DeferredToolPlaceholder"),
}
# Each definition's characters in a request of 2.1.358, over four.
_TOKENS = {"ListAgents": 490, "ReportFindings": 627, "ScheduleWakeup": 1167, "Workflow": 1436}

DEFERRABLE = Deferrable(
    tokens={extra("tool", name): tokens for name, tokens in _TOKENS.items()},
    essential=frozenset(extra("tool", name) for names in _ESSENTIAL.values() for name in names),
    of_subagents=frozenset({extra("tool", "ListAgents"), extra("tool", "ReportFindings")}),
    extra_of=of_tool,
)
