"""Plans, applies and undoes the changes of named features."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from inrun.edits import disk, owned, patched
from inrun.edits.journal import Journal
from inrun.edits.outcome import Outcome, Preview
from inrun.edits.owned import OwnedFile
from inrun.edits.steps import Patch
from inrun.errors import InrunError

Change = OwnedFile | Patch


class Editor:
    """Keeps its journal in `folder`. The paths of changes must be absolute."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def plan(self, feature: str, changes: Sequence[Change]) -> list[Preview]:
        """The files that `apply` would change. Writes nothing."""
        return _plan(Journal(self._folder), feature, changes)

    def apply(self, feature: str, changes: Sequence[Change]) -> list[Path]:
        """Returns the files that changed. If one is read-only or cannot be parsed, none is touched."""
        changed = []
        with Journal.locked(self._folder) as journal:
            _plan(journal, feature, changes)
            # These first, since settings point at them.
            for file in _owned_files(changes):
                with disk.explained(file.path):
                    if owned.apply(journal, feature, file):
                        changed.append(file.path)
            for patches in _patches_by_file(changes):
                with disk.explained(patches[0].path):
                    if patched.apply(journal, feature, patches):
                        changed.append(patches[0].path)
        return changed

    def patches(self, feature: str) -> list[Patch]:
        """Those that it has applied and not undone, oldest first in each file."""
        trails = Journal(self._folder).records.patched.values()
        return [step.patch for trail in trails for step in trail.steps if step.feature == feature]

    def exchange(self, feature: str, old: Sequence[Patch], new: Sequence[Patch]) -> None:
        """Takes back some of a feature's patches to one file, and applies others there, in one write."""
        with Journal.locked(self._folder) as journal, disk.explained(old[0].path):
            patched.exchange(journal, feature, old, new)

    def undo(self, feature: str | None = None) -> list[Outcome]:
        """Takes back one feature, or all. A file that fails is reported, and stays in the journal."""
        outcomes: list[Outcome] = []
        if not Journal.path_in(self._folder).exists():
            return outcomes
        with Journal.locked(self._folder) as journal:
            for path, features in patched.features_by_file(journal).items():
                if feature is None or feature in features:
                    with _failure_reported(path, outcomes):
                        outcomes += patched.undo(journal, feature, path)
            unfinished = set[str]().union(*patched.features_by_file(journal).values())
            for key, ownership in list(journal.records.owned.items()):
                if feature not in (None, ownership.feature):
                    continue
                if ownership.feature in unfinished:
                    outcomes.append(Outcome(Path(key), "kept", "a file that failed may still point at it"))
                    continue
                with _failure_reported(Path(key), outcomes):
                    outcomes += owned.undo(journal, Path(key))
            with _failure_reported(Journal.path_in(self._folder), outcomes):
                journal.remove_empty_folders()
        return outcomes

    def features(self) -> set[str]:
        """Those that have something to undo."""
        journal = Journal(self._folder)
        owners = {ownership.feature for ownership in journal.records.owned.values()}
        return owners.union(*patched.features_by_file(journal).values())


def _plan(journal: Journal, feature: str, changes: Sequence[Change]) -> list[Preview]:
    previews = []
    for file in _owned_files(changes):
        with disk.explained(file.path):
            previews.append(owned.preview(file))
    for patches in _patches_by_file(changes):
        with disk.explained(patches[0].path):
            previews.append(patched.preview(journal, feature, patches))
    return [preview for preview in previews if preview]


def _owned_files(changes: Sequence[Change]) -> list[OwnedFile]:
    return [change for change in changes if isinstance(change, OwnedFile)]


def _patches_by_file(changes: Sequence[Change]) -> list[list[Patch]]:
    groups: dict[Path, list[Patch]] = {}
    for change in changes:
        if not isinstance(change, OwnedFile):
            groups.setdefault(disk.resolved(change.path), []).append(change)
    return list(groups.values())


@contextmanager
def _failure_reported(path: Path, outcomes: list[Outcome]) -> Iterator[None]:
    try:
        with disk.explained(path):
            yield
    except InrunError as error:
        outcomes.append(Outcome(path, "failed", str(error)))
