"""The hosts on which inrun folds, and where they are installed."""

from collections.abc import Callable, Sequence

from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.hosts.executables import ask_version
from inrun.hosts.protocol import Host, InstalledHost
from inrun.probe.scratch import scratch_sandbox

FOLDING_HOSTS = tuple(host for host in all_hosts() if host.hooks)


def find_hosts(
    kinds: Sequence[Host] = FOLDING_HOSTS, warn: Callable[[str], None] = lambda _: None
) -> list[InstalledHost]:
    """At least one. A host that does not start keeps no other from being used."""
    hosts, failures = [], []
    for kind in kinds:
        try:
            if host := find_host(kind):
                hosts.append(host)
        except InrunError as failure:
            failures.append(str(failure))
    if not hosts:
        ways = " or ".join(f"{kind.title} with `{kind.install_command}`" for kind in kinds)
        none_found = f"Found no coding agent to run. Install {ways}; no account or key is needed."
        raise InrunError(" ".join(failures) or none_found)
    for reason in failures:
        warn(f"Left out: {reason}")
    return hosts


def find_host(kind: Host) -> InstalledHost | None:
    """The first that starts in a scratch home. A shim may not, but a real executable may stand behind it."""
    failures = []
    for binary in (binaries := kind.binaries()):
        try:
            with scratch_sandbox() as sandbox:
                return InstalledHost(kind, binary, ask_version(binary, sandbox.env) or "(unknown version)")
        except InrunError as failure:
            failures.append(failure)
    if not binaries:
        return None
    raise InrunError(
        f"{binaries[0]} does not start in a scratch home. If it is a wrapper or a version manager's shim, "
        f"add the folder of the real executable to PATH. The failure: {failures[0]}"
    )
