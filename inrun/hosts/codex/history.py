"""Reads a Codex session from its rollouts: one for the main agent, and one for each subagent."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from inrun.hosts.codex import NAME, calls
from inrun.hosts.codex.code_mode import (
    SCRIPT_TOOLS,
    USUAL_OUTPUT_TOKENS,
    as_sent,
    dissolve,
    note_if_a_failed_patch,
    share_output,
)
from inrun.hosts.codex.delegations import Ending, delegations_of
from inrun.hosts.codex.digest import Skimmer
from inrun.hosts.codex.records import Meta, Record, Rollout, text_of, typed_in
from inrun.hosts.fields import field, string
from inrun.hosts.jsonl import Bookmark, Growth
from inrun.hosts.unanswered import close_unanswered
from inrun.trace import MAIN, Agent, Failure, Moment, Prompt, Removal, Request, Session, ToolCall, Usage
from inrun.trace.digest import Billed


class SessionReader:
    """Each `read` takes the lines that were added since the last, or raises RewrittenError."""

    def __init__(self, session_id: str) -> None:
        self._id = session_id
        self._threads: dict[Path, _Thread] = {}

    def read(self, files: Sequence[Path]) -> Session | None:
        self._threads = {path: self._threads.get(path) or _Thread(path) for path in files}
        for thread in self._threads.values():
            thread.read_on()
        return _session_of(self._id, self._threads.values())


def _session_of(session_id: str, rollouts: Iterable["_Thread"]) -> Session | None:
    threads: dict[str, _Thread] = {}
    for thread in rollouts:
        # A thread may be there twice, as when it is being compressed or was copied to the archive.
        known = threads.get(thread.digest.session)
        if not known or len(thread.agent.moments) > len(known.agent.moments):
            threads[thread.digest.session] = thread
    if not (main := threads.pop(session_id, None)):
        return None
    for name, thread in threads.items():
        thread.agent.id = name
    endings = {name: thread.endings for name, thread in threads.items()}
    everyone = [main, *threads.values()]
    session = Session(
        id=session_id,
        host=NAME,
        project=main.digest.project,
        version=main.meta.cli_version,
        title=main.title,
        agents=[thread.agent for thread in everyone],
        delegations=[run for each in everyone for run in delegations_of(each.agent, each.agent_of, endings)],
        bad_lines=sum(thread.bad_lines for thread in everyone),
    )
    close_unanswered(session)
    return session


class _Thread:
    """One rollout. Usage comes after an answer's calls, so a request is placed first and filled in later."""

    def __init__(self, path: Path) -> None:
        self._path, self._growth, self._skimmer = path, Growth(path), Skimmer(path)
        self._bookmark: Bookmark | None = None
        self._at, self.bad_lines = 0.0, 0
        self.digest, self._counter = self._skimmer.digest, self._skimmer.state.counter
        self.agent, self.meta, self.title = Agent(id=MAIN), Meta(""), ""
        self.endings: list[Ending] = []
        # A subagent's id, by its path and by the calls that gave it work.
        self.agent_of: dict[str, str] = {}
        # As the lines tell them, before hindsight.
        self._agent_of: dict[str, str] = {}
        self._moments: list[Moment] = []
        self._folder, self._output_tokens, self._step = "", USUAL_OUTPUT_TOKENS, 0
        self._unbilled: list[Request] = []
        self._billed: list[tuple[Request, Billed]] = []
        self._calls: dict[str, ToolCall] = {}
        self._processes: dict[str, ToolCall] = {}
        # The calls of the script that is running. None if there is no such script.
        self._inner: list[ToolCall] | None = None
        self._dissolved: set[str] = set()
        self._error = ""

    def read_on(self) -> None:
        if not self._growth.has_news():
            return
        rollout = Rollout(self._path, self._bookmark)
        rollout.read(self._add, self._at)
        self._bookmark, self._at = rollout.bookmark, rollout.at
        self._growth.is_final = rollout.took_a_torn_line or not rollout.bookmark
        self.bad_lines += rollout.bad_lines
        self._finish()

    def _add(self, record: Record) -> None:
        counter = self._counter
        was_answering, had_an_answer, known = (
            counter.is_answering,
            counter.answered_at,
            len(self.digest.requests),
        )
        self._skimmer.add(record)
        self._bill(self.digest.requests[known:], bool(had_an_answer))
        if record.kind == "session_meta" and not self.meta.id:
            self.meta = record.payload(Meta)
            self._folder = self.meta.cwd
        # What a subagent was given of its parent's history is in the session already.
        if counter.is_replaying and self.digest.subagent:
            return
        if record.is_from_the_model:
            if not was_answering or not self._unbilled:
                self._unbilled.append(self._new_request(record.at))
            self._add_to_answer(record, self._unbilled[-1])
        elif record.kind.endswith("_output"):
            self._add_output(record)
        else:
            self._add_event(record)

    def _new_request(self, at: float) -> Request:
        self._step += 1
        counter = self._counter
        request = Request(
            id=f"{counter.thread}-unbilled-{self._step}",
            at=at,
            model=counter.model,
            provider=counter.provider,
            usage=Usage(),
            inherited=counter.is_replaying,
            branch=string(self.meta.git, "branch"),
        )
        self._moments.append(request)
        return request

    def _bill(self, new: Sequence[Billed], had_an_answer: bool) -> None:
        if new:
            answers = self._unbilled[-len(new) :] if had_an_answer else []
            answers += [self._new_request(billed.at) for billed in new[len(answers) :]]
            self._billed += zip(answers, new, strict=True)
            self._unbilled = []

    def _add_to_answer(self, record: Record, request: Request) -> None:
        fields = record.fields()
        if record.kind == "reasoning":
            request.thinking_chars += max(1, len(text_of(field(fields, "summary"))))
        elif record.kind == "message":
            request.text = "\n\n".join(filter(None, [request.text, text_of(field(fields, "content"))]))
        else:
            call = calls.started_call(fields, self._folder)
            self._add_call(call, record.at)
            if call.tool == "exec" and self._inner is None:
                self._inner = []

    def _add_call(self, call: ToolCall, at: float) -> None:
        call.id = call.id or f"{self._counter.thread}-call-{len(self._calls)}"
        call.step, call.at, call.ended = self._step, at, None if call.state == "running" else at
        self._calls[call.id] = call
        self._moments.append(call)

    def _add_output(self, record: Record) -> None:
        fields, at = record.fields(), record.at
        if not (call := self._calls.get(string(fields, "call_id"))):
            return
        output, call.ended = text_of(field(fields, "output")), at
        if call.tool in SCRIPT_TOOLS and self._inner is not None:
            most_tokens = min(self._output_tokens, record.token_limit or self._output_tokens)
            calls.finish_call(call, as_sent(output, max(1, most_tokens)))
            note_if_a_failed_patch(call, self._folder)
            if dissolve(call, self._inner, share_output(call, self._inner)):
                self._dissolved.add(call.id)
            self._inner = [] if output.startswith("Script running") else None
            return
        calls.finish_call(call, output)
        if call.tool == "write_stdin":
            self._follow_process(call)
        elif call.kind == "command" and (process := calls.process_left_running(call)):
            self._processes[process] = call

    def _follow_process(self, poll: ToolCall) -> None:
        """A slow command is the call that saw it end, which has its exit code and its last words."""
        process = str(field(poll.input, "session_id"))
        if poll.exit_code is not None and (start := self._processes.pop(process, None)):
            poll.kind, poll.target, poll.workdir, start.kind = "command", start.target, start.workdir, "other"

    def _add_event(self, record: Record) -> None:
        moments, at = self._moments, record.at
        match record.kind:
            case "message" | "agent_message" if text := text_of(field(record.fields(), "content")):
                moments.append(Prompt(at, text, typed=False))
            case "user_message" | "UserMessage" if text := typed_in(record):
                # The event follows the message, which may also name the images that came with it.
                if moments and isinstance(last := moments[-1], Prompt) and text in last.text:
                    moments.pop()
                moments.append(Prompt(at, text))
            case "turn_context":
                fields = record.fields()
                self._folder = string(fields, "cwd") or self._folder
                policy = field(fields, "truncation_policy")
                if string(policy, "mode") == "tokens" and isinstance(limit := field(policy, "limit"), int):
                    self._output_tokens = max(1, limit)
            case "CommandExecution" | "FileChange" | "patch_apply_end":
                self._add_item(record)
            case "SubAgentActivity":
                fields = record.fields()
                for name in filter(None, (string(fields, "id"), string(fields, "agent_path"))):
                    self._agent_of[name] = string(fields, "agent_thread_id")
            case "compacted":
                moments.append(Removal(at, "compaction"))
            case "thread_rolled_back" if isinstance(turns := field(record.fields(), "num_turns"), int):
                self._roll_back(turns, at)
            case "thread_name_updated":
                self.title = string(record.fields(), "thread_name")
            case "task_started":
                self._unbilled, self._error = [], ""
            case "error":
                self._fail(string(record.fields(), "message"), at)
            case "task_complete" | "turn_aborted":
                self._end_turn(record)

    def _add_item(self, record: Record) -> None:
        item = record.fields()
        if call := self._calls.get(string(item, "call_id") or string(item, "id")):
            calls.note_changes(call, item, self._folder)
        elif self._inner is not None:
            call = calls.inner_call(item, self._folder)
            self._inner.append(call)
            self._add_call(call, record.at)

    def _roll_back(self, turns: int, at: float) -> None:
        moments = self._moments
        starts = [index for index, each in enumerate(moments) if isinstance(each, Prompt) and each.typed]
        if turns > 0 and starts:
            undone = tuple(each.id for each in moments[starts[-turns:][0] :] if isinstance(each, ToolCall))
            moments.append(Removal(at, "rewind", undone, automatic=False))

    def _fail(self, message: str, at: float) -> None:
        if message and message != self._error:
            self._error = message
            self._moments.append(Failure(at, message))

    def _end_turn(self, record: Record) -> None:
        fields, at = record.fields(), record.at
        self._fail(string(field(fields, "error"), "message"), at)
        answer = string(fields, "last_agent_message")
        if record.kind == "turn_aborted":
            self._moments.append(Failure(at, string(fields, "reason"), by_user=True))
            self.endings.append(Ending(at, "stopped", ""))
        elif self._error and not answer:
            self.endings.append(Ending(at, "failed", self._error))
        else:
            self.endings.append(Ending(at, "completed", answer))

    def _finish(self) -> None:
        """Takes over what the skim settles only in hindsight."""
        for request, billed in self._billed:
            request.id, request.model, request.usage = billed.id, billed.model, billed.usage
            request.side, request.charges = billed.side, billed.charges
        del self._billed[:-1]  # Only the last can still turn out to be a summary.
        self.agent_of = self._agent_of | {run.call: run.agent for run in self.digest.runs}
        asked_for = {each.at for each in self.digest.compactions if not each.automatic}
        self.agent.moments = [
            Removal(each.at, "compaction", automatic=False)
            if type(each) is Removal and each.at in asked_for
            else each
            for each in self._moments
            if not (type(each) is ToolCall and each.id in self._dissolved)
        ]
