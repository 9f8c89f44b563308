"""What a setting means that `tune` wrote."""

from inrun.edits import ListItem, Setting
from inrun.trace.extras import extra


def meaning_of(patch: Setting | ListItem) -> tuple[str, str] | None:
    match patch.slot:
        case (_, provider, "models", model, "limit", "input"):
            return "window", f"{provider}/{model}"
        case (_, provider, "models", model, *_, "ttl"):
            return "lifetime", f"{provider}/{model}"
        case ("mcp", *_, name, "enabled" | "disabled"):
            return "mcp", extra("mcp", name)
        case ("permission", "skill", name):
            return "skill", extra("skill", name)
        case ("permission", name):
            return "tool", extra("tool", name)
    return None
