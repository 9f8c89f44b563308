"""The sessions that the hosts have recorded: listed from an index, and read in full on demand."""

from inrun.history.entries import Entry, Totals
from inrun.history.filters import Filters
from inrun.history.listing import catalog, find_session
from inrun.history.loading import GoneError, load, map_sessions
from inrun.history.pricing import PriceList, price_of_request
from inrun.history.repositories import repository_names
from inrun.trace.digest import Billed, Compaction

__all__ = [
    "Billed",
    "Compaction",
    "Entry",
    "Filters",
    "GoneError",
    "PriceList",
    "Totals",
    "catalog",
    "find_session",
    "load",
    "map_sessions",
    "price_of_request",
    "repository_names",
]
