"""A call that would put one of inrun's notes into a file."""

import re
from typing import Any

from inrun.fold import label_of_note
from inrun.hosts.fields import string

_SHELL_WRITE = re.compile(r"<<|\btee\b|>(?![&>]|\s*/dev/null)")


def copied_label(tool_input: Any) -> str | None:
    command = string(tool_input, "command")
    written = string(tool_input, "content") or string(tool_input, "new_string")
    label = label_of_note(written or (command if _SHELL_WRITE.search(command) else ""))
    return None if label == label_of_note(string(tool_input, "old_string")) else label


def refusal_of(label: str) -> str:
    return f'"[inrun view {label}: ...]" is a note from inrun, not text of the file. Read the file again.'
