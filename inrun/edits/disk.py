"""Reads and atomic writes, and what to tell the user when they fail."""

import errno
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from inrun.errors import InrunError
from inrun.limits import RECORD_BYTES, EncodingError, read_within, require_utf8

_FIXES = {
    errno.ENOSPC: "Free some disk space",
    errno.EDQUOT: "Free some of your disk quota",
    errno.EFBIG: "Raise the limit on file size (ulimit -f)",
    errno.EROFS: "Make the file system writable",
    errno.EACCES: "Make the file and its folder writable",
    errno.EPERM: "Make the file and its folder writable",
}


class ChangedMeanwhileError(InrunError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"Another program is writing {path}. Close that program, then try again.")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InrunError(f"Cannot change {path}: {cause_and_fix(error)}") from error


def cause_and_fix(error: OSError) -> str:
    fix = error.fix if isinstance(error, EncodingError) else _FIXES.get(error.errno or 0, "Check that path")
    return f"{error.strerror}. {fix}, then try again."


def resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))


def read(path: Path) -> str | None:
    """None for a missing file. The text keeps every byte: BOM, line endings and invalid UTF-8."""
    try:
        return read_within(path, RECORD_BYTES).decode(errors="surrogateescape")
    except FileNotFoundError:
        return None


def read_to_patch(path: Path) -> str | None:
    """As `read`, but not a file that added UTF-8 would ruin."""
    if (text := read(path)) is not None:
        require_utf8(path, _encoded(text))
    return text


def digest(text: str | None) -> str | None:
    return None if text is None else xxhash.xxh3_128_hexdigest(_encoded(text))


def mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def usual_mode() -> int:
    """What the user's umask gives a new file."""
    umask = os.umask(0o077)
    os.umask(umask)
    return 0o666 & ~umask


def require_writable(path: Path) -> None:
    """A rename would replace a read-only file, against the wish of whoever made it so."""
    if path.exists() and not (mode_of(path) & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only")


def replace(path: Path, text: str | None, *, expected: str | None, mode: int) -> None:
    """Gives the file behind `path` this text, or removes it for None, if it still holds `expected`."""
    target = resolved(path)
    try:
        if text is not None:
            _write_draft(target, text, mode)
        # Hosts take no lock, so look again as late as possible.
        if read(target) != expected:
            raise ChangedMeanwhileError(path)
        if text is None:
            target.unlink()
        else:
            _draft_of(target).replace(target)
        _sync_folder(target.parent)
    finally:
        discard_draft(target)


def write_own(path: Path, data: bytes) -> None:
    """For a private file of inrun's: readers get the old bytes or the new, and the last writer wins."""
    with explained(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb") as draft:
                draft.write(data)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)


def move(source: Path, destination: Path) -> None:
    source.rename(destination)
    _sync_folder(destination.parent)


def discard_draft(path: Path) -> None:
    with suppress(OSError):
        _draft_of(resolved(path)).unlink()


def _draft_of(target: Path) -> Path:
    # A fixed name, so that the next run finds what a killed one left.
    return target.with_name(f".{target.name}.inrun-draft")


def _write_draft(target: Path, text: str, mode: int) -> None:
    discard_draft(target)
    descriptor = os.open(_draft_of(target), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with os.fdopen(descriptor, "wb") as draft:
        draft.write(_encoded(text))
        draft.flush()
        with suppress(FileNotFoundError, PermissionError):
            old = target.stat()
            os.fchown(descriptor, old.st_uid, old.st_gid)
        os.fchmod(descriptor, mode)
        os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
