"""Keeps the record of tuned settings in step with the files, which the user and `uninstall` change too."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from inrun.advice.tune.record import Dials, Written, all_written, has_a_record, last_changes, save_written
from inrun.edits import Editor, ListItem, Setting, disk
from inrun.edits.journal import Journal
from inrun.errors import InrunError
from inrun.hosts import host_named
from inrun.hosts.tuning import FEATURE, LIFETIME_NAMES
from inrun.settings import Folders

_SECONDS_TO_WRITE = 30


def follow_the_files(folders: Folders) -> list[Written]:
    """All that was written, with each end that the files show. Call it before anything else edits them."""
    was = all_written(folders)
    written = all_written(folders) if has_a_record(folders) else list(_of_the_first_release(folders))
    for each in written:
        if each.ended is None:
            # A file that cannot be read just now says nothing.
            with suppress(InrunError, OSError):
                _note_any_end(folders, each)
    # `setup` records a setting before it writes it, so a new one that is missing may be yet to come.
    is_early = any(
        each.until and each not in was and time.time() - each.at < _SECONDS_TO_WRITE for each in written
    )
    if written != was and not is_early:
        with suppress(InrunError):  # It is found again the next time.
            save_written(folders, written)
    return written


def patch_of(folders: Folders, written: Written) -> Setting | ListItem | None:
    """None once it is taken back."""
    patches = [p for p in Editor(folders.journal).patches(FEATURE) if isinstance(p, Setting | ListItem)]
    own = [p for p in patches if p.slot in written.slots and disk.resolved(p.path) == _file(written)]
    if own:
        return next(p for slot in written.slots for p in reversed(own) if p.slot == slot)
    # It may have been respelled for a newer version of the host.
    meaning_of = host_named(written.host).meaning_of_tuned
    meanings = {("lifetime", scope) for scope in written.after.lifetimes}
    return next((p for p in reversed(patches) if meaning_of and meaning_of(p) in meanings), None)


def _file(written: Written) -> Path:
    return disk.resolved(Path(written.file))


def _note_any_end(folders: Folders, written: Written) -> None:
    if (patch := patch_of(folders, written)) is None:
        written.until = _last_changed(Journal.path_in(folders.journal), written)
    elif not patch.path.exists():
        written.changed_at = _last_changed(patch.path.parent, written)
    elif patch.path.stat().st_mtime > written.at:
        text = disk.read(patch.path) or ""
        if patch.put(text, None).text != text:
            written.changed_at = _last_changed(patch.path, written)


def _last_changed(path: Path, written: Written) -> float:
    """Where nothing tells when a setting ended, it never counts."""
    return max(written.at, min(time.time(), path.stat().st_mtime)) if path.exists() else written.at


def _of_the_first_release(folders: Folders) -> Iterator[Written]:
    """It kept only the time of each host's last change, so all of its settings count from then."""
    for host, change in last_changes(folders).items():
        if not (meaning_of := host_named(host).meaning_of_tuned):
            continue
        steps = [s for trail in Journal(folders.journal).records.patched.values() for s in trail.steps]
        found: dict[tuple[str, str], Written] = {}
        for step in steps:
            patch = step.patch
            if (
                step.feature == FEATURE
                and isinstance(patch, Setting | ListItem)
                and (meaning := meaning_of(patch))
            ):
                before, after = _dials(*meaning, patch, step.replaced)
                if meaning in found and meaning[0] == "window":
                    before = found[meaning].before
                name = meaning[1] if after.off else ".".join(patch.keys)
                found[meaning] = Written(
                    host, meaning[0], name, str(patch.path), [patch.slot], before, after, 0, change.at
                )
        yield from found.values()


def _dials(kind: str, name: str, patch: Setting | ListItem, replaced: str | None) -> tuple[Dials, Dials]:
    """Before and after. A window that was the host's default is not known."""
    if kind == "window" and isinstance(patch, Setting):
        before = {name: json.loads(replaced)} if replaced and replaced.isdecimal() else {}
        return Dials(windows=before), Dials(windows={name: patch.value})
    if kind == "lifetime" and isinstance(patch, Setting):
        # It only ever changed one of the two for the other.
        other, own = sorted(LIFETIME_NAMES, key=lambda seconds: LIFETIME_NAMES[seconds] == patch.value)
        return Dials(lifetimes={name: other}), Dials(lifetimes={name: own})
    return Dials(), Dials(off=[name])
