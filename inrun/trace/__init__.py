"""Host-neutral types."""

from inrun.trace.activity import Activity, CommandRun, FileTouched, activity_of
from inrun.trace.calls import CallKind, CallState, FileChange, FileLines, PatchHunk, ToolCall
from inrun.trace.carried import Carried, SentRequest
from inrun.trace.session import (
    MAIN,
    Agent,
    Delegation,
    Failure,
    Moment,
    Prompt,
    Removal,
    Request,
    Session,
    iso,
)
from inrun.trace.usage import CHARS_PER_TOKEN, Charges, Usage

__all__ = [
    "CHARS_PER_TOKEN",
    "MAIN",
    "Activity",
    "Agent",
    "CallKind",
    "CallState",
    "Carried",
    "Charges",
    "CommandRun",
    "Delegation",
    "Failure",
    "FileChange",
    "FileLines",
    "FileTouched",
    "Moment",
    "PatchHunk",
    "Prompt",
    "Removal",
    "Request",
    "SentRequest",
    "Session",
    "ToolCall",
    "Usage",
    "activity_of",
    "iso",
]
