"""Points Claude Code's telemetry at the server, unless the user sends it somewhere already."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from inrun.edits import Editor, Outcome, Setting, json_patches, unrecorded
from inrun.errors import InrunError
from inrun.hosts.claude.config import read_settings, settings_file
from inrun.hosts.otlp import LOGS_ROUTE
from inrun.settings import Folders
from inrun.settings.tokens import EXPORT_PREFIX, access_token, export_token

FEATURE = "telemetry"
# A top-level setting: a script that makes an exporter's headers.
HEADERS_HELPER = "otelHeadersHelper"

_ENDPOINT = "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT"
_HEADERS = "OTEL_EXPORTER_OTLP_LOGS_HEADERS"
_OWN_HEADER = re.compile(rf"Authorization=Bearer ({EXPORT_PREFIX}[0-9a-f]{{32}})")
# Any signal counts: the host has one switch for all, and shares general headers between them.
_CHOOSES_AN_EXPORTER = re.compile(r"OTEL_(LOGS|METRICS|TRACES)_EXPORTER|OTEL_EXPORTER_\w+")


def variables(port: int, token: str) -> dict[str, str]:
    return {
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_EXPORTER_OTLP_LOGS_PROTOCOL": "http/protobuf",
        _ENDPOINT: f"http://127.0.0.1:{port}{LOGS_ROUTE}",
        _HEADERS: f"Authorization=Bearer {token}",
    }


def inrun_port(env: Mapping[str, object]) -> int | None:
    """Where this environment sends its logs, if that is to inrun."""
    endpoint = re.fullmatch(rf"http://127\.0\.0\.1:(\d+){LOGS_ROUTE}", str(env.get(_ENDPOINT)))
    return int(endpoint[1]) if endpoint and EXPORT_PREFIX in str(env.get(_HEADERS)) else None


def foreign_variables(env: Mapping[str, object]) -> list[str]:
    """Only names, since the values can hold keys."""
    own = variables(0, "") if inrun_port(env) else {}
    return sorted(
        name
        for name in env
        if _CHOOSES_AN_EXPORTER.fullmatch(name) and name not in own and env[name] not in ("", "none")
    )


def turn_on(folders: Folders, port: int) -> list[Path]:
    """Returns the files that changed."""
    _refuse_to_replace_an_exporter()
    wanted = variables(port, export_token(access_token(folders)))
    changes = [Setting(settings_file(), ("env", name), value) for name, value in wanted.items()]
    return Editor(folders.journal).apply(FEATURE, changes)


def turn_off(folders: Folders) -> list[Outcome]:
    outcomes = Editor(folders.journal).undo(FEATURE)
    if any(outcome.action != "restored" for outcome in outcomes):
        return outcomes
    return list(dict.fromkeys(outcomes + unrecorded.remove_part(settings_file(), _without_own_variables)))


def _without_own_variables(text: str) -> str:
    """Only while they carry inrun's token to inrun. Else they are the user's exporter by now."""
    if EXPORT_PREFIX not in text or not (port := exporting_port()):
        return text
    for name, value in variables(port, exporting_token() or "").items():
        text = Setting(settings_file(), ("env", name), value).take_back(text, None) or text
    return json_patches.prune(text, [("env",)])[0]


def exporting_token() -> str | None:
    """The one in the settings, which another machine or an earlier data folder may have made."""
    with suppress(InrunError):
        if found := _OWN_HEADER.fullmatch(str(_settings_env().get(_HEADERS))):
            return found[1]
    return None


def exporting_port() -> int | None:
    """The port that the settings send telemetry to, if they send it to inrun."""
    return inrun_port(_settings_env())


def _settings_env() -> dict[str, object]:
    env = read_settings().get("env")
    return env if isinstance(env, dict) else {}


def _refuse_to_replace_an_exporter() -> None:
    in_settings = foreign_variables(_settings_env())
    if read_settings().get(HEADERS_HELPER):
        in_settings.append(HEADERS_HELPER)
    for place, names in (
        (settings_file(), in_settings),
        ("your shell", foreign_variables(os.environ)),
    ):
        if names:
            raise InrunError(
                f"You already have an exporter, and it was left alone: {place} sets {', '.join(names)}. "
                "To send Claude Code's logs to inrun instead, remove that and try again."
            )
