"""What a host can tell of its running processes, from outside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from inrun.settings import Folders
from inrun.trace.process import HostProcess


@dataclass(frozen=True, slots=True)
class SummaryEvidence:
    state: Literal["off", "on", "unknown", "n/a"]
    evidence: str = ""
    fix: str = ""


@dataclass(frozen=True, slots=True)
class HooksOff:
    """A setting of the host's that keeps inrun's hooks from running."""

    evidence: str
    fix: str


@dataclass(frozen=True, slots=True)
class Inspection:
    """Without `runs_agents`, no hook is expected of it, and `why` may say so."""

    role: str
    version: str | None
    runs_agents: bool = True
    why: str = ""
    hooks_turned_off: bool = False
    reloads_hooks: bool = False  # so it needs no restart after they are installed
    summaries: SummaryEvidence = SummaryEvidence("n/a")
    off_by_settings: HooksOff | None = None


class Processes(Protocol):
    @property
    def VARIABLES(self) -> Sequence[str]:  # noqa: N802 - a module's constant
        """All that inrun keeps of a process's environment."""

    def is_host(self, arguments: list[str]) -> bool: ...

    def inspect(self, process: HostProcess, folders: Folders) -> Inspection: ...


@dataclass(frozen=True, slots=True)
class Coverage:
    """One process, as `inrun status` lists it."""

    pid: int
    host: str
    role: str
    version: str | None
    folder: str
    summaries: str
    hooks: str
    covered: bool
    evidence: str
    fix: str
    # On a host that has several kinds of hooks.
    at_work: str = ""
