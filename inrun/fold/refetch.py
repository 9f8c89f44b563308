"""The way out of a fold: notices when an agent asks for folded lines again."""

from collections.abc import Mapping
from itertools import islice
from pathlib import PurePath

from inrun.fold.events import Output, Read
from inrun.fold.model import Fold

_WITHIN_REQUESTS = 2
_LAST_FOLDS = 10
_TOO_MANY = 3
# Fewer folded lines in a command's output may be a search result, not a copy.
_LINES_OF_A_COPY = 4


class Refetches:
    def __init__(self, outcomes: Mapping[str, bool]) -> None:
        """`outcomes` tells, oldest first, whether each of the agent's earlier folds was refetched."""
        self._outcomes = dict(outcomes)
        self._recent: list[tuple[Read | Output, Fold]] = []

    @property
    def outcomes(self) -> Mapping[str, bool]:
        return self._outcomes

    @property
    def too_many(self) -> bool:
        """Once true it stays true, since no later fold moves the window."""
        return sum(islice(reversed(self._outcomes.values()), _LAST_FOLDS)) >= _TOO_MANY

    def folded(self, read: Read | Output, fold: Fold) -> None:
        self._outcomes.setdefault(read.key, False)
        self._recent = [pair for pair in self._recent if read.step - pair[0].step <= _WITHIN_REQUESTS]
        self._recent.append((read, fold))

    def changed(self, path: str) -> None:
        self._recent = [pair for pair in self._recent if pair[0].subject != path]

    def asked_again(self, event: Read | Output) -> str | None:
        """The key of the newest folded result whose lines `event` fetches."""
        for read, fold in reversed(self._recent):
            if 0 < event.step - read.step <= _WITHIN_REQUESTS and _fetches(event, read, fold):
                return read.key
        return None

    def count(self, key: str) -> bool:
        """False if this fold's refetch was already counted."""
        is_new = not self._outcomes[key]
        self._outcomes[key] = True
        return is_new


def _fetches(event: Read | Output, folded: Read | Output, fold: Fold) -> bool:
    if isinstance(folded, Output):
        # Running a command again is no way out: only its set-aside file is.
        named = event.path if isinstance(event, Read) else event.command or event.subject
        return bool(fold.whole_at) and PurePath(fold.whole_at).name in named
    return _rereads(event, folded, fold) if isinstance(event, Read) else _prints(event, folded, fold)


def _rereads(again: Read, folded: Read, fold: Fold) -> bool:
    first, last = max(again.text.start, folded.text.start), min(again.text.last, folded.text.last)
    return (
        again.path == folded.path
        and any(span.first <= last and first <= span.last for span in fold.spans)
        and again.text.between(first, last) == folded.text.between(first, last)
    )


def _prints(output: Output, folded: Read, fold: Fold) -> bool:
    if PurePath(folded.path).name not in output.command:
        return False
    hidden = {line for span in fold.spans for line in folded.text.between(span.first, span.last)}
    return len(hidden & output.printed) >= min(_LINES_OF_A_COPY, len(hidden))
