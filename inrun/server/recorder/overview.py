"""Net savings, process coverage, and whether other settings would save more."""

from contextlib import closing
from dataclasses import asdict

from inrun.advice.tune import pointer
from inrun.install.coverage import scan
from inrun.live.savings_report import savings_report
from inrun.server.client import ask
from inrun.server.view import Json
from inrun.settings import Folders
from inrun.store import Store


def overview(folders: Folders) -> Json:
    server = ask(folders, "GET", "/status") or {"callers": {}, "optimize": False}
    rows = scan(folders, {int(pid): at for pid, at in server["callers"].items()})
    with closing(Store(folders.database)) as store:
        savings = savings_report(store)["totals"]
    return {
        "savings": savings,
        "processes": [asdict(row) for row in rows],
        "covered": all(row.covered for row in rows),
        "optimize": server["optimize"],
        "tune": pointer(folders),
    }
