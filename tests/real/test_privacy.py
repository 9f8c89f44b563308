"""Secrets are planted all over a real run. The model gets them; what inrun keeps and shows has none."""

import json
import re
import sqlite3
import time
from contextlib import closing

import pytest
from typer.testing import CliRunner

from inrun.cli.app import app
from inrun.edits.disk import mode_of
from inrun.probe import Bash, Call, ClaudeCode, Edit, OpenCode, Read, Reply, Write
from inrun.settings import Folders
from inrun.store import Store
from tests.conftest import versions_of
from tests.support.api import call, fetch, get, streaming
from tests.support.files import source
from tests.support.planted import Secrets
from tests.support.server import Server
from tests.support.settings import write_settings
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

FLAGS = ("--optimize", "--trim", "--trim-when", "cold", "--host", "all")
# Excerpts keep 400 characters, so a secret that starts here is cut in two.
BEFORE_THE_CUT = "word " * 76
# Each with harmless text that it must show, so that an empty answer does not pass.
REPORTS = {
    "status": "server",
    "savings": "opencode|claude",
    "sessions": "Ship the shop",
    "report": "settings.txt",
    "score": "run_tests",
    "replay": "opencode|claude",
    "tune": "opencode|claude",
    "memory": "big.py",
    "handoff": "Rotate the key",
    "audit": "All tests pass",
    "agents list": "Check the vault",
    "agents stats": "general",
    "agents check": "All tests pass",
}
ROUTES = {
    "/sessions": "Ship the shop",
    "/overview": "tokens",
    "/period": "chart",
    "/running": "last_five_hours",
    "/events": "the last full output",
    "/snapshot": "Ship the shop",
    "/graph": "Check the vault",
    "/efficiency": "run_tests",
    "/audit": "All tests pass",
    "/handoff": "Rotate the key",
}


class Audit:
    """Plants the secrets, and searches each place for them."""

    def __init__(self, sandbox, model, monkeypatch):
        self.sandbox, self.model, self.secrets = sandbox, model, Secrets()
        self.folders, self.problems = Folders.of_user(), []
        monkeypatch.chdir(sandbox.project)
        monkeypatch.setenv("COLUMNS", "200")
        # The server and the host inherit it, and so does a command that is called in this process.
        sandbox.env["DEPLOY_TOKEN"] = self.secrets.one("gitlab", "the environment")
        monkeypatch.setenv("DEPLOY_TOKEN", sandbox.env["DEPLOY_TOKEN"])

    def search(self, place, text, harmless):
        if not re.search(harmless, text, re.IGNORECASE):
            self.problems.append(f"{place} lacks {harmless!r}: {text[-1000:]}")
        if found := self.secrets.leaks_in(text):
            self.problems.append(f"{place} leaks: {sorted(found)}")

    def command(self, line, harmless):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        self.search(f"inrun {line}", result.output, harmless)
        return result.stdout

    def stored(self):
        """As raw bytes, which hold deleted rows too."""
        for file in filter(lambda path: path.is_file(), self.folders.data.rglob("*")):
            self.search(f"stored {file.name}", file.read_bytes().decode("latin-1"), "")

    def task(self, call_subagent, add_todo):
        """Gives the prompt that starts it."""
        one, every, write = self.secrets.one, self.secrets.all, self.sandbox.write
        # Lines of its own, or it is folded whenever a read beside it ends first.
        write("big.py", source(900, "large"))
        write("settings.txt", every("a file") + source(60))
        write("run_tests.sh", "cat passing.txt")
        write("bad/run_tests.sh", "cat failing.txt; exit 1")
        write("passing.txt", f"{every('an output')}{source(350, 'passed')}2 passed in 0.1s\n")
        failure = f"FAILED test_login: {one('database url', 'an error')}\n1 failed in 0.1s\n"
        write("failing.txt", every("a failure") + source(40, "failed") + failure)
        named = write(f"backup-{one('github', 'a name')}.txt", source(120, "named"))
        # Each is at the start of a result of its own, where an excerpt shows it.
        samples = [write(f"samples/{kind}", one(kind, "an excerpt")) for kind in ("netrc", "kubernetes")]
        cut = [write(f"cut/{kind}", BEFORE_THE_CUT + one(kind, "a cut")) for kind in ("github", "jwt", "pem")]
        url = one("url query", "a command")
        passing = Bash(f"{one('env', 'a command')} sh run_tests.sh")
        failing = Bash(f"{one('env', 'a failed command')} sh bad/run_tests.sh '{url}'")
        child = self.model.script(
            failing, f"All tests pass with {one('stripe', 'a claim')} set.\n{every('a subagent result')}"
        )
        script = self.model.script(
            [Read("big.py"), Read("settings.txt"), Read(named)],
            [*map(Read, samples), *map(Read, cut)],
            [passing, failing, Bash(f"echo '{one('curl', 'a command')}'; printenv DEPLOY_TOKEN")],
            [
                Edit("settings.txt", "value_030 =", f"{one('typed code', 'an edit')}; value_030 ="),
                Write("written.env", every("a write")),
                Edit(named, "named_060 =", "renamed_060 ="),
            ],
            [Read("settings.txt"), Read("written.env"), Read(named), passing, failing],
            add_todo(f"Rotate the key {one('anthropic', 'a todo')}"),
            call_subagent(
                f"Check the vault {one('github', 'a description')}", child.prompt + every("a brief")
            ),
            Reply(f"Next, {one('prose', 'a remark')}", [Bash("printenv DEPLOY_TOKEN")]),
            *[failing] * 4,
            f"All tests pass with {one('slack', 'a last answer')} set.\n{every('a last answer')}",
        )
        return f"Ship the shop with {one('openai', 'a prompt')} {script.marker}\n{every('a prompt')}"

    def check_the_secrets_arrived(self, history):
        sent = "".join(request.raw.decode() for request in self.model.requests)
        recorded = "".join(file.read_bytes().decode("latin-1") for file in history)
        assert self.secrets.missing_from(recorded) == set()
        unsent = {where.rpartition(" in ")[2] for where in self.secrets.missing_from(sent)}
        assert unsent <= {"a last answer", "a title"}
        assert "[inrun view " in sent

    def reports(self):
        # At its real price, so short a run wastes too little to get advice.
        models = sorted({json.loads(request.raw)["model"] for request in self.model.requests})
        dear = "input = 3000\noutput = 15000\ncache_read = 300\ncache_write = 3750\n"
        write_settings("".join(f'[prices."{model}"]\n{dear}' for model in models))
        for command, harmless in REPORTS.items():
            self.command(command, harmless)
            self.command(f"{command} --json", harmless)
        self.command("score --show-digest", "run_tests")
        [run] = json.loads(self.command("agents list --json", "Check the vault"))["runs"]
        self.command(f"agents show {run['id']}", "All tests pass")
        self.command(f"agents show {run['id']} --json", "All tests pass")
        page = self.sandbox.root / "report.html"
        self.command(f"report --html {page}", "Wrote")
        # The rest is the page's own code in base64, where a few random characters can turn up by chance.
        self.search("the page", re.sub('data:text/javascript[^"]*', "", page.read_text()), "Ship the shop")

    def api(self):
        eventually(lambda: [each for each in get("/sessions")["items"] if each["score"] is not None])
        for route, harmless in ROUTES.items():
            self.search(route, json.dumps(get(route)), harmless)
        self.search("/suggest", fetch("/suggest", method="POST")[2].decode(), "run_tests")
        with streaming() as receive:
            self.search("/stream", json.dumps(receive()), "Ship the shop")

    def users_files(self, memory_file):
        """The user's own lines stand beside inrun's, so a diff shows them."""
        one, home = self.secrets.one, self.sandbox.home
        self.sandbox.write(memory_file, f"Prefer tabs.\n{one('markdown', 'the memory file')}\n")
        self.sandbox.write(home / ".bashrc", f"alias ll=ls\n{one('env with spaces', '.bashrc')}\n")
        self.sandbox.write(home / ".profile", f"key='{one('pem', '.profile')}'\n")
        settings = json.loads((home / ".claude/settings.json").read_text())
        settings.setdefault("env", {})["SHOP_TOKEN"] = one("github", "settings.json")
        self.sandbox.write(home / ".claude/settings.json", json.dumps(settings, indent=2))
        self.command("install-preload --shell --dry-run", "alias ll")
        self.command("install-preload --shell", "Wrote")
        self.command("memory", "Prefer tabs")
        self.command("memory --apply", "big.py")
        block = (self.sandbox.project / memory_file).read_text().partition(">>> inrun")[2]
        self.search("the memory block", block, "big.py")

    def working_set(self, script):
        [block] = re.findall("(?s)<inrun-working-set>.*?</inrun-working-set>", script.last.text)
        self.search("the working set", block, "sh run_tests.sh")

    def posted(self):
        every = self.secrets.all
        events = [
            {"id": "p", "at": time.time(), "type": "prompt", "text": f"Posted {every('a post')}"},
            {"id": "c", "at": time.time(), "type": "call", "tool": "sh", "target": every("a posted command")},
        ]
        status, answer = call("/events", "POST", {"session": "posted", "events": events})
        assert status == 200, answer
        self.search("posted events", json.dumps(get("/events", session="posted")), "Posted")

    def set_aside(self):
        """The one exception is private, and is on the list of what goes with its session."""
        files = list(self.sandbox.root.rglob("inrun-whole-*"))
        assert any(self.secrets.leaks_in(file.read_text()) for file in files)
        assert set(map(mode_of, files)) == {0o600}
        with closing(Store(self.folders.database)) as store:
            assert set(files) <= set(store.set_aside.paths())

    def finish(self):
        self.posted()
        self.stored()
        self.search("the server's output", self.server.process.stdout + self.server.process.stderr, "ready")
        self.search("the log", self.folders.log.read_text(), "Ready")
        with closing(sqlite3.connect(self.folders.database)) as db:
            self.search("the store", "".join(db.iterdump()), "INTO .decisions.*run_tests")
        self.set_aside()
        assert mode_of(self.folders.data) == 0o700
        assert mode_of(self.folders.token) == mode_of(self.folders.journal / "edits.json") == 0o600
        assert not self.problems, "\n".join(self.problems)


@pytest.fixture
def audit(sandbox, model, monkeypatch):
    return Audit(sandbox, model, monkeypatch)


def test_no_secret_of_an_opencode_run_is_kept_or_shown(audit, sandbox, model, opencode_binary):
    def subagent(description, prompt):
        return Call("task", {"description": description, "prompt": prompt, "subagent_type": "general"})

    def todo(title):
        return Call("todowrite", {"todos": [{"content": title, "status": "pending", "priority": "high"}]})

    config = {"provider": {"anthropic": {"models": {"claude-haiku-4-5": {}}}}}
    host = OpenCode(opencode_binary, sandbox, model, config=config)
    audit.server = Server(sandbox, *FLAGS)
    with host.serve() as served:
        prompt = audit.task(subagent, todo)
        session = served.new_session(f"Ship the shop {audit.secrets.one('github', 'a title')}")
        session.send(prompt)
        audit.check_the_secrets_arrived(sandbox.home.glob(".local/share/opencode/opencode.db*"))
        audit.reports()
        audit.api()
        audit.users_files("AGENTS.md")

        # A change of model finds the cache cold, which is when old results are trimmed.
        later = model.script()
        another = {"providerID": host.provider_id, "modelID": "claude-haiku-4-5"}
        message = {"parts": [{"type": "text", "text": later.prompt}], "model": another}
        served.request("POST", f"/session/{session.id}/message", message)
        assert "[inrun: trimmed" in later.last.text
        audit.working_set(served.new_session().play())

        audit.server.kill()
        session.play(Read("written.env"))
        eventually(audit.folders.outbox.exists)
        audit.stored()
        audit.server.start(*FLAGS)
    audit.finish()


@pytest.mark.parametrize("claude_binary", versions_of("claude")[-1:], indirect=True)
def test_no_secret_of_a_claude_code_run_is_kept_or_shown(audit, sandbox, model, claude_binary):
    def subagent(description, prompt):
        options = {"subagent_type": "general-purpose", "run_in_background": False}
        return Call("Agent", {"description": description, "prompt": prompt, **options})

    def todo(title):
        return Call("TaskCreate", {"subject": title, "description": title})

    # With these, the telemetry holds prompts and commands, and there is a to-do list.
    switches = ("OTEL_LOG_USER_PROMPTS", "OTEL_LOG_TOOL_DETAILS", "CLAUDE_CODE_ENABLE_TODO_TOOLS")
    host = ClaudeCode(claude_binary, sandbox, model, env=dict.fromkeys(switches, "1"))
    audit.server = Server(sandbox, *FLAGS)
    audit.command("telemetry on", "settings.json")
    prompt = audit.task(subagent, todo)
    host.run(prompt)
    audit.check_the_secrets_arrived(sandbox.home.glob(".claude/projects/**/*.jsonl"))
    audit.reports()
    audit.command("sources", "agent")
    audit.command("sources --json", "agent")
    audit.api()
    audit.users_files("CLAUDE.md")
    host.run(later := model.script())
    audit.working_set(later)
    audit.finish()
