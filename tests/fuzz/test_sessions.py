"""No value in a session's records crashes a report, or the live server's reading of them."""

import json
from contextlib import suppress

import msgspec
import pytest

from inrun.analysis.spending import spending_of
from inrun.analysis.spending_json import spending_json
from inrun.errors import InrunError
from inrun.fold import Ledger, Output, Read
from inrun.history import PriceList, load, price_of_request
from inrun.history.levers import levers_on
from inrun.hosts.claude.context import Context, Result
from inrun.hosts.claude.records import decode_record
from inrun.server.view import view_of
from inrun.settings import Folders, Options
from tests.fuzz.mutation import rounds, with_odd_values
from tests.fuzz.parsers import CLAUDE_READ, NOTIFICATION, OPENCODE_READ, PATCH, REPORT, TASK
from tests.support import histories
from tests.support.histories import NOON, answer, record, user
from tests.support.replays import replayed


def claude_records():
    def call(number, tool, tool_input, result, details=None):
        use = {"type": "tool_use", "id": f"t{number}", "name": tool, "input": tool_input}
        block = {"type": "tool_result", "tool_use_id": f"t{number}", "content": result}
        usage = {"cache_read_input_tokens": 900 * number, "cache_creation_input_tokens": 900}
        yield answer(f"m{number}", number, content=[use], usage=usage)
        yield user([block], number + 0.5, toolUseResult=details)

    file, side = {"file_path": "a.py"}, {"isSidechain": True, "agentId": "a1"}
    hunk = {"oldStart": 1, "lines": [" one", "-two", "+2"]}
    records = [
        user(totalCostUSD=1.5),
        *call(1, "Read", file, CLAUDE_READ, {"type": "text", "file": {"totalLines": 3}}),
        *call(2, "Edit", file, "Done", {"structuredPatch": [hunk]}),
        *call(3, "Read", file | {"offset": 1, "limit": 9}, CLAUDE_READ),
        *call(4, "Agent", {"prompt": "Look"}, "Async agent launched", {"agentId": "a1"}),
        user("Look", 4.6, **side),
        answer("s1", 4.7, content=[{"type": "text", "text": REPORT}], **side),
        record("progress", 4.8, data={"type": "agent_progress", "agentId": "a2", "message": answer("s2")}),
        user(NOTIFICATION, 4.9),
        *call(5, "Bash", {"command": "pytest"}, "1 failed", {"stdout": "1 failed"}),
        *call(6, "Write", file | {"content": "one\n"}, "Done"),
        *call(7, "TodoWrite", {"todos": [{"content": "Go", "status": "pending"}]}, "Done"),
        *call(8, "SendMessage", {"message": "More"}, '{"resumedAgentId": "a1"}'),
        record("attachment", 8.6, attachment={"type": "tool_results_cut", "callIds": ["t1"]}),
        record("attachment", 8.7, attachment={"type": "prompt_snapshot", "tools": [{"name": "mcp__a__b"}]}),
        record(
            "system", 9, subtype="compact_boundary", compactMetadata={"preservedMessages": {"uuids": ["3"]}}
        ),
        answer("m10", 10, content=[{"type": "text", "text": REPORT}]),
    ]
    return [each | {"uuid": str(at), "parentUuid": str(at - 1)} for at, each in enumerate(records)]


def opencode_sessions():
    def call(at, tool, tool_input, output, **metadata):
        state = {"status": "completed", "input": tool_input, "output": output, "metadata": metadata}
        state["time"] = dict.fromkeys(["start", "end", "compacted"], int(NOON + at) * 1000)
        part = {"type": "tool", "tool": tool, "callID": f"c{at}", "state": state}
        return histories.opencode_answer(at, parts=[part])

    file = {"filePath": "a.py"}
    main = histories.opencode_session(
        "ses_a",
        histories.opencode_prompt(),
        call(1, "read", file, OPENCODE_READ),
        call(2, "edit", file, "Done", diff=PATCH),
        call(3, "bash", {"command": "pytest", "workdir": "t"}, "1 failed", exit=1),
        call(4, "task", {"prompt": "Look"}, TASK, sessionId="ses_b"),
        call(5, "apply_patch", {}, "Done", files=[{"filePath": "/p/a.py", "patch": PATCH}]),
        call(6, "write", file | {"content": "one\n"}, "Done"),
        histories.opencode_answer(7, summary=True),
        histories.opencode_answer(8, error={"name": "APIError", "data": {"message": "500"}}),
    )
    report = histories.opencode_answer(4.6, parts=[{"type": "text", "text": REPORT}])
    again = call(4.5, "task", {}, TASK, sessionId="ses_c")
    return [main, histories.opencode_session("ses_b", again, report, at=4, parent="ses_a")]


def report_on(folder):
    entries = histories.listed(folder)
    for entry in entries:
        session = load(entry)
        replayed(
            session, levers_on(Folders.of_user(), session.host, Options(trim_all=True)), price_of_request
        )
        reports = spending_json(session, spending_of(session, PriceList().of))
        view = view_of(Folders.of_user(), session)
        json.dumps([msgspec.to_builtins(view.snapshot(limit=len(view.events))), reports], allow_nan=False)
    return len(entries)


def follow(transcript):
    context, ledger = Context(is_subagent=False), Ledger()
    for line in transcript.read_bytes().splitlines():
        with suppress(msgspec.DecodeError):
            for item in context.add(decode_record(line)):
                if isinstance(item, Result) and item.event:
                    can_fold = isinstance(item.event, Read | Output)
                    ledger.record(item.event, ledger.plan(item.event) if can_fold else None)


def write_claude(folder, records):
    (folder / "a.jsonl").write_text(histories.lines(*records))
    follow(folder / "a.jsonl")


def write_opencode(folder, sessions):
    for number, session in enumerate(sessions):
        (folder / f"{number}.json").write_text(json.dumps(session))


HOSTS = {"claude": (claude_records, write_claude), "opencode": (opencode_sessions, write_opencode)}


@pytest.mark.parametrize("host", HOSTS)
def test_a_session_with_odd_values_is_reported_on(sandbox, host):
    sample, write = HOSTS[host]
    reported = []
    for rng in rounds(host, 60):
        write(sandbox.project, with_odd_values(rng, sample()))
        with suppress(InrunError):
            reported.append(report_on(sandbox.project))
    assert reported.count(0) < len(reported) / 2
