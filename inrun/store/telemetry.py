"""The requests that hosts' telemetry has reported."""

import sqlite3

from inrun.redact import redact
from inrun.trace import Usage
from inrun.trace.reported import ReportedRequest, SourceTotal


class ReportedRequests:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, request: ReportedRequest) -> None:
        """A request counts once, however often an exporter retries."""
        names = map(redact, (request.session, request.agent, request.source, request.model))
        usage = request.usage
        tokens = (usage.input, usage.output, usage.cache_read, usage.cache_write)
        self._db.execute(
            "INSERT OR IGNORE INTO telemetry VALUES (?,?,?,?,?,?,?,?,?,?,?)",
            (request.id, request.at, *names, *tokens, request.cost_usd),
        )

    def by_source(self, since: float = 0) -> list[SourceTotal]:
        """The dearest first."""
        rows = self._db.execute(
            "SELECT source, count(*), sum(cost_usd), max(at), "
            "sum(input), sum(output), sum(cache_read), sum(cache_write) "
            "FROM telemetry WHERE at >= ? GROUP BY source ORDER BY 3 DESC, 2 DESC, 1",
            (since,),
        )
        return [SourceTotal(name, count, Usage(*tokens), usd, at) for name, count, usd, at, *tokens in rows]
