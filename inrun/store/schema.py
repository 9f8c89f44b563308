"""The stored format. A released step never changes: a new format is one more step."""

from inrun.redact import redact
from inrun.store.connection import Database, Step
from inrun.store.redacting import in_json, redact_quotations, rewrite


def _redact_again(db: Database) -> None:
    for table, columns in {
        "decisions": ["path"],
        "sessions": ["project"],
        "blocks": ["project"],
        "activity": ["project", "subject"],
        "telemetry": ["session", "agent", "source", "model"],
    }.items():
        for column in columns:
            rewrite(db, table, column)
    rewrite(db, "decisions", "fold", in_json({"subject"}, redact))
    rewrite(db, "decisions", "cuts", in_json({"note"}, redact_quotations))
    rewrite(db, "blocks", "text", redact_quotations)


STEPS: tuple[Step, ...] = (
    """
    CREATE TABLE decisions (
        session TEXT NOT NULL,
        key TEXT NOT NULL,
        form TEXT NOT NULL,
        made REAL NOT NULL DEFAULT (strftime('%s', 'now')),
        path TEXT NOT NULL,
        fold BLOB,
        cuts BLOB NOT NULL,
        chars INTEGER NOT NULL,
        hashes BLOB,
        inherited INTEGER NOT NULL,
        delivered INTEGER NOT NULL DEFAULT 0,
        model TEXT,
        refetched_by TEXT,
        UNIQUE (session, key)
    );
    CREATE INDEX decisions_by_key ON decisions (key);

    CREATE TABLE sessions (id TEXT PRIMARY KEY, host TEXT NOT NULL, project TEXT NOT NULL);
    CREATE TABLE requests (
        session TEXT NOT NULL,
        id TEXT PRIMARY KEY,
        at REAL NOT NULL,
        request BLOB NOT NULL
    );
    CREATE INDEX requests_by_session ON requests (session, at);

    CREATE TABLE trims (
        session TEXT NOT NULL,
        key TEXT NOT NULL,
        note TEXT NOT NULL,
        whole_at TEXT NOT NULL,
        chars INTEGER NOT NULL,
        refetched_by TEXT,
        model TEXT,
        inherited INTEGER NOT NULL,
        UNIQUE (session, key)
    );
    CREATE INDEX trims_by_key ON trims (key);
    CREATE TABLE set_aside (path TEXT PRIMARY KEY, expires REAL NOT NULL) WITHOUT ROWID;

    CREATE TABLE blocks (
        session TEXT NOT NULL,
        epoch TEXT NOT NULL,
        made REAL NOT NULL DEFAULT (strftime('%s', 'now')),
        project TEXT NOT NULL,
        text TEXT NOT NULL,
        withheld_chars INTEGER NOT NULL,
        UNIQUE (epoch, session)
    );
    CREATE TABLE activity (
        project TEXT NOT NULL,
        kind TEXT NOT NULL,
        subject TEXT NOT NULL,
        heat REAL NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (project, kind, subject)
    ) WITHOUT ROWID;

    CREATE TABLE telemetry (
        id TEXT PRIMARY KEY,
        at REAL NOT NULL,
        session TEXT NOT NULL,
        agent TEXT NOT NULL,
        source TEXT NOT NULL,
        model TEXT NOT NULL,
        input INTEGER NOT NULL,
        output INTEGER NOT NULL,
        cache_read INTEGER NOT NULL,
        cache_write INTEGER NOT NULL,
        cost_usd REAL NOT NULL
    );
    CREATE INDEX telemetry_by_time ON telemetry (at);
    """,
    _redact_again,
    """
    CREATE TABLE limit_readings (
        span INTEGER NOT NULL,
        host TEXT NOT NULL,
        name TEXT NOT NULL,
        percent_used REAL NOT NULL,
        resets_at REAL,
        read_at REAL NOT NULL,
        window_seconds INTEGER,
        PRIMARY KEY (span, host, name)
    ) WITHOUT ROWID;
    """,
    """
    CREATE TABLE pings (
        id TEXT PRIMARY KEY,
        session TEXT NOT NULL,
        at REAL NOT NULL,
        usd REAL NOT NULL,
        outcome TEXT NOT NULL,
        request BLOB NOT NULL
    );
    CREATE INDEX pings_by_session ON pings (session, at, outcome, usd);
    CREATE INDEX pings_by_time ON pings (at);
    """,
)
