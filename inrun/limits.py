"""How much input inrun takes, far above real use, and reading files within that. See docs/storage.md."""

import json
import os
import stat
from pathlib import Path
from typing import Any, BinaryIO

# A line of a transcript, or a row of a host's database. One that holds a PDF can reach half of this.
RECORD_BYTES = 64 << 20
EXPORT_BYTES = 512 << 20
# A file that people edit: settings, memory, a skill.
SETTINGS_BYTES = 4 << 20
# Hosts cut a result at about 2,000 lines, or 100,000 characters.
RESULT_LINES = 10_000
RESULT_CHARS = 2_000_000
# Of a tool's arguments. Python cannot print or compare what is nested as deeply as it can decode.
INPUT_DEPTH = 100
# Of subagents below subagents. Hosts allow a handful.
DELEGATION_DEPTH = 100
# Of one kind, in one request.
TOKENS = 10**10
YEARS = range(1970, 2286)


class UnfitFileError(OSError):
    """To its reader, a file like any other that cannot be read."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(None, f"it {cause}", path)
        self._message = f"{path} {cause}"

    def __str__(self) -> str:
        return self._message


class EncodingError(UnfitFileError):
    fix = "Save it as UTF-8"


def cannot_read(path: Path, fault: Exception) -> str:
    """The message for a settings file."""
    cause = (
        "it is nested too deeply" if isinstance(fault, RecursionError) else getattr(fault, "strerror", fault)
    )
    fix = fault.fix if isinstance(fault, EncodingError) else "Correct or remove the file"
    return f"Cannot read {path}: {cause}. {fix}."


def is_oversized(result: str) -> bool:
    """Such a result is not taken apart into lines."""
    return len(result) > RESULT_CHARS or (len(result) > RESULT_LINES and result.count("\n") > RESULT_LINES)


def is_too_deep(value: Any, levels: int = INPUT_DEPTH) -> bool:
    for part in value.values() if type(value) is dict else value if type(value) is list else ():
        if type(part) in (dict, list) and (levels == 1 or is_too_deep(part, levels - 1)):
            return True
    return False


def open_regular(path: Path) -> BinaryIO:
    """Refuses a pipe, which would block, and a device, which may have no end."""
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise UnfitFileError(path, "is not a regular file")
    return file


def read_within(path: Path, most_bytes: int = SETTINGS_BYTES) -> bytes:
    # Dotfiles are linked there to keep them empty.
    if os.path.realpath(path) == os.devnull:
        return b""
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > most_bytes:
            raise UnfitFileError(path, f"is larger than the limit of {most_bytes >> 20} MiB")
        return file.read()


def require_utf8(path: Path, data: bytes) -> bytes:
    """Refuses an encoding in which ASCII is not itself. A stray byte that is no UTF-8 does no harm."""
    if not (encoding := json.detect_encoding(data)).startswith("utf-8"):
        raise EncodingError(path, f"is {encoding.upper()}, not UTF-8")
    return data
