"""Finds the unchanged runs of a read in the results that the agent can see."""

from array import array
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from inrun.fold.events import Text
from inrun.fold.knowledge import Alignment
from inrun.fold.model import Deletion, Span
from inrun.fold.results import Visible

# A run is worth a note from here on.
_SHORTEST_RUN = 3
_SMALLEST_RUN_CHARS = 100
_SHORTEST_BRIDGE = 2
# Repetitive files hold a run in many places; the first few do.
_PLACES_TRIED = 4


def find_spans(
    text: Text, comparison: Alignment, must_show: set[int], results: Sequence[Visible], bridging: bool
) -> list[Span]:
    """Covers unchanged lines with the longest runs. Of equal runs, the first of `results` wins.

    With `bridging`, runs too short for a note count too, since they may join two long ones.
    """
    shortest, smallest = (_SHORTEST_BRIDGE, 0) if bridging else (_SHORTEST_RUN, _SMALLEST_RUN_CHARS)
    packed = [(result, result.exact.tobytes()) for result in results]
    spans = []
    for at, end, drift in _stretches(text, comparison, must_show):
        while at + shortest <= end:
            span = _longest_run(text, at, end, at + drift + 1, shortest, packed)
            if span and _chars(text, span) >= smallest:
                spans.append(span)
            at += span.count if span else 1
    return spans


def with_landmarks(text: Text, spans: Sequence[Span]) -> list[Span]:
    """In unnumbered text a run is found by the lines around it, so each keeps its first and last."""
    inner = (Span(s.first + 1, s.count - 2, s.source, s.source_first + 1) for s in spans)
    return [span for span in inner if _chars(text, span) >= _SMALLEST_RUN_CHARS]


def place_deletions(
    text: Text, comparison: Alignment, spans: Sequence[Span], results: Sequence[Visible]
) -> list[Deletion]:
    """Gives each deletion the numbers that its lines have in a neighbouring span's source, if there."""
    by_key = {result.source.key: result for result in results}
    deletions = []
    for at, count in sorted(comparison.deleted.items()):
        before = text.start + at
        deletion = Deletion(before, count)
        below = bisect(spans, before, key=lambda span: span.first)
        near = spans[max(0, below - 2) : below + 2]
        for span in sorted(near, key=lambda s: min(abs(s.first - before), abs(s.last - before)))[:2]:
            first = span.source_first + before - span.first - (count if span.first >= before else 0)
            if _is_cut_from(by_key[span.source.key], first, count, text, at):
                deletion = Deletion(before, count, span.source, first)
                break
        deletions.append(deletion)
    return deletions


def _is_cut_from(result: Visible, first: int, count: int, text: Text, at: int) -> bool:
    offset = first - result.source.first
    above, below = text.exact[max(0, at - 1) : at], text.exact[at : at + 1]
    return (
        len(above) <= offset <= len(result.exact) - count
        and result.exact[offset - len(above) : offset] == above
        and result.exact[offset + count : offset + count + 1] == below
    )


def _chars(text: Text, span: Span) -> int:
    at = span.first - text.start
    return sum(text.sizes[at : at + span.count]) + span.count


def _stretches(text: Text, comparison: Alignment, must_show: set[int]) -> Iterator[tuple[int, int, int]]:
    """Start, end and drift of what may be folded: not a change, nor the line on either side of one."""
    drifts: list[int | None] = [None] * len(text)
    for match in comparison.matches:
        drifts[match.new : match.new + match.count] = [match.old - match.new] * match.count
    for run in comparison.unseen:
        drifts[run.start : run.stop] = [text.start - 1] * len(run)
    changed = [index for index, drift in enumerate(drifts) if drift is None]
    shown = {index + side for index in changed for side in (-1, 1)} | must_show
    shown.update(index + side for index in comparison.deleted for side in (-1, 0))
    for index in shown:
        if 0 <= index < len(text):
            drifts[index] = None
    at = 0
    for is_shown, group in groupby(drifts, key=lambda drift: drift is None):
        length = len(list(group))
        if not is_shown:
            yield at, at + length, drifts[at] or 0
        at += length


def _longest_run(
    text: Text, at: int, end: int, expected_line: int, shortest: int, packed: Sequence[tuple[Visible, bytes]]
) -> Span | None:
    wanted = text.exact[at:end]
    needle = wanted[:shortest].tobytes()
    best: Span | None = None
    for result, haystack in packed:
        first = result.source.first
        for offset in (expected_line - first, *islice(_places(haystack, needle), _PLACES_TRIED)):
            if offset < 0 or not haystack.startswith(needle, offset * wanted.itemsize):
                continue
            count = _shared_length(wanted, result.exact[offset : offset + len(wanted)])
            if best is None or count > best.count:
                best = Span(text.start + at, count, result.source, first + offset)
            if count == len(wanted):
                return best
    return best


def _places(haystack: bytes, needle: bytes) -> Iterator[int]:
    found = haystack.find(needle)
    while found >= 0:
        yield found // 8
        found = haystack.find(needle, found + 1)


def _shared_length(left: "array[int]", right: "array[int]") -> int:
    if left == right:
        return len(left)
    return next((i for i, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), len(right))
