"""Every table, and all help, fits 80 columns, on history with long names."""

import time
from contextlib import closing

import pytest
import typer
from rich.cells import cell_len
from typer.testing import CliRunner

from inrun.cli import output, table_layout
from inrun.cli.app import app
from inrun.settings import Folders
from inrun.store import Store
from inrun.trace import Usage
from inrun.trace.limit_reading import LimitReading
from inrun.trace.reported import ReportedRequest
from tests.support.histories import NOON, answer, record_a_saving, transcript, user

MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
PROJECT = "顧客-billing-and-subscription-service-monorepo"
FOLDER = f"/Users/firstname.lastname/Documents/work/{PROJECT}"
FILE = "packages/invoices/src/components/InvoiceLineItemsTable.test.tsx"
SUBAGENT = "pr-review-toolkit:silent-failure-hunter"
SOURCE = f"agent:custom:{SUBAGENT}"
# Each command that prints a table of history or stored data, with names that must come out whole.
COMMANDS = {
    "sessions": [PROJECT],
    "sessions --by day,model,project --sort tokens": [MODEL, PROJECT],
    "report aaaa": [FILE.rpartition("/")[2]],
    "report --since 30d": [MODEL, PROJECT],
    "score aaaa": [],
    "agents list": [],
    "agents stats": [SUBAGENT],
    "agents show call-agent": [FILE],
    "replay --trim-all --keep-warm": [],
    "tune": [],
    "setup --dry-run --host claude-code": [],
    "savings": [],
    "limits": [PROJECT],
    "sources": [SOURCE],
}


def call(name, tool, arguments, result, at, usage, **fields):
    use = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
    return [
        answer(f"m-{name}", at, content=[use], model=MODEL, usage=usage, cwd=FOLDER),
        user([{"type": "tool_result", "tool_use_id": name, "content": result}], at + 1, **fields),
    ]


@pytest.fixture
def history():
    now = time.time()
    start, read = now - NOON - 3600, {"file_path": f"{FOLDER}/{FILE}"}
    records = [user("Why does the invoice total differ? " * 9, start, cwd=FOLDER)]
    for step in range(60):
        usage = {"cache_read_input_tokens": 8000 * step, "cache_creation_input_tokens": 8000}
        text = f"{step} line\n" * 3000 if step < 3 else "ok"
        records += call(f"call-{step}", "Read", read, text, start + 10 * step, usage)
    task = {"description": "Look for swallowed errors " * 4, "prompt": "Look", "subagent_type": SUBAGENT}
    records += call("call-agent", "Agent", task, "None", start + 2000, {}, toolUseResult={"agentId": "x"})
    transcript("aaaa", *records)
    transcript(
        "aaaa", user("Look", start + 2000), *call("own", "Read", read, "ok", start + 2000, {}), agent="x"
    )
    record_a_saving(MODEL)
    with closing(Store(Folders.of_user().database)) as store:
        store.telemetry.add(ReportedRequest("r", now, "s", "", SOURCE, MODEL, Usage(10**10), 12_345.67))
        store.limit_readings.add(LimitReading("claude-code", "seven_day", 90, now + 400_000, now, 604_800))


def printed(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_every_table_fits_and_keeps_its_names_whole(history, monkeypatch):
    lines = []

    def noted(columns, width):
        lines.extend(table := list(table_layout.table_lines(columns, width)))
        return table

    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(output, "table_lines", noted)
    for command, names in COMMANDS.items():
        lines.clear()
        text = printed(*command.split())
        assert any("─" in line for line in lines), f"{command} printed no table: {text}"
        assert max(map(cell_len, lines)) <= 80, text
        assert [name for name in names if name not in text] == [], text


def test_all_help_fits():
    for name, command in {"": app, **typer.main.get_command(app).commands}.items():
        for inner in ("", *getattr(command, "commands", ())):
            text = printed(*name.split(), *inner.split(), "--help")
            assert "Usage: " in text
            assert max(map(len, text.splitlines())) <= 80, text
