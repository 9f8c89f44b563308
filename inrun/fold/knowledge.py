"""What an agent last knew of one file, which says what counts as changed.

Knowledge only limits what may be folded. That folded text is in the request is proved apart, from
the results themselves, so a wrong guess here cannot lose a line.
"""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from patiencediff import PatienceSequenceMatcher

from inrun.fold.events import Hunk, Text

# Stand-ins for a line's hash. No line of a read equals them, so such lines always show.
_UNSEEN = 0
_EDITED = 1

# How far lines may move beyond what the file's new length explains. A match further off is a twin.
_DRIFT = 40
# A shorter match may be chance: a blank line, a closing brace.
_ANCHOR_LINES = 3
# Memory goes by line number, so reads deep in a huge file are not kept, and never fold.
_LAST_LINE_KEPT = 200_000


@dataclass(frozen=True, slots=True)
class Match:
    """Unchanged lines: their index in the knowledge and in the read."""

    old: int
    new: int
    count: int


@dataclass(frozen=True, slots=True)
class Alignment:
    """`deleted` maps an index in the read to the number of lines that went just before it.

    `unseen` are the indexes of lines of which the agent knew nothing. All other lines have changed.
    """

    matches: list[Match]
    deleted: dict[int, int]
    unseen: list[range]


class Knowledge:
    def __init__(self) -> None:
        # Indexed by the line number that the agent would expect, from zero.
        self._exact = array("Q")
        self._loose = array("I")
        # Deletions that no note has told yet: how many lines went before an index.
        self._untold: dict[int, int] = {}
        self._total: int | None = None

    def __len__(self) -> int:
        return len(self._exact)

    def compare(self, text: Text) -> Alignment:
        matches = self._align(text)
        return Alignment(matches, self._deletions(text, matches), self._unseen(text, matches))

    def learn(self, text: Text) -> Sequence[int]:
        """Takes a read as the newest word on its lines, and keeps what is known around them.

        Returns the loose hashes that it replaced.
        """
        if text.last > _LAST_LINE_KEPT:
            return ()
        start = text.start - 1
        anchors = [match for match in self._align(text) if match.count >= _ANCHOR_LINES]
        old_start = max(0, anchors[0].old - anchors[0].new) if anchors and start else start
        old_end = (anchors[-1].old - anchors[-1].new if anchors else start) + len(text)
        keep = min(start, old_start, len(self))
        # The lines above have become fewer. They may have gone just here, which a later read will show.
        untold = old_start - keep + self._untold_within(keep, old_start) if keep == start > 0 else 0
        # Where an edge of the read is a changed line, nobody can tell which known line is its neighbour.
        if self._contradicts(old_start, text.exact[0]) and keep:
            self._exact[keep - 1], untold = _UNSEEN, 0
        if self._contradicts(old_end - 1, text.exact[-1]) and old_end < len(self):
            self._exact[old_end] = _UNSEEN
        padding = start - keep
        end = len(self) + 1 if text.reaches_the_end else max(keep, old_end)
        # Lines dropped above a read that has moved up may well be still there.
        replaced = self._loose[max(keep, old_start) : end]
        self._splice(
            keep,
            end,
            array("Q", bytes(8 * padding)) + text.exact,
            array("I", bytes(4 * padding)) + text.loose,
        )
        if untold:
            self._untold[start] = untold
        self._total = text.total
        return replaced

    def _contradicts(self, index: int, line: int) -> bool:
        return 0 <= index < len(self) and self._exact[index] not in (_UNSEEN, _EDITED, line)

    def apply(self, hunk: Hunk) -> bool:
        """Follows the agent's own edit. False if the hunk does not fit what is known."""
        at = self._locate(hunk)
        if at is None:
            return False
        signs, done = hunk.signs, 0
        while done < len(signs):
            end = signs.find(" ", done)
            end = len(signs) if end < 0 else end
            added = [hunk.loose[index] for index in range(done, end) if signs[index] == "+"]
            removed = end - done - len(added)
            if added or removed:
                self._replace(at, removed, added)
            at += len(added) + 1
            done = end + 1
        return True

    def _replace(self, at: int, removed: int, added: list[int]) -> None:
        if self._total is not None:
            self._total += len(added) - removed
        if at > _LAST_LINE_KEPT:
            return
        padding = max(0, at - len(self))
        self._exact += array("Q", bytes(8 * padding))
        self._loose += array("I", bytes(4 * padding))
        earlier = self._untold_within(at, at + removed)
        self._splice(at, at + removed, array("Q", [_EDITED] * len(added)), array("I", added))
        if not added:
            self._untold[at] = removed + earlier

    def _locate(self, hunk: Hunk) -> int | None:
        old = array("I", hunk.without("+"))
        at = max(0, hunk.old_start - 1) if old else hunk.old_start
        known = zip(self._exact[at : at + len(old)], self._loose[at : at + len(old)], old, strict=False)
        if all(exact == _UNSEEN or loose == wanted for exact, loose, wanted in known):
            return at
        # Someone else has moved the lines since the agent saw them.
        haystack, needle = self._loose.tobytes(), old.tobytes()
        found = haystack.find(needle)
        if found < 0 or found % old.itemsize or haystack.rfind(needle) != found:
            return None
        return found // old.itemsize

    def _splice(self, start: int, end: int, exact: "array[int]", loose: "array[int]") -> None:
        shift = len(exact) - (end - start)
        self._untold = {
            index + shift if index >= end else index: count
            for index, count in self._untold.items()
            if not start <= index < end
        }
        self._exact[start:end] = exact
        self._loose[start:end] = loose

    def _align(self, text: Text) -> list[Match]:
        start = text.start - 1
        if self._exact[start : start + len(text)] == text.exact:
            return [Match(start, 0, len(text))]
        growth = text.total - self._total if text.total is not None and self._total is not None else 0
        low = 0 if start == 0 else max(0, start - max(0, growth) - _DRIFT)
        high = len(self) if text.reaches_the_end else text.last + max(0, -growth) + _DRIFT
        matcher = PatienceSequenceMatcher(None, self._exact[low:high].tolist(), text.exact.tolist())
        blocks = matcher.get_matching_blocks()
        matches = [Match(low + old, new, count) for old, new, count in blocks if count]
        # The window's edges are arbitrary, so short matches near them would invent deletions.
        while matches and start and matches[0].count < _ANCHOR_LINES:
            del matches[0]
        while matches and not text.reaches_the_end and matches[-1].count < _ANCHOR_LINES:
            del matches[-1]
        return matches

    def _unseen(self, text: Text, matches: list[Match]) -> list[range]:
        """Between matches, the lines whose places were never seen."""
        start = text.start - 1
        top = matches[0].old - matches[0].new if matches else start
        bottom = (matches[-1].old - matches[-1].new if matches else start) + len(text)
        if text.last > _LAST_LINE_KEPT:
            return []
        unseen = []
        for above, below in pairwise([Match(top, 0, 0), *matches, Match(bottom, len(text), 0)]):
            old, new = above.old + above.count, above.new + above.count
            was_the_end = self._total is not None and old >= self._total
            if old < 0 or was_the_end or any(self._exact[old : below.old]) or old == below.old:
                continue
            if new < below.new and not self._untold_within(old, below.old):
                unseen.append(range(new, below.new))
        return unseen

    def _deletions(self, text: Text, matches: list[Match]) -> dict[int, int]:
        if not matches:
            return {}
        deleted: dict[int, int] = {}
        # The ends of a read bound a deletion only where they are the ends of the file.
        top = [Match(0, 0, 0)] if text.start == 1 else []
        bottom = [Match(len(self), len(text), 0)] if text.reaches_the_end else []
        bounds = top + matches + bottom
        for above, below in pairwise(bounds):
            gap = above.old + above.count
            gone = self._exact[gap : below.old]
            count = len(gone) + self._untold_within(gap, below.old)
            if count and above.new + above.count == below.new and _UNSEEN not in gone:
                deleted[below.new] = count
        for match in matches:
            for index, count in self._untold.items():
                if match.old < index < match.old + match.count:
                    deleted[match.new + index - match.old] = count
        return deleted

    def _untold_within(self, first: int, last: int) -> int:
        return sum(count for index, count in self._untold.items() if first <= index <= last)
