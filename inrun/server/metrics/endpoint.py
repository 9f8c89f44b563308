"""Sends the ledger's totals through the OpenTelemetry SDK.

The points are made here and not by the SDK's instruments. Those would start each total anew with the
process, and drop the deltas of a failed export.
"""

import logging
import time
from collections import defaultdict
from urllib.parse import urlsplit

from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.sdk.metrics import export as sdk
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from inrun.errors import InrunError
from inrun.server.metrics.config import Export
from inrun.server.metrics.series import METRICS, Figures, Kind, MetricDefinition
from inrun.server.metrics.totals import ExportedTotals


class NotTakenError(InrunError):
    """The endpoint did not take an export."""


class Endpoint:
    def __init__(self, export: Export) -> None:
        self._as_deltas = export.as_deltas
        self._url = urlsplit(export.url)
        # Without the path, which some vendors make of a key.
        self.name = f"{self._url.scheme}://{self._url.netloc}"
        self._complaints = _Complaints()
        sdk_log = logging.getLogger("opentelemetry")
        sdk_log.handlers, sdk_log.propagate = [self._complaints], False
        self._exporter = OTLPMetricExporter(endpoint=export.url)

    def deliver(self, ledger: ExportedTotals, gauges: Figures) -> None:
        """What does not arrive goes with the next export."""
        delivered_at, delivered = ledger.delivered()
        # A new series is zero once: `increase()` cannot count a first sample.
        totals = {series: value if series in delivered else 0 for series, value in ledger.totals().items()}
        now = max(time.time(), delivered_at + 0.001)
        points = defaultdict(list)
        for series, value in (totals | gauges).items():
            metric, start = METRICS[series.metric], ledger.began
            if self._is_delta(metric):
                start, value = delivered_at, max(0, value - delivered.get(series, 0))
            point = sdk.NumberDataPoint(
                dict(series.attributes), int(start * 1e9), int(now * 1e9), float(value)
            )
            points[metric].append(point)
        self._send([self._metric(metric, own) for metric, own in points.items()], ledger.instance_id)
        ledger.mark_delivered(now, totals)

    def _is_delta(self, metric: MetricDefinition) -> bool:
        return self._as_deltas and metric.kind is Kind.COUNTER

    def _metric(self, metric: MetricDefinition, points: list[sdk.NumberDataPoint]) -> sdk.Metric:
        over = sdk.AggregationTemporality["DELTA" if self._is_delta(metric) else "CUMULATIVE"]
        is_monotonic = metric.kind is Kind.COUNTER
        data = sdk.Gauge(points) if metric.kind is Kind.GAUGE else sdk.Sum(points, over, is_monotonic)
        return sdk.Metric(metric.name, metric.description, metric.unit, data)

    def _send(self, metrics: list[sdk.Metric], instance_id: str) -> None:
        # Not `Resource.create`, whose detectors can add the host's name and the command line.
        # No version: where these become labels, an upgrade would start every series again.
        own = {"service.name": "inrun", "service.instance.id": instance_id}
        resource = Resource(own).merge(OTELResourceDetector().detect())
        scope = sdk.ScopeMetrics(InstrumentationScope("inrun"), metrics, "")
        self._complaints.first = ""
        result = self._exporter.export(sdk.MetricsData([sdk.ResourceMetrics(resource, [scope], "")]))
        if result is not sdk.MetricExportResult.SUCCESS:
            cause = self._complaints.first.replace(self._url.path, "/...").rstrip(".")
            raise NotTakenError(
                f"{self.name} did not take them ({cause}). Check that it is an OTLP/HTTP receiver, and any "
                "key in OTEL_EXPORTER_OTLP_HEADERS."
            )


class _Complaints(logging.Handler):
    """The SDK gives the cause of a failure only to its log, and again at each retry."""

    first = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or record.getMessage()
