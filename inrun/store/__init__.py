"""SQLite. It keeps hashes, ranges, notes, paths and counts, never a file's text."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inrun.store.database import Store
    from inrun.store.decisions import Decision, Form
    from inrun.store.faults import StoreError, explain

__all__ = ["Decision", "Form", "Store", "StoreError", "explain"]

_MODULE_OF = {
    "Store": "database",
    "Decision": "decisions",
    "Form": "decisions",
    "StoreError": "faults",
    "explain": "faults",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        """The history's index needs only `connection`, and these would import the whole engine."""
        if name not in _MODULE_OF:
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
