"""Takes back all that inrun installed."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

from inrun.edits import Editor, MarkedBlock, Outcome
from inrun.edits.journal import Journal
from inrun.errors import InrunError
from inrun.hosts.copies import copies_named_in_history
from inrun.install import service
from inrun.install.leftovers import doubtful_settings, remove_leftovers
from inrun.settings import Folders
from inrun.store import Store


def uninstall(folders: Folders, purge: bool) -> list[Outcome]:
    """Undoes every feature. `purge` also removes inrun's own folders, so stop the server first."""
    # Two only where the first release ran both with and without XDG_DATA_HOME.
    journals = [
        each for each in dict.fromkeys([folders.data, folders.fixed]) if Journal.path_in(each).exists()
    ]
    outcomes = service.retire(folders)
    out_of_reach = [outcome for folder in journals for outcome in _blocks_out_of_reach(Editor(folder))]
    for folder in journals:
        outcomes += Editor(folder).undo()
    if folders.database.exists():
        # A damaged store must not stop an uninstall.
        with suppress(InrunError), closing(Store(folders.database)) as store:
            outcomes += _delete_copies(store, purge)
    if not _any_failed(outcomes):
        outcomes = _with_leftovers(folders, outcomes, has_journal=bool(journals))
    if purge and _any_failed(outcomes):
        outcomes.append(Outcome(folders.journal, "kept", "it holds the record that the next uninstall needs"))
    elif purge:
        purged = _purge(folders)
        outcomes = [each for each in outcomes if each.action != "kept" or each.path.exists()] + purged
    return outcomes + out_of_reach


def _any_failed(outcomes: list[Outcome]) -> bool:
    return any(outcome.action == "failed" for outcome in outcomes)


def _with_leftovers(folders: Folders, undone: list[Outcome], has_journal: bool) -> list[Outcome]:
    leftovers = remove_leftovers(folders)
    if has_journal and not leftovers:
        return undone
    # A part that the journal had to leave in one of these may be out now.
    revisited = {outcome.path.resolve() for outcome in leftovers}
    undone = [each for each in undone if each.action != "kept" or each.path.resolve() not in revisited]
    return list(dict.fromkeys(undone + leftovers)) + doubtful_settings()


def _blocks_out_of_reach(editor: Editor) -> list[Outcome]:
    """Those whose whole folder has gone, as that of a renamed project has."""
    patches = (patch for feature in editor.features() for patch in editor.patches(feature))
    files = {each.path for each in patches if isinstance(each, MarkedBlock) and each.name == "memory"}
    why = "its folder is gone. If you moved it, run `inrun memory --revert` there"
    return [Outcome(file, "kept", why) for file in sorted(files) if not file.parent.exists()]


def _purge(folders: Folders) -> list[Outcome]:
    # Some of these are one folder, depending on the platform and the length of the path.
    own_folders = dict.fromkeys([folders.socket.parent, folders.data, folders.config])
    outcomes = [_remove(folder) for folder in own_folders if folder.exists()]
    if folders.fixed in own_folders or not folders.fixed.exists():
        return outcomes
    if Folders(folders.fixed, folders.config).database.exists():
        why = "it holds data from before XDG_DATA_HOME was set; purge without that variable to delete it"
        return [*outcomes, Outcome(folders.fixed, "kept", why)]
    return [*outcomes, _remove(folders.fixed)]


def _delete_copies(store: Store, purge: bool) -> list[Outcome]:
    """Nothing would be left to expire them, except a host that deletes them with their session."""
    kept = set() if purge else set(filter(Path.exists, copies_named_in_history(store)))
    for path in set(store.set_aside.paths()) - kept:
        store.set_aside.delete(path)
    why = "sessions that can be resumed need the private copies in it; --purge deletes them"
    return [Outcome(folder, "kept", why) for folder in sorted({path.parent for path in kept})]


def _remove(folder: Path) -> Outcome:
    try:
        if folder.is_symlink():
            target = folder.resolve()
            folder.unlink()
            return Outcome(target, "kept", f"only the link to it, {folder}, was removed")
        shutil.rmtree(folder)
    except OSError as error:
        return Outcome(folder, "failed", f"Cannot remove {folder}: {error.strerror}. Remove it by hand.")
    return Outcome(folder, "removed")
