"""Asks every host which private copies its sessions still need."""

from collections.abc import Collection, Iterator
from pathlib import Path

from inrun.hosts import all_hosts
from inrun.store import Store


def copies_in_use(store: Store, paths: Collection[Path]) -> Iterator[Collection[Path]]:
    for host in all_hosts():
        if paths and host.copies:
            yield from host.copies().in_use(store, paths)


def copies_named_in_history(store: Store) -> set[Path]:
    """Those that a session needs even without inrun."""
    paths, hosts = set(store.set_aside.paths()), [host.copies() for host in all_hosts() if host.copies]
    lasting = (copies for copies in hosts if copies.NOTES_ARE_STORED)
    return {path for copies in lasting for some in copies.in_use(store, paths) for path in some}
