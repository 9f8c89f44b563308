"""Changes to what inrun wrote but no journal knows: it came from another machine, or the journal is lost.

Content alone decides here, so each function takes only what nobody else would have written.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from inrun.edits import disk, owned
from inrun.edits.marked_block import MarkedBlock
from inrun.edits.outcome import Outcome
from inrun.edits.owned import OwnedFile
from inrun.errors import InrunError


def text_of(path: Path) -> str:
    """Empty for a file that cannot be read, since inrun cannot have written to that."""
    with suppress(OSError, InrunError):
        return disk.read(path) or ""
    return ""


def rewrite(path: Path, change: Callable[[str], str]) -> bool:
    """Whether the file changed. One that held nothing else is removed, unless a link leads to it."""
    old = text_of(path)
    new = change(old)
    if new == old:
        return False
    with disk.explained(path):
        disk.require_writable(path)
        disk.replace(path, new if new or path.is_symlink() else None, expected=old, mode=disk.mode_of(path))
    return True


def remove_part(path: Path, without_it: Callable[[str], str]) -> list[Outcome]:
    def remove() -> list[Outcome]:
        if not rewrite(path, without_it):
            return []
        return [Outcome(path, "restored" if path.exists() else "removed")]

    return _reporting_failure(path, remove)


def remove_block(block: MarkedBlock, is_own: Callable[[str], object]) -> list[Outcome]:
    """`is_own` judges the body that stands between the block's markers."""

    def remove() -> list[Outcome]:
        found = block.as_in(text_of(block.path))
        if found is None:
            return []
        if not is_own(found.body):
            return [Outcome(block.path, "kept", f"inrun's {block.name} block, which you have changed")]
        return remove_part(block.path, lambda text: _without(found, text))

    return _reporting_failure(block.path, remove)


def remove_files(files: Iterable[OwnedFile], up_to: Path | None = None) -> list[Outcome]:
    """Also the folders below `up_to` that this leaves empty."""
    outcomes = []
    for file in files:
        if text_of(file.path):
            outcomes += _reporting_failure(file.path, partial(owned.remove_unrecorded, file))
    for folder in sorted({folder for each in outcomes for folder in each.path.parents}, reverse=True):
        if up_to in folder.parents:
            with suppress(OSError):
                folder.rmdir()
    return outcomes


def signed_file(path: Path, signature: str) -> OwnedFile:
    """One that is made for each machine, so that only its signature can tell it."""
    return OwnedFile(path, "", signature=signature, is_earlier_version=lambda text: signature in text)


def _without(block: MarkedBlock, text: str) -> str:
    shorter = block.take_back(text, None)
    return text if shorter is None else shorter


def _reporting_failure(path: Path, remove: Callable[[], list[Outcome]]) -> list[Outcome]:
    try:
        with disk.explained(path):
            return remove()
    except InrunError as error:
        return [Outcome(path, "failed", str(error))]
