"""Exports as Claude Code sends them, and a caller for the port of a test's own server."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection

from inrun.server_client import ask
from inrun.settings import Folders


def api_request(request_id, source="sdk", at=None, **others):
    attributes = {"event.name": "api_request", "request_id": request_id, "query_source": source, **others}
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue"}
    return {
        "timeUnixNano": str(int((at or time.time()) * 1e9)),
        "attributes": [{"key": key, "value": {kinds[type(v)]: v}} for key, v in attributes.items()],
    }


def export(*records):
    return json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).encode()


def server_port():
    return ask(Folders.of_user(), "GET", "/status")["port"]


def post(body, headers=None, route="/v1/logs"):
    """The status and the answer. A header that is None is left out."""
    usual = {
        "Authorization": f"Bearer {Folders.of_user().token.read_text()}",
        "Content-Type": "application/json",
    }
    sent = {name: value for name, value in (usual | (headers or {})).items() if value is not None}
    with closing(HTTPConnection("127.0.0.1", server_port(), timeout=10)) as connection:
        connection.request("POST", route, body, sent)
        response = connection.getresponse()
        return response.status, json.loads(response.read() or b"{}")
