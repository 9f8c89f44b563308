"""Each parser of text, with a sample that reaches most of it."""

from contextlib import suppress
from pathlib import Path

from inrun.analysis.checks import claims, prose
from inrun.analysis.checks.catalog import text_findings
from inrun.analysis.checks.findings import AgentReport
from inrun.analysis.markdown import code
from inrun.analysis.outcomes import classified_steps
from inrun.analysis.shell import split_steps
from inrun.analysis.verdicts import (
    announced_in,
    cause_in,
    lint_verdict_in,
    reports_failed_task,
    says_nothing,
    verdict_in,
)
from inrun.edits import ListItem, MarkedBlock, Setting, json_syntax
from inrun.errors import InrunError
from inrun.fold import events_of, label_of_note, labels_in_notice
from inrun.hosts.claude import extras, notices
from inrun.hosts.claude.calls import finish_call, started_call
from inrun.hosts.claude.prompts import typed_text
from inrun.hosts.opencode.calls import tool_call
from inrun.hosts.opencode.delegations import delegations_of
from inrun.hosts.patches import hunks_of
from inrun.redact import redact
from inrun.trace import Agent, activity_of

OPENCODE_READ = (
    "<path>/p/a.py</path>\n<type>file</type>\n<content>\n1: one\n2: two\n3: three\n\n"
    "(Showing lines 1-3 of 9. Use offset=4 to continue.)\n</content>"
)
CLAUDE_READ = "<system-reminder>Old.</system-reminder>\n\n     1→one\n     2→two\n     3→three\n"
NOTIFICATION = (
    "<task-notification>\n<task-id>a1</task-id>\n<tool-use-id>t4</tool-use-id>\n<status>failed</status>\n"
    "<summary>It &lt;broke&gt;</summary>\n<result><tools-used-before-summary>x</tools-used-before-summary> "
    "Done.</result>\n</task-notification>"
)
TASK = '<task id="ses_b" state="completed">\n<task_result>\nDone.\n</task_result>\n<task_metadata></task>'
PATCH = "Index: a\n--- a\n+++ a\n@@ -1,3 +1,3 @@ f\n one\n-two\n+2\n three\n\\ No newline at end of file\n"
REPORT = (
    "## Files changed:\n- `a/b.py`\nI've updated the parser in a/b.py. All tests (3) now pass, and no "
    '"old" failures remain.\n```\ncode\n```\n> I could not find it, so it is unused. It should work now! '
    "See https://a.io/b.html (I did not verify the links). **No content** 1 failed"
)
COMMAND = (
    "cd 'a b' && X=1 timeout 9 env -i uv run python -m pytest -k \"a $\" t/*.py 2>&1 | tail -3 >out; "
    "cat <<'E' # c\nx\nE\nsudo npx -y npm run test:unit \\\n || bash -c 'make lint'"
)
PLAIN_COMMAND = 'cd \'a b\' && pytest -k "a\\" b$" t\\ u 2>&1 && ruff check'
SETTINGS = '{\n  "env": {"A": "\\u00e9", "B": [1.5, true]},\n  "hooks": {"Stop": [{"c": "x"}, null]}\n}\n'
COMMENTED = '{/* a */"b\\"": [1, // c\n 2, ],\n "env": "x", // d\n}'
BLOCK = MarkedBlock(Path("AGENTS.md"), "memory", "Be brief.", ("<!-- ", " -->"))
EDITS = {
    "block": BLOCK,
    "setting": Setting(Path("settings.json"), ("env", "A"), "1"),
    "list item": ListItem(Path("settings.json"), ("hooks", "Stop"), {"c": "inrun-hook"}, "inrun-hook"),
}


def _opencode(tool, tool_input, output):
    state = {"status": "completed", "input": tool_input, "output": output}
    call = tool_call("c", tool, state, "/p", 1)
    return events_of(call), activity_of(call), delegations_of(Agent(id="main", moments=[call]), {})


def _claude(tool, tool_input, result, failed=False):
    call = finish_call(started_call("c", tool, tool_input, "/p", 1), result, None, failed)
    return events_of(call), activity_of(call)


def _refusing(error, parse):
    def parse_or_refuse(text):
        with suppress(error):
            parse(text)

    return parse_or_refuse


def _put_and_take_back(patch):
    return _refusing(InrunError, lambda text: patch.take_back(*patch.put(text, None)[:2]))


PARSERS = {
    "opencode read": (lambda text: _opencode("read", {"filePath": "a.py"}, text), OPENCODE_READ),
    "opencode old read": (
        lambda text: _opencode("read", {"filePath": "a.py"}, text),
        "<file>\n00001| one\n00002| two\n\n(End of file - total 2 lines)\n</file>",
    ),
    "opencode task": (lambda text: _opencode("task", {}, text), TASK),
    "claude read": (lambda text: _claude("Read", {"file_path": "a.py"}, text), CLAUDE_READ),
    "claude path": (lambda text: _claude("Read", {"file_path": text}, "1\tone"), "~/a/../b.py"),
    "output": (lambda text: _claude("Bash", {"command": "ls"}, text, True), "Exit code 2\n   12\tone\n3:two"),
    "command": (lambda text: (_claude("Bash", {"command": text}, ""), classified_steps(text)), COMMAND),
    "plain command": (split_steps, PLAIN_COMMAND),
    "lint output": (
        lambda text: [
            read(text)
            for read in (announced_in, cause_in, lint_verdict_in, reports_failed_task, says_nothing)
        ],
        "[a] $ tsc\n> b\na.ts(1,2): error TS1\na.go:1:2: x\n"
        'Checked 1 file in 1s. No fixes applied.\nerror: "a"',
    ),
    "verdict": (
        verdict_in,
        "FAILED t.py::a - x\n=== 1 failed, 2 passed in 0.1s ===\nTests:  3 passed\nok  a",
    ),
    "notification": (lambda text: list(notices.notifications_in(text, 0)), NOTIFICATION),
    "poll": (
        lambda text: list(notices.polled(text, 0)),
        "<task_id>a</task_id><status>completed</status><output>Done.</output><error>e</error>",
    ),
    "hand-back": (notices.unframed, "[Subagent hand-back] The report follows:\n  Done.\n  \nagentId: a1 x"),
    "prompt": (
        lambda text: (typed_text(text), extras.skills_typed(text)),
        "<system-reminder>a</system-reminder> <ide_file>b</ide_file><command-message>c</command-message>"
        "<command-name>/d</command-name><command-args>e</command-args>",
    ),
    "skills": (
        lambda text: extras.offered_in({"type": "skill_listing", "content": text}),
        "Skills:\n- a:b: Does it.\n- c\n",
    ),
    "answer": (
        lambda text: _claude("AskUserQuestion", {"questions": [{"question": "Q?"}]}, text),
        'User has answered: "Q?"="Yes", "R"="No". You can now go on.',
    ),
    "refusal": (
        lambda text: _claude("Edit", {}, text, True),
        "The user doesn't want to go on, the user said: \n no",
    ),
    "patch": (hunks_of, f"diff --git a/a b/a\nBinary files a and b differ\n{PATCH}"),
    "note": (
        lambda text: (label_of_note(text), labels_in_notice(text)),
        '[inrun view ab12: x] [inrun: them: view ab12, "a" lines 1-2; view c, "b"]',
    ),
    "report": (lambda text: list(text_findings("r", AgentReport(text, text, "completed", 1))), REPORT),
    "claims": (
        lambda text: (
            [find(text) for find in (claims.tests_claim, claims.admits_failure, claims.cited_urls)],
            list(claims.change_claims(text)),
            prose.excerpt(text),
            code(text),
        ),
        REPORT,
    ),
    "secrets": (
        redact,
        'curl -u a:b -H "Authorization: Bearer eyJabcdefgh.a.b" https://u:p@h/?token=x --password y\n'
        'API_KEY="k\\"" mysql -h a -pz {"clientSecret": \'s\'} -----BEGIN RSA PRIVATE KEY-----\nk\n'
        "-----END RSA PRIVATE KEY----- sk-ant-0123456789abcdef01 docker login -p q",
    ),
    "typed secrets": (
        redact,
        "my API key for prod is `aB3dE5fG7h`, token:get_it() Password:\n\n```\nq\n``` h/?key=1&b\n"
        "use aB3dE5fG7h as the token. 1Password: failed to fill **secret** (old) -> ${A} pw=<b>",
    ),
    "jsonc": (_refusing((ValueError, RecursionError), json_syntax.loads), COMMENTED),
    "block": (_put_and_take_back(BLOCK), BLOCK.put("# Notes\r\n", None).text + "More.\n"),
    "setting": (_put_and_take_back(EDITS["setting"]), SETTINGS),
    "commented setting": (
        _put_and_take_back(
            Setting(Path("a.jsonc"), ("env", "A"), 1, allows_comments=True, expands_strings=True)
        ),
        COMMENTED,
    ),
    "list item": (_put_and_take_back(EDITS["list item"]), SETTINGS),
}
