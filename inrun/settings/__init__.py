"""Options, and where inrun keeps its things. Every command imports this, so parsing is in `sources`."""

import os
import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs
import xxhash

from inrun.errors import InrunError
from inrun.registry import HOST_FOLDERS

# macOS allows 104 bytes for a socket's path, with the closing NUL.
_LONGEST_SOCKET_PATH = 103
LAST_PORT = 65535
_HTTP_URL = r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/\S*)?$"
_HOUR = 3600
_MOST_USD_A_DAY = 10_000
# Under the home, on every system and whatever XDG_DATA_HOME says. The hooks in hooks/ name it too.
FIXED_FOLDER = ".local/share/inrun"


@dataclass(frozen=True)
class Folders:
    data: Path
    config: Path
    home: Path = field(default_factory=Path.home)

    @classmethod
    def of_user(cls) -> "Folders":
        return _folders_under(*map(os.environ.get, ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")))

    @property
    def fixed(self) -> Path:
        """Holds all that the user's files point at, so that those can be synced between machines."""
        return self.home / FIXED_FOLDER

    @property
    def journal(self) -> Path:
        """The folder with the record of edits. One that an earlier inrun began beside its data stays."""
        return self.data if os.path.lexists(self.data / "edits.json") else self.fixed

    @property
    def server_paths(self) -> Path:
        """Tells the plugin and the mod where the socket and the outbox are."""
        return self.fixed / "server-paths.json"

    @property
    def settings(self) -> Path:
        return self.config / "config.toml"

    @property
    def otlp_variables(self) -> Path:
        """OpenTelemetry's variables, for a service, whose own file is no place for a key."""
        return self.config / "otlp.env"

    @property
    def database(self) -> Path:
        return self.data / "inrun.db"

    @property
    def history(self) -> Path:
        """The index of the hosts' history."""
        return self.data / "history.db"

    @property
    def reviews(self) -> Path:
        """The findings on sessions' subagents, kept until a session changes."""
        return self.data / "reviews.db"

    @property
    def output_sizes(self) -> Path:
        """The sizes of sessions' long tool results, kept until a session changes."""
        return self.data / "outputs.db"

    @property
    def periods(self) -> Path:
        return self.data / "periods.db"

    @property
    def recordings(self) -> Path:
        """The order of events, posted events and cached scores."""
        return self.data / "recordings.db"

    @property
    def metrics(self) -> Path:
        """The totals that are exported, and how much of them has arrived."""
        return self.data / "metrics.db"

    @property
    def prices(self) -> Path:
        """Holds the price of each model that has been looked up."""
        return self.data / "prices"

    @property
    def deferrals(self) -> Path:
        """The tools that the server last chose to defer."""
        return self.data / "deferrals.json"

    @property
    def log(self) -> Path:
        return self.data / "inrun.log"

    @property
    def service_errors(self) -> Path:
        """The server's stderr under launchd or the start script, which have no journal."""
        return self.data / "service.stderr"

    @property
    def server_lock(self) -> Path:
        return self.data / "server.lock"

    @property
    def token(self) -> Path:
        return self.data / "token"

    @property
    def outbox(self) -> Path:
        """Where a plugin leaves the reports that it could not deliver."""
        return self.data / "outbox.jsonl"

    @property
    def bin(self) -> Path:
        """Holds the `claude` wrapper."""
        return self.fixed / "bin"

    @property
    def markers(self) -> Path:
        """Holds one file for each process that loaded the preload."""
        return self.data / "markers"

    @property
    def last_verify(self) -> Path:
        return self.data / "verified.json"

    @property
    def socket(self) -> Path:
        """Derived from the data folder, so that two homes never share a server."""
        inside = self.data / "hooks.sock"
        if len(os.fsencode(inside)) <= _LONGEST_SOCKET_PATH:
            return inside
        # Not TMPDIR: it differs between the shells of one user.
        digest = xxhash.xxh3_64_hexdigest(os.fsencode(self.data))
        return Path("/tmp") / f"inrun-{os.getuid()}-{digest}" / "hooks.sock"


@lru_cache(maxsize=1)
def _folders_under(*variables: str | None) -> Folders:
    """The variables are only the cache's key. Each hook and each price asks for the folders."""
    return Folders(platformdirs.user_data_path("inrun"), platformdirs.user_config_path("inrun"))


def make_private(folder: Path) -> None:
    """Creates a folder that only this user can enter, or closes the one that is there."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise InrunError(
            f"{folder} belongs to another user. Remove it, or set XDG_DATA_HOME to your own folder."
        )
    folder.chmod(0o700)


class WorkingSetMode(StrEnum):
    # Swapped only when the cache is being rebuilt anyway.
    STABLE = "stable"
    LIVE = "live"
    OFF = "off"


class TrimWhen(StrEnum):
    # When the cache is cold, or carrying the old results has cost as much as a rebuild.
    PAYS = "pays"
    COLD = "cold"


class Level(StrEnum):
    """Of `inrun setup`, gentlest first."""

    LOSSLESS = "lossless"
    BALANCED = "balanced"
    MAX = "max"


if TYPE_CHECKING:

    class HostChoice(StrEnum):
        ALL = "all"

else:
    HostChoice = StrEnum(
        "HostChoice", {name.upper().replace("-", "_"): name for name in (*HOST_FOLDERS, "all")}
    )


class SuggestMode(StrEnum):
    RULES = "rules"
    LOCAL = "local"
    # Local first, then the free models of the user's OpenCode.
    FREE = "free"


@dataclass(frozen=True)
class Options:
    """Each field is a key of the settings file and, unless it is a list or table, `INRUN_<NAME>`."""

    optimize: bool = False
    working_set: WorkingSetMode = WorkingSetMode.STABLE
    trim: bool = False
    trim_when: TrimWhen = TrimWhen.PAYS
    # None: those found.
    host: HostChoice | None = None
    # 0: any that is free.
    port: int = 47831
    suggest: SuggestMode = SuggestMode.RULES
    # Ollama's.
    suggest_url: str = "http://127.0.0.1:11434/v1"
    # Empty: the first that the server lists.
    suggest_model: str = ""
    # Seconds, for each model.
    suggest_timeout: float = 60
    # Empty: no metrics are exported.
    otlp_endpoint: str = ""
    exclude: tuple[str, ...] = ()
    # A table for each model, which `prices` checks.
    prices: dict[str, Any] = field(default_factory=dict)
    # "off" or a severity for each subagent check. Their registry knows the names.
    checks: dict[str, Any] = field(default_factory=dict)
    # Inputs and thinking too, and on every host that can. It includes `trim`.
    trim_all: bool = False
    defer_tools: bool = False
    status_line: bool = True
    keep_warm: bool = False
    # No further ping starts once those of a day have cost this.
    keep_warm_usd: float = 2

    def __post_init__(self) -> None:
        if not 0 <= self.port <= LAST_PORT:
            raise ValueError(f"port cannot be {self.port}. Use 1 to {LAST_PORT}, or 0 for any free port.")
        if not re.match(_HTTP_URL, self.suggest_url):
            raise ValueError("suggest_url is not a URL. Use one such as http://127.0.0.1:11434/v1.")
        if not 0 < self.suggest_timeout <= _HOUR:
            raise ValueError(f"suggest_timeout cannot be {self.suggest_timeout}. Use seconds, up to {_HOUR}.")
        if not 0 <= self.keep_warm_usd <= _MOST_USD_A_DAY:
            raise ValueError(
                f"keep_warm_usd cannot be {self.keep_warm_usd}. Use dollars a day, up to {_MOST_USD_A_DAY:,}."
            )
        if self.otlp_endpoint:
            _check_otlp_endpoint(self.otlp_endpoint)
        for folder in self.exclude:
            if not (folder == "~" or folder.startswith(("/", "~/"))):
                raise ValueError(f"exclude cannot hold {folder!r}. Start each folder with / or ~/.")


def _check_otlp_endpoint(url: str) -> None:
    """No error repeats the URL, which may hold a key."""
    if re.search(r"://[^/]*@|[?#]", url):
        raise ValueError(
            "otlp_endpoint cannot hold a user, a password or a query, which would show in process lists. "
            f"Send a key as a header: set OTEL_EXPORTER_OTLP_HEADERS in {Folders.of_user().otlp_variables}."
        )
    port = re.match(r"\w+://[^/]*:(\d{1,5})(?:/|$)", url)
    if not re.match(_HTTP_URL, url) or (port and not 0 < int(port[1]) <= LAST_PORT):
        raise ValueError(
            "otlp_endpoint is not an HTTP URL. Use that of an OTLP/HTTP receiver, such as http://localhost:4318."
        )
