"""What each level turns on, and which one is in force."""

from collections.abc import Sequence
from pathlib import Path

from inrun.edits.unrecorded import text_of
from inrun.install import service
from inrun.settings import Folders, Level
from inrun.settings.loading import load_options

_SWITCHES = ("optimize", "defer_tools", "trim", "trim_all", "keep_warm")


def switches_of(level: Level, keep_warm: bool) -> dict[str, bool]:
    """By the name of the option."""
    on = {
        "optimize": True,
        "defer_tools": True,
        "trim_all": level is not Level.LOSSLESS,
        "keep_warm": keep_warm,
    }
    return dict.fromkeys(_SWITCHES, False) | on


def tuned_kinds(level: Level) -> tuple[str, ...]:
    """Those of `tune`'s suggestions that it writes."""
    return ("lifetime", "window", "output") if level is Level.MAX else ("lifetime",)


def level_file(folders: Folders) -> Path:
    """Only this tells `max` from `balanced` where no lossy setting paid."""
    return folders.data / "level"


def level_in_force(folders: Folders, server: service.Json | None = None) -> Level | None:
    """None where what is on is no level. `server` is the status of one that runs."""
    on = switches_in_force(server)
    if not on["optimize"] or (on["trim"] and not on["trim_all"]):
        return None
    if not on["trim_all"]:
        return Level.LOSSLESS
    return Level.MAX if text_of(level_file(folders)).strip() == Level.MAX else Level.BALANCED


def switches_in_force(server: service.Json | None) -> dict[str, bool]:
    """Of the server that runs, or else of its next start, where the service's flags beat the settings."""
    if server:
        on = {
            **server.get("levers", {}),
            "optimize": server["optimize"],
            "defer_tools": server.get("deferring"),
        }
        return {name: bool(on.get(name)) for name in _SWITCHES}
    options = load_options(dict(filter(None, map(_switch_in, service_arguments()))))
    return {name: getattr(options, name) for name in _SWITCHES}


def service_arguments() -> list[str]:
    manager = service.installed_manager()
    return service.arguments_of(manager) if manager else []


def without_switches(arguments: Sequence[str]) -> list[str]:
    return [argument for argument in arguments if not _switch_in(argument)]


def _switch_in(argument: str) -> tuple[str, bool] | None:
    name = argument.removeprefix("--").replace("-", "_")
    return (
        (name.removeprefix("no_"), not name.startswith("no_"))
        if name.removeprefix("no_") in _SWITCHES
        else None
    )
