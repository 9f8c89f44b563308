"""The files that a session changed, and those that it only read."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from inrun.analysis.handoff.excerpts import shown_path
from inrun.fold import label_of_note
from inrun.trace import ToolCall

_MOST_CHANGED = 8
_MOST_READ = 4


class ChangedFile(Struct):
    """Lines are summed over the edits, which is no net diff, so the page leaves them out."""

    path: str
    edits: int = 0
    added: int = 0
    removed: int = 0
    deleted: bool = False


class Files(Struct, frozen=True):
    """The latest changed and the most read, out of the counts."""

    changed: list[ChangedFile]
    changed_count: int
    read: list[str]
    read_count: int


def files_of(calls: Sequence[ToolCall], project: str) -> Files:
    changed: dict[str, ChangedFile] = {}
    reads: Counter[str] = Counter()
    for call in calls:
        if call.kind == "read" and (call.lines or label_of_note(call.result)):
            reads[call.target] += 1
        for path in call.changed_paths:
            file = changed[path] = changed.pop(path, ChangedFile(path))
            changes = [change for change in call.changes if change.path == path and change.hunks]
            written = len(call.lines.lines) if call.lines and not changes else 0
            file.edits += 1
            file.deleted = any(change.deleted for change in call.changes if change.path == path)
            file.added += written + sum(change.count("+") for change in changes)
            file.removed += sum(change.count("-") for change in changes)
    latest = list(reversed(changed.values()))
    latest.sort(key=lambda file: not is_inside(file.path, project))
    for file in latest[:_MOST_CHANGED]:
        file.path = shown_path(file.path, project)
    only_read = [path for path, _ in reads.most_common() if path not in changed and is_inside(path, project)]
    return Files(
        latest[:_MOST_CHANGED],
        len(changed),
        [shown_path(path, project) for path in only_read[:_MOST_READ]],
        len(only_read),
    )


def is_inside(path: str, project: str) -> bool:
    return path.startswith(f"{project.rstrip('/')}/")
