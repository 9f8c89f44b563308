"""The settings that stop inrun's mod and its settings hooks alike."""

from collections.abc import Iterator
from pathlib import Path

from inrun.hosts.claude.config import Layers, managed_files
from inrun.hosts.deployed import DISABLE
from inrun.hosts.fields import field
from inrun.hosts.running import HooksOff

ALL_HOOKS_OFF = "disableAllHooks"
_ONLY_MANAGED_HOOKS = "allowManagedHooksOnly"


def hooks_off(layers: Layers, project: Path) -> HooksOff | None:
    """Of each setting, the strongest file that has it decides."""
    managed, decided = managed_files(), set()
    for file, settings in layers:
        # Since a repository's own file may be a stranger's, newer versions let it only turn hooks off.
        is_shared = file == project / ".claude/settings.json"
        for name, is_off in _switches(settings, file in managed):
            if is_off and name not in decided:
                who = "Ask your administrator to remove" if file in managed else "Remove"
                return HooksOff(f"{name} in {file} turns hooks off", f"{who} {name} from {file}.")
            if not (is_shared and name == ALL_HOOKS_OFF):
                decided.add(name)
    return None


def _switches(settings: dict[str, object], is_managed: bool) -> Iterator[tuple[str, bool]]:
    for name in (ALL_HOOKS_OFF, _ONLY_MANAGED_HOOKS) if is_managed else (ALL_HOOKS_OFF,):
        if name in settings:
            yield name, settings[name] is True
    if (value := field(settings.get("env"), DISABLE)) is not None:
        yield DISABLE, str(value) == "1"
