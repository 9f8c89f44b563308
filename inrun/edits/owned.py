"""Files that are wholly inrun's.

Each function decides from what is on disk, so it can pick up wherever a killed run stopped.
"""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inrun.edits import disk
from inrun.edits.journal import Journal, Ownership
from inrun.edits.outcome import Outcome, Preview


@dataclass(frozen=True)
class OwnedFile:
    path: Path
    content: str
    mode: int = 0o644
    signature: str | None = None
    """Text that every version holds, so that an old one is known even if the journal is lost."""
    is_earlier_version: Callable[[str], object] = lambda _: False
    """Whether a text that the journal does not know is just as a release wrote it, in any home."""

    def is_signed(self, text: str | None) -> bool:
        return self.signature is not None and self.signature in (text or "")

    def is_unedited(self, text: str | None) -> bool:
        return text is not None and (text == self.content or bool(self.is_earlier_version(text)))


def preview(file: OwnedFile) -> Preview | None:
    text = disk.read(file.path)
    return None if _is_current(file, text) else Preview(file.path, text, file.content)


def apply(journal: Journal, feature: str, file: OwnedFile) -> bool:
    path, text = file.path, disk.read(file.path)
    known = journal.records.owned.get(str(path))
    digests = (disk.digest(file.content), *(known.digests if known else ()))
    stranger = known.stranger if known else None

    def record(*digests: str | None) -> None:
        journal.records.owned[str(path)] = Ownership(feature, digests, stranger)
        journal.save()

    is_stale = not _is_current(file, text)
    if is_stale:
        aside = None
        if os.path.lexists(path) and disk.digest(text) not in digests and not file.is_unedited(text):
            if file.is_signed(text) or (known and not _stranger_is_in_place(known)):
                aside = _free_name(path, "edited")
            else:
                aside = stranger = _free_name(path, "before-inrun")
        record(*digests)
        if aside:
            disk.move(path, aside)
        journal.make_folder(path.parent)
        disk.replace(path, file.content, expected=None if aside else text, mode=file.mode)
    record(digests[0])
    return is_stale


def reversal(journal: Journal, feature: str, path: Path) -> Callable[[Journal], object]:
    """What puts the file back as it is now, after an `apply`."""
    text, before = disk.read(path), journal.records.owned.get(str(path))
    mode = disk.mode_of(path) if text is not None else 0

    def reverse(journal: Journal) -> None:
        if not (known := journal.records.owned.get(str(path))):
            return
        if text is None or known.stranger != (before and before.stranger):
            undo(journal, path)
        else:
            apply(journal, before.feature if before else feature, OwnedFile(path, text, mode))

    return reverse


def undo(journal: Journal, path: Path) -> list[Outcome]:
    known = journal.records.owned[str(path)]
    outcomes = []
    is_own = disk.digest(disk.read(path)) in known.digests
    if is_own:
        path.unlink()
    elif os.path.lexists(path) and not _stranger_is_in_place(known):
        aside = _free_name(path, "edited")
        disk.move(path, aside)
        outcomes.append(Outcome(aside, "kept", f"your edited copy of {path.name}"))
    if known.stranger and os.path.lexists(known.stranger):
        disk.move(known.stranger, path)
        outcomes.append(Outcome(path, "restored"))
    elif is_own or outcomes:
        outcomes.append(Outcome(path, "removed"))
    del journal.records.owned[str(path)]
    journal.save()
    return outcomes


def remove_unrecorded(file: OwnedFile) -> list[Outcome]:
    """Goes by the content alone, for a file that no journal knows."""
    path, text = file.path, disk.read(file.path)
    outcomes = []
    if file.is_unedited(text):
        path.unlink()
    elif file.is_signed(text):
        aside = _free_name(path, "edited")
        disk.move(path, aside)
        outcomes.append(Outcome(aside, "kept", f"a copy of {path.name} that may hold your edits"))
    else:
        return []
    if os.path.lexists(stranger := path.with_name(f"{path.name}.before-inrun")):
        disk.move(stranger, path)
        return [*outcomes, Outcome(path, "restored")]
    return [*outcomes, Outcome(path, "removed")]


def _is_current(file: OwnedFile, text: str | None) -> bool:
    return text == file.content and disk.mode_of(file.path) == file.mode


def _stranger_is_in_place(known: Ownership) -> bool:
    """True when a run was killed before setting it aside, or after bringing it back."""
    return known.stranger is not None and not os.path.lexists(known.stranger)


def _free_name(path: Path, reason: str) -> Path:
    # The new ending keeps a host from loading it.
    endings = itertools.chain([reason], (f"{reason}-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{path.name}.{ending}") for ending in endings)
    return next(name for name in names if not os.path.lexists(name))
