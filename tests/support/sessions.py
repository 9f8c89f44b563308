"""Writes a recorded session as the conversation itself, with the usage that a provider would report.

    talk = Conversation().user("Fix it").read("/p/a.py", tokens=3000).wait(600).answer("Done")
    session = talk.session()

Each call is made by a request of its own, and its result is first carried by the next one.
"""

from typing import Any, Self

from inrun.prices import Price
from inrun.trace import (
    MAIN,
    Agent,
    CallKind,
    Delegation,
    FileLines,
    Prompt,
    Removal,
    Request,
    Session,
    ToolCall,
    Usage,
)

MODEL = "claude-sonnet-4-5"
PRICE = Price(input=3e-6, output=15e-6, cache_read=0.3e-6, cache_write=3.75e-6, cache_write_1h=6e-6)
START = 1_760_000_000


def priced(request: Request) -> Price | None:
    return PRICE if request.model.startswith("claude") else None


def dearly_priced(request: Request) -> Price:
    """A hundred times `PRICE`, so that a short conversation wastes a sum that gets advice."""
    return Price(input=3e-4, output=15e-4, cache_read=0.3e-4, cache_write=3.75e-4, cache_write_1h=6e-4)


class Conversation:
    """One agent. A `cache_life` of 0 is a provider without a cache."""

    def __init__(
        self,
        agent: str = MAIN,
        *,
        prefix: int = 10_000,
        model: str = MODEL,
        provider: str = "anthropic",
        cache_life: int = 300,
        chars_per_token: int = 4,
    ) -> None:
        self.agent = Agent(id=agent)
        self.now: float = START
        self._prefix, self._model, self._provider = prefix, model, provider
        self._cache_life, self._chars_per_token = cache_life, chars_per_token
        self._context: list[tuple[object, int]] = []
        self._cached, self._cached_at = 0, self.now
        self._step = 0
        self._subagents: list[Agent] = []
        self._delegations: list[Delegation] = []

    def user(self, text: str = "Go on", *, typed: bool = True) -> Self:
        return self._add(Prompt(self.now, text, typed), len(text) // self._chars_per_token)

    def answer(self, text: str = "Done", *, output: int = 50, reasoning: int = 0) -> Self:
        self.now += 5
        self._step += 1
        prompt = self._tokens_before(len(self._context))
        read = self._cached if self.now - self._cached_at <= self._cache_life else 0
        written = prompt - read if self._cache_life else 0
        hourly = written if self._cache_life > 300 else 0
        self._cached, self._cached_at = prompt, self.now
        usage = Usage(prompt - read - written, output, read, written, hourly, reasoning)
        return self._add(self._request(usage, text=text), output + reasoning)

    def call(self, tool: str, kind: CallKind, target: str = "", tokens: int = 100, **fields: Any) -> Self:
        """`fields` are those of `ToolCall`. A given `result` sets the size."""
        self.answer("")
        fields = {"result": "x" * tokens * self._chars_per_token, "state": "ok", **fields}
        call_id = f"{self.agent.id}-call-{self._step}"
        call = ToolCall(
            id=call_id, tool=tool, kind=kind, target=target, step=self._step, at=self.now, ended=self.now
        )
        for name, value in fields.items():
            setattr(call, name, value)
        return self._add(call, len(call.result) // self._chars_per_token)

    def read(self, path: str, tokens: int = 1000, *, lines: list[str] | None = None, start: int = 1) -> Self:
        if lines is None:
            return self.call("Read", "read", path, tokens)
        result = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, start))
        return self.call("Read", "read", path, result=result, lines=FileLines(start, lines))

    def run(self, command: str, tokens: int = 100, *, exit_code: int = 0) -> Self:
        state = "failed" if exit_code else "ok"
        return self.call("Bash", "command", command, tokens, exit_code=exit_code, state=state)

    def delegate(self, child: "Conversation", description: str = "Look around", **fields: Any) -> Self:
        """`fields` are those of `Delegation`."""
        fields = {"type": "general", "prompt": description, "state": "completed", "result": "Done", **fields}
        self.call("Agent", "delegate", description, result=fields["result"])
        delegation = Delegation(
            id=self.calls[-1].id,
            parent=self.agent.id,
            agent=child.agent.id,
            description=description,
            at=self.now,
            **fields,
        )
        self._delegations += [delegation, *child._delegations]
        self._subagents += [child.agent, *child._subagents]
        return self

    def side_request(self, usage: Usage) -> Self:
        self.agent.moments.append(self._request(usage, side=True))
        return self

    def wait(self, seconds: float) -> Self:
        self.now += seconds
        return self

    def switch_model(self, model: str) -> Self:
        self._model, self._cached = model, 0
        return self

    def change_prefix(self, by_tokens: int = 0) -> Self:
        self._prefix, self._cached = self._prefix + by_tokens, 0
        return self

    def compact(self, summary_tokens: int = 3000) -> Self:
        self._remove(Removal(self.now, "compaction"), 0, [])
        return self.user("s" * summary_tokens * self._chars_per_token, typed=False)

    def clear(self, target: str) -> Self:
        gone = [i for i, (moment, _) in enumerate(self._context) if getattr(moment, "target", "") == target]
        calls = tuple(call.id for call in self.calls if call.target == target)
        kept = [entry for i, entry in enumerate(self._context) if i > gone[0] and i not in gone]
        return self._remove(Removal(self.now, "clearing", calls), gone[0], kept)

    def rewind(self) -> Self:
        """To before the latest prompt."""
        start = max(i for i, (moment, _) in enumerate(self._context) if isinstance(moment, Prompt))
        calls = tuple(moment.id for moment, _ in self._context[start:] if isinstance(moment, ToolCall))
        return self._remove(Removal(self.now, "rewind", calls, automatic=False), start, [])

    def fork(self) -> Self:
        """All so far was billed to the session that this one was forked from."""
        for request in self.agent.each(Request):
            request.inherited = True
        return self

    @property
    def calls(self) -> list[ToolCall]:
        return self.agent.each(ToolCall)

    def session(self, **fields: Any) -> Session:
        fields = {"id": "session-1", "host": "claude-code", "project": "/p", **fields}
        return Session(agents=[self.agent, *self._subagents], delegations=self._delegations, **fields)

    def _request(self, usage: Usage, **fields: Any) -> Request:
        request_id = f"{self.agent.id}-request-{len(self.agent.moments)}"
        return Request(
            id=request_id, at=self.now, model=self._model, provider=self._provider, usage=usage, **fields
        )

    def _add(self, moment: Prompt | Request | ToolCall, tokens: int) -> Self:
        self.agent.moments.append(moment)
        self._context.append((moment, tokens))
        return self

    def _remove(self, removal: Removal, start: int, kept: list[tuple[object, int]]) -> Self:
        self.agent.moments.append(removal)
        self._cached = min(self._cached, self._tokens_before(start))
        self._context[start:] = kept
        return self

    def _tokens_before(self, index: int) -> int:
        return self._prefix + sum(tokens for _, tokens in self._context[:index])
