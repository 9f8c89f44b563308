"""What `inrun verify` last found for each host, and whether that host has changed since."""

import time
from pathlib import Path

from msgspec import DecodeError, Struct, json

from inrun.edits import disk
from inrun.hosts.executables import fingerprint
from inrun.settings import Folders, make_private


class Verified(Struct, frozen=True):
    binary: str
    fingerprint: str
    version: str
    passed: bool
    at: float

    @property
    def is_outdated(self) -> bool:
        try:
            return fingerprint(Path(self.binary)) != self.fingerprint
        except OSError:
            return True


def last_verified(folders: Folders) -> dict[str, Verified]:
    try:
        return json.decode(folders.last_verify.read_bytes(), type=dict[str, Verified])
    except (FileNotFoundError, DecodeError):
        return {}  # The next verify writes it anew.


def record_verify(folders: Folders, host_name: str, binary: Path, version: str, passed: bool) -> None:
    """`binary` is as found on PATH, with its links unresolved, since an update repoints them."""
    verified = Verified(str(binary), fingerprint(binary), version, passed, time.time())
    make_private(folders.data)
    disk.write_own(folders.last_verify, json.encode(last_verified(folders) | {host_name: verified}))
