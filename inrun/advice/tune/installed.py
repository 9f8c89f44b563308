"""The hosts as they are installed and configured now."""

from dataclasses import dataclass
from pathlib import Path

from inrun.errors import InrunError
from inrun.hosts import host_named
from inrun.hosts.executables import Version, installed_version, parse_version
from inrun.hosts.tuning import Tuning
from inrun.settings import Folders


@dataclass(frozen=True)
class Installed:
    """`version` is None if the host was not found, or did not say."""

    tuning: Tuning
    binary: Path | None
    version: Version | None

    @property
    def is_too_old(self) -> bool:
        return self.version is not None and self.version < self.tuning.oldest


def installed(folders: Folders, name: str) -> Installed:
    host = host_named(name)
    if host.tuning is None:
        raise InrunError("inrun knows none of its settings.")
    binary = host.binary()
    version_text = installed_version(folders, binary) if binary else None
    if warning := host.untried(version_text):
        raise InrunError(warning)
    version = parse_version(version_text or "")
    return Installed(host.tuning(version), binary, version)
