"""Claude Code agents under load: the real mod, in the runtime that the host is built on."""

import json
import uuid
from collections.abc import Sequence

from bench.driver import Driver
from bench.load.work import Outcome, Shift, Work
from inrun.hosts.opencode.reads import parse_read
from inrun.hosts.patches import hunks_of
from inrun.probe import Process, Sandbox
from inrun.probe.prompt import Block, Json, Prompt
from tests.support.claude_decoder import rebuild_all
from tests.support.decoder import shown_lines


def start_process(driver: Driver, sandbox: Sandbox, work: Work, shifts: Sequence[Shift]) -> Process:
    """One session: the first is its main agent, and the others are subagents."""
    return driver.start_script(
        "mod-driver.mjs",
        mod=str(sandbox.home / ".claude/skills/inrun/hooks/register.js"),
        transcript=str(sandbox.home / f".claude/projects/project/{uuid.uuid4()}.jsonl"),
        templates=[json.dumps(_in_claudes_form(json.loads(template))) for template in work.templates],
        agents=[work.plan(shift) for shift in shifts],
    )


def outcome_of(work: Work, shift: Shift, played: Json) -> Outcome:
    """Each epoch lists its steps with the text that went out in place of the result, if any."""
    order, wrong = work.order(shift), 0
    for epoch in played["epochs"]:
        calls = {str(step): _in_claudes_form(work.call(shift, order[step])) for step, _ in epoch}
        blocks = []
        for (key, call), (_, sent) in zip(calls.items(), epoch, strict=True):
            blocks.append(Block("assistant", "tool_use", json.dumps(call["input"]), key, call["tool"]))
            blocks.append(Block("user", "tool_result", sent or call["text"], key))
        try:
            rebuilt = rebuild_all(Prompt(tuple(blocks)))
        except KeyError:  # A note points at text that is not there.
            wrong += 1
            continue
        for key, call in calls.items():
            wrong += rebuilt.get(key) != (
                shown_lines(call["text"]) if call["tool"] == "Read" else call["text"]
            )
    folded = [step for epoch in played["epochs"] for step, sent in epoch if sent]
    return Outcome(played["milliseconds"], folded, wrong)


def _in_claudes_form(call: Json) -> Json:
    if call["tool"] == "bash":
        text = call["output"].strip("\n")
        return {"tool": "Bash", "input": call["input"], "details": {"stdout": text}, "text": text}
    arguments = {"file_path": call["input"]["filePath"]}
    if call["tool"] == "edit":
        patch = [{"oldStart": h.old_start, "lines": h.lines} for h in hunks_of(call["metadata"]["diff"])]
        return {"tool": "Edit", "input": arguments, "details": {"structuredPatch": patch}, "text": "Updated."}
    _, shown = parse_read(call["output"])
    file = {
        "filePath": arguments["file_path"],
        "content": "\n".join(shown.lines),
        "numLines": len(shown.lines),
    }
    file |= {"startLine": shown.start, "totalLines": shown.total}
    text = "\n".join(f"{number}\t{line}" for number, line in enumerate(shown.lines, shown.start))
    return {"tool": "Read", "input": arguments, "details": {"type": "text", "file": file}, "text": text}
