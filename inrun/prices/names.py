"""A model's name, as clouds and gateways spell it. Every name here is in lower case."""

import re

LOCAL_PROVIDERS = frozenset({"ollama", "lmstudio", "llama.cpp", "llamacpp", "vllm", "local"})

_WINDOW = re.compile(r"\[\d+[km]\]$")
# Up to the maker's name in Bedrock's `us.anthropic.claude-…`, or in an ARN that ends so.
_BEDROCK = re.compile(r"(?:^|/)((?:([a-z-]{2,8})\.)?(?:anthropic|openai|amazon|meta|mistral|qwen)\.[^/]+)$")
_FAMILY = "(?P<family>opus|sonnet|haiku|fable|mythos)"
_VERSION = r"(?P<major>\d{1,2})(?:[-._](?P<minor>\d{1,2}))?(?![\da-z])"
_CLAUDE = re.compile(rf"claude-{_FAMILY}-{_VERSION}"), re.compile(rf"claude-{_VERSION}-{_FAMILY}")
_GPT_VERSION = re.compile(r"gpt-(\d)(?:\.(\d{1,2}))?(?!\d)")
_MODE = re.compile(r"[-:](fast|ultrafast|priority|flex|batch)$")


def without_window(model: str) -> str:
    """Claude Code adds `[1m]` to ask for the larger window."""
    return _WINDOW.sub("", model)


def claude_name(model: str) -> str | None:
    """Anthropic's own name for the model, with no date. None if it is not one of theirs."""
    found = _CLAUDE[0].search(model) or _CLAUDE[1].search(model)
    if not found:
        return None
    version = found["major"] if found["minor"] in (None, "0") else f"{found['major']}-{found['minor']}"
    family = found["family"]
    return f"claude-{version}-{family}" if int(found["major"]) < 4 else f"claude-{family}-{version}"


def bedrock_id(model: str) -> str | None:
    found = _BEDROCK.search(model)
    return found[1] if found else None


def regional_factor(model: str) -> float:
    """On Bedrock, a Claude model costs a tenth more anywhere but at the global endpoint."""
    found = _BEDROCK.search(model)
    return 1.1 if found and found[2] != "global" else 1


def split_mode(model: str) -> tuple[str, str]:
    """OpenCode and gateways offer a dearer or cheaper way to run a model as another model: `gpt-5.5-fast`."""
    found = _MODE.search(model)
    if found and (claude_name(model) or "gpt-" in model or "gemini-" in model):
        return model[: found.start()], found[1]
    return model, ""


def is_gpt_5_6_or_later(model: str) -> bool:
    gpt = _GPT_VERSION.search(model)
    return gpt is not None and (int(gpt[1]), int(gpt[2] or 0)) >= (5, 6)
