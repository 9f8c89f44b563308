"""Chooses the few lessons that are worth a place in every request, and words them. Pure."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from inrun.advice.memory.evidence import CheckHistory, Evidence, Topic
from inrun.advice.viewers import NARROWER, QUIETER
from inrun.analysis.markdown import code
from inrun.billing import Cost

_MOST_FILES, _MOST_OUTPUTS, _MOST_CHECKS_OF_A_KIND = 5, 3, 2
_SMALLEST_WASTE_TOKENS = 1000
# With this many runs to go by, what showed in only one of them is taken for a one-off.
_RUNS_TO_TELL_A_HABIT = 3
_MOST_ROUTINE_FLAGS = 2
_HEADING = "## Notes from earlier runs"
_LONG_FILES, _KNOWN_TO_PASS = (
    "- Long files. Search first, then read a range: ",
    "- Known to pass from this folder: ",
)
_CODE_SPAN = re.compile(r"(?<!`)(`++).+?(?<!`)\1(?!`)")


class Lessons(Struct, frozen=True):
    """Each list is sorted and holds no figures, so that the same lessons give the same bytes."""

    files: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()

    @property
    def topics(self) -> list[Topic]:
        return [Topic("file", name) for name in self.files] + [Topic("output", name) for name in self.outputs]


class LessonSaving(Struct, frozen=True):
    """The most that a lesson would have saved, had the agent always followed it, and in how many runs."""

    topic: Topic
    cost: Cost
    runs: int


def savings_of(lessons: Lessons, runs: Sequence[Evidence]) -> list[LessonSaving]:
    """The largest first. A check has none: history does not show what knowing it would have spared."""
    costs = {topic: [run.costs[topic] for run in runs if topic in run.costs] for topic in lessons.topics}
    savings = (LessonSaving(topic, sum(each, Cost()), len(each)) for topic, each in costs.items())
    return sorted(savings, key=lambda saving: (-saving.cost.usd, -saving.cost.billed_tokens))


def lessons_from(runs: Sequence[Evidence], earlier: Lessons, is_long_file: Callable[[str], bool]) -> Lessons:
    """`runs` has the oldest first. An `earlier` lesson stays if it fits: it may be why its waste is gone."""
    needed = 2 if len(runs) >= _RUNS_TO_TELL_A_HABIT else 1
    waste = sum((run.waste for run in runs), Counter[Topic]())
    sightings = Counter(topic for run in runs for topic, tokens in run.waste.items() if tokens)
    habits = [
        topic
        for topic, tokens in waste.items()
        # A plan or a note is read whole on purpose, in the one or two runs of its task.
        if sightings[topic] >= (_RUNS_TO_TELL_A_HABIT if topic.name.endswith(".md") else needed)
        and tokens >= _SMALLEST_WASTE_TOKENS
    ]
    habits.sort(key=lambda topic: (-waste[topic], topic))
    topics = dict.fromkeys([*habits, *earlier.topics])
    files = [name for kind, name in topics if kind == "file" and is_long_file(name)]
    outputs = [name for kind, name in topics if kind == "output"]
    return Lessons(
        tuple(sorted(files[:_MOST_FILES])),
        tuple(sorted(outputs[:_MOST_OUTPUTS])),
        tuple(sorted(_passing_checks(runs, needed))),
    )


def block_of(lessons: Lessons) -> str:
    """Empty when there is nothing to say."""
    lines = []
    if lessons.files:
        lines.append(f"{_LONG_FILES}{', '.join(map(code, lessons.files))}")
    lines += [f"- {code(name)} prints a lot: {NARROWER.get(name, QUIETER)}." for name in lessons.outputs]
    if lessons.commands:
        lines.append(f"{_KNOWN_TO_PASS}{', '.join(map(code, lessons.commands))}")
    return "\n".join([_HEADING, "", *lines]) if lines else ""


def is_as_written(body: str) -> bool:
    """Whether `block_of` could have made this text, so that it holds no words of the user's."""
    heading, _, lessons = body.partition("\n\n")
    advice = (*NARROWER.values(), QUIETER)
    known = [
        f"{_LONG_FILES}`a`",
        f"{_KNOWN_TO_PASS}`a`",
        *(f"- `a` prints a lot: {each}." for each in advice),
    ]
    return heading == _HEADING and set(map(_shape, lessons.split("\n"))) <= set(map(_shape, known))


def _shape(line: str) -> str:
    """With one backtick for each name, or list of names."""
    return re.sub("`(?:, `)+", "`", _CODE_SPAN.sub("`", line))


def _passing_checks(runs: Sequence[Evidence], needed: int) -> list[str]:
    latest = {command: check for run in runs for command, check in run.checks.items()}
    passes = Counter(command for run in runs for command, check in run.checks.items() if check.passed)
    known = [
        command
        for command, check in latest.items()
        if check.passed and passes[command] >= (needed if _looks_routine(command, check) else 2)
    ]
    known.sort(key=lambda command: (not latest[command].is_whole, -passes[command], len(command), command))
    by_kind: dict[str, list[str]] = {}
    for command in known:
        chosen = by_kind.setdefault(latest[command].kind, [])
        # A part of the suite, or the same command with more flags, adds nothing.
        adds = not chosen or (latest[command].is_whole and not any(_is_variant(command, c) for c in chosen))
        if adds and len(chosen) < _MOST_CHECKS_OF_A_KIND:
            chosen.append(command)
    return [command for chosen in by_kind.values() for command in chosen]


def _looks_routine(command: str, check: CheckHistory) -> bool:
    return check.is_whole and (check.runs > 1 or command.count(" -") <= _MOST_ROUTINE_FLAGS)


def _is_variant(command: str, other: str) -> bool:
    first, second = (re.split(r" -(?!m )", each)[0] for each in (command, other))
    return first == second
