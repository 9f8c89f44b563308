"""The whole text of what was shortened, kept for the agent in a private file while a session needs it.

The file goes into the folder where the host keeps long outputs itself. The agent may read there
without being asked, and inrun grants no permission of its own.
"""

import logging
import os.path
import time
from functools import cache
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from inrun.edits import disk
from inrun.errors import InrunError
from inrun.fold import SET_ASIDE_PREFIX
from inrun.store import Store
from inrun.store.set_aside import LEASE_SECONDS, MOST_BYTES

log = logging.getLogger(__name__)


def set_aside(store: Store, folder: Path, key: str, text: str) -> str | None:
    """The file's path, or None if it cannot be written or there is no room. Then the text must stay."""
    path = folder / f"{SET_ASIDE_PREFIX}{xxh3_64_hexdigest(f'{key} {text}'.encode())[:10]}"
    if not store.set_aside.has_room_for(len(text)):
        _warn_of_no_room()
        return None
    return str(path) if _write(store, path, text) else None


def make_again(store: Store, path: str, text: str) -> None:
    """For a file that a note names already, if it is gone. The limit does not hold for these."""
    if path and not os.path.exists(path):  # noqa: PTH110 - it never raises
        _write(store, Path(path), text)


def _write(store: Store, path: Path, text: str) -> bool:
    data = text.encode()
    store.set_aside.add(path, time.time() + LEASE_SECONDS, len(data))
    try:
        disk.write_own(path, data)
    except InrunError:
        return False
    return True


@cache
def _warn_of_no_room() -> None:
    log.warning(
        "Private copies have reached %d GiB. What would need one stays whole until old sessions are deleted.",
        MOST_BYTES >> 30,
    )
