"""Which private copies Claude Code's sessions need. Each lies in `PROJECT/SESSION/tool-results`.

After `cleanupPeriodDays` the host deletes each old file there, and the whole folder with an old transcript.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from inrun.fold import SET_ASIDE_PREFIX
from inrun.store import Store

NOTES_ARE_STORED = True

_FOLDER = "tool-results"
_NAME = re.compile(rf"{SET_ASIDE_PREFIX}[0-9a-f]{{10}}".encode())
_BYTES_IN_A_SLICE = 1 << 20


def in_use(store: Store, paths: Collection[Path]) -> Iterator[Collection[Path]]:
    projects: defaultdict[Path, dict[bytes, Path]] = defaultdict(dict)
    for path in paths:
        if path.parent.name == _FOLDER:
            projects[path.parents[2]][os.fsencode(path.name)] = path
            yield [path] if path.parents[1].with_suffix(".jsonl").exists() else []
    # A fork's notes name the files of its parent, which it may outlive.
    for project, by_name in projects.items():
        for transcript in project.glob("*.jsonl"):
            folder = transcript.with_suffix("") / _FOLDER
            for names in _names_in(transcript):
                named = (by_name[name] for name in names & by_name.keys())
                borrowed = [path for path in named if path.parent != folder]
                for path in borrowed:
                    store.set_aside.add_spare(path, folder)
                yield borrowed


def _names_in(transcript: Path) -> Iterator[set[bytes]]:
    with suppress(OSError), transcript.open("rb") as file:
        while lines := file.readlines(_BYTES_IN_A_SLICE):
            yield set(_NAME.findall(b"".join(lines)))
