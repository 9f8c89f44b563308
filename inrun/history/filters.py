"""Which part of history a command looks at."""

import re
import time
from calendar import monthrange
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

from inrun.errors import InrunError
from inrun.history.checkouts import repository_at

_AGE = re.compile(r"(\d{1,5}) ?([a-z]+)(?: ago)?", re.IGNORECASE)
_UNITS = {
    "m": "m min mins minute minutes",
    "h": "h hr hrs hour hours",
    "d": "d day days",
    "w": "w wk wks week weeks",
    "mo": "mo mos month months",
    "y": "y yr yrs year years",
}
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words.split()}
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_MONTHS = {"mo": 1, "y": 12}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_DATE = re.compile(r"(\d{4})[-/](\d\d?)(?:[-/](\d\d?)(?:[T ](\d\d?)(\D.*)?)?)?")


@dataclass(frozen=True)
class Filters:
    """`until` is the first moment left out. `project` is an absolute folder, or else a part of a path.

    `hint` is for when nothing matches: a sentence on what the user may have meant, or nothing.
    """

    since: float | None = None
    until: float | None = None
    project: str | None = None
    hint: str = field(default="", compare=False)

    @classmethod
    def parse(cls, since: str | None, until: str | None, project: str | None) -> "Filters":
        """From the command line's text."""
        hint = _minutes_hint("--since", since) or _minutes_hint("--until", until)
        start, end = _moment("--since", since, at_its_end=False), _moment("--until", until, at_its_end=True)
        if start is not None and end is not None and start >= end:
            raise InrunError(f"--since {since} is not before --until {until}. {hint}".rstrip())
        return cls(start, end, project and _project(project), hint)

    def holds_time(self, at: float) -> bool:
        return (self.since is None or at >= self.since) and (self.until is None or at < self.until)

    def holds_project(self, folder: str, repository: str = "") -> bool:
        if self.project and self.project.startswith("/"):
            top = f"{self.project.rstrip('/')}/"
            return f"{folder}/".startswith(top) or f"{repository or folder}/".startswith(top)
        return any((self.project or "").casefold() in each.casefold() for each in (folder, repository))

    def nothing_matches(self, what: str = "session") -> str:
        return f"No {what} matches these filters. {self.hint}".rstrip()


def _project(text: str) -> str:
    """The worktree that the user is in stands for its whole repository."""
    if text not in (".", "..") and not text.startswith(("/", "~/", "./", "../")):
        return text
    folder = str(Path(text).expanduser().resolve())
    return (text in (".", "./") and repository_at(folder)) or folder


def _minutes_hint(option: str, text: str | None) -> str:
    age = _AGE.fullmatch((text or "").strip())
    if not age or age[2].lower() != "m":
        return ""
    count = int(age[1])
    minutes, months = ("a minute", "a month") if count == 1 else (f"{count} minutes", f"{count} months")
    return f"{option} {age[0]} means {minutes} ago; for {months}, write {count}mo."


def _moment(option: str, text: str | None, *, at_its_end: bool) -> float | None:
    """`at_its_end` is for a day or a month, which has two."""
    if text is None:
        return None
    try:
        if (age := _AGE.fullmatch(text.strip())) and (unit := _UNIT_OF.get(age[2].lower())):
            if unit in _SECONDS:
                return time.time() - int(age[1]) * _SECONDS[unit]
            return _months_later(datetime.now(), -int(age[1]) * _MONTHS[unit]).timestamp()
        start, end = _span(text.strip())
        return (end if at_its_end else start).timestamp()
    except (ValueError, OverflowError):
        raise InrunError(
            f"{option} cannot be {text!r}. Use a date (2026-03-01), a month (2026-03), "
            "a time (2026-03-01T14:30) or an age (30m, 12h, 7d, 4w, 1mo)."
        ) from None


def _span(text: str) -> tuple[datetime, datetime]:
    if text.lower() in _DAYS_AGO:
        text = (date.today() - timedelta(_DAYS_AGO[text.lower()])).isoformat()
    elif parts := _DATE.fullmatch(text):
        year, month, day, hour, rest = parts.groups("")
        if not day:
            start = datetime(int(year), int(month), 1)
            return start, _months_later(start, 1)
        text = f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}{rest}" if hour else "")
    start = datetime.fromisoformat(text)
    is_date = len(text) <= len(date.max.isoformat())
    return start, start + timedelta(1 if is_date else 0)


def _months_later(moment: datetime, count: int) -> datetime:
    """On the same day of the month, or its last."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + count, 12)
    return moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))
