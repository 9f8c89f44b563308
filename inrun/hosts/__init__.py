"""All that knows a host: one folder for each, behind `protocol.Host`."""

from importlib import import_module
from typing import TYPE_CHECKING

from inrun.registry import HOST_FOLDERS

if TYPE_CHECKING:
    from inrun.hosts.protocol import Host, Telemetry


def all_hosts() -> "list[Host]":
    return [host_named(name) for name in HOST_FOLDERS]


def host_named(name: str) -> "Host":
    host: Host = import_module(f"inrun.hosts.{HOST_FOLDERS[name]}").HOST
    return host


def host_title(name: str) -> str:
    """A harness that only posts its events goes by the name that it gave."""
    return host_named(name).title if name in HOST_FOLDERS else name


def any_of_the_hosts() -> str:
    """For a message: "Claude Code, Codex or OpenCode"."""
    *others, last = sorted(host.title for host in all_hosts())
    return f"{', '.join(others)} or {last}"


def telemetry() -> "Telemetry":
    """Of the one host that reports its requests."""
    return next(host.telemetry() for host in all_hosts() if host.telemetry)
