"""Which of the hosts' settings inrun wrote, when, and in the place of what."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from inrun.edits import Editor, disk
from inrun.hosts.tuning import FEATURE
from inrun.settings import Folders


class LastChange(msgspec.Struct):
    at: float
    settings: list[str]
    # They were sized for `--keep-warm`.
    with_pings: bool = False


class Dials(msgspec.Struct, omit_defaults=True):
    """The values of a `trials.Choice`, as they are stored. An empty `warming` is none at all."""

    windows: dict[str, int] = {}
    lifetimes: dict[str, int] = {}
    output_limit: int | None = None
    warming: list[float] | None = None
    # Extras, by name.
    off: list[str] = []


class Written(msgspec.Struct):
    """One setting. `before` is the user's own value, which an undo gives back.

    `low_pct` is the cautious saving that was predicted, as a share of that host's bill.
    """

    host: str
    kind: str
    setting: str
    file: str
    slots: list[tuple[str, ...]]
    before: Dials
    after: Dials
    low_pct: float
    at: float
    by_setup: bool = False
    # When inrun took it back, or wrote another value.
    until: float | None = None
    # When the user changed it.
    changed_at: float | None = None

    @property
    def ended(self) -> float | None:
        return self.changed_at or self.until


def last_changes(folders: Folders) -> dict[str, LastChange]:
    """By host. Empty once they are undone."""
    if FEATURE in Editor(folders.journal).features():
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(_of_last_changes(folders).read_bytes(), type=dict[str, LastChange])
    return {}


def all_written(folders: Folders) -> list[Written]:
    """Oldest first. `following` adds those of the first release, which recorded only `last_changes`."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(_of_all_written(folders).read_bytes(), type=list[Written])
    return []


def has_a_record(folders: Folders) -> bool:
    return _of_all_written(folders).exists()


def save_written(folders: Folders, written: Sequence[Written]) -> None:
    disk.write_own(_of_all_written(folders), msgspec.json.encode(written))


def not_taken_back(folders: Folders) -> list[Written]:
    """The user may have changed any of them since."""
    slots = {patch.slot for patch in Editor(folders.journal).patches(FEATURE)}
    return [each for each in all_written(folders) if each.until is None and slots.intersection(each.slots)]


def record(folders: Folders, new: Sequence[Written], hosts_with_pings: Iterable[str] = ()) -> None:
    """Each takes the place of any earlier one for its setting."""
    standing, written, changes = not_taken_back(folders), all_written(folders), last_changes(folders)
    for each in new:
        for old in written:
            if old.until is None and (old.host, old.setting) == (each.host, each.setting):
                if old in standing and old.after == each.before:
                    each.before = old.before
                old.until = each.at
    for host in {each.host for each in new}:
        own = [each for each in new if each.host == host]
        settings = dict.fromkeys(".".join(slot) for each in own for slot in each.slots)
        changes[host] = LastChange(own[0].at, list(settings), host in hosts_with_pings)
    save_written(folders, [*written, *new])
    disk.write_own(_of_last_changes(folders), msgspec.json.encode(changes))


def record_the_end(folders: Folders, is_ended: Callable[[Written], bool] = lambda _: True) -> None:
    written = all_written(folders)
    if ended := [each for each in written if each.until is None and is_ended(each)]:
        for each in ended:
            each.until = time.time()
        save_written(folders, written)


@contextmanager
def record_unchanged_on_failure(folders: Folders) -> Iterator[None]:
    files = _of_last_changes(folders), _of_all_written(folders)
    before = {file: file.read_bytes() for file in files if file.exists()}
    try:
        yield
    except BaseException:
        for file in files:
            disk.write_own(file, before[file]) if file in before else file.unlink(missing_ok=True)
        raise


def _of_last_changes(folders: Folders) -> Path:
    return folders.data / "tuned.json"


def _of_all_written(folders: Folders) -> Path:
    return folders.data / "tuned-settings.json"
