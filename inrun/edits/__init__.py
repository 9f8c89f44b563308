"""Reversible, atomic changes to files that belong to the user.

The rules:

1. A file is replaced in one rename, and only after the journal says how to take that back.
2. If nobody has edited a file since, an undo gives its old bytes, whichever feature goes first.
   Otherwise it removes inrun's part, and leaves any part that the user has changed.
3. The journal holds hashes and the pieces that inrun added or replaced, never a whole file.
4. What no journal knows is left to `unrecorded`, which goes by content.
"""

from inrun.edits.editor import Change, Editor, Revision
from inrun.edits.json_patches import ListItem, Setting
from inrun.edits.marked_block import MarkedBlock
from inrun.edits.outcome import Outcome, Preview
from inrun.edits.owned import OwnedFile
from inrun.edits.toml_setting import TomlSetting

__all__ = [
    "Change",
    "Editor",
    "ListItem",
    "MarkedBlock",
    "Outcome",
    "OwnedFile",
    "Preview",
    "Revision",
    "Setting",
    "TomlSetting",
]
