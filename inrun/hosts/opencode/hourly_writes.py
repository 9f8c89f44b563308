"""OpenCode records an hour's cache writes as five-minute ones. Only its config shows the difference."""

from contextlib import suppress
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any

from msgspec import structs

from inrun.edits import Setting
from inrun.errors import InrunError
from inrun.hosts.fields import field
from inrun.hosts.opencode.overrides import overrides, stronger_configs
from inrun.hosts.opencode.user_config import config_files, read_config
from inrun.trace import Usage

_PROVIDER = "anthropic"


class HourlyWrites:
    """For one session. A config that changed after it `began` says nothing about it."""

    def __init__(self, project: str, began: float) -> None:
        self._project, self._began = project, began
        self._known: dict[tuple[str, bool], bool] = {}

    def marked(self, usage: Usage, provider: str, model: str, v2: bool) -> Usage:
        if provider != _PROVIDER or not usage.cache_write:
            return usage
        if (model, v2) not in self._known:
            self._known[model, v2] = False
            with suppress(InrunError, OSError):  # `tune` tells of a config that cannot be read.
                self._known[model, v2] = self._is_hourly(model, v2)
        return structs.replace(usage, cache_write_1h=usage.cache_write) if self._known[model, v2] else usage

    def shows_the_life(self, provider: str, model: str, v2: bool) -> bool:
        """Whether the config asks for an hour, or no config has a word on it, which means five minutes."""
        with suppress(InrunError, OSError):
            if provider == _PROVIDER and all(file.stat().st_mtime <= self._began for file in config_files()):
                stronger = (other for _, other in stronger_configs(self._project, above_repository=v2))
                return self._is_hourly(model, v2) or "'1h'" not in str([read_config(), *stronger])
        return False

    def _is_hourly(self, model: str, v2: bool) -> bool:
        changed = tuple((file, file.stat().st_mtime) for file in config_files())
        if not changed or any(at > self._began for _, at in changed):
            return False
        config = _config(changed)
        for keys in _places(model, v2):
            if ttl := reduce(field, keys, config):
                own = Setting(changed[-1][0], ("provider", _PROVIDER, "models", model, "options"), ttl)
                stronger = stronger_configs(self._project, above_repository=v2)
                return ttl == "1h" and not any(overrides(other, own) for _, other in stronger)
        return False


@lru_cache(maxsize=1)
def _config(_changed: tuple[tuple[Path, float], ...]) -> Any:
    return read_config()


def _places(model: str, v2: bool) -> list[tuple[str, ...]]:
    """The strongest first."""
    if not v2:
        return [("provider", _PROVIDER, "models", model, "options", "cacheControl", "ttl")]
    return [
        (section, _PROVIDER, *level, options, "cache", "ttl")
        for section, options in (("providers", "settings"), ("provider", "options"))
        for level in (("models", model), ())
    ]
