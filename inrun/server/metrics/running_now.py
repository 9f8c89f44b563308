"""What runs now, counted as `inrun status` lists it."""

from inrun import __version__
from inrun.hosts import all_hosts
from inrun.install.coverage import scan
from inrun.server.metrics.series import PROCESSES, SERVERS, Figures, Series
from inrun.server_client import ask
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by


def running_now(folders: Folders) -> Figures:
    """With the zeros, since a back end shows a gauge's last value for minutes."""
    server = ask(folders, "GET", "/status")
    if server is None:
        return {}
    rows = scan(folders, {int(pid): at for pid, at in server["callers"].items()})
    found = [(row.host, row.covered) for row in rows if not opted_out_by(row.folder)]
    figures: Figures = {}
    for state in (True, False):
        label = str(state).lower()
        figures[Series.of(SERVERS, optimize=label, version=__version__)] = int(server["optimize"] == state)
        for host in (each.name for each in all_hosts() if each.processes):
            figures[Series.of(PROCESSES, agent_host=host, covered=label)] = found.count((host, state))
    return figures
