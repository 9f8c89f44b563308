"""Replaces the cache lifetime that `tune` wrote for OpenCode 1, once OpenCode 2 is installed.

Version 2 sends `options.cacheControl` as a fifth cache mark, and Anthropic allows four.
"""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from inrun.edits import Editor, Setting
from inrun.edits.disk import resolved
from inrun.hosts.fields import field
from inrun.hosts.opencode.tuning import has_version_2, seconds_of
from inrun.hosts.opencode.tuning_v2 import OpenCode2Tuning
from inrun.hosts.opencode.user_config import config_files, read_config_file
from inrun.hosts.tuning import FEATURE
from inrun.settings import Folders


def replace_cache_control(folders: Folders) -> Iterator[str]:
    """Yields what to tell the user. A value that is theirs, or that they have changed, is left to them."""
    found = [(file, model) for file in config_files() for model in _models_with_it(file)]
    if not found or not has_version_2(folders):
        return
    for file, model in found:
        keys = ("provider", "anthropic", "models", model, "options", "cacheControl")
        if _exchange(Editor(folders.journal), file, model, keys):
            yield f"replaced inrun's {'.'.join(keys)} in {file} with the form that version 2 needs."
        if model in _models_with_it(file):
            yield (
                f"on version 2, {'.'.join(keys)} in {file} adds a fifth cache mark, which Anthropic may "
                'refuse. Remove it; for an hour\'s cache, put "cache": {"ttl": "1h"} in its place.'
            )


def _models_with_it(file: Path) -> list[str]:
    models = reduce(field, ("provider", "anthropic", "models"), read_config_file(file))
    if not isinstance(models, dict):
        return []
    return [name for name, model in models.items() if field(field(model, "options"), "cacheControl")]


def _exchange(editor: Editor, file: Path, model: str, keys: tuple[str, ...]) -> bool:
    newest = {
        patch.keys[-1]: patch
        for patch in editor.patches(FEATURE)
        if isinstance(patch, Setting) and patch.keys[:-1] == keys and resolved(patch.path) == resolved(file)
    }
    current = reduce(field, keys, read_config_file(file))
    if "ttl" not in newest or any(field(current, key) != patch.value for key, patch in newest.items()):
        return False
    dial, seconds = OpenCode2Tuning(file).lifetime(f"anthropic/{model}"), seconds_of(newest["ttl"].value)
    # A lifetime in version 2's own form is the user's later choice.
    new = dial.changes(seconds) if dial and seconds and dial.now is None else []
    editor.apply(FEATURE, new, taken_back=list(newest.values()))
    return True
