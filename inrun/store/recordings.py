"""What the recorder keeps. A file of its own, so that its low priority never holds up the hooks' store."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from inrun.errors import InrunError
from inrun.store.connection import Database, Step, connect, transaction
from inrun.store.redacting import in_json, redact_excerpt, rewrite

MOST_SESSIONS_PLACED = 1000
# Posted events are nowhere else, so past these they are refused, and none is deleted.
MOST_EVENTS_IN_A_SESSION = 200_000
MOST_BYTES = 2 << 30


def _redact_again(db: Database) -> None:
    texts = {"text", "model", "provider", "tool", "target", "result", "paths"}
    rewrite(db, "posted", "event", in_json(texts, redact_excerpt))
    rewrite(db, "posted_sessions", "project")


# A released step never changes: a new format is one more step.
STEPS: tuple[Step, ...] = (
    """
    CREATE TABLE places (
        session TEXT NOT NULL,
        seq INTEGER NOT NULL,
        id TEXT NOT NULL,
        digest INTEGER NOT NULL,
        changed_at INTEGER NOT NULL,
        PRIMARY KEY (session, seq)
    ) WITHOUT ROWID;
    CREATE TABLE placed_sessions (id TEXT NOT NULL UNIQUE);

    CREATE TABLE posted_sessions (
        id TEXT PRIMARY KEY,
        host TEXT NOT NULL,
        project TEXT NOT NULL,
        revision INTEGER NOT NULL
    );
    CREATE TABLE posted (session TEXT NOT NULL, id TEXT NOT NULL, event BLOB NOT NULL, UNIQUE (session, id));

    CREATE TABLE scores (session TEXT PRIMARY KEY, stamp TEXT NOT NULL, score INTEGER);
    """,
    _redact_again,
)


class FullError(InrunError):
    """Nothing of the post was stored."""


class Place(NamedTuple):
    """An event's number. `changed_at` is how many events the session had before this one last changed."""

    seq: int
    id: str
    digest: int
    changed_at: int


class PostedSession(NamedTuple):
    """`revision` grows with each post that changes something."""

    id: str
    host: str
    project: str
    revision: int = 0


class Recordings:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._db = connect(path, STEPS)

    def close(self) -> None:
        self._db.close()

    def places(self, session: str) -> list[Place]:
        query = "SELECT seq, id, digest, changed_at FROM places WHERE session = ? ORDER BY seq"
        return [Place(*row) for row in self._db.execute(query, (session,))]

    def set_places(self, session: str, changed: Iterable[Place], count: int) -> None:
        with transaction(self._db):
            self._db.execute("DELETE FROM places WHERE session = ? AND seq > ?", (session, count))
            rows = ((session, *place) for place in changed)
            self._db.executemany("INSERT OR REPLACE INTO places VALUES (?,?,?,?,?)", rows)
            self._db.execute("INSERT OR REPLACE INTO placed_sessions VALUES (?)", (session,))
            oldest = "SELECT id FROM placed_sessions ORDER BY rowid DESC LIMIT -1 OFFSET ?"
            self._db.execute(f"DELETE FROM places WHERE session IN ({oldest})", (MOST_SESSIONS_PLACED,))
            self._db.execute(f"DELETE FROM placed_sessions WHERE id IN ({oldest})", (MOST_SESSIONS_PLACED,))

    def post(self, session: PostedSession, events: Sequence[tuple[str, bytes]]) -> tuple[int, int]:
        """How many were added, and how many updated. An update keeps its place."""
        count = "SELECT count(*) FROM posted WHERE session = ?"
        with transaction(self._db):
            [before] = self._db.execute(count, (session.id,)).fetchone()
            written = self._db.executemany(
                "INSERT INTO posted VALUES (?,?,?) "
                "ON CONFLICT (session, id) DO UPDATE SET event = excluded.event "
                "WHERE event != excluded.event",
                ((session.id, *event) for event in events),
            ).rowcount
            [after] = self._db.execute(count, (session.id,)).fetchone()
            if written:
                self._require_room(after)
                self._db.execute(
                    "INSERT INTO posted_sessions VALUES (?,?,?,?) "
                    "ON CONFLICT (id) DO UPDATE SET revision = revision + 1",
                    session,
                )
        return after - before, written - (after - before)

    def _require_room(self, events: int) -> None:
        if events > MOST_EVENTS_IN_A_SESSION:
            raise FullError(f"A session holds {MOST_EVENTS_IN_A_SESSION:,} events. Post to a new `session`.")
        [size] = self._db.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        if size > MOST_BYTES:
            raise FullError(
                f"{self._path} has reached {MOST_BYTES >> 30} GiB. "
                "Stop the server and move the file away, and inrun starts a new one."
            )

    def posted_sessions(self) -> list[PostedSession]:
        return [PostedSession(*row) for row in self._db.execute("SELECT * FROM posted_sessions")]

    def posted(self, session: str) -> list[bytes]:
        query = "SELECT event FROM posted WHERE session = ? ORDER BY rowid"
        return [event for (event,) in self._db.execute(query, (session,))]

    def scores(self) -> dict[str, tuple[str, int | None]]:
        """Each with the stamp of what was scored."""
        return {session: (stamp, score) for session, stamp, score in self._db.execute("SELECT * FROM scores")}

    def set_score(self, session: str, stamp: str, score: int | None) -> None:
        self._db.execute("INSERT OR REPLACE INTO scores VALUES (?,?,?)", (session, stamp, score))
