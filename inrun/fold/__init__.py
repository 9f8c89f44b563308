"""The engine: given what an agent can see, decides what to send. It has no I/O, clock or host name.

`Conversation` is its front. The other parts are public for those who build on them.
"""

from inrun.fold.calls import events_of
from inrun.fold.conversation import Arrival, Conversation, TrimPolicy, thinking_tokens
from inrun.fold.ends import shown_range
from inrun.fold.events import Edit, Event, Forget, Hunk, Output, Read, Text, Write, without_its_text
from inrun.fold.ledger import Ledger
from inrun.fold.model import SET_ASIDE_PREFIX, Deletion, Fold, Source, Span
from inrun.fold.notes import (
    Cut,
    apply_cuts,
    aside_note,
    inline_cuts,
    label_of_note,
    labels_in_notice,
    orphan_notice,
)
from inrun.fold.style import ASIDE_FRAME_CHARS, FoldStyle
from inrun.fold.trim import (
    INPUT_NOTE_START,
    RESULT_NOTE_START,
    Held,
    HeldInput,
    InputNote,
    TrimBatch,
    Trimmer,
    reminders_in,
    with_notes,
)

__all__ = [
    "ASIDE_FRAME_CHARS",
    "INPUT_NOTE_START",
    "RESULT_NOTE_START",
    "SET_ASIDE_PREFIX",
    "Arrival",
    "Conversation",
    "Cut",
    "Deletion",
    "Edit",
    "Event",
    "Fold",
    "FoldStyle",
    "Forget",
    "Held",
    "HeldInput",
    "Hunk",
    "InputNote",
    "Ledger",
    "Output",
    "Read",
    "Source",
    "Span",
    "Text",
    "TrimBatch",
    "TrimPolicy",
    "Trimmer",
    "Write",
    "apply_cuts",
    "aside_note",
    "events_of",
    "inline_cuts",
    "label_of_note",
    "labels_in_notice",
    "orphan_notice",
    "reminders_in",
    "shown_range",
    "thinking_tokens",
    "with_notes",
    "without_its_text",
]
