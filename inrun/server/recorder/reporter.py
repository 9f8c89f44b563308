"""The child process that works out one slow report and prints it. It ends when its stdin closes.

Its arguments are the data folder, the settings' folder, the report's name, and the report's own.
"""

import gc
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec import json

from inrun.errors import InrunError
from inrun.settings import Folders

_NICENESS = 10
# Sessions are many small objects without cycles.
_ALLOCATIONS_PER_COLLECTION = 200_000


def savings(folders: Folders) -> dict[str, Any]:
    from inrun.advice.total import total
    from inrun.live.savings_report import savings_report
    from inrun.store import Store

    overall = total(folders, wait=True)
    with closing(Store(folders.database)) as store:
        return {"savings": savings_report(store)["totals"], "overall": overall}


def breakdown(folders: Folders, since: str) -> dict[str, Any]:
    from inrun.advice.in_force import options_in_force
    from inrun.advice.period import period_report
    from inrun.history import Filters
    from inrun.history.following import followed_entries

    filters, arguments = Filters.parse(since or None, None, None), ["--since", since] if since else []
    report = period_report(folders, followed_entries(folders), filters, options_in_force(folders), arguments)
    return {name: report[name] for name in ("parts", "in_dollars", "changes")}


def tune(folders: Folders) -> str | None:
    from inrun.advice.tune import pointer

    return pointer(folders)


_REPORTS: dict[str, Callable[..., object]] = {each.__name__: each for each in (savings, breakdown, tune)}


def _main(data: str, config: str, name: str, *arguments: str) -> None:
    os.nice(_NICENESS)
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    threading.Thread(target=_leave_with_the_recorder, daemon=True).start()

    from inrun.history.parallel import ON_ONE_CORE
    from inrun.hosts.executables import HOSTS_STAY_OFF
    from inrun.logs import log_to_file

    folders = Folders(Path(data), Path(config))
    log_to_file(folders)
    ON_ONE_CORE.set()
    HOSTS_STAY_OFF.set()
    try:
        answer = json.encode({"value": _REPORTS[name](folders, *arguments)})
    except InrunError as error:
        answer = json.encode({"error": str(error)})
    except Exception as error:
        logging.getLogger(__package__).exception("The report on %s failed", name)
        answer = json.encode({"error": f"{type(error).__name__}; see inrun's log."})
    sys.stdout.buffer.write(answer)


def _leave_with_the_recorder() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])
