"""`inrun limits`."""

from inrun.cli.options import Json


def limits(as_json: Json = False) -> None:
    """Show how near your plan's limits are, and which sessions used most of them."""
    import time
    from contextlib import closing

    from inrun.cli.output import print_json, tell
    from inrun.cli.plan_limits_text import print_limits
    from inrun.history import catalog
    from inrun.history.plan_limits import limits_report
    from inrun.settings import Folders
    from inrun.store import Store

    folders = Folders.of_user()
    entries = catalog(folders, tell=tell)
    with closing(Store(folders.database)) as store:
        report = limits_report(store.limit_readings.all(), entries, time.time())
    (print_json if as_json else print_limits)(report)
