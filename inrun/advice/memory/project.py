"""Proposes, applies, checks and takes back one project's block."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import xxhash

from inrun.advice.memory.baseline import Baseline, read_baseline, write_baseline
from inrun.advice.memory.comparison import MemoryComparison, compare, rates_of
from inrun.advice.memory.evidence import Evidence, evidence_of
from inrun.advice.memory.lessons import (
    Lessons,
    LessonSaving,
    block_of,
    is_as_written,
    lessons_from,
    savings_of,
)
from inrun.analysis.score.amplification import LONG_READ
from inrun.analysis.score.model import LARGE_RESULT
from inrun.billing import Cost
from inrun.edits import Editor, MarkedBlock, Outcome, Preview, unrecorded
from inrun.errors import InrunError
from inrun.history import Entry, Filters, catalog, map_sessions
from inrun.history.fold_marks import score_session
from inrun.hosts.memory_files import every_memory_file, memory_files, repository_of
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by
from inrun.trace import CHARS_PER_TOKEN, Session

RECENT_RUNS = 20


@dataclass(frozen=True)
class MemoryProposal:
    """`previews` is empty when there is no lesson, or the `files` hold this block already."""

    runs: list[Evidence]
    hosts: list[str]
    lessons: Lessons
    files: list[Path]
    previews: list[Preview]

    @property
    def block(self) -> str:
        return block_of(self.lessons)

    @property
    def rates(self) -> list[float]:
        return rates_of(self.runs, self.lessons.topics)

    @property
    def savings(self) -> list[LessonSaving]:
        return savings_of(self.lessons, self.runs)

    @property
    def bill(self) -> Cost:
        return sum((run.bill for run in self.runs), Cost())


class Memory:
    def __init__(self, folders: Folders, project: Path | None, tell: Callable[[str], None]) -> None:
        """The default project is the repository around this folder. `tell` gets progress and warnings."""
        self.project = project.resolve() if project else repository_of(Path.cwd()) or Path.cwd()
        self._folders, self._tell = folders, tell
        self._editor = Editor(folders.journal)
        key = xxhash.xxh3_64_hexdigest(os.fsencode(self.project))
        self._feature = f"memory-{key}"
        self._baseline_file = folders.data / "memory" / f"{key}.json"

    def propose(self) -> MemoryProposal:
        """Writes nothing in the project."""
        if not self.project.is_dir():
            raise InrunError(
                f"{self.project} is not a folder. Give --project the folder that the agent ran in."
            )
        if reason := opted_out_by(str(self.project)):
            raise InrunError(f"This project is opted out of inrun: {reason}.")
        entries = self._entries()[-RECENT_RUNS:]
        runs, hosts = self._evidence(entries), sorted({entry.host for entry in entries})
        earlier = baseline.lessons if (baseline := self._baseline()) else Lessons()
        lessons = lessons_from(runs, earlier, self._is_long_file)
        files = memory_files(self.project, hosts) if block_of(lessons) else []
        return MemoryProposal(
            runs, hosts, lessons, files, self._editor.plan(self._feature, _blocks(files, lessons))
        )

    def apply(self, proposal: MemoryProposal) -> list[Path]:
        """Returns the files that changed. The same block again keeps its baseline."""
        baseline, files = self._baseline(), list(map(str, proposal.files))
        if not files:
            return []
        if baseline and not set(baseline.files) <= set(files):
            # No host loads one of them any more.
            for outcome in self.revert():
                if outcome.action == "failed":
                    raise InrunError(outcome.detail)
        changed = self._editor.apply(self._feature, _blocks(proposal.files, proposal.lessons))
        if changed or not baseline:
            baseline = Baseline(time.time(), proposal.hosts, files, proposal.lessons, proposal.rates)
            write_baseline(self._baseline_file, baseline)
        return changed

    def check(self) -> tuple[MemoryComparison, list[Outcome]]:
        """Rolls the block back if the runs since are clearly worse."""
        baseline = self._baseline()
        if baseline is None:
            raise InrunError(f"No block is applied in {self.project}. Run `inrun memory --apply` first.")
        if changed := self._editor.plan(
            self._feature, _blocks(list(map(Path, baseline.files)), baseline.lessons)
        ):
            raise InrunError(
                f"The block in {changed[0].path} was edited or removed, so later runs say nothing about it. "
                "Run `inrun memory --apply` or `--revert`."
            )
        # A session that was open at the time had loaded the old file.
        since = [e for e in self._entries() if e.started > baseline.applied_at and e.host in baseline.hosts]
        rates = rates_of(self._evidence(since[-RECENT_RUNS:]), baseline.lessons.topics)
        comparison = compare(baseline.rates, rates)
        return comparison, self.revert() if comparison.verdict == "worse" else []

    def revert(self) -> list[Outcome]:
        if self._feature not in self._editor.features():
            # The project was renamed or cloned, or the journal is lost.
            self._baseline_file.unlink(missing_ok=True)
            blocks = _blocks(every_memory_file(self.project), Lessons())
            return [outcome for block in blocks for outcome in unrecorded.remove_block(block, is_as_written)]
        outcomes = self._editor.undo(self._feature)
        if self._feature not in self._editor.features():
            self._baseline_file.unlink(missing_ok=True)
        return outcomes

    def _baseline(self) -> Baseline | None:
        # `inrun uninstall` takes the block out and leaves this record.
        return read_baseline(self._baseline_file) if self._feature in self._editor.features() else None

    def _entries(self) -> list[Entry]:
        """Also those of subfolders, which load the same file, unless they are repositories of their own."""
        entries = catalog(self._folders, filters=Filters(project=str(self.project)), tell=self._tell)
        repository = repository_of(self.project)
        return [each for each in entries if each.requests and repository_of(Path(each.project)) == repository]

    def _evidence(self, entries: Sequence[Entry]) -> list[Evidence]:
        evidence_in = partial(_evidence_in, self._folders, str(self.project))
        return [run for _, run in map_sessions(evidence_in, entries)]

    def _is_long_file(self, name: str) -> bool:
        """Now: it may have been split or removed since."""
        file = self.project / name
        try:
            if not file.is_file():
                return False
            return (
                file.stat().st_size > LARGE_RESULT * CHARS_PER_TOKEN
                or file.read_bytes().count(b"\n") > LONG_READ
            )
        except OSError:
            return False


def _evidence_in(folders: Folders, project: str, session: Session) -> Evidence:
    return evidence_of(project, session, score_session(folders, session))


def _blocks(files: Sequence[Path], lessons: Lessons) -> list[MarkedBlock]:
    return [MarkedBlock(file, "memory", block_of(lessons), ("<!-- ", " -->")) for file in files]
