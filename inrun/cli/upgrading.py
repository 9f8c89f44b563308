"""Brings what is stored up to date before a command, also the files that it would not open."""

from contextlib import closing, suppress
from pathlib import Path

from inrun.errors import InrunError
from inrun.settings import Folders

# Raise the number when redaction learns a form, and give each database that holds excerpts one more step.
_MARK = "redacted-2"


def redact_what_is_stored(folders: Folders) -> None:
    """What fails here is tried again by the next command, and named by one that needs the file."""
    with suppress(OSError):
        if not (folders.data / _MARK).exists() and _holds_text(folders) and _redact_files(folders):
            mark_as_redacted(folders)


def note_changed_settings(folders: Folders) -> None:
    """Before the command edits a host's file, whose time is all that tells when the user changed it."""
    if any(folders.data.glob("tuned*.json")):
        from inrun.advice.tune.following import follow_the_files

        with suppress(InrunError, OSError):
            follow_the_files(folders)


def mark_as_redacted(folders: Folders) -> None:
    with suppress(OSError):
        if _holds_text(folders):
            (folders.data / _MARK).touch()


def _holds_text(folders: Folders) -> bool:
    return any(folders.data.glob("*.db")) or any(map(Path.exists, _logs(folders)))


def _logs(folders: Folders) -> list[Path]:
    return [*folders.data.glob(f"{folders.log.name}*"), folders.service_errors]


def _redact_files(folders: Folders) -> bool:
    from inrun.history import index, reviews
    from inrun.store import recordings, schema
    from inrun.store.connection import connect, needs_wiping

    is_whole = True
    for path, steps in (
        (folders.history, index.STEPS),
        (folders.database, schema.STEPS),
        (folders.recordings, recordings.STEPS),
        (folders.reviews, reviews.STEPS),
    ):
        try:
            if path.exists():
                with closing(connect(path, steps)) as db:
                    is_whole &= not needs_wiping(db)
        except InrunError:
            is_whole = False
    for log in _logs(folders):
        with suppress(FileNotFoundError):
            _redact_log(log)
    return is_whole


def _redact_log(path: Path) -> None:
    from inrun.redact import redact

    text = path.read_text(encoding="utf-8", errors="replace")
    if (redacted := redact(text)) != text:
        # In place, since a running server has it open.
        path.write_text(redacted, encoding="utf-8")
