"""Which models an Ollama on this machine passes on to another. Its OpenAI-compatible list does not say."""

from typing import Any

from inrun.hosts.fields import items, string

LIST_ROUTE = "/api/tags"
_CLOUD = "Ollama's cloud"


def remote_models(listing: Any) -> dict[str, str]:
    """Where each goes, from the answer of `LIST_ROUTE`."""
    remote = {}
    for model in items(listing, "models"):
        if string(model, "remote_host") or string(model, "remote_model"):
            host = string(model, "remote_host").split("://")[-1].rpartition("@")[2].partition("/")[0]
            remote[_as_listed(string(model, "name") or string(model, "model"))] = host or _CLOUD
    return remote


def remote_host_of(model: str, remote: dict[str, str]) -> str | None:
    # With such a suffix, it need not be listed.
    is_cloud = model.strip().lower().endswith(("-cloud", ":cloud"))
    return remote.get(_as_listed(model)) or (_CLOUD if is_cloud else None)


def _as_listed(model: str) -> str:
    """Ollama takes a name in any case, and with or without its default registry, namespace and tag."""
    name = model.strip().lower().split("://")[-1]
    return name.removeprefix("registry.ollama.ai/").removeprefix("library/").removesuffix(":latest")
