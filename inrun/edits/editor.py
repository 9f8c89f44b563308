"""Plans, applies and undoes the changes of named features."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inrun.edits import disk, owned, patched
from inrun.edits.journal import Journal
from inrun.edits.outcome import Outcome, Preview
from inrun.edits.owned import OwnedFile
from inrun.edits.steps import Document, Patch
from inrun.errors import InrunError

Change = OwnedFile | Patch
# Puts one file back as it was.
_Reversal = tuple[Path, Callable[[Journal], object]]


@dataclass(frozen=True)
class Revision:
    """A feature's changes, made once the places of its patches `taken_back` hold the user's own again."""

    feature: str
    changes: Sequence[Change]
    taken_back: Sequence[Patch] = ()


class Editor:
    """Keeps its journal in `folder`. The paths of changes must be absolute."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def plan(self, feature: str, changes: Sequence[Change]) -> list[Preview]:
        """The files that `apply` would change. Writes nothing."""
        return self.plan_all([Revision(feature, changes)])

    def plan_all(self, revisions: Sequence[Revision]) -> list[Preview]:
        return _plan(Journal(self._folder), revisions)

    def apply(self, feature: str, changes: Sequence[Change], taken_back: Sequence[Patch] = ()) -> list[Path]:
        """Returns the files that changed. If one is read-only or cannot be parsed, none is touched."""
        return self._apply([Revision(feature, changes, taken_back)], [])

    @contextmanager
    def all_or_nothing(self, revisions: Sequence[Revision]) -> Iterator[list[Path]]:
        """Gives the files that changed, and puts each back if a write or the block fails."""
        reversals: list[_Reversal] = []
        try:
            yield self._apply(revisions, reversals)
        except BaseException as failure:
            if stuck := self._reverse(reversals):
                left = " ".join(each.detail for each in stuck)
                raise InrunError(
                    f"{failure} Not all could be put back: {left} Run `inrun uninstall`."
                ) from failure
            raise

    def _apply(self, revisions: Sequence[Revision], reversals: list[_Reversal]) -> list[Path]:
        changed = []
        with Journal.locked(self._folder) as journal:
            _plan(journal, revisions)
            # These first, since settings point at them.
            for feature, file in _owned_files(revisions):
                with disk.explained(file.path):
                    reversals.append((file.path, owned.reversal(journal, feature, file.path)))
                    if owned.apply(journal, feature, file):
                        changed.append(file.path)
            for first, rework in _reworks(revisions):
                with disk.explained(first.path):
                    reversals.append((first.path, patched.reversal(journal, first.path, rework)))
                    old, new = patched.rewrite(journal, first.path, rework, first.new_file_mode)
                    if new.text != old.text:
                        changed.append(first.path)
        return changed

    def _reverse(self, reversals: Sequence[_Reversal]) -> list[Outcome]:
        """Returns what failed."""
        failed: list[Outcome] = []
        if reversals:
            with Journal.locked(self._folder) as journal:
                for path, reverse in reversed(reversals):
                    with _failure_reported(path, failed):
                        reverse(journal)
                journal.remove_empty_folders()
        return failed

    def patches(self, feature: str) -> list[Patch]:
        """Those that it has applied and not undone, oldest first in each file."""
        trails = Journal(self._folder).records.patched.values()
        return [step.patch for trail in trails for step in trail.steps if step.feature == feature]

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


def _plan(journal: Journal, revisions: Sequence[Revision]) -> list[Preview]:
    previews = []
    for _, file in _owned_files(revisions):
        with disk.explained(file.path):
            previews.append(owned.preview(file))
    for first, rework in _reworks(revisions):
        with disk.explained(first.path):
            previews.append(patched.preview(journal, first.path, rework))
    return [preview for preview in previews if preview]


def _owned_files(revisions: Sequence[Revision]) -> list[tuple[str, OwnedFile]]:
    """With its feature. One that several need belongs to the last."""
    files = (
        (each.feature, file) for each in revisions for file in each.changes if isinstance(file, OwnedFile)
    )
    return list({file.path: (feature, file) for feature, file in files}.values())


def _reworks(revisions: Sequence[Revision]) -> list[tuple[Patch, patched.Rework]]:
    """One for each patched file, with the first patch that names it."""
    firsts: dict[Path, Patch] = {}
    for revision in revisions:
        for change in (*revision.changes, *revision.taken_back):
            if not isinstance(change, OwnedFile):
                firsts.setdefault(disk.resolved(change.path), change)
    return [(first, partial(_revised, revisions, file)) for file, first in firsts.items()]


def _revised(revisions: Sequence[Revision], file: Path, document: Document) -> Document:
    for revision in revisions:
        if slots := [patch.slot for patch in revision.taken_back if disk.resolved(patch.path) == file]:
            document = document.without(revision.feature, slots)
        for change in revision.changes:
            if not isinstance(change, OwnedFile) and disk.resolved(change.path) == file:
                document = document.with_patch(revision.feature, change)
    return document


@contextmanager
def _failure_reported(path: Path, outcomes: list[Outcome]) -> Iterator[None]:
    try:
        with disk.explained(path):
            yield
    except InrunError as error:
        outcomes.append(Outcome(path, "failed", str(error)))
