"""Keeps each project's working set current, and writes the block from it."""

import os.path
import time
from collections.abc import Iterable

from inrun.analysis.working_set import project_check, project_file, render
from inrun.settings import Options, WorkingSetMode
from inrun.store import Store
from inrun.store.working_sets import WorkingSetBlock
from inrun.trace import Activity, FileTouched


def observe(store: Store, project: str, activity: Iterable[Activity]) -> None:
    now = time.time()
    for item in activity:
        if isinstance(item, FileTouched):
            if file := project_file(project, item.path):
                store.working_sets.touch(project, "file", file, now)
        elif check := project_check(project, item.command, item.workdir):
            if item.passed:
                store.working_sets.touch(project, "command", check, now)
            else:
                store.working_sets.drop(project, "command", check)


def current_block(store: Store, project: str, options: Options) -> WorkingSetBlock:
    if options.working_set is WorkingSetMode.OFF:
        return WorkingSetBlock()
    now = time.time()
    hot = store.working_sets.hottest(project, "file", now)
    files = [file for file in hot if os.path.isfile(f"{project}/{file}")]  # noqa: PTH113 - Path.is_file can raise
    text = render(files, store.working_sets.hottest(project, "command", now))
    return WorkingSetBlock(text) if options.optimize else WorkingSetBlock(withheld_chars=len(text))
