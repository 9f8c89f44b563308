"""Asks the installed Codex, in a scratch home, for its models' windows and the size of its features."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash
from msgspec import DecodeError, Struct, json

from inrun.edits import disk
from inrun.errors import InrunError
from inrun.hosts.codex import HOST
from inrun.hosts.codex.config import Config
from inrun.hosts.executables import fingerprint
from inrun.hosts.tool_sizes import kept_sizes
from inrun.settings import Folders, make_private
from inrun.trace.extras import extra

if TYPE_CHECKING:
    from inrun.probe import Sandbox

# What turns each off.
FEATURES: Mapping[str, tuple[tuple[str, ...], object]] = {
    extra("tool", "agents"): (("agents", "enabled"), False),
    extra("tool", "web_search"): (("web_search",), "disabled"),
    extra("tool", "skills"): (("skills", "include_instructions"), False),
}
_SECONDS_TO_ANSWER = 60


class Model(Struct):
    slug: str
    context_window: int | None = None
    max_context_window: int | None = None
    priority: int = 0
    visibility: str = "list"


class _Catalog(Struct):
    models: list[Model]


def bundled_model(folders: Folders, binary: Path, name: str | None) -> Model | None:
    """Without a name, the default one. A name may have a suffix, such as a date."""
    models = _catalog(folders, binary).models
    if name is None:
        return min(models, key=lambda each: (each.visibility != "list", each.priority), default=None)
    return max((m for m in models if name.startswith(m.slug)), key=lambda m: len(m.slug), default=None)


def feature_sizes(folders: Folders, binary: Path, tell: Callable[[str], None] | None) -> dict[str, int]:
    """On the user's model, since code mode describes the features at much greater length."""
    model = str(Config().at("model") or "")
    key = f"{fingerprint(binary)}-{xxhash.xxh3_64_hexdigest(model.encode())}"
    return kept_sizes(folders, key, HOST.title, partial(_measure, binary, model), tell)


def _catalog(folders: Folders, binary: Path) -> _Catalog:
    kept = folders.data / "windows" / fingerprint(binary)
    with suppress(FileNotFoundError, DecodeError):
        return json.decode(kept.read_bytes(), type=_Catalog)
    with _sandbox() as sandbox:
        listed = sandbox.run([binary, "debug", "models", "--bundled"], timeout=_SECONDS_TO_ANSWER).stdout
    try:
        catalog = json.decode(listed, type=_Catalog)
    except DecodeError as error:
        raise InrunError("`codex debug models --bundled` listed no models.") from error
    make_private(folders.data)
    disk.write_own(kept, json.encode(catalog))
    return catalog


def _measure(binary: Path, model_id: str) -> dict[str, int]:
    from inrun.hosts.codex.runner import Codex
    from inrun.probe import ScriptedModel

    with _sandbox() as sandbox, ScriptedModel() as model:

        def first_prompt(settings: dict[str, object]) -> int:
            host = Codex(binary, sandbox, model, model_id=model_id, settings=settings)
            host.run(script := model.script("Done."), timeout=_SECONDS_TO_ANSWER)
            if not script.requests:
                raise InrunError("it sent no request.")
            return script.requests[0].usage.input

        whole = first_prompt({})
        return {
            name: max(0, whole - first_prompt({".".join(keys): off}))
            for name, (keys, off) in FEATURES.items()
        }


def _sandbox() -> "Sandbox":
    from inrun.probe import Sandbox

    sandbox = Sandbox()
    # npm's `codex` is a script.
    if node := shutil.which("node"):
        sandbox.put_on_path(Path(node))
    return sandbox
