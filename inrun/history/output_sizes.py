"""The sizes of sessions' long tool results, which the index does not have."""

from collections.abc import Sequence
from functools import partial

from msgspec import msgpack

from inrun.analysis.tuning import Outputs, OutputsOf, Results, outputs_in
from inrun.history.entries import Entry
from inrun.history.kept import Kept
from inrun.history.loading import map_sessions
from inrun.settings import Folders

# A released step never changes: a new format is one more step.
_STEPS = ("CREATE TABLE outputs (session BLOB PRIMARY KEY, stamp BLOB NOT NULL, sizes BLOB NOT NULL)",)
_KEPT = Kept("outputs", _STEPS, msgpack.Decoder(dict[str, Results]))


def output_sizes(folders: Folders, entries: Sequence[Entry], outputs_of: OutputsOf) -> dict[str, Outputs]:
    """By session. `outputs_of` is a module's own function, whose name tells it from another version's."""
    read = partial(map_sessions, partial(outputs_in, outputs_of))
    basis = f"{outputs_of.__module__}.{outputs_of.__qualname__}"
    return {entry.id: sizes for entry, sizes in _KEPT.each(folders.output_sizes, entries, read, basis)}
