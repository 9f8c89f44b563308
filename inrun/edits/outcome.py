"""What a caller gets to show."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Preview:
    """A file that would change. None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    def diff(self) -> str:
        """A unified diff. Its context lines are the user's own, so redact it before showing it."""
        lines = difflib.unified_diff(
            (self.before or "").splitlines(keepends=True),
            (self.after or "").splitlines(keepends=True),
            "/dev/null" if self.before is None else str(self.path),
            "/dev/null" if self.after is None else str(self.path),
        )
        return "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
        )


@dataclass(frozen=True)
class Outcome:
    """What an undo did with one file. After `failed`, the same undo can be tried again."""

    path: Path
    action: Literal["removed", "restored", "kept", "failed"]
    detail: str = ""
