"""The results that an agent can see, by the names that notes give them."""

from array import array
from collections import Counter
from dataclasses import dataclass

from inrun.fold.events import Text
from inrun.fold.model import Source

# One line in this many is indexed, chosen by its hash, so that a copy has the same ones.
_SAMPLE = 4
_SHORTEST_INDEXED = 12
_ALWAYS_INDEXED = 200
_OWN_SEARCHED = 24
_OTHERS_SEARCHED = 6

Name = tuple[str, str, int, int]


@dataclass(frozen=True, slots=True, eq=False)
class Visible:
    """The line hashes of one result. Lines that it does not show verbatim are zero."""

    source: Source
    exact: "array[int]"
    whole: Text
    # Which answer asked for it, and with which call.
    step: int = 0
    identity: str = ""


def name_of(source: Source) -> Name:
    if source.kind == "view":
        return "view", source.label, 0, 0
    ranged = source.kind == "read"
    return source.kind, source.subject, source.first if ranged else 0, source.last if ranged else 0


class Results:
    """A later result takes over a name, and the one that had it is then no source."""

    def __init__(self) -> None:
        self._named: dict[Name, Visible] = {}
        self._by_subject: dict[str, dict[Name, None]] = {}
        self._by_line: dict[int, Name] = {}
        # Folded results that would take over a name if they went out whole.
        self._heirs: dict[Name, list[str]] = {}
        # Names that fit different calls of one answer, of which none is clearly the last.
        self._in_doubt: set[Name] = set()

    def add(self, result: Visible) -> None:
        name = name_of(result.source)
        earlier = self._named.get(name)
        if earlier is None or earlier.step != result.step:
            self._in_doubt.discard(name)
        elif earlier.identity != result.identity:
            self._in_doubt.add(name)
        self._named[name] = result
        self._heirs.pop(name, None)
        names = self._by_subject.setdefault(result.source.subject, {})
        names.pop(name, None)
        names[name] = None
        self._by_line.update(dict.fromkeys(_sample(result.exact, result.whole), name))

    def add_heir(self, key: str, if_whole: Source) -> None:
        self._heirs.setdefault(name_of(if_whole), []).append(key)

    def heirs_of(self, source: Source) -> list[str]:
        return self._heirs.get(name_of(source), [])

    def forget(self, subject: str) -> None:
        for name in self._by_subject.pop(subject, ()):
            del self._named[name]

    def drop(self, source: Source) -> None:
        """A later result has this name, and is no source itself."""
        self._named.pop(name_of(source), None)
        self._by_subject.get(source.subject, {}).pop(name_of(source), None)

    def holds(self, source: Source) -> bool:
        result = self._named.get(name_of(source))
        return result is not None and result.source == source

    def has_label(self, label: str) -> bool:
        return ("view", label, 0, 0) in self._named

    def likely_sources(self, subject: str, text: Text) -> list[Visible]:
        """The subject's own results, newest first, then others that share lines with `text`."""
        own = list(reversed(self._by_subject.get(subject, {})))[:_OWN_SEARCHED]
        hits = Counter(name for line in _sample(text.exact, text) if (name := self._by_line.get(line)))
        others = [name for name, _ in hits.most_common() if name in self._named and name not in own]
        return [self._named[name] for name in own + others[:_OTHERS_SEARCHED]]

    def is_in_doubt(self, source: Source) -> bool:
        return name_of(source) in self._in_doubt


def _sample(exact: "array[int]", text: Text) -> list[int]:
    lines = zip(exact, text.sizes, strict=True)
    return [
        line
        for line, size in lines
        if line and size >= (_SHORTEST_INDEXED if line % _SAMPLE == 1 else _ALWAYS_INDEXED)
    ]
