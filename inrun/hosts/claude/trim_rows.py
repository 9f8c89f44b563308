"""The rows that a trim writes again.

The host records a trim as a compaction that has no summary of its own. After its boundary comes the whole
conversation once more, under new uuids, with no usage, and with times that are not after the boundary's.
"""

from inrun.hosts.claude.records import Record, is_automatic
from inrun.hosts.fields import field


def may_be_a_trim(boundary: Record) -> bool:
    """It is one if an unbilled answer follows. So does the tail that a compaction kept, in a fork's file."""
    kept = any(field(boundary.compact_metadata, name) for name in ("preservedMessages", "preservedSegment"))
    return bool(boundary.timestamp) and is_automatic(boundary) and not kept


class TrimRows:
    """Follows one agent's records. `is_sure` from a copy's first answer until the next boundary."""

    def __init__(self) -> None:
        self.is_sure = False
        self._latest = self._before = self._until = 0.0

    def take(self, record: Record) -> bool:
        """Whether the record belongs to what may be a trim's copy."""
        if record.subtype == "compact_boundary":
            self._before, self.is_sure = self._latest, False
            self._until = record.time if may_be_a_trim(record) and record.time > self._latest else 0
        elif self._until and record.uuid:
            if record.message and record.message.usage and record.message.usage.usage.prompt:
                self._until = 0
            elif record.time <= self._until:
                self.is_sure |= record.type == "assistant"
                return True
        if record.uuid and record.time > self._latest:
            self._latest = record.time
        return False

    @property
    def start_a_fork(self) -> bool:
        """A fork's file starts at the last boundary, so there the copy repeats nothing."""
        return not self._before

    def is_news(self, record: Record) -> bool:
        """A prompt that set the trim off may be recorded only in the copy, as is what a hook then added."""
        is_of_an_answer = record.type == "assistant" or (
            record.message and record.message.blocks("tool_result")
        )
        return record.time > self._before and not is_of_an_answer
