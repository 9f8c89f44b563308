"""The record of an applied block, against which later runs are compared."""

from pathlib import Path

import msgspec

from inrun.advice.memory.lessons import Lessons
from inrun.edits import disk
from inrun.errors import InrunError
from inrun.settings import make_private


class Baseline(msgspec.Struct, frozen=True):
    applied_at: float
    hosts: list[str]
    files: list[str]
    lessons: Lessons
    rates: list[float]


def read_baseline(path: Path) -> Baseline | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Baseline)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise InrunError(
            f"{path} is damaged ({error}). Run `inrun memory --revert` to start over."
        ) from error


def write_baseline(path: Path, baseline: Baseline) -> None:
    make_private(path.parent)
    with disk.explained(path):
        disk.replace(path, msgspec.json.encode(baseline).decode(), expected=disk.read(path), mode=0o600)
