"""Asks Claude Code for the compaction window in force, which depends on its version, model and settings."""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import xxhash

from inrun.edits import disk
from inrun.errors import InrunError
from inrun.hosts.claude.config import managed_files, read_settings
from inrun.hosts.executables import HOSTS_STAY_OFF, Version, fingerprint
from inrun.hosts.fields import field
from inrun.settings import Folders, make_private

# Nothing else of the user's reaches the scratch home.
_SETTINGS = ("model", "autoCompactWindow")
_VARIABLES = (
    "ANTHROPIC_MODEL",
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("FABLE", "OPUS", "SONNET", "HAIKU")),
    "CLAUDE_CODE_DISABLE_1M_CONTEXT",
    "CLAUDE_CODE_MAX_CONTEXT_TOKENS",
    # With any of these it falls back to another default.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_TELEMETRY",
    "DO_NOT_TRACK",
)
_SIZE = re.compile(r"\b(\d+(?:\.\d+)?)([km])\b(?![\]-])")
_SECONDS_TO_ANSWER = 30


def window_in_force(folders: Folders, binary: Path, version: Version) -> int | None:
    """In tokens. The answer is kept for this version and these inputs. None if it may not be asked for."""
    settings, variables = _inputs()
    # The host reads these itself, in any home.
    managed = [fingerprint(file) for file in managed_files()]
    key = xxhash.xxh3_64_hexdigest(json.dumps([version, settings, variables, managed]).encode())
    kept = folders.data / "windows" / key
    with suppress(FileNotFoundError, ValueError):
        return int(kept.read_bytes())
    if HOSTS_STAY_OFF.is_set():
        return None
    window = _ask(binary, settings, variables)
    make_private(folders.data)
    disk.write_own(kept, str(window).encode())
    return window


def _inputs() -> tuple[dict[str, object], dict[str, str]]:
    settings = read_settings()
    values = {name: field(settings.get("env"), name) or os.environ.get(name) for name in _VARIABLES}
    return (
        {key: settings[key] for key in _SETTINGS if key in settings},
        {name: str(value) for name, value in values.items() if value},
    )


def _ask(binary: Path, settings: dict[str, object], variables: dict[str, str]) -> int:
    from inrun.hosts.claude.runner import ClaudeCode
    from inrun.probe import Sandbox, ScriptedModel

    with Sandbox() as sandbox, ScriptedModel() as model:
        if node := shutil.which("node"):
            sandbox.put_on_path(Path(node))
        host = ClaudeCode(binary, sandbox, model, settings=settings)
        # That switch would change the answer. The scripted model, as a proxy, lets nothing out instead.
        del host.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]
        offline = {"HTTPS_PROXY": model.url, "HTTP_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        answer = host.run("/autocompact", env=variables | offline, timeout=_SECONDS_TO_ANSWER).text
    # A setting above the model's limit is named together with that limit.
    sizes = _SIZE.findall(answer.partition("\n")[0].partition(": ")[2])
    if not sizes:
        raise InrunError("`claude -p /autocompact` named no size.")
    return min(round(float(number) * (1000 if unit == "k" else 1_000_000)) for number, unit in sizes)
