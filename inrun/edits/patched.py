"""Files that inrun shares with the user and the hosts."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from inrun.edits import disk
from inrun.edits.journal import Journal, Pending
from inrun.edits.outcome import Outcome, Preview
from inrun.edits.steps import Document, Trail
from inrun.errors import InrunError

Rework = Callable[[Document], Document]

_ATTEMPTS = 5
_PAUSE_SECONDS = 0.05


def preview(journal: Journal, path: Path, change: Rework) -> Preview | None:
    old, new = _work_out(journal, path, change)
    return None if new.text == old.text else Preview(path, old.text, new.text)


def reversal(journal: Journal, path: Path, change: Rework) -> Callable[[Journal], object]:
    """What puts the file back as it is now, after that change and no other."""
    old, new = _work_out(journal, path, change)
    mode = disk.mode_of(path) if path.exists() else 0o600

    def as_it_was(document: Document) -> Document:
        if document.text not in (old.text, new.text):
            raise disk.ChangedMeanwhileError(path)
        return old

    return partial(rewrite, path=path, change=as_it_was, new_file_mode=mode)


def undo(journal: Journal, feature: str | None, path: Path) -> list[Outcome]:
    old, new = rewrite(journal, path, lambda document: document.without(feature), 0o600)
    if new.has_edited_part:
        return [Outcome(path, "kept", "you changed a part that inrun wrote, so that part is still there")]
    if new.text == old.text:
        return []
    return [Outcome(path, "removed" if new.text is None else "restored")]


def features_by_file(journal: Journal) -> dict[Path, set[str]]:
    records = journal.records
    features: dict[Path, set[str]] = {}
    for key, trail in [
        *records.patched.items(),
        *((key, each.trail) for key, each in records.pending.items()),
    ]:
        features.setdefault(Path(key), set()).update(step.feature for step in trail.steps)
    return features


def rewrite(journal: Journal, path: Path, change: Rework, new_file_mode: int) -> tuple[Document, Document]:
    """Returns the file before and after."""
    key = _key(journal, path)
    for _ in range(_ATTEMPTS):
        old, new = _work_out(journal, path, change)
        with suppress(disk.ChangedMeanwhileError):
            if new.text != old.text:
                _write(journal, key, old, new, new_file_mode)
            _record(journal, key, new.trail)
            return old, new
        _record(journal, key, old.trail)
        time.sleep(_PAUSE_SECONDS)
    raise disk.ChangedMeanwhileError(path)


def _work_out(journal: Journal, path: Path, change: Rework) -> tuple[Document, Document]:
    old = _load(journal, path)
    try:
        new = change(old)
    except InrunError:
        # A host may have been halfway through writing the file.
        time.sleep(_PAUSE_SECONDS)
        old = _load(journal, path)
        new = change(old)
    if new.text != old.text:
        disk.require_writable(path)
    return old, new


def _write(journal: Journal, key: str, old: Document, new: Document, new_file_mode: int) -> None:
    path = Path(key)
    journal.records.patched[key] = old.trail
    journal.records.pending[key] = Pending(disk.digest(old.text), disk.digest(new.text), new.trail)
    journal.save()
    journal.make_folder(path.parent)
    mode = disk.mode_of(path) if path.exists() else new_file_mode
    disk.replace(path, new.text, expected=old.text, mode=mode)


def _record(journal: Journal, key: str, trail: Trail) -> None:
    journal.records.pending.pop(key, None)
    if trail.steps:
        journal.records.patched[key] = trail
    else:
        journal.records.patched.pop(key, None)
    journal.save()


def _load(journal: Journal, path: Path) -> Document:
    key, text = _key(journal, path), _settled_text(path)
    trail = journal.records.patched.get(key, Trail())
    pending = journal.records.pending.get(key)
    if pending is None or disk.digest(text) == pending.digest_before:
        return Document(text, trail)
    if disk.digest(text) == pending.digest_after:
        return Document(text, pending.trail)
    # Killed, and then edited. Taking back a step that never happened is harmless; forgetting one is not.
    return Document(text, max(trail, pending.trail, key=lambda each: len(each.steps)))


def _settled_text(path: Path) -> str | None:
    """A host that writes in place empties the file first. Replacing it then would lose all that it held."""
    for _ in range(_ATTEMPTS):
        if (text := disk.read_to_patch(path)) != "":
            return text
        time.sleep(_PAUSE_SECONDS)
    return disk.read_to_patch(path)


def _key(journal: Journal, path: Path) -> str:
    """One file has one trail, even if it has several names or has since been moved behind a link."""
    target = disk.resolved(path)
    return next((key for key in journal.records.patched if disk.resolved(Path(key)) == target), str(target))
