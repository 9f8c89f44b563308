"""Which answer a line of a transcript belongs to, also where a gateway repeats its message ids."""

from dataclasses import dataclass

from inrun.hosts.claude.records import Record
from inrun.trace.digest import Turns
from inrun.trace.identity import are_alike, given_id, later_name, looks_unique


@dataclass(slots=True)
class Answer:
    """`at` is its first line's time, or 0."""

    name: str
    at: float
    prompt: int


class Answers:
    """One agent's. The first with an id is named by it."""

    def __init__(self, turns: Turns | None = None) -> None:
        self.turns = turns or Turns()
        self._by_id: dict[str, list[Answer]] = {}

    def restore(self, answer: Answer) -> None:
        self._by_id.setdefault(given_id(answer.name), []).append(answer)

    def hear(self, at: float, is_result: bool) -> None:
        """Takes a line of the user's side."""
        self.turns.heard = at
        if not is_result:
            self.turns.prompted = at

    def take(self, record: Record) -> Answer | None:
        """Takes any record, and gives the answer if it is a line of one."""
        message, at = record.message, record.time if record.timestamp else 0
        if message and record.type == "user":
            self.hear(at, bool(message.blocks("tool_result")))
        if not message or record.type != "assistant":
            return None
        prompt = message.usage.usage.prompt if message.usage else 0
        return self.of(message.id or record.uuid, at, prompt, record.request_id)

    def of(self, message_id: str, at: float, prompt: int, request_id: str | None) -> Answer:
        known = self._by_id.setdefault(message_id, [])
        # A line can come again later, and belongs to the answer of its time.
        for answer in reversed(known):
            if answer.at <= at if at else are_alike(answer.prompt, prompt):
                break
        if known and self._goes_on(answer, message_id, at, prompt, request_id or ""):
            answer.prompt, answer.at = prompt or answer.prompt, answer.at or at
            return answer
        known.append(Answer(later_name(message_id, at, prompt) if known else message_id, at, prompt))
        return known[-1]

    def _goes_on(self, answer: Answer, message_id: str, at: float, prompt: int, request_id: str) -> bool:
        is_alike, was_heard = are_alike(answer.prompt, prompt), 0 < answer.at < self.turns.heard <= at
        if looks_unique(message_id) and answer.name == message_id:
            # The count of input can grow within one answer. Only Anthropic's own API names its requests so.
            return is_alike or not was_heard or request_id.startswith("req_")
        # Results can stand between the lines of one answer, which then repeat its usage. A prompt cannot.
        has_ended = 0 < answer.at < self.turns.prompted <= at or (was_heard and not prompt + answer.prompt)
        return is_alike and not has_ended
