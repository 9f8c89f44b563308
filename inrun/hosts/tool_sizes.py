"""Sizes a host's built-in tools from one request in a scratch home, where the user's servers are unknown."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, json

from inrun.edits import disk
from inrun.errors import InrunError
from inrun.hosts.executables import fingerprint
from inrun.hosts.protocol import Host
from inrun.settings import Folders, make_private
from inrun.trace.extras import extra
from inrun.trace.usage import CHARS_PER_TOKEN

_SECONDS_TO_ANSWER = 60


def built_in_tools(
    folders: Folders, host: Host, binary: Path, tell: Callable[[str], None] | None
) -> dict[str, int]:
    return kept_sizes(folders, fingerprint(binary), host.title, lambda: _measure(host, binary), tell)


def kept_sizes(
    folders: Folders,
    key: str,
    title: str,
    measure: Callable[[], dict[str, int]],
    tell: Callable[[str], None] | None,
) -> dict[str, int]:
    """Tokens by extra, measured once for each `key`. Without `tell`, it starts nothing."""
    kept = folders.data / "tool-sizes" / key
    with suppress(FileNotFoundError, DecodeError):
        return json.decode(kept.read_bytes(), type=dict[str, int])
    if tell is None:
        return {}
    tell(f"Sizing {title}'s built-in tools in a scratch home, once for this version.")
    try:
        sizes = measure()
    except (InrunError, OSError) as failure:
        tell(f"Its built-in tools are left out: {failure}")
        return {}
    make_private(folders.data)
    disk.write_own(kept, json.encode(sizes))
    return sizes


def _measure(host: Host, binary: Path) -> dict[str, int]:
    from inrun.probe import Sandbox, ScriptedModel

    with Sandbox() as sandbox, ScriptedModel() as model:
        script = model.script("Done.")
        host.runner(binary, sandbox, model).run(script, timeout=_SECONDS_TO_ANSWER)
    if not script.requests:
        raise InrunError("it sent no request.")
    schemas = (block for block in script.last.blocks if block.kind == "tool_schema")
    return {extra("tool", block.tool): len(block.text) // CHARS_PER_TOKEN for block in schemas}
