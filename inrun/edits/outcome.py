"""What a caller gets to show."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Preview:
    """A file that would change. `before` is None if it does not exist yet."""

    path: Path
    before: str | None
    after: str

    def diff(self) -> str:
        """A unified diff. Its context lines are the user's own, so redact it before showing it."""
        lines = difflib.unified_diff(
            (self.before or "").splitlines(keepends=True),
            self.after.splitlines(keepends=True),
            "/dev/null" if self.before is None else str(self.path),
            str(self.path),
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
