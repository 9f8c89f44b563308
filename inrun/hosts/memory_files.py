"""Which files of a project the hosts load as their memory."""

from collections.abc import Iterable
from pathlib import Path

from inrun.hosts import all_hosts, host_named


def memory_files(project: Path, hosts: Iterable[str]) -> list[Path]:
    """The fewest files that reach all those hosts. They may not exist yet."""
    files = sorted({host_named(host).memory_file(project) for host in hosts})
    return list({file.resolve(): file for file in files}.values())


def every_memory_file(project: Path) -> list[Path]:
    """Those there that a host may load, or did before another file hid them."""
    files = sorted({project / name for host in all_hosts() for name in host.memory_names})
    return list({file.resolve(): file for file in files if file.is_file()}.values())


def repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
