"""Reads the tools that ask the user and keep a to-do list. The hosts word them alike."""

import re

from inrun.hosts.fields import items, string
from inrun.trace import ToolCall
from inrun.trace.calls import Choice, Todo, TodoChange

_CLOSED = ("completed", "cancelled", "deleted")
_CREATED = re.compile(r"Task #(\d+) created")
_END_OF_ANSWER = re.compile(r'"(?:, "|\. You can now| user notes:| selected |\.?\Z)')
_REASON = re.compile(r"(?:the user said|with the following feedback):\s*(?!\s|The user wants to clarify)")


def read_dialogue(call: ToolCall) -> None:
    """Fills in the `choices` and `todos` of a finished call."""
    if call.state == "stopped" and (reason := _REASON.search(call.result)):
        call.choices = (
            Choice(
                f"Allow {call.tool} {call.target}".strip() + "?", f"Refused: {call.result[reason.end() :]}"
            ),
        )
    if call.state != "ok" or call.kind != "other":
        return
    match call.tool:
        case "AskUserQuestion" | "question":
            asked = (string(question, "question") for question in items(call.input, "questions"))
            call.choices = tuple(filter(None, (_answered(question, call.result) for question in asked)))
        case "ExitPlanMode" if plan := string(call.input, "plan").strip():
            call.choices = (
                Choice("Plan: " + plan.partition("\n")[0].lstrip("# ").removeprefix("Plan: "), "Approved"),
            )
        case "TodoWrite" | "todowrite":
            todos = (
                Todo(str(index), string(todo, "content"), string(todo, "status") not in _CLOSED)
                for index, todo in enumerate(items(call.input, "todos"))
            )
            call.todos = TodoChange(tuple(todos), replaces_all=True)
        case "TaskCreate" if created := _CREATED.match(call.result):
            call.todos = TodoChange((Todo(created[1], string(call.input, "subject"), is_open=True),))
        case "TaskUpdate" if status := string(call.input, "status"):
            todo = Todo(string(call.input, "taskId"), string(call.input, "subject"), status not in _CLOSED)
            call.todos = TodoChange((todo,))


def _answered(question: str, result: str) -> Choice | None:
    rest = result.partition(f'"{question}"="')[2]
    end = _END_OF_ANSWER.search(rest)
    return Choice(question, rest[: end.start()]) if end else None
