"""Skims a rollout for its usage, decoding only the few records that tell of it."""

import re
from pathlib import Path

from msgspec import Struct, msgpack, structs

from inrun.hosts.codex import NAME
from inrun.hosts.codex.counting import Counter, limit_readings
from inrun.hosts.codex.records import Meta, Record, Rollout, agent_started_by, object_in, typed_in
from inrun.hosts.fields import string
from inrun.hosts.jsonl import Bookmark
from inrun.trace import MAIN
from inrun.trace.digest import Billed, Compaction, Digest, Run
from inrun.trace.extras import extra

# Of the limits' readings in each such span, only the newest are kept.
_SPAN_SECONDS = 300
_UUID_CHARS = 36
_NAME = re.compile(r"rollout-[\dT-]{20}[\da-f-]{36}\.jsonl(?:\.zst)?")
# A fifth of all lines.
_ONLY_FOR_DISPLAY = frozenset({"AgentMessage", "exec_command_end", "patch_apply_end", "CommandExecution"})
_CALLED_BY_A_SCRIPT = re.compile(rb"tools\.(\w+)")
# An agent uses a skill by reading this file.
_SKILL_FILE = b"/SKILL.md"


class _State(Struct):
    counter: Counter
    spawning: set[str] = set()
    # Whether, in this turn, the last request called no tool; and whether nothing has followed a compaction.
    may_be_a_summary: bool = False
    just_compacted: bool = False


def skim(
    path: Path, digest: Digest | None = None, bookmark: Bookmark | None = None
) -> tuple[Digest, Bookmark | None]:
    """Can go on from an earlier result, and raises RewrittenError if the file no longer starts that way."""
    skimmer, rollout = Skimmer(path, digest), Rollout(path, bookmark)
    digest = skimmer.digest
    # A torn line may lack only its newline. The next skim meets it again, which changes nothing.
    rollout.read(skimmer.add, digest.ended)
    digest.bad_lines += rollout.bad_lines
    digest.skim_state = msgpack.encode(skimmer.state)
    return digest, rollout.bookmark


def _extra_of(tool: str, namespace: str) -> str:
    prefix, _, server = namespace.partition("__")
    return extra("mcp", server.partition("__")[0]) if prefix == "mcp" else extra("tool", tool)


class Skimmer:
    def __init__(self, path: Path, digest: Digest | None = None) -> None:
        self._name = path.name
        # The name ends in the thread's id, which stands in if the first line is damaged.
        self.digest = digest or Digest(NAME, session=path.name.partition(".jsonl")[0][-_UUID_CHARS:])
        self.state = (
            msgpack.decode(digest.skim_state, type=_State) if digest else _State(Counter(self.digest.session))
        )

    def add(self, record: Record) -> None:
        digest, state, kind = self.digest, self.state, record.kind
        if kind in _ONLY_FOR_DISPLAY:
            return
        if kind == "session_meta" and not state.counter.has_meta:
            self._begin(record.payload(Meta), record.at)
        for request in state.counter.add(record):
            self._add_request(request)
        if kind in ("user_message", "UserMessage"):
            digest.first_prompt = digest.first_prompt or typed_in(record)
            state.just_compacted = False
        if state.counter.is_replaying:
            return
        if record.is_from_the_model or kind in ("message", "token_usage_record") or kind.endswith("_output"):
            digest.started = digest.started or record.at
            if record.at > digest.ended:
                digest.ended = record.at
        if record.is_call:
            self._add_call(record)
        elif kind == "token_count":
            self._add_limits(record)
        elif kind == "SubAgentActivity" or (state.spawning and str(record.head.call_id) in state.spawning):
            self._add_run(record)
        elif kind == "web_search_call":
            digest.used.add(extra("tool", "web_search"))
        elif kind == "compacted":
            self._add_compaction(record.at)
        elif kind == "thread_name_updated":
            digest.title = string(record.fields(), "thread_name")
        elif kind == "task_started":
            state.may_be_a_summary = state.just_compacted = False
        elif kind == "task_complete" and state.just_compacted:
            # Only `/compact` makes a turn that ends with one.
            digest.compactions[-1] = structs.replace(digest.compactions[-1], automatic=False)
        elif record.head.usage and kind != "token_usage_record":
            digest.unknown.add(kind)

    def _begin(self, meta: Meta, at: float) -> None:
        digest = self.digest
        if _NAME.fullmatch(self._name) and meta.id not in self._name:
            # Its own first line is lost. This is the next, with which a copy of its parent's history begins.
            meta = structs.replace(meta, id=digest.session, forked_from_id=meta.id, history_base=None)
        self.state.counter.begin(meta, at)
        digest.session, digest.project, digest.opened = meta.id, meta.cwd, at
        digest.parent, digest.subagent = meta.parent, meta.parent is not None
        digest.repository_id = meta.repository_id

    def _add_request(self, request: Billed) -> None:
        self.digest.requests.append(request)
        self.digest.started = self.digest.started or request.at
        self.digest.ended = max(self.digest.ended, request.at)
        self.state.may_be_a_summary, self.state.just_compacted = not request.calls_tools, False
        for run in self.digest.runs:
            run.request = run.request or request.id

    def _add_call(self, call: Record) -> None:
        name = str(call.head.name or call.kind.removesuffix("_call"))
        used = self.digest.used
        used.add(_extra_of(name, str(call.head.namespace or name)))
        if name == "exec":
            inner = map(bytes.decode, _CALLED_BY_A_SCRIPT.findall(call.text))
            used.update(_extra_of(each, each) for each in inner)
        if _SKILL_FILE in call.text:
            used.add(extra("tool", "skills"))
        if name == "spawn_agent":
            self.digest.delegates = True
            self.state.spawning.add(str(call.head.call_id))
        elif name == "send_input":
            agent = string(object_in(string(call.fields(), "arguments")), "target")
            runs = {run.call: run.agent for run in self.digest.runs}
            if agent in runs.values() and str(call.head.call_id) not in runs:
                self.digest.runs.append(Run("", str(call.head.call_id), agent))

    def _add_run(self, record: Record) -> None:
        digest, (call, agent) = self.digest, agent_started_by(record)
        if agent and all(run.agent != agent for run in digest.runs):
            is_billed = digest.requests and not self.state.counter.answered_at
            digest.runs.append(Run(digest.requests[-1].id if is_billed else "", call, agent))
            digest.delegates = True
        if record.kind == "function_call_output":
            self.state.spawning.discard(call)

    def _add_compaction(self, at: float) -> None:
        if self.state.may_be_a_summary:
            self.digest.requests[-1].side = True
        if all(each.at != at for each in self.digest.compactions):
            self.digest.compactions.append(Compaction(MAIN, at, automatic=True))
        self.state.may_be_a_summary, self.state.just_compacted = False, True

    def _add_limits(self, token_count: Record) -> None:
        if new := limit_readings(token_count):
            kept = self.digest.limits
            while kept and kept[-1].read_at // _SPAN_SECONDS == token_count.at // _SPAN_SECONDS:
                kept.pop()
            kept += new
