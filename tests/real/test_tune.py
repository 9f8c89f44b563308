"""Run a task on a real host, predict, apply, and run it again: the bill falls as predicted."""

import json
import re
import sqlite3
import sys
import threading
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler
from socketserver import TCPServer

import pytest

from inrun.advice.tune.installed import installed
from inrun.analysis.tuning import Warming
from inrun.edits import Editor
from inrun.hosts.executables import fingerprint
from inrun.hosts.opencode.tuning import OpenCodeTuning
from inrun.hosts.opencode.tuning_v2 import OpenCode2Tuning
from inrun.hosts.tool_sizes import kept_sizes
from inrun.probe import Bash, ClaudeCode, OpenCode, Reply, ScriptedModel, total_usage
from inrun.settings import Folders
from tests.conftest import first_always
from tests.support.histories import listed
from tests.support.server import Server, inrun, inrun_json
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

PAUSE = 600
SMALL_STEPS = [Bash("true")] * 19
LARGE_STEP = [Bash("cat log.txt")] * 6
MODEL = "claude-sonnet-4-6"
SKILL = "---\nname: zebra\ndescription: Paints stripes. " + "And more. " * 90 + "\n---\nPaint.\n"
MCP_SERVER = """
import json, pathlib, sys

pathlib.Path(sys.argv[1]).touch()
answers = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "zoo", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "feed", "description": "Feeds.", "inputSchema": {"type": "object"}}]},
}
for call in map(json.loads, sys.stdin):
    if "id" in call:
        answer = {"jsonrpc": "2.0", "id": call["id"], "result": answers.get(call["method"], {})}
        print(json.dumps(answer), flush=True)
"""


class Model(ScriptedModel):
    """Its summaries have a usual length, and each of its answers takes `pause` seconds of cache time."""

    def __init__(self):
        self.pause = self.now = 0
        super().__init__(lambda: self.now)

    def _reply_to(self, request, script):
        self.now += self.pause
        reply = super()._reply_to(request, script)
        if isinstance(reply, Reply) and request.kind == "compaction":
            return replace(reply, text=reply.text.replace("</summary>", " And so." * 2000 + "</summary>"))
        return reply


class Rig:
    def __init__(self, host):
        self.host, self.sandbox, self.model = host, host.sandbox, host.model
        self.sandbox.put_on_path(host.binary)
        self.sandbox.write("log.txt", "".join(f"{number:099}\n" for number in range(280)))

    def bill(self, steps):
        """Of one run with a cold cache, in input tokens at the full price."""
        self.model.now += 10_000
        self.model.requests.clear()
        self.script = self.model.script(*steps, "Done.")
        self.host.run(self.script)
        usage = total_usage(self.model.requests)
        return usage.billed_input + 5 * usage.output

    def apply(self, *flags):
        if not any(flag.startswith("--turn-off") for flag in flags):
            # Sizing its tools would start the host once more.
            kept_sizes(Folders.of_user(), fingerprint(self.host.binary), "", dict, print)
        report = inrun_json(self.sandbox, "tune", "--apply", *flags)
        assert report["applied"]["files"], report
        return report

    def record_the_pauses(self):
        """The host's clock is the real one, so its history is given the model's times."""
        for file in self.sandbox.home.glob(".claude/projects/*/*.jsonl"):
            records = list(map(json.loads, file.read_text().splitlines()))
            for number, record in enumerate(each for each in records if each["type"] == "assistant"):
                at = datetime.fromisoformat(record["timestamp"]) + timedelta(seconds=PAUSE * number)
                record["timestamp"] = at.isoformat()
            file.write_text("".join(json.dumps(record) + "\n" for record in records))
        for file in self.sandbox.home.glob(".local/share/opencode/opencode.db"):
            with closing(sqlite3.connect(file)) as db, db:
                table = "session_message" if self.host.major_version > 1 else "message"
                rows = db.execute(f"SELECT id, data FROM {table} ORDER BY time_created").fetchall()
                for number, (key, data) in enumerate(rows):
                    info = json.loads(data)
                    info["time"] = {name: at + 1000 * PAUSE * number for name, at in info["time"].items()}
                    db.execute(f"UPDATE {table} SET data = ? WHERE id = ?", (json.dumps(info), key))

    def respell_for_version_2(self):
        file = self.host.config_folder / "opencode.json"
        config = json.loads(file.read_text())
        provider = config.pop("provider")["anthropic"]
        self.host.use_own_list_of_models()  # The provider then needs no package named.
        config["providers"] = {
            "anthropic": {"settings": provider["options"], "models": {MODEL: provider["models"][MODEL]}}
        }
        del config["permission"]
        config["permissions"] = [{"action": "*", "resource": "*", "effect": "allow"}]
        file.write_text(json.dumps(config))

    def write_the_config_as_people_do(self):
        file = self.host.config_folder / "opencode.json"
        text = json.dumps(json.loads(file.read_text()), indent=2)
        file.write_text("/* Mine */\n" + re.sub(r"\n(?= *[}\]])", ", // the last\n", text))

    def add_a_server_and_a_skill(self):
        started = self.sandbox.root / "started"
        command = [sys.executable, str(self.sandbox.write("zoo.py", MCP_SERVER)), str(started)]
        self.sandbox.write(self.sandbox.home / ".claude/skills/zebra/SKILL.md", SKILL)
        if isinstance(self.host, OpenCode):
            servers = {"zoo": {"type": "local", "command": command}}
            respelled = "providers" in (self.host.config_folder / "opencode.json").read_text().split('"')
            self.host.configure({"mcp": {"servers": servers} if respelled else servers})
        else:
            file, server = self.sandbox.home / ".claude.json", {"command": command[0], "args": command[1:]}
            file.write_text(json.dumps(json.loads(file.read_text()) | {"mcpServers": {"zoo": server}}))
        return started


@pytest.fixture(params=["claude", *first_always("opencode2", "opencode", "opencode2-respelled")])
def rig(request, sandbox, host_binary, opencode_binary, opencode2_binary):
    limits = {"anthropic": {"models": {MODEL: {"limit": {"context": 1_000_000, "output": 128_000}}}}}
    config = {
        "model": f"anthropic/{MODEL}",
        "provider": limits,
        "snapshot": False,
    }
    with Model() as model:
        if request.param == "claude":
            yield Rig(ClaudeCode(host_binary("claude-2.1.358"), sandbox, model))
        else:
            binary = opencode_binary if request.param == "opencode" else opencode2_binary
            rig = Rig(OpenCode(binary, sandbox, model, config=config))
            if request.param == "opencode2-respelled":
                rig.respell_for_version_2()
            yield rig


def suggested(report, kind):
    (suggestion,) = (each for each in report["suggestions"] if each["kind"] == kind)
    return suggestion


def check_within_five_points(predicted, before, after):
    billed = 100 * (1 - after / before)
    print(f"predicted {predicted:.1f}%, billed {billed:.1f}%")
    assert predicted == pytest.approx(billed, abs=5)


def check_the_total(sandbox, before, after, least):
    """It is at `least` that share of what the bill really fell by, and hardly more than all of it."""
    overall = inrun_json(sandbox, "savings")["overall"]
    settings = [each for each in overall["estimated"]["settings"] if not each["until"]]
    share = sum(each["billed_tokens_saved"] for each in settings) / (before - after)
    print(f"The total has {share:.0%} of the saving. Left out: {overall['not_estimated']}")
    assert least <= share <= 1.05


def test_a_smaller_window_compacts_and_saves_as_predicted(rig):
    steps = [LARGE_STEP] * 6 + SMALL_STEPS
    before = rig.bill(steps)
    assert not rig.model.requests_of("compaction")

    window = suggested(rig.apply("--reread", "0"), "window")
    after = rig.bill(steps)

    assert len(rig.model.requests_of("compaction")) == window["more_compactions"] == 1
    check_within_five_points(window["saved_pct"], before, after)
    check_the_total(rig.sandbox, before, after, 0.4)


def test_an_hours_cache_outlives_the_pauses_and_saves_as_predicted(rig):
    rig.model.pause = PAUSE
    before = rig.bill(SMALL_STEPS)
    rig.record_the_pauses()

    lifetime = suggested(rig.apply(), "lifetime")
    after = rig.bill(SMALL_STEPS)
    rig.record_the_pauses()

    assert {block.cache_mark for block in rig.script.last.blocks} == {None, "1h"}
    recorded = sum(entry.usage.cache_write_1h for entry in listed())
    assert recorded == total_usage(rig.script.requests).cache_write_1h
    check_within_five_points(lifetime["saved_pct"], before, after)
    check_the_total(rig.sandbox, before, after, 0.95)


def test_a_named_tool_server_and_skill_leave_the_request_and_save_as_predicted(rig):
    tool = "webfetch" if isinstance(rig.host, OpenCode) else "Workflow"
    started = rig.add_a_server_and_a_skill()
    if isinstance(rig.host, OpenCode):
        rig.write_the_config_as_people_do()
    before = rig.bill(SMALL_STEPS)
    is_version_2 = isinstance(rig.host, OpenCode) and rig.host.major_version > 1
    tools, traces = set(rig.script.last.tools), (b"Paints stripes", b"zoo.feed" if is_version_2 else b"_feed")
    assert all(trace in rig.script.requests[-1].raw for trace in traces)
    started.unlink()

    names = [f"tool:{tool}", "mcp:zoo", "skill:zebra"]
    report = rig.apply(*(f"--turn-off={name}" for name in names))
    assert not started.exists()
    after = rig.bill(SMALL_STEPS)

    assert tools - set(rig.script.last.tools) - {"zoo_feed"} == {tool}
    assert not any(trace in rig.script.requests[-1].raw for trace in traces)
    predicted = sum(each["saved_pct"] or 0 for each in report["unused"] if each["name"] in names)
    check_within_five_points(predicted, before, after)
    check_the_total(rig.sandbox, before, after, 0.8)


def test_opencode_2_obeys_the_warming_that_tune_writes(sandbox, model, opencode2_binary):
    host = OpenCode(opencode2_binary, sandbox, model)
    # Minutes of pings do not fit a test, so these times are short, in the same words.
    changes = OpenCode2Tuning().warming().changes(Warming(interval=1.5, duration=4.2))
    Editor(Folders.of_user().journal).apply("tune", changes)

    def pings_after(script):
        prompt = script.requests[0].prompt.blocks[-1].text
        return [r for r in model.requests_of("warming") if any(b.text == prompt for b in r.prompt.blocks)]

    with host.serve() as server:
        first = server.new_session().play("Done.")
        turn = first.requests[0].usage
        eventually(lambda: len(pings_after(first)) >= 2)
        # By this session's second ping, the first one's third would be overdue.
        second = server.new_session().play("Done.")
        eventually(lambda: len(pings_after(second)) >= 2)
    assert [ping.usage.cache_read >= turn.cache_write > 0 for ping in pings_after(first)] == [True, True]


@pytest.mark.thorough
def test_opencode_1_still_starts_with_version_2s_warming(sandbox, model, opencode_binary):
    host = OpenCode(opencode_binary, sandbox, model)
    Editor(Folders.of_user().journal).apply("tune", OpenCode2Tuning().warming().changes(Warming(240, 600)))
    host.run(script := model.script("Done."))
    assert script.requests


def test_claude_code_names_the_window_in_force(sandbox, claude_binary, monkeypatch):
    sandbox.put_on_path(claude_binary)
    tuning = partial(installed, Folders.of_user(), "claude-code")
    assert tuning().tuning.window("").now == 1_000_000
    monkeypatch.setenv("DISABLE_TELEMETRY", "1")
    assert tuning().tuning.window("").now == (400_000 if tuning().version >= (2, 1, 358) else 1_000_000)
    own = {"model": "claude-opus-4-6", "autoCompactWindow": 500_000}
    sandbox.write(sandbox.home / ".claude/settings.json", json.dumps(own))
    assert tuning().tuning.window("").now == 200_000


def test_a_projects_window_beats_the_users_on_claude_code(sandbox, model, claude_binary):
    host = ClaudeCode(claude_binary, sandbox, model, settings={"autoCompactWindow": 200_000})
    file = sandbox.write(".claude/settings.json", '{"autoCompactWindow": 300000}')
    assert "300k" in host.run("/autocompact").text
    tuning = installed(Folders.of_user(), "claude-code").tuning
    assert tuning.overridden_by(tuning.window("").changes(200_000)[0], str(sandbox.project)) == str(file)


def test_serve_makes_the_hour_that_was_set_for_opencode_1_valid_on_version_2(
    sandbox, model, opencode2_binary
):
    host = OpenCode(opencode2_binary, sandbox, model)
    file = host.config_folder / "opencode.json"
    users_bytes = file.read_bytes()
    for_version_1 = OpenCodeTuning().lifetime(f"anthropic/{host.model_id}").changes(3600)
    Editor(Folders.of_user().journal).apply("tune", for_version_1)

    def marks():
        host.run(script := model.script("Done."))
        return re.findall(rb'"cache_control":(\{.*?\})', script.requests[0].raw)

    assert len(marks()) == 5
    sandbox.put_on_path(opencode2_binary)
    assert "cacheControl" in Server(sandbox).process.stderr
    assert [json.loads(mark)["ttl"] for mark in marks()] == ["1h"] * 4
    assert inrun(sandbox, "uninstall").exit_code == 0
    assert file.read_bytes() == users_bytes


def test_a_models_limit_comes_from_the_list_that_opencode_2_fetched(sandbox, model, opencode2_binary):
    listed = {"id": "zebra", "name": "Zebra", "limit": {"context": 777_000, "output": 9_000}}
    catalog = {"zoo": {"id": "zoo", "name": "Zoo", "env": [], "models": {"zebra": listed}}}
    sandbox.write("api.json", json.dumps(catalog))
    with TCPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=sandbox.project)) as lists:
        threading.Thread(target=lists.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{lists.server_address[1]}"
        env = {"OPENCODE_DISABLE_MODELS_FETCH": "0", "OPENCODE_MODELS_URL": url}
        host = OpenCode(opencode2_binary, sandbox, model, env=env)
        host.use_own_list_of_models()
        host.serve().request("GET", "/api/model")
        try:
            eventually(lambda: OpenCode2Tuning().window("zoo/zebra"))
        finally:
            lists.shutdown()
    assert OpenCode2Tuning().window("zoo/zebra").now == 777_000
