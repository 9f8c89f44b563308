"""A session that is read as it grows is the one that a fresh reading gives."""

import json
import os
import random
import re
import time
import weakref
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from msgspec import structs

from bench.long_sessions import OF_HOSTS, Transcript, opencode_database, put_row
from inrun.analysis.checks.runs import with_lost_runs
from inrun.analysis.timeline import events_of_placed, in_order
from inrun.history import PriceList, load
from inrun.history.fold_marks import fold_marks
from inrun.history.watching import Watch
from inrun.hosts.opencode import storage, stored_v2
from inrun.hosts.opencode.result_keys import result_key
from inrun.server.recorder import recording as recording_module
from inrun.server.recorder import session_cache
from inrun.server.recorder.listed import listed_entry
from inrun.server.recorder.posts import Posts, parse
from inrun.server.recorder.recording import Recording
from inrun.settings import Folders
from inrun.store import Decision, Form, Store
from inrun.store.requests import LiveSession
from inrun.store.trims import Trim
from inrun.trace import MAIN, Carried, SentRequest, ToolCall, Usage
from tests.support import histories, rollouts
from tests.support import opencode2_histories as v2
from tests.support.api import events, streaming
from tests.support.corpus import codex_corpus, corpus  # noqa: F401
from tests.support.histories import (
    NOON,
    SONNET,
    answer,
    lines,
    listed,
    opencode_answer,
    opencode_prompt,
    record,
    transcript,
    user,
)
from tests.support.server import Server

SEEDS = range(4)


def by_id(events):
    """Without the numbers, which depend on when an event was first seen."""
    ids = [None, *(event["id"] for event in events)]
    for event in events:
        assert (
            not event.get("failure")
            or ids[event["failure"]["passed_seq"] or 0] == event["failure"]["passed_by"]
        )
    return {event["id"]: re.sub(r'"(passed_)?seq": \d+', "", json.dumps(event)) for event in events}


class Follower:
    def __init__(self, dice):
        self._dice, self._folders = dice, Folders.of_user()
        self._recording = Recording(self._folders)
        self._served = self._before = None
        self.events = []

    def look(self):
        """The index is often behind, and the slow work does not follow each step."""
        if self._served and self._dice.random() < 0.5:
            self._recording.latest(self._served)
        elif entries := listed():
            entry = max(entries, key=lambda each: len(each.sources))
            self.check(listed_entry(entry), load(entry))

    def finish(self):
        self._served = None
        self.look()
        return self.events

    def check(self, served, fresh, names=None):
        self._served, view = served, self._recording.settled(served).view

        # The index does not list a subagent that has done nothing yet.
        agents = [agent for agent in view.session.agents if agent.moments or fresh.agent(agent.id)]
        assert structs.replace(view.session, agents=agents) == fresh
        whole = with_lost_runs(fresh, time.time()), in_order(fresh, names)
        folds = fold_marks(self._folders, fresh)
        assert by_id(view.events) == by_id(events_of_placed(*whole, PriceList().of, folds))
        assert [event["seq"] for event in view.events] == list(range(1, len(view.events) + 1))
        assert Recording(self._folders).settled(served).view.events == view.events
        ids, earlier = ([event["id"] for event in each] for each in (view.events, self.events))
        if set(earlier) <= set(ids):
            assert ids[: len(earlier)] == earlier
        if self._before:  # The slow work may still be busy with it.
            assert repr(self._before[0]) == self._before[1]
        self.events, self._before = view.events, (view.session, repr(view.session))


def feed(files, dice, pieces):
    """Writes the files in random pieces, which may end anywhere in a line. No file is ahead of the first."""
    follower, written = Follower(dice), dict.fromkeys(files, 0)
    for piece in range(1, pieces + 1):
        for path, content in files.items():
            if piece == pieces or dice.random() < 0.7 or not any(written.values()):
                end = (
                    len(content) if piece == pieces else int(len(content) * (piece - dice.random()) / pieces)
                )
                line_end = content.find(b"\n", end)
                end = end if line_end < 0 else dice.choice([end, line_end, line_end + 1, line_end + 1])
                end = max(end, written[path], content.find(b"\n") + 1)
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as file:
                    written[path] += file.write(content[written[path] : end])
        follower.look()
    follower.finish()
    return follower


def taken_away(*paths):
    files = {path: path.read_bytes() for path in paths}
    for path in paths:
        path.unlink()
    return files


def claude_records(dice, name, steps, start=0):
    """Failures and fixes, pauses, rewinds, clearings, trims and answers of several lines."""
    clock, written = count(start, 2), []

    def add(each):
        written.append({"parentUuid": written[-1]["uuid"] if written else None} | each)

    add(user(f"Do {name}", next(clock)))
    for step in range(steps):
        tool, arguments, result, failed = dice.choice(
            [
                ("Bash", {"command": "pytest"}, "Exit code 1\n1 failed in 1s", True),
                ("Bash", {"command": "pytest"}, "2 passed in 1s", False),
                ("Edit", {"file_path": "a.py"}, "Done", False),
                ("Read", {"file_path": "a.py"}, "1\tone", False),
            ]
        )
        if name == MAIN and step in (2, 5):
            tool, arguments, result = "Agent", {"prompt": f"Do {'ba'[step == 5]}"}, "Seen."
        call, at = f"{name}-call-{step}", next(clock)
        usage = {dice.choice(["cache_read_input_tokens", "cache_creation_input_tokens"]): 20_000 + step}
        add(answer(f"{name}-{step}", at, content=[{"type": "text", "text": "Next"}], usage=usage))
        use = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        add(answer(f"{name}-{step}", at, output=99, content=[use], usage=usage))
        add(
            user(
                [{"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}], at + 1
            )
        )
        match dice.randrange(10):
            case 0:
                add(user("Not so", next(clock), parentUuid=dice.choice(written)["uuid"]))
            case 1:
                add(record("system", next(clock), subtype="api_error"))
            case 2:
                add(
                    record(
                        "attachment", next(clock), attachment={"type": "tool_results_cut", "callIds": [call]}
                    )
                )
            case 3:
                copied = written[-3:]
                add(record("system", next(clock), subtype="compact_boundary"))
                for each in copied:
                    add(each | {"uuid": f"copy-{each['uuid']}", "message": each["message"] | {"usage": None}})
    return written


@pytest.mark.parametrize("seed", SEEDS)
def test_transcripts_with_subagents_a_fork_and_a_chore(seed):
    dice = random.Random(seed)
    main, first, second = (claude_records(dice, *each) for each in ((MAIN, 20), ("b", 6, 7), ("a", 6, 15)))
    noted = [
        record(
            "progress",
            9,
            parentToolUseID=f"{MAIN}-call-2",
            data={"type": "agent_progress", "agentId": "b", "message": each},
        )
        for each in first[: 8 * (seed % 2)]
    ]
    files = taken_away(
        transcript("a1", *main[:9], *noted, *main[9:], record("custom-title", customTitle="Named")),
        transcript("a1", *first, agent="b"),
        transcript("a1", *main[1:4], *second, agent="a"),
        transcript("a1", answer("summary", 21), agent="acompact-1"),
    )
    follower = feed(files, dice, pieces=25)
    assert {event["agent"] for event in follower.events} == {MAIN, "a", "b"}
    assert any((event.get("failure") or {}).get("outcome") == "fixed" for event in follower.events)


def test_a_transcript_that_is_cut_short_replaced_or_rewritten_in_place():
    records = claude_records(random.Random(1), MAIN, 12)
    path, follower = transcript("a1", *records), Follower(random.Random(1))
    whole, text = len(follower.finish()), path.read_text()
    path.write_text(text[: len(text) // 2])
    assert len(follower.finish()) < whole
    path.write_text(text)
    assert len(follower.finish()) == whole
    path.write_text(text.replace("Do main", "Do more"))
    assert follower.finish()[0]["text"] == "Do more"
    path.with_suffix(".new").write_text(text + lines(user("On", 900)))
    path.with_suffix(".new").replace(path)
    assert [follower.finish()[at]["text"] for at in (0, -1)] == ["Do main", "On"]


@pytest.mark.parametrize("seed", SEEDS)
def test_rollouts_with_a_subagent(seed):
    dice = random.Random(seed)

    def turns(order, number):
        for turn in range(number):
            name, code = f"{order}-{turn}", dice.randrange(2)
            yield from rollouts.turn(order + turn)
            yield rollouts.call(name, "exec_command", cmd="pytest")
            yield rollouts.recorded(name, 5000 + turn)
            yield rollouts.output(name, rollouts.exited("1 failed" if code else "1 passed", code))
            yield dice.choice(
                [
                    ("compacted", {}),
                    rollouts.event("thread_rolled_back", num_turns=1),
                    rollouts.event("error", message="No"),
                ]
            )
            yield rollouts.event("task_complete", last_agent_message="Done")

    spawn = (
        rollouts.call("s", "spawn_agent", message="Look"),
        rollouts.output("s", json.dumps({"agent_id": rollouts.uuid(50)})),
    )
    main = rollouts.write(rollouts.meta(), *turns(1, 2), *spawn, *turns(10, 5))
    child = rollouts.write(
        rollouts.meta(50, source=rollouts.spawned_by(1)), *turns(50, 3), at=rollouts.START + 3
    )
    events = feed(taken_away(main, child), dice, pieces=25).events
    assert [event["run_state"] for event in events if event.get("child")] in (["completed"], ["failed"])


class OpenCodeWriter:
    """Writes rows as the host does: first unfinished, later whole."""

    def __init__(self, db, version, follower):
        self._db, self._version, self._follower, self._clock = db, version, follower, count(10**12)

    def put(self, table, **row):
        with self._db:
            put_row(self._db, table, time_updated=next(self._clock), **row)
        self._follower()

    def session(self, name, at, parent=None, **more):
        row = {"id": name, "parent_id": parent, "directory": "/p/shop", "title": name, "version": ""}
        self.put("session_v2" if self._version == 2 else "session", time_created=at, **row, **more)

    def message(self, session, number, message, is_new=True):
        name = f"{session}-{number:04}"
        if self._version == 2:
            row = {"id": name, "session_id": session, "seq": number, "type": message["type"]}
            row["time_created"] = message["time"]["created"]
            if is_new and "content" in message:
                self.put("session_message", data=message | {"content": [], "tokens": None}, **row)
            self.put("session_message", data=message, **row)
            return
        info = message["info"]
        row = {"session_id": session, "time_created": info["time"]["created"]}
        if is_new:
            self.put(
                "message",
                id=name,
                data=info | {"tokens": {}, "time": {"created": row["time_created"]}},
                **row,
            )
        for index, part in enumerate(message["parts"]):
            if is_new and "state" in part:
                running = part | {"state": {"status": "running", "input": part["state"].get("input")}}
                self.put("part", id=f"{name}-{index:03}", message_id=name, data=running, **row)
            self.put("part", id=f"{name}-{index:03}", message_id=name, data=part, **row)
        self.put("message", id=name, data=info, **row)


def opencode_step(version, at, tool, arguments, status="completed", pruned=None, **metadata):
    times = {"start": (NOON + at) * 1000, "compacted": pruned and (NOON + pruned) * 1000}
    state = {"status": status, "input": arguments, "output": f"at {at}", "metadata": metadata, "time": times}
    if version == 1:
        return opencode_answer(
            at, parts=[{"type": "tool", "tool": tool, "callID": f"c{at % 7}", "state": state}]
        )
    item = {"type": "tool", "id": f"c{at % 7}", "name": tool, "time": {"created": times["start"]}}
    return v2.answer(at, item | {"state": state | {"content": [{"type": "text", "text": f"at {at}"}]}})


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("seed", SEEDS[:2])
def test_a_database_in_which_old_rows_change_and_go(seed, version):
    dice, start = random.Random(seed), int(NOON * 1000)
    follower, prompt = Follower(dice), opencode_prompt if version == 1 else v2.prompt
    with closing(opencode_database(Path.home(), version)) as db:
        write = OpenCodeWriter(db, version, lambda: dice.random() < 0.6 and follower.look())
        write.session("main", start)
        for at in range(12):
            step = opencode_step(version, at, "bash", {"command": "pytest"}, exit=dice.randrange(2))
            write.message("main", at, prompt("Go on", at) if at % 5 == 0 else step)
            if at % 5 == 4:
                old = opencode_step(version, at - 3, "bash", {"command": "pytest"}, pruned=at + 0.7, exit=1)
                write.message("main", at - 3, old, is_new=False)
                follower.finish()
        tool, task = "task" if version == 1 else "subagent", {"description": "child"}
        named = {"sessionId": "child"} if version == 1 else {}
        write.message("main", 12, opencode_step(version, 12, tool, task, "running", **named))
        follower.finish()
        write.session("child", start + 12_500, "main")
        write.message("child", 0, opencode_step(version, 13, "read", {"filePath": "a.py"}))
        assert [e["run_state"] for e in follower.finish() if e.get("child") == "child"] == ["lost"]
        write.message("main", 12, opencode_step(version, 12, tool, task, sessionID="child"), is_new=False)
        write.message("main", 14, opencode_step(version, 14, "read", {"filePath": "b.py"}))
        whole = len(follower.finish())
        if version == 2:
            write.session("main", start, revert={"messageID": "main-0014"})
            assert follower.finish()[-1]["cause"] == "rewind"
            write.session("main", start, revert=None)
        with db:
            db.execute(
                f"DELETE FROM {'session_message' if version == 2 else 'message'} WHERE id = 'main-0014'"
            )
        assert len(follower.finish()) == whole - 2


@pytest.mark.parametrize("seed", SEEDS)
def test_posts_that_add_and_replace_events(seed):
    dice, posts = random.Random(seed), Posts(Folders.of_user())
    follower = Follower(dice)
    for step in range(30):
        number = step if dice.random() < 0.6 else dice.randrange(step + 1)
        # Most often an id keeps its type and its agent.
        own = random.Random(number if dice.random() < 0.8 else -step)
        call = {
            "type": "call",
            "tool": "sh",
            "kind": "command",
            "target": "pytest",
            "exit_code": dice.randrange(2),
        }
        request = {"type": "request", "model": "claude-sonnet-4-5", "usage": {"input": step}}
        task = {"type": "call", "tool": "task", "child": "other", "state": dice.choice(["running", "ok"])}
        event = own.choice([call, call, request, task]) | {"agent": own.choice([MAIN, "helper"])}
        event |= {"id": f"e{number}", "at": NOON + number - dice.randrange(3)}
        posts.add(parse(json.dumps({"session": "s", "events": [event]}).encode()))
        follower.check(*posts.listing(), *Posts(Folders.of_user()).listing()[0].load())


@pytest.mark.parametrize("host", OF_HOSTS, ids=lambda host: host.title)
def test_a_step_in_a_long_session_reads_and_makes_only_what_is_new(host, monkeypatch):
    session, recording, counts = host(Path.home()), Recording(Folders.of_user()), Counter()

    def counted(module, name, size):
        function = getattr(module, name)

        def counting(*arguments):
            result = function(*arguments)
            counts[name] += size(arguments, result)
            return result

        monkeypatch.setattr(module, name, counting)

    counted(os, "pread", lambda _, block: len(block))
    for module in (storage, stored_v2):
        counted(module, "decode_json", lambda arguments, _: len(arguments[1]))
    counted(recording_module, "event_of", lambda *_: 1)
    session.grow(780)
    served = listed_entry(listed()[0])
    counts.clear()
    recording.settled(served)
    assert counts.pop("event_of") == 780 and counts.total() > 400_000
    # Through the start of a subagent, which the index does not know of.
    for _ in range(14):
        call = session.grow(2)
        counts.clear()
        assert recording.latest(served).rows[-1].event["id"] == call
        assert counts.pop("event_of") <= 4 and counts.total() < 12_000
    assert len(recording.latest(served).session.agents) == 2


def test_a_trim_and_a_fold_that_only_the_store_knows_of_catch_up():
    steps = [opencode_step(1, at, "read", {"filePath": "a.py"}) for at in (1, 2, 3)]
    histories.opencode_database(histories.opencode_session("ses_a", *steps))
    follower = Follower(random.Random(0))
    assert len(follower.finish()) == 6
    first, second, _ = map(result_key, load(listed()[0]).each(ToolCall))
    with closing(Store(Folders.of_user().database)) as store, store.transaction():
        store.trims.add("ses_a", Trim(first, "Gone", "", 100))
        sent = SentRequest(
            "r", NOON + 3, "", "anthropic", SONNET, Usage(100), Carried(), newly_trimmed=(first,)
        )
        store.requests.add(LiveSession("ses_a", "opencode", "/p/shop"), sent)
        store.decisions.add("ses_a", Decision(second, Form.FOLDED, "a.py", None, [], 70))
        store.decisions.mark_delivered("ses_a", [second], SONNET)
    later = follower.finish()
    assert (later[3]["fold"]["chars_saved"], later[6]["trim"]["results"]) == (70, 1)


def test_a_new_event_does_not_wait_for_the_slow_work(monkeypatch):
    session, recording = Transcript(Path.home()), Recording(Folders.of_user())
    session.grow(16)
    served, marks, facts_of = listed_entry(listed()[0]), [], recording_module.facts_of

    def while_a_test_fails(*arguments):
        call = session.grow(2)
        marks.append((call, recording.latest(served).rows[-1].event))
        return facts_of(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(recording_module, "facts_of", while_a_test_fails)
        assert len(recording.settled(served).view.events) == 16
    [(call, mark)] = marks
    assert (mark["id"], mark["outcome"], mark["failure"]) == (call, "failed", None)
    assert recording.settled(served).view.events[-1]["failure"]["outcome"] == "open"


def test_long_sessions_that_nobody_watches_make_room_for_the_next(monkeypatch):
    monkeypatch.setattr(session_cache, "_MOST_EVENTS", 50)
    for _ in range(3):
        Transcript(Path.home()).grow(20)
    cache, kept = session_cache.SessionCache(Folders.of_user()), []
    for served in map(listed_entry, listed()):
        cache.of(served).settled(served)
        kept.append(weakref.ref(cache.of(served)))
    assert [bool(each()) for each in kept] == [False, True, True]


def test_a_client_that_takes_drafts_ends_with_the_whole_events_also_after_it_resumes(sandbox):
    session, held = Transcript(Path.home()), {}
    session.grow(1100)
    server = Server(sandbox)

    def take(receive):
        held.update((event["seq"], event) for event in receive()["items"])

    with streaming(drafts=1) as receive:
        assert receive() == {"type": "start", "seq": 1100}
        take(receive)
        drafts = list(held.values())
        while any("draft" in event for event in held.values()):
            take(receive)
    assert list(held.values()) == events(limit=2000)
    assert all(draft.pop("draft") and draft.items() < held[draft["seq"]].items() for draft in drafts)

    with streaming(drafts=1) as receive:  # The events are made by now, and drafts still come first.
        assert receive()["type"] == "start"
        held.clear()
        take(receive)
        whole = [event for event in held.values() if "draft" not in event]
        assert len(held) == 1100 > 10 * len(whole)
        assert (
            [event for event in events(limit=2000) if event.get("failure")]
            == [event for event in whole if event.get("failure")]
            != []
        )
        while any("draft" in event for event in held.values()):
            take(receive)
    assert list(held.values()) == events(limit=2000)

    server.kill()
    session.grow(200)
    server.start()
    with streaming(drafts=1, after=1100) as receive:
        assert receive() == {"type": "start", "seq": 1300}
        whole = events(limit=2000)
        assert whole[:1100] != list(held.values())  # A failure has been fixed.
        while list(held.values()) != whole:
            take(receive)


@pytest.mark.thorough
def test_real_transcripts(corpus):  # noqa: F811
    """Each with subagents, and some without."""
    mains = sorted(
        path for path in corpus.glob("claude-code/*/*.jsonl") if not path.name.startswith("agent-")
    )
    chosen = [path for at, path in enumerate(mains) if path.with_suffix("").exists() or at % 6 == 0]
    assert len(chosen) > 5
    for seed, main in enumerate(chosen):
        paths, folder = [main, *main.with_suffix("").rglob("*.jsonl")], Path.home() / ".claude/projects/p"
        fed_apart({folder / path.relative_to(main.parent): path.read_bytes() for path in paths}, seed)


@pytest.mark.thorough
def test_real_rollouts(codex_corpus):  # noqa: F811
    paths = sorted(codex_corpus.rglob("*.jsonl"))[::4]
    assert paths
    for seed, path in enumerate(paths):
        fed_apart({Path.home() / f".codex/sessions/rollout-{path.name}": path.read_bytes()}, seed)


def fed_apart(files, seed):
    assert feed(files, random.Random(seed), pieces=8).events
    taken_away(*files)
    Folders.of_user().history.unlink()


@pytest.mark.thorough
def test_real_opencode_sessions(corpus):  # noqa: F811
    dice, paths = random.Random(0), sorted(corpus.glob("opencode/*/*.json"))[::5]
    assert paths
    with closing(opencode_database(Path.home(), 1)) as db:
        for path in paths:
            export, watch = json.loads(path.read_text()), []
            name = export["info"]["id"]

            def look(name=name, watch=watch, chance=0.05):
                if dice.random() < chance and (entries := [each for each in listed() if each.id == name]):
                    watch[:] = watch or [Watch(entries[0])]
                    watch[0].relist(entries[0])
                    assert watch[0].read() == load(entries[0])

            write = OpenCodeWriter(db, 1, look)
            write.session(name, export["info"]["time"]["created"])
            for number, message in enumerate(export["messages"]):
                write.message(name, number, message)
            look(chance=1)
            assert watch
