"""Reads an endpoint's answer to an export. The SDK takes any status below 400 for a success, unread."""

import os
from contextlib import suppress
from importlib.metadata import entry_points
from typing import cast
from urllib.parse import urljoin, urlsplit

import requests
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsPartialSuccess,
    ExportMetricsServiceResponse,
)
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from inrun.errors import InrunError

_LONGEST_PAUSE_SECONDS = 3600
_CREDENTIAL_PLUGIN_VARIABLES = (
    "OTEL_PYTHON_EXPORTER_OTLP_HTTP_CREDENTIAL_PROVIDER",
    "OTEL_PYTHON_EXPORTER_OTLP_HTTP_METRICS_CREDENTIAL_PROVIDER",
)


class NoReceiptError(Exception):
    """The answer does not say that the export arrived."""


class AnswerKeeper:
    """Listens on the session that the SDK is to send with."""

    def __init__(self) -> None:
        self.last_answer: requests.Response | None = None
        self.session = _users_session() or requests.Session()
        self.session.hooks["response"].append(self._keep)
        # No redirect is followed: it would take a key in a header along, to wherever it leads.
        self.session.get_redirect_target = lambda resp: None  # type: ignore[method-assign]

    def _keep(self, answer: requests.Response, **_: object) -> None:
        self.last_answer = answer


def _users_session() -> requests.Session | None:
    """The SDK loads a credential plugin only if it is given no session."""
    if not (name := next(filter(None, map(os.environ.get, _CREDENTIAL_PLUGIN_VARIABLES)), None)):
        return None
    for plugin in entry_points(group="opentelemetry_otlp_credential_provider", name=name):
        return cast(requests.Session, plugin.load()())
    raise InrunError(f"OpenTelemetry's credential plugin {name!r} is not installed beside inrun.")


def receipt_in(answer: requests.Response) -> ExportMetricsPartialSuccess:
    """What the endpoint rejected or warns of. It is empty after a full success."""
    if answer.is_redirect:
        target = urlsplit(urljoin(answer.url, answer.headers["Location"]))
        origin = f"{target.scheme}://{target.netloc.rpartition('@')[2]}"
        raise NoReceiptError(f"HTTP {answer.status_code}, a redirect to a page of {origin}")
    if answer.status_code >= 300:
        raise NoReceiptError(f"HTTP {answer.status_code}")
    receipt, kind = ExportMetricsServiceResponse(), answer.headers.get("Content-Type", "").lower()
    no_receipt = NoReceiptError(f"its answer is not OTLP, but {kind.partition(';')[0] or 'of no known type'}")
    if not answer.content:
        return receipt.partial_success
    if kind.startswith("text/"):
        raise no_receipt
    try:
        # Against the protocol, some receivers answer protobuf with JSON.
        if "json" in kind:
            json_format.Parse(answer.content, receipt, ignore_unknown_fields=True)
        else:
            receipt.ParseFromString(answer.content)
    except (DecodeError, json_format.ParseError, UnicodeDecodeError) as error:
        raise no_receipt from error
    return receipt.partial_success


def pause_asked_in(answer: requests.Response) -> float:
    """In seconds. The SDK waits only within one export's time limit."""
    if answer.status_code in (429, 503):
        with suppress(InvalidHeader):
            seconds = Retry().parse_retry_after(answer.headers.get("Retry-After", "0"))
            return min(seconds, _LONGEST_PAUSE_SECONDS)
    return 0
