"""Takes back all that inrun installed."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

from inrun.edits import Editor, Outcome
from inrun.errors import InrunError
from inrun.hosts.copies import copies_named_in_history
from inrun.install import service
from inrun.settings import Folders
from inrun.store import Store


def uninstall(folders: Folders, purge: bool) -> list[Outcome]:
    """Undoes every feature. `purge` also removes inrun's own folders, so stop the server first."""
    outcomes = service.retire(folders) + Editor(folders.data).undo()
    if folders.database.exists():
        # A damaged store must not stop an uninstall.
        with suppress(InrunError), closing(Store(folders.database)) as store:
            outcomes += _delete_copies(store, purge)
    if not purge:
        return outcomes
    if any(outcome.action == "failed" for outcome in outcomes):
        return [*outcomes, Outcome(folders.data, "kept", "it holds the record that the next uninstall needs")]
    # Some of these are one folder, depending on the platform and the length of the path.
    own_folders = dict.fromkeys([folders.socket.parent, folders.data, folders.config])
    purged = [_remove(folder) for folder in own_folders if folder.exists()]
    return [outcome for outcome in outcomes if outcome.action != "kept" or outcome.path.exists()] + purged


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
