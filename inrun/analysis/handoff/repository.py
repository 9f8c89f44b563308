"""Where the work stands in git, by what the host noted and what git printed. The disk is never asked."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from inrun.analysis.handoff.excerpts import excerpt, shown_path
from inrun.analysis.handoff.files import is_inside
from inrun.analysis.handoff.remote import Diverged, Pushed, Remote
from inrun.analysis.handoff.unrecorded import UnrecordedRun
from inrun.analysis.shell import steps_of
from inrun.trace import Agent, Request, ToolCall

Push = Literal["seen", "none", "unknown"]

_MOST_EDITED = 4
_MOST_REPORTED = 3
_MOVES_HEAD = frozenset({"merge", "rebase", "pull", "cherry-pick", "revert", "am", "switch", "bisect"})
_SYNCS = frozenset({"push", "pull", "merge", "reset", "rebase"})
_PRINTS_HASHES = frozenset({"log", "show", "reflog", "rev-list", "blame"})
_COMMITTED = re.compile(r"^\[[^\s\]]+(?: [^\s\]]+)? ([0-9a-f]{7,40})\] (.+)$", re.MULTILINE)
_LOGGED = re.compile(
    r"^(?:commit ([0-9a-f]{40}).*\n(?:\w.*\n){1,6}\n {4}|([0-9a-f]{7,40}) (?:\(HEAD[^)\n]*\) )?)(.+)$",
    re.MULTILINE,
)
_FROM_HEAD = re.compile(r"-?\d+|-n\d*|--(?:oneline|stat|(?:no-)?decorate)|HEAD")
_MESSAGE = re.compile(
    r"""\bcommit\b[^\n]{0,80}?(?:<<-? ?['"]?\w+['"]?\n\s*+(.+)"""
    r"""|-[a-z]{0,3}m ?(?:"([^"$\n]+)["\n]|'([^'\n]+)))"""
)
# A wrapper or a pipe can turn a refused commit into exit 0.
_MAYBE_REFUSED = re.compile(r"fail|fatal|error|abort|nothing (?:added )?to commit|no changes added", re.I)
_REFUSED = re.compile(r"^(?:FAILED|fatal:)|(?:hook|script) failed|no(?:thing| changes added) to commit", re.M)
_BRANCH = re.compile(
    r"^(?:On branch (\S+)$|Switched to (?:a new )?branch '(\S+)'$"
    r"|\[(\S+) (?:\(root-commit\) )?[0-9a-f]{7,40}\] "
    r"|HEAD detached |\[detached HEAD )",
    re.MULTILINE,
)
_STATUS = re.compile(r"^(?:On branch |[ MADRU?]{2} \S)", re.MULTILINE)
_WHOLE_STATUS_FLAGS = frozenset({"-s", "-b", "-sb", "-u", "-uall", "--short", "--branch", "--porcelain"})
# The listing may be cut, or of another work tree.
_MAY_HIDE_FILES = re.compile(r"\||>(?!&)|\b(?:rtk|cd) | -C ")


class Commit(Struct):
    """`hash` is empty if git never printed it."""

    hash: str
    subject: str

    def __str__(self) -> str:
        return excerpt(f"{self.hash} {self.subject}", 110)


class Repository(Struct, frozen=True, kw_only=True):
    """`last_commit` is empty where it is not known. `push` is about that commit, if it was `made_here`.

    `edited` are the latest of `edited_count` files that were edited with no commit seen afterwards.
    `unrecorded` says that a subagent, whose actions were not kept, may have changed what was known.
    `reported_commits` are on its word alone.
    """

    branch: str
    last_commit: str
    made_here: bool
    push: Push
    edited: list[str]
    edited_count: int
    pushes: list[Pushed]
    diverged: list[Diverged]
    unrecorded: bool
    reported_commits: list[str]
    reported_count: int


def repository_of(
    main: Agent, calls: Sequence[ToolCall], unrecorded: Sequence[UnrecordedRun], project: str
) -> tuple[Repository, list[str]]:
    """With the commits that the session made."""
    history = _History(_branch_of(main, project))
    runs = deque(unrecorded)
    for call in calls:
        while runs and runs[0].ended < call.at:
            history.lose_sight(runs.popleft())
        for path in call.changed_paths:
            if is_inside(path, project):
                history.edited.pop(path, None)
                history.edited[path] = None
        steps = list(_git_steps(call, project))
        history.take(call, steps)
        if (call.workdir or project) == project and _lists_all_changes(call, steps):
            history.keep_listed(call.result)
    for run in runs:
        history.lose_sight(run)
    repository = Repository(
        branch=excerpt(history.branch, 120),
        last_commit=str(history.head or ""),
        made_here=history.head in history.made,
        push=history.push,
        edited=[shown_path(path, project) for path in list(reversed(history.edited))[:_MOST_EDITED]],
        edited_count=len(history.edited),
        pushes=history.remote.pushes,
        diverged=history.remote.diverged,
        unrecorded=history.unrecorded,
        reported_commits=history.reported[-_MOST_REPORTED:],
        reported_count=len(history.reported),
    )
    return repository, list(map(str, history.made))


class _History:
    def __init__(self, branch: str) -> None:
        self.branch = branch
        self.made: list[Commit] = []
        self.head: Commit | None = None
        self.push: Push = "unknown"
        self.edited: dict[str, None] = {}
        # The subject of a commit that may have been refused. A later log can show that it was not.
        self._tried = ""
        self._is_stashed = False
        self.remote = Remote()
        self.unrecorded = False
        self.reported: list[str] = []

    def lose_sight(self, run: UnrecordedRun) -> None:
        self.unrecorded |= bool(self.head or self.edited or run.commits)
        self.reported = run.commits or self.reported
        self.head, self.push = None, "unknown"
        self.edited.clear()
        self.remote.forget_divergence()

    def take(self, call: ToolCall, steps: Sequence[Sequence[str]]) -> None:
        names = [step[0] for step in steps]
        last_commit = max((i for i, name in enumerate(names) if name == "commit"), default=-1)
        listings = sum(name in _PRINTS_HASHES for name in names)
        for index, (name, *arguments) in enumerate(steps):
            if index == last_commit:
                self._commit(call, amends="--amend" in arguments)
            elif name == "push":
                self._push(call.result)
            elif name in ("log", "show") and listings == 1 and all(map(_FROM_HEAD.fullmatch, arguments)):
                self._log(call.result)
            elif _may_move_head(name, arguments):
                self.head, self.push = None, "unknown"
            if name == "stash" and arguments[:1] not in (["list"], ["show"], ["drop"]):
                self._is_stashed = arguments[:1] not in (["pop"], ["apply"])
            if name == "rebase":
                self.remote.take_rebase(call.result)
            elif name in ("pull", "merge", "reset"):
                self.remote.forget_divergence()
            elif name in ("status", "checkout", "switch", "stash") and not _SYNCS.intersection(names[index:]):
                self.remote.take_status(call.result)
        if self.head:
            self.unrecorded, self.reported = False, []
        if names[-1:] == ["status"] and "nothing to commit, working tree clean" in call.result:
            self.edited.clear()

    def keep_listed(self, status: str) -> None:
        """What git no longer lists was committed out of sight, or put back."""
        if self._is_stashed:
            return
        names = {posixpath.basename(word.strip('"').rstrip("/")) for word in status.split()}
        folders = {word.rstrip("/").rpartition("/")[2] for word in status.split() if word.endswith("/")}
        self.edited = {
            path: None
            for path in self.edited
            # Git escapes odd names, and lists a new folder without its files.
            if posixpath.basename(path) in names
            or not re.fullmatch(r"[!-~]+", posixpath.basename(path))
            or not folders.isdisjoint(path.split("/"))
        }

    def _commit(self, call: ToolCall, *, amends: bool) -> None:
        commits = [Commit(*found) for found in _COMMITTED.findall(call.result)]
        if not commits:
            subjects = ["".join(found).strip() for found in _MESSAGE.findall(call.target)]
            if call.exit_code != 0 or _MAYBE_REFUSED.search(call.result):
                self._tried = subjects[-1] if subjects else ""
                if call.state not in ("failed", "stopped") and not _REFUSED.search(call.result):
                    self.head = None
                    self.edited.clear()
                return
            commits = [Commit("", subject) for subject in subjects]
        if amends and self.made and self.made[-1] is self.head:
            self.made.pop()
        self.made += commits
        self.head, self.push, self._tried = commits[-1] if commits else None, "none", ""
        self.edited.clear()

    def _log(self, result: str) -> None:
        if not (found := _LOGGED.search(result)):
            return
        logged = Commit((found[1] or "")[:10] or found[2], found[3])
        if not (self.head and _is_logged_as(self.head, logged)):
            # A commit that was made out of sight may hold the edits.
            self.edited.clear()
        if self.made and _is_logged_as(self.made[-1], logged):
            self.head = self.made[-1]
            self.head.hash = self.head.hash or logged.hash
        elif self._tried and _is_logged_as(Commit("", self._tried), logged):
            self.made.append(logged)
            self.head, self.push, self._tried = logged, "unknown", ""
        else:
            self.head, self.push = logged, "unknown"

    def _push(self, result: str) -> None:
        head = self.head.hash if self.head else ""
        went = [
            tip
            for tip, branch in self.remote.take_push(result)
            if (head and tip[:7] == head[:7]) or branch in (self.branch, "HEAD")
        ]
        if went and self.head:
            self.head.hash = head or went[-1]
        self.push = "seen" if went or self.push == "seen" else "unknown"


def _lists_all_changes(call: ToolCall, steps: Sequence[Sequence[str]]) -> bool:
    return (
        any(name == "status" and _WHOLE_STATUS_FLAGS.issuperset(flags) for name, *flags in steps)
        and all(step[0] != "stash" for step in steps)
        and call.exit_code == 0
        and not _MAY_HIDE_FILES.search(call.target)
        and "truncated" not in call.result
        and bool(_STATUS.search(call.result))
    )


def _is_logged_as(commit: Commit, logged: Commit) -> bool:
    if commit.hash:
        return commit.hash[:7] == logged.hash[:7]
    # A wrapper may have cut the subject short.
    return commit.subject[:50] == logged.subject[:50]


def _may_move_head(name: str, arguments: Sequence[str]) -> bool:
    if name == "reset":
        operands = [word for word in arguments if not word.startswith("-")]
        return "--" not in arguments and operands[:1] not in ([], ["HEAD"])
    if name == "checkout":
        starts_here = arguments[:1] == ["-b"] and len(arguments) == 2
        return not (starts_here or "--" in arguments or "." in arguments)
    return name in _MOVES_HEAD


def _branch_of(agent: Agent, project: str) -> str:
    """A host's note can lag behind git, so it counts only when it changes."""
    branch = noted = ""
    for moment in agent.moments:
        if isinstance(moment, Request) and moment.branch not in ("", noted):
            branch = noted = moment.branch
        elif isinstance(moment, ToolCall) and any(_git_steps(moment, project)):
            branch = next(map("".join, reversed(_BRANCH.findall(moment.result))), branch)
    return "" if branch == "HEAD" else branch


def _git_steps(call: ToolCall, project: str) -> Iterator[Sequence[str]]:
    """The subcommand and arguments of each git command that ran in the project."""
    if call.kind != "command" or "git " not in call.target:
        return
    folder = posixpath.join(project, call.workdir or "")
    for step in steps_of(call.target):
        words = list(step.words)
        if step.program in ("cd", "pushd"):
            folder = _entered(folder, words[-1])
        elif "git" in words[:2] and step.program not in ("echo", "which", "grep", "rg"):
            words, where = words[words.index("git") + 1 :], folder
            while words and words[0].startswith("-"):
                where = _entered(where, "".join(words[1:2])) if words[0] == "-C" else where
                del words[: 2 if words[0] in ("-C", "-c") else 1]
            if words and "--dry-run" not in words and (not project or is_inside(f"{where}/", project)):
                yield words


def _entered(folder: str, target: str) -> str:
    """Empty if only the shell knew where that is."""
    return "" if re.search(r"^[~-]|[$`]", target) else posixpath.normpath(posixpath.join(folder, target))
