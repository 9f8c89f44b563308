"""What the rest of inrun may ask of a host.

Each capability is a function that imports its own code, so a command pays only for what it uses.
A host that lacks one leaves it None.
"""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
    from contextlib import ExitStack

    from aiohttp import web

    from inrun.edits import Change, ListItem, Outcome, Setting
    from inrun.fold import FoldStyle
    from inrun.hosts.checks import Check, Findings
    from inrun.hosts.deployed import DeployedHooks
    from inrun.hosts.executables import Version
    from inrun.hosts.otlp import LogRecord
    from inrun.hosts.running import Coverage, Processes
    from inrun.hosts.sources import History
    from inrun.hosts.tuning import Tuning
    from inrun.live.serving import Serving
    from inrun.prices import Price
    from inrun.probe import Runner, Sandbox, ScriptedModel
    from inrun.settings import Folders
    from inrun.store import Store
    from inrun.trace import ToolCall
    from inrun.trace.extras import Deferrable
    from inrun.trace.reported import ReportedRequest, SummariesSeen

# Near the start of every script that inrun puts in front of a host's executable.
WRAPPER_SIGNATURE = "inrun's wrapper for"


@dataclass(frozen=True, eq=False)
class Host:
    name: str
    title: str
    command: str
    usual_folder: str  # under the home: where the host's own installer puts it
    install_command: str
    runner: Callable[[Path, Sandbox, ScriptedModel], Runner]
    # The major versions that inrun has been run on. It claims nothing about any other.
    majors: Collection[int] = ()
    # The variable of its own that moves its folder, which inrun's service must be given too.
    folder_variable: str = ""
    history: Callable[[], History] | None = None
    # Its history has results as they were before a trim, so only inrun's store tells of one.
    keeps_originals: bool = False
    folding: Callable[[Folders], Folding] | None = None
    hooks: Callable[[Folders], DeployedHooks] | None = None
    transport: Callable[[web.Application, Serving], None] | None = None
    # Takes in what its hooks left on disk while the server was away.
    read_outbox: Callable[[Store, Folders], None] | None = None
    copies: Callable[[], Copies] | None = None
    processes: Callable[[], Processes] | None = None
    pricing: Callable[[], Pricing] | None = None
    tuning: Callable[[Version | None], Tuning] | None = None
    # Tokens by extra, where its switches turn off whole features and not tools. See `tool_sizes.kept_sizes`.
    feature_sizes: Callable[[Folders, Path, Callable[[str], None] | None], dict[str, int]] | None = None
    # Rewrites what `tune` wrote, if the host has since changed its meaning. Returns what to tell the user.
    mend_tuning: Callable[[Folders], list[str]] | None = None
    # The kind of a setting that `tune` wrote, with its scope or extra. The first release recorded neither.
    meaning_of_tuned: Callable[[Setting | ListItem], tuple[str, str] | None] | None = None
    settings_files: Callable[[], list[Path]] = list
    # Each setting in force that inrun writes on request, but that the user could have written too.
    doubtful_settings: Callable[[], list[Setting]] = list
    # The file of a project that it loads as memory, which may not exist yet.
    memory_file: Callable[[Path], Path] = lambda project: project / "AGENTS.md"
    # All that `memory_file` may choose from.
    memory_names: Collection[str] = ("AGENTS.md",)
    summaries: Callable[[], Summaries] | None = None
    summaries_proof: Callable[[], SummariesProof] | None = None
    telemetry: Callable[[], Telemetry] | None = None
    free_models: Callable[[Path, float], ModelService] | None = None
    # The flags of `inrun serve` that save something on it, and so that `score` may advise.
    switches: Collection[str] = ()

    def binaries(self) -> list[Path]:
        """In the order of PATH, and without inrun's own wrapper."""
        folders = [*os.get_exec_path(), str(Path.home() / self.usual_folder)]
        found = (shutil.which(self.command, path=folder) for folder in folders)
        binaries = dict.fromkeys(Path(binary).absolute() for binary in found if binary)
        return [binary for binary in binaries if not _is_a_wrapper(binary)]

    def binary(self) -> Path | None:
        return next(iter(self.binaries()), None)

    @property
    def not_folded(self) -> str:
        """What to tell the user of a host without hooks. Empty if it has them."""
        return "" if self.hooks else f"inrun folds and trims nothing on {self.title}"

    def untried(self, version: str | None) -> str | None:
        """A warning, if the version is of a major one that inrun has not been run on."""
        major = (version or "").partition(".")[0]
        if not major.isdecimal() or not self.majors or int(major) in self.majors:
            return None
        tried = " and ".join(map(str, sorted(self.majors)))
        return (
            f"inrun has not been run on {self.title} {version}, only on major version {tried}. "
            "It may change nothing there, and miss history. Look for a newer inrun."
        )


@dataclass(frozen=True)
class InstalledHost:
    kind: Host
    binary: Path
    version: str

    def __str__(self) -> str:
        return f"{self.kind.title} {self.version}"


@dataclass(frozen=True)
class Folding:
    """What the installed host lets its hooks do to a conversation, which is what `replay` may count."""

    style: FoldStyle
    can_shorten: Callable[[ToolCall], bool] = attrgetter("foldable")
    # Under `--trim`, and under `--trim-all`.
    trims_results: bool = False
    trims_everything: bool = False
    # Whether its history tells how long each cache entry lives.
    records_cache_life: bool = False
    # Thinking surely goes only on a model whose name holds this.
    trims_thinking_of: str = ""
    # Under `--defer-tools`.
    deferrable: Deferrable | None = None
    # Under `--keep-warm`.
    can_ping: bool = False


class Copies(Protocol):
    """The private copies that are the way back from its folds and trims."""

    # Whether its history holds the notes in place of the text, so that they outlast inrun.
    NOTES_ARE_STORED: bool

    def in_use(self, store: Store, paths: Collection[Path]) -> Iterator[Collection[Path]]:
        """Those that a session needs which can still be resumed. Each yield is a pause."""


class Pricing(Protocol):
    """The host's own figures, for a model that the price list lacks. Names are in lower case."""

    STARTS_THE_HOST: bool

    def edition(self, project: str) -> str:
        """Changes whenever an answer may have. It is cheap, and starts nothing."""

    def price(self, model: str, provider: str, project: str) -> Price | None:
        """`project` is a folder in which the model was used, or empty."""


@dataclass(frozen=True)
class SummariesMethod:
    """How the installed version is served. For one that is not known, both may be true."""

    sentence: str
    needs_preload: bool = True
    loads_preload: bool = True


class Summaries(Protocol):
    """Turns off the summaries of its agents that a host asks a model for."""

    FEATURE: str

    def changes(self, folders: Folders, for_systemd: bool = False) -> list[Change]: ...

    def refresh(self, folders: Folders, earlier_bins: Sequence[Path] = ()) -> list[Path]:
        """Updates what is installed, also in those folders, and installs nothing. Returns what changed."""

    def remove_unrecorded(self, folders: Folders) -> list[Outcome]:
        """Takes out the files that are recognisably inrun's, and that no journal knows."""

    def method_in_use(self) -> SummariesMethod: ...


class SummariesProof(Protocol):
    def left_out(self, folders: Folders, full: bool) -> Check | None:
        """Why one who came only for folding need not have them checked."""

    def start_check(
        self,
        folders: Folders,
        full: bool,
        running: Callable[[], Sequence[Coverage]],
        progress: Callable[[str], None],
        stack: ExitStack,
    ) -> Callable[[], Findings]: ...


@dataclass(frozen=True)
class Telemetry:
    """The host's OpenTelemetry logs: reading its requests from them, and pointing them at inrun."""

    attributes: Collection[str]
    requests_in: Callable[[Iterable[LogRecord], float], Iterator[ReportedRequest]]
    summary_source: str
    summaries_seen: Callable[[Folders], SummariesSeen | None]
    settings_file: Callable[[], Path]
    turn_on: Callable[[Folders, int], list[Path]]
    turn_off: Callable[[Folders], list[Outcome]]
    exporting_port: Callable[[], int | None]
    exporting_token: Callable[[], str | None]


class ModelService(Protocol):
    title: str

    def names(self) -> list[str]: ...

    def ask(self, model: str, instructions: str, question: str) -> str: ...


def _is_a_wrapper(executable: Path) -> bool:
    """By content, so that a link to the wrapper and another data folder's wrapper count too."""
    try:
        with executable.open("rb") as file:
            return WRAPPER_SIGNATURE.encode() in file.read(200)
    except OSError:
        return False
