"""One line for other reports, when `inrun tune` has something to offer."""

import time
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from msgspec import DecodeError, Struct, json

from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.hosts.executables import fingerprint
from inrun.settings import Folders, Options

if TYPE_CHECKING:
    from inrun.history.index import Index

_SECONDS_KEPT = 3600


class _Kept(Struct):
    at: float
    basis: str
    line: str | None


def pointer(folders: Folders) -> str | None:
    """From the index as it is, and kept for an hour. It blocks, and gives None rather than fail."""
    if not folders.history.exists():
        return None
    # Each command that shows the total imports this package, and most need no history.
    from inrun.history.index import Index

    with suppress(InrunError, OSError), closing(Index(folders.history)) as index:
        return _kept_or_new(folders, index)
    return None


def _kept_or_new(folders: Folders, index: "Index") -> str | None:
    from inrun.history.entries import entries_of
    from inrun.hosts.sources import histories

    sources, file = index.split()[0], folders.data / "tune-pointer.json"
    settings = [fingerprint(each) for host in all_hosts() for each in host.settings_files() if each.exists()]
    places = [history.places() for history in histories().values()]
    # It is worked out again at once when a setting changes, or when history has doubled.
    basis = repr((settings, places, len(sources).bit_length()))
    with suppress(FileNotFoundError, DecodeError):
        kept = json.decode(file.read_bytes(), type=_Kept)
        if kept.basis == basis and 0 <= time.time() - kept.at < _SECONDS_KEPT:
            return kept.line

    from inrun.advice.tune.proposal import propose
    from inrun.advice.tune.record import last_changes
    from inrun.edits import disk

    # It must not point away from a cache life that was chosen for pings.
    options = Options(keep_warm=any(change.with_pings for change in last_changes(folders).values()))
    proposal = propose(folders, entries_of(filter(None, map(index.get, sources))), options=options)
    line = None
    if (saving := proposal.together()) and saving.pct >= 1:
        line = f"Other settings of your agent could save an estimated {saving.pct:.0f}%: see `inrun tune`."
    disk.write_own(file, json.encode(_Kept(time.time(), basis, line)))
    return line
