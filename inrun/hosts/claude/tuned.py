"""What a setting means that `tune` wrote."""

from inrun.edits import ListItem, Setting
from inrun.trace.extras import extra


def meaning_of(patch: Setting | ListItem) -> tuple[str, str] | None:
    match patch.slot:
        case ("autoCompactWindow",):
            return "window", ""
        case ("promptCacheTtl",):
            return "lifetime", ""
        case ("skillOverrides", name):
            return "skill", extra("skill", name)
        case ("permissions", "deny", rule) if rule.startswith("mcp__"):
            return "mcp", extra("mcp", rule.removeprefix("mcp__"))
        case ("permissions", "deny", rule):
            return "tool", extra("tool", rule)
    return None
