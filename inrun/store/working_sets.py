"""Each project's hot files and passing commands, and the block that each session was given."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from inrun.redact import redact
from inrun.store.expiry import IDLE_SECONDS, on_idle_rows

Kind = Literal["file", "command"]

_HALF_LIFE_SECONDS = 3 * 24 * 3600
_KEPT_PER_KIND = 200


@dataclass(frozen=True, slots=True)
class WorkingSetBlock:
    """`withheld_chars` is the size of the block that `--optimize` would have sent."""

    text: str = ""
    withheld_chars: int = 0


class WorkingSets:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.create_function("cooled", 2, _cooled, deterministic=True)

    def touch(self, project: str, kind: Kind, subject: str, now: float) -> None:
        self._db.execute(
            "INSERT INTO activity VALUES (?,?,?,1,?) "
            "ON CONFLICT (project, kind, subject) "
            "DO UPDATE SET heat = cooled(heat, excluded.at - at) + 1, at = excluded.at",
            (redact(project), kind, subject, now),
        )

    def drop(self, project: str, kind: Kind, subject: str) -> None:
        self._db.execute(
            "DELETE FROM activity WHERE project = ? AND kind = ? AND subject = ?",
            (redact(project), kind, subject),
        )

    def hottest(self, project: str, kind: Kind, now: float) -> list[str]:
        """Most used first, with recent use counting most. The long tail is dropped for good."""
        rows = self._db.execute(
            "SELECT subject FROM activity WHERE project = ? AND kind = ? "
            "ORDER BY cooled(heat, ? - at) DESC, subject",
            (redact(project), kind, now),
        )
        subjects = [subject for (subject,) in rows]
        for subject in subjects[_KEPT_PER_KIND:]:
            self.drop(project, kind, subject)
        return subjects[:_KEPT_PER_KIND]

    def block(self, session: str, epoch: str, project: str) -> WorkingSetBlock | None:
        """This session's block, or else that of the session from which it was forked."""
        row = self._db.execute(
            "SELECT text, withheld_chars FROM blocks WHERE epoch = ? AND project = ? "
            "ORDER BY session = ? DESC, rowid LIMIT 1",
            (epoch, redact(project), session),
        ).fetchone()
        return WorkingSetBlock(*row) if row else None

    def set_block(self, session: str, epoch: str, project: str, block: WorkingSetBlock) -> None:
        self._db.execute(
            "INSERT INTO blocks (session, epoch, project, text, withheld_chars) VALUES (?,?,?,?,?) "
            "ON CONFLICT (epoch, session) "
            "DO UPDATE SET text = excluded.text, withheld_chars = excluded.withheld_chars",
            (session, epoch, redact(project), block.text, block.withheld_chars),
        )

    def expire(self, now: float) -> Iterator[None]:
        yield from on_idle_rows(self._db, "blocks", "DELETE FROM blocks WHERE {idle}", now)
        project, following = "", "SELECT min(project) FROM activity WHERE project > ?"
        while project := self._db.execute(following, (project,)).fetchone()[0]:
            self._db.execute(
                "DELETE FROM activity WHERE project = ? AND at < ?", (project, now - IDLE_SECONDS)
            )
            yield


def _cooled(heat: float, seconds: float) -> float:
    return float(heat * 0.5 ** (max(0.0, seconds) / _HALF_LIFE_SECONDS))
