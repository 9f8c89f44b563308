"""How a host lets a result be shortened."""

from dataclasses import replace
from enum import Enum

from inrun.fold.events import Output, Read
from inrun.fold.model import Fold
from inrun.fold.notes import aside_note, inline_cuts

# What a host puts around a note that stands apart from its result.
ASIDE_FRAME_CHARS = len("PostToolUse:Read hook additional context: ")
# Of the file in which a folded output is set aside, on the hosts of each style.
_USUAL_PATH_CHARS = {"inline": 70, "inline, tabbed": 140, "ends": 140}


class FoldStyle(Enum):
    # Any runs, with the notes among the lines.
    INLINE = "inline"
    # The same, on a host that puts only a tab after a line's number.
    INLINE_TABBED = "inline, tabbed"
    # The lines that are left form one stretch, and the note stands beside them.
    ENDS = "ends"

    @property
    def usual_path(self) -> str:
        """As long as that of a file in which text is set aside."""
        return "x" * _USUAL_PATH_CHARS[self.value]

    def chars_saved(self, event: Read | Output, fold: Fold) -> int:
        """Net of notes."""
        text = event.text
        if isinstance(event, Output):
            skipped = sum(sum(text.sizes[s.first - 1 : s.last]) + s.count for s in fold.spans)
            skipped -= 0 if fold.whole_at else len(self.usual_path)
            if self is FoldStyle.ENDS:
                event = replace(event, exit_code=None)  # Such a host does not give it.
        else:
            skipped = sum(text.numbered_chars(span.first, span.count) for span in fold.spans)
            if self is FoldStyle.ENDS:
                return skipped - len(aside_note(fold, event)) - ASIDE_FRAME_CHARS
            if self is FoldStyle.INLINE:  # A line's number is followed by two characters, not one.
                skipped += sum(span.count for span in fold.spans)
        return skipped - sum(len(cut.note) + 1 for cut in inline_cuts(fold, event))
