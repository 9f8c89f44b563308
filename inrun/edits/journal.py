"""The record of what inrun has changed, kept in one private file."""

import fcntl
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from inrun.edits import disk
from inrun.edits.steps import Trail
from inrun.errors import InrunError

FORMAT = 1
LOCK_WAIT_SECONDS = 10.0


class Ownership(msgspec.Struct, frozen=True):
    feature: str
    digests: tuple[str | None, ...]
    """Of the text that inrun wrote; during an upgrade, of both versions."""
    stranger: Path | None = None
    """Where the file that was there first waits."""


class Pending(msgspec.Struct, frozen=True):
    """Written before a patched file is, so that the next run can tell whether that write happened."""

    digest_before: str | None
    digest_after: str | None
    trail: Trail


class Records(msgspec.Struct):
    format: int = FORMAT
    owned: dict[str, Ownership] = {}
    patched: dict[str, Trail] = {}
    pending: dict[str, Pending] = {}
    created_folders: list[Path] = []


class Journal:
    def __init__(self, folder: Path) -> None:
        self._path = self.path_in(folder)
        with disk.explained(self._path):
            self._saved = disk.read(self._path)
        self.records = Records() if self._saved is None else self._decode(self._saved)

    @staticmethod
    def path_in(folder: Path) -> Path:
        return folder / "edits.json"

    @classmethod
    @contextmanager
    def locked(cls, folder: Path) -> Iterator["Journal"]:
        with disk.explained(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = (folder / "edits.lock").open("a")
        with lock:
            _acquire(lock.fileno(), folder)
            journal = cls(folder)
            for path in [*journal.records.pending, *journal.records.owned]:
                disk.discard_draft(Path(path))
            yield journal

    def save(self) -> None:
        # The standard encoder, because it can escape the stand-ins for bytes that are not UTF-8.
        text = json.dumps(msgspec.to_builtins(self.records, enc_hook=str), indent=1) + "\n"
        if text != self._saved:
            with disk.explained(self._path):
                disk.replace(self._path, text, expected=self._saved, mode=0o600)
            self._saved = text

    def make_folder(self, folder: Path) -> None:
        missing = [each for each in (folder, *folder.parents) if not each.exists()]
        if missing:
            self.records.created_folders = sorted({*self.records.created_folders, *missing})
            self.save()
            folder.mkdir(parents=True, exist_ok=True)

    def remove_empty_folders(self) -> None:
        for folder in sorted(self.records.created_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        self.records.created_folders = [folder for folder in self.records.created_folders if folder.exists()]
        self.save()

    def _decode(self, text: str) -> Records:
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                raise InrunError(f"{self._path} was written by a newer inrun. Upgrade inrun, then try again.")
            return msgspec.convert(stored, Records, dec_hook=lambda kind, value: kind(value))
        except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
            raise InrunError(
                f"{self._path} is damaged ({error}). Restore it from a backup, or delete it: "
                "`inrun uninstall` then goes by what it recognises."
            ) from error


def _acquire(descriptor: int, folder: Path) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.02)
    raise InrunError(
        f"Another inrun is changing files (it holds the lock in {folder}). Let it end, then try again."
    )
