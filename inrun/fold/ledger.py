"""What one agent can see within one compaction epoch, and what may be folded against it.

The rules kept here:
- Only recorded results are sources, so record only what is in the agent's context, in its order.
- A span points at verbatim lines, never at a note.
- A line that differs from the agent's latest knowledge shows, though an older result may hold it.
- A refetch goes out whole, and an agent that refetches often gets no more folds.
"""

from array import array
from collections import Counter
from collections.abc import Mapping
from itertools import count

from msgspec import structs
from xxhash import xxh32_hexdigest

from inrun.fold.ends import keep_ends
from inrun.fold.events import Edit, Event, Forget, Output, Read, Write
from inrun.fold.knowledge import Alignment, Knowledge
from inrun.fold.model import SET_ASIDE_PREFIX, Fold, Source, Span
from inrun.fold.outdated import Outdated
from inrun.fold.refetch import Refetches
from inrun.fold.results import Results, Visible
from inrun.fold.spans import find_spans, place_deletions, with_landmarks
from inrun.fold.style import FoldStyle
from inrun.limits import RESULT_LINES
from inrun.redact import holds_a_secret

# Past this many sources a model would have to piece the text together.
_MOST_SOURCES = 3
# With this much of it in further sources, it gets a fresh copy.
_TOO_SPREAD = 0.2
# A refetch costs the whole result, so a fold must save a fair part of it.
_SMALLEST_SAVING_CHARS = 100
_SMALLEST_SAVING_SHARE = 0.05
# Where a command gives its verdict.
_LAST_LINES_SHOWN = 5


class Ledger:
    def __init__(self, outcomes: Mapping[str, bool] | None = None) -> None:
        """`outcomes` tells, oldest first, whether each of the agent's earlier folds was refetched."""
        self._results = Results()
        # By a file's path, or by the identity of a call that can be repeated.
        self._knowledge: dict[str, Knowledge] = {}
        self._outdated = Outdated()
        # Changes that showed only between two ways of looking, such as a read and `cat`.
        self._glimpsed = Outdated()
        self._commands: set[str] = set()
        self._refetches = Refetches(outcomes or {})
        # All that was ever recorded: an upper bound on the memory in use, and cheap to keep.
        self.lines_held = 0

    def emptied(self) -> "Ledger":
        """With no results, for the same agent: its refetches so far still count."""
        return Ledger(self._refetches.outcomes)

    def plan(self, event: Read | Output, style: FoldStyle = FoldStyle.INLINE) -> Fold | None:
        """How to fold a new result; None sends it whole. Changes nothing: `record` what was sent."""
        text, is_read = event.text, isinstance(event, Read)
        if SET_ASIDE_PREFIX in (event.path if isinstance(event, Read) else event.command or event.subject):
            return None
        # A fold is stored with its paths, and a redacted one would not tell the agent which file is meant.
        if is_read and holds_a_secret(event.subject):
            return None
        results = [
            result
            for result in self._results.likely_sources(event.subject, text)
            if (result.source.kind == "output" or not holds_a_secret(result.source.subject))
            and not self._results.is_in_doubt(result.source)
        ]
        if (
            not results
            or len(text) > RESULT_LINES
            or self._refetches.too_many
            or self._refetches.asked_again(event)
        ):
            return None
        comparison = self._knowledge.get(event.identity, Knowledge()).compare(text)
        ends_only = is_read and style is FoldStyle.ENDS
        spans = find_spans(text, comparison, self._must_show(event, comparison), results, ends_only)
        if ends_only:
            spans = keep_ends(text, spans, _MOST_SOURCES)
        elif not (spans := _from_few_sources(spans if is_read else with_landmarks(text, spans))):
            return None
        spans = [_told_apart(span, event, comparison) for span in spans]
        deletions = place_deletions(text, comparison, spans, results)
        # What a host puts around an output may be missing here, and is not deleted.
        deletions = [gone for gone in deletions if is_read or text.start < gone.before <= text.last]
        fold = Fold(self._free_label(event.key), tuple(spans), tuple(deletions), self._needs(spans))
        worth = max(_SMALLEST_SAVING_CHARS, _SMALLEST_SAVING_SHARE * (sum(text.sizes) + len(text)))
        return fold if spans and style.chars_saved(event, fold) >= worth else None

    def can_send(self, fold: Fold) -> bool:
        """Whether each name in an earlier fold's notes still leads to its source."""
        return all(self._results.holds(span.source) for span in fold.spans)

    def count_refetch(self, event: Event) -> str | None:
        """For a new event: the key of the fold that it is the first to refetch."""
        key = self._refetches.asked_again(event) if isinstance(event, Read | Output) else None
        return key if key and self._refetches.count(key) else None

    def record(self, event: Event, fold: Fold | None = None) -> None:
        if isinstance(event, Read | Output | Write):
            self.lines_held += len(event.text)
        match event:
            case Read() | Output():
                self._record_result(event, fold)
            case Write(key, path, text):
                self._refetches.changed(path)
                self._outdated.replace(self._knowledge.pop(path, Knowledge()).learn(text), text.loose)
                self._knowledge.setdefault(path, Knowledge()).learn(text)
                self._results.add(Visible(Source(key, "write", path, 1, text.last), text.exact, text))
            case Edit():
                self._refetches.changed(event.path)
                self._record_edit(event)
            case Forget(path):
                self._knowledge.pop(path, None)
                self._results.forget(path)

    def record_trimmed(self, event: Event) -> None:
        """The agent saw or wrote this text, but it is no longer there to point at."""
        if isinstance(event, Read | Output):
            self._learn(event)
        else:
            self.record(event)
        if isinstance(event, Write):
            self._results.drop(Source(event.key, "write", event.path, 1, event.text.last))

    def _learn(self, event: Read | Output) -> None:
        replaced = self._knowledge.setdefault(event.identity, Knowledge()).learn(event.text)
        if isinstance(event, Read):
            self._outdated.replace(replaced, event.text.loose)

    def _record_edit(self, edit: Edit) -> None:
        for hunk in edit.hunks:
            self._outdated.edit(hunk)
        # If the hunks do not fit what is known, all that is left to know is where they are.
        for knowledge in (self._knowledge.get(edit.path, Knowledge()), Knowledge()):
            self._knowledge[edit.path] = knowledge
            # Bottom up, so that one hunk does not move the next.
            if all(knowledge.apply(hunk) for hunk in reversed(edit.hunks)):
                return

    def _record_result(self, event: Read | Output, fold: Fold | None) -> None:
        text, is_read = event.text, isinstance(event, Read)
        self._learn(event)
        self._compare_with_other_ways(event)
        source = Source(event.key, "read" if is_read else "output", event.subject, text.start, text.last)
        if fold is None:
            self._results.add(Visible(source, text.exact, text, event.step, event.identity))
            return
        self._results.add_heir(event.key, source)
        self._refetches.folded(event, fold)
        # A shortened output has no numbers to find its lines by, so it only holds its label.
        shown = array("Q", text.exact if is_read else bytes(8 * len(text)))
        for span in fold.spans:
            at = span.first - text.start
            shown[at : at + span.count] = array("Q", bytes(8 * span.count))
        view = Source(event.key, "view", event.subject, text.start, text.last, fold.label)
        self._results.add(Visible(view, shown, text))

    def _compare_with_other_ways(self, event: Read | Output) -> None:
        """A command can show what another command or a read does. Two files that are alike are still two."""
        is_read = isinstance(event, Read)
        if isinstance(event, Output) and not event.command:
            return
        for other in self._results.likely_sources(event.subject, event.text):
            is_file = other.source.subject in self._knowledge
            if other.source.subject != event.subject and (
                other.source.key in self._commands or (is_file and not is_read)
            ):
                self._glimpsed.compare(other.whole, event.text)
                break
        self._glimpsed.seen(event.text)
        if not is_read:
            self._commands.add(event.key)

    def _must_show(self, event: Read | Output, comparison: Alignment) -> set[int]:
        """By index, besides the lines that have changed."""
        outdated, unseen = self._outdated.lines_in(event.text), {i for run in comparison.unseen for i in run}
        glimpsed = self._glimpsed.lines_in(event.text)
        if isinstance(event, Read):
            return glimpsed | (outdated & unseen)  # Of the others, the file's own knowledge knows better.
        last_lines = set(range(len(event.text))[-_LAST_LINES_SHOWN:] if event.command else ())
        # A failure is never put down to another command's output.
        return glimpsed | outdated | last_lines | (unseen if event.failed else set())

    def _needs(self, spans: list[Span]) -> dict[str, bool]:
        """The sources, and each later view that would take over a source's name if it went out whole."""
        needs = {span.source.key: span.source.kind == "view" for span in spans}
        return needs | {heir: True for span in spans for heir in self._results.heirs_of(span.source)}

    def _free_label(self, key: str) -> str:
        """Made from the key, not counted, so that it means the same when other results leave."""
        labels = (xxh32_hexdigest(key.encode(), seed)[: 4 + seed // 8] for seed in count())
        return next(label for label in labels if not self._results.has_label(label))


def _told_apart(span: Span, event: Read | Output, comparison: Alignment) -> Span:
    """Marks a copy."""
    at = span.first - event.text.start
    is_new = any(run.start < at + span.count and at < run.stop for run in comparison.unseen)
    is_copy = span.source.subject != event.subject or (
        is_new and (isinstance(event, Output) or span.source_first != span.first)
    )
    return structs.replace(span, copy=is_copy)


def _from_few_sources(spans: list[Span]) -> list[Span]:
    lines: Counter[Source] = Counter()
    for span in spans:
        lines[span.source] += span.count
    kept = dict(lines.most_common(_MOST_SOURCES))
    if sum(kept.values()) <= (1 - _TOO_SPREAD) * lines.total():
        return []
    return [span for span in spans if span.source in kept]
