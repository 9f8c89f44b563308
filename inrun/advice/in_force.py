"""The levers that are on now, which advice starts from."""

from contextlib import suppress

from inrun.errors import InrunError
from inrun.server_client import ask
from inrun.settings import Folders, Options, TrimWhen
from inrun.settings.loading import load_options


def options_in_force(folders: Folders) -> Options:
    """A running server knows its flags, which the settings file may lack."""
    with suppress(InrunError):
        if server := ask(folders, "GET", "/status"):
            levers = {**server.get("levers", {}), "optimize": server["optimize"]}
            levers["trim_when"] = TrimWhen(levers.get("trim_when", TrimWhen.PAYS))
            defers_tools = bool((server.get("deferring") or {}).get("deferred"))
            return load_options({**levers, "defer_tools": defers_tools})
    return load_options({})
