"""An OTLP/HTTP receiver of metrics, on loopback."""

import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest


def _as_dict(attributes):
    return {each.key: each.value.string_value for each in attributes}


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def _decoded(self):
        [only] = ExportMetricsServiceRequest.FromString(self.body).resource_metrics
        return only

    @property
    def resource(self):
        return _as_dict(self._decoded.resource.attributes)

    @property
    def metrics(self):
        [scope] = self._decoded.scope_metrics
        return {metric.name: getattr(metric, metric.WhichOneof("data")) for metric in scope.metrics}

    def points(self, name, **attributes):
        points = self.metrics[name].data_points if name in self.metrics else []
        return [point for point in points if attributes.items() <= _as_dict(point.attributes).items()]

    def total(self, name, **attributes):
        return sum(point.as_double for point in self.points(name, **attributes))


class Receiver:
    """Answers with `status`, or never if that is None, and with `headers` and `body`.

    `taken` holds what it answered with 200, and `calls` counts every request.
    """

    def __init__(self):
        self.status, self.taken = 200, []
        self.headers, self.body, self.calls = {}, b"", 0
        self.was_called, self._closing = threading.Event(), threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = self.rfile.read(int(self.headers["Content-Length"])), receiver.status
                receiver.calls += 1
                receiver.was_called.set()
                if status is None:
                    receiver._closing.wait()
                    return
                if status == 200:
                    headers = {name.lower(): value for name, value in self.headers.items()}
                    receiver.taken.append(Received(self.path, headers, body))
                self.send_response(status)
                for name, value in {"Content-Length": len(receiver.body), **receiver.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(receiver.body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
