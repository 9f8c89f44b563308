"""Where and how to export, from the setting and OpenTelemetry's own variables."""

import math
import os
import re
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from inrun.errors import InrunError
from inrun.limits import cannot_read, read_within
from inrun.settings import Folders, Options

_ROUTE = "/v1/metrics"
_INTERVAL = "OTEL_METRIC_EXPORT_INTERVAL"
_TEMPORALITY = "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE"
_HEADERS = ("OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_METRICS_HEADERS")
_PACKAGES = ("opentelemetry.sdk.metrics", "opentelemetry.exporter.otlp.proto.http", "requests")
_DAY_MILLISECONDS = 86_400_000
_ASSIGNMENT = re.compile(r"""(?:export\s+)?(?P<name>OTEL_\w+)=(["']?)(?P<value>[^\0]*)\2""")
_HEADER = re.compile(r'\s*[\w.-]+\s*=[^";\\]*', re.ASCII)


class Export(Struct, frozen=True):
    """`variables` are for the SDK, and can hold a key."""

    url: str
    seconds_between: float
    as_deltas: bool
    variables: dict[str, str]


def export_of(folders: Folders, options: Options) -> Export | None:
    """None where no export is asked for. Raises if one is and cannot work."""
    if not options.otlp_endpoint:
        return None
    if not all(map(_is_installed, _PACKAGES)):
        raise InrunError(
            "otlp_endpoint needs the OpenTelemetry SDK. In inrun's checkout, run "
            f'`{sys.executable} -m pip install ".[otlp]"`, or `uv tool install --force ".[otlp]"`.'
        )
    variables = _read_variables(folders.otlp_variables)
    variables |= {name: value for name, value in os.environ.items() if name.startswith("OTEL_") and value}
    for name in _HEADERS:
        _check_headers(name, variables.get(name, ""))
    url = options.otlp_endpoint.rstrip("/").removesuffix(_ROUTE) + _ROUTE
    return Export(url, _seconds_between(variables), _as_deltas(variables), variables)


def _is_installed(package: str) -> bool:
    try:
        return find_spec(package) is not None
    except ImportError:
        return False


def _read_variables(path: Path) -> dict[str, str]:
    try:
        lines = read_within(path).decode("utf-8-sig", errors="replace").splitlines()
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InrunError(cannot_read(path, error)) from error
    variables = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if assignment := _ASSIGNMENT.fullmatch(line):
            variables[assignment["name"]] = assignment["value"]
        elif line and not line.startswith("#"):
            raise InrunError(f"Line {number} of {path} sets no variable. Write it as OTEL_NAME=value.")
    return variables


def _check_headers(name: str, headers: str) -> None:
    """The SDK would drop a bad one, or quote it in an error."""
    for header in filter(str.strip, headers.split(",")):
        sent = unquote(header).strip()
        if not (_HEADER.fullmatch(header) and sent.isascii() and sent.isprintable()):
            raise InrunError(
                f"{name} is not a list of headers. Write it as name=value,name=value, "
                "such as Authorization=Bearer%20KEY."
            )


def _seconds_between(variables: Mapping[str, str]) -> float:
    text = variables.get(_INTERVAL) or "60000"
    try:
        milliseconds = float(text)
    except ValueError:
        milliseconds = math.nan
    if not 0 < milliseconds <= _DAY_MILLISECONDS:
        raise InrunError(f"{_INTERVAL} cannot be {text!r}. Use milliseconds, such as 60000, up to a day.")
    return milliseconds / 1000


def _as_deltas(variables: Mapping[str, str]) -> bool:
    text = variables.get(_TEMPORALITY) or "cumulative"
    preference = text.strip().lower()
    if preference not in ("cumulative", "delta", "lowmemory"):
        raise InrunError(f"{_TEMPORALITY} cannot be {text!r}. Use cumulative or delta.")
    # `lowmemory` leaves observed totals, which these are, cumulative.
    return preference == "delta"
