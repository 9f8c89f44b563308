"""OpenCode 2's own pings: the `warming` setting, which holds for all models and never for subagents."""

import re
from pathlib import Path

from inrun.analysis.tuning import Warming
from inrun.hosts.fields import field
from inrun.hosts.opencode.user_config import config_files, read_config_file, setting
from inrun.hosts.tuning import WarmingDial

_KEY = "warming"
_DEFAULTS = {"interval": "4 minutes", "duration": "30 minutes"}
_SECONDS_IN = {"milli": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}


def warming_dial(usual_file: Path) -> WarmingDial | None:
    """None if the user's own times cannot be read. The last file that has the key gives all of its value."""
    values = ((file, field(read_config_file(file), _KEY)) for file in config_files())
    found = [(file, value) for file, value in values if value is not None]
    file, value = found[-1] if found else (usual_file, False)
    own = value if isinstance(value, dict) else {}
    interval, duration = (_seconds(own.get(key, default)) for key, default in _DEFAULTS.items())
    if not (interval and duration):
        return None

    def words(warming: Warming | None) -> object:
        times = {"interval": warming.interval, "duration": warming.duration} if warming else {}
        return bool(warming) and own | {key: f"{seconds / 60:g} minutes" for key, seconds in times.items()}

    return WarmingDial(
        Warming(interval, duration) if value is True or isinstance(value, dict) else None,
        lambda warming: [setting(file, (_KEY,), words(warming))],
    )


def _seconds(duration: object) -> float | None:
    found = re.fullmatch(rf"(\d+(?:\.\d+)?)\s+({'|'.join(_SECONDS_IN)})s?", str(duration))
    return float(found[1]) * _SECONDS_IN[found[2]] if found else None
