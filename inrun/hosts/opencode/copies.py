"""Which private copies OpenCode's sessions need. Its own clean-up takes only files named `tool_*`.

One that went too early, as that of a fork that inrun had not met, is made again from the next request.
"""

import time
from collections.abc import Collection, Iterator
from pathlib import Path

from inrun.errors import InrunError
from inrun.hosts.opencode import storage
from inrun.hosts.opencode.config import long_outputs_folder
from inrun.store import Store
from inrun.store.set_aside import LEASE_SECONDS

NOTES_ARE_STORED = False


def in_use(store: Store, paths: Collection[Path]) -> Iterator[Collection[Path]]:
    own = {path for path in paths if path.parent.name == long_outputs_folder().name}
    if not own:
        return
    try:
        stored = _stored_sessions()
    except InrunError:
        yield own  # A database that cannot be read now may still hold them.
        return
    for named in store.set_aside.named_by_sessions():
        yield [
            Path(name)
            for session, name in named
            if Path(name) in own
            # A running host may have a database that the server does not know of.
            and (session in stored or store.requests.latest_time(session) > time.time() - LEASE_SECONDS)
        ]


def _stored_sessions() -> set[str]:
    sessions: set[str] = set()
    for path in storage.databases():
        with storage.opened(path) as database:
            sessions |= database.session_ids()
    return sessions
