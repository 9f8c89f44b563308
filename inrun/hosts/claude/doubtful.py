"""The settings that `tune` and `install-preload` write, which look no different when the user did."""

from inrun.edits import Setting
from inrun.hosts.claude.config import read_settings, settings_file
from inrun.hosts.claude.summaries import SWITCH
from inrun.hosts.claude.tuning_output import OUTPUT_LIMIT
from inrun.hosts.fields import field, items
from inrun.hosts.tuning import settings_at


def doubtful_settings() -> list[Setting]:
    file, settings = settings_file(), read_settings()
    found = [
        *settings_at(file, settings, "autoCompactWindow"),
        *settings_at(file, settings, "promptCacheTtl"),
        *settings_at(file, settings, OUTPUT_LIMIT),
        *settings_at(file, settings, "skillOverrides.*", only="off"),
        *settings_at(file, settings, f"env.{SWITCH}", only="1"),
    ]
    # `tune` denies whole tools, never a pattern.
    rules = items(field(settings, "permissions"), "deny")
    if tools := [rule for rule in rules if isinstance(rule, str) and "(" not in rule]:
        found.append(Setting(file, ("permissions", "deny"), tools))
    return found
