"""The settings that `tune` writes, in both versions' spelling, which look no different when the user did."""

from inrun.edits import Setting
from inrun.hosts.fields import items, string
from inrun.hosts.opencode.user_config import config_files, read_config_file
from inrun.hosts.tuning import settings_at

_WRITTEN = {
    "provider.*.models.*.limit.input": None,
    "providers.*.models.*.limit.input": None,
    "provider.anthropic.models.*.options.cacheControl.ttl": None,
    "provider.anthropic.models.*.options.cache.ttl": None,
    "providers.anthropic.models.*.settings.cache.ttl": None,
    "warming": None,
    "tool_output.max_bytes": None,
    "permission.*": "deny",
    "permission.skill.*": "deny",
    "mcp.*.enabled": False,
    "mcp.servers.*.disabled": True,
}


def doubtful_settings() -> list[Setting]:
    found: list[Setting] = []
    for file in config_files():
        config = read_config_file(file)
        for pattern, value in _WRITTEN.items():
            found += settings_at(file, config, pattern, only=value)
        rules = [
            rule
            for rule in items(config, "permissions")
            if string(rule, "effect") == "deny"
            and (string(rule, "resource") == "*" or string(rule, "action") == "skill")
        ]
        if rules:
            found.append(Setting(file, ("permissions",), rules))
    return found
