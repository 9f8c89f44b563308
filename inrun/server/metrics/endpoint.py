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
from inrun.server.metrics.receipts import AnswerKeeper, NoReceiptError, pause_asked_in, receipt_in
from inrun.server.metrics.series import METRICS, Figures, Kind, MetricDefinition
from inrun.server.metrics.totals import ExportedTotals

log = logging.getLogger(__package__)

_LONGEST_REMARK = 500


class NotTakenError(InrunError):
    """The endpoint did not take an export."""


class AllRejectedError(InrunError):
    """The endpoint read an export, and kept none of its points."""


class PartlyRejectedError(InrunError):
    """The endpoint kept only some points, and does not say which."""


class Endpoint:
    def __init__(self, export: Export) -> None:
        self._as_deltas = export.as_deltas
        self._url = urlsplit(export.url)
        # Without the path, which some vendors make of a key.
        self.name = f"{self._url.scheme}://{self._url.netloc}"
        self._complaints = _Complaints()
        sdk_log = logging.getLogger("opentelemetry")
        sdk_log.handlers, sdk_log.propagate = [self._complaints], False
        self._keeper = AnswerKeeper()
        self._exporter = OTLPMetricExporter(endpoint=export.url, session=self._keeper.session)
        self._paused_until, self._has_warned = 0.0, False

    def deliver(self, ledger: ExportedTotals, gauges: Figures) -> None:
        """Raises unless all of it arrived. If none did, it goes with the next export."""
        if time.monotonic() < self._paused_until:
            raise NotTakenError(f"{self.name} asked for a pause.")
        sent_at, before = ledger.last_sent()
        # A new series is zero once: `increase()` cannot count a first sample.
        totals = {series: value if series in before else 0 for series, value in ledger.totals().items()}
        now = max(time.time(), sent_at + 0.001)
        points = defaultdict(list)
        for series, value in (totals | gauges).items():
            metric, start = METRICS[series.metric], ledger.began
            if self._is_delta(metric):
                start, value = sent_at, max(0, value - before.get(series, 0))
            point = sdk.NumberDataPoint(
                dict(series.attributes), int(start * 1e9), int(now * 1e9), float(value)
            )
            points[metric].append(point)
        metrics = [self._metric(metric, own) for metric, own in points.items()]
        rejected, remark = self._send(metrics, ledger.instance_id)
        sent = sum(map(len, points.values()))
        reason = repr(remark) if remark else "it gave no reason"
        if 0 < sent <= rejected:
            raise AllRejectedError(f"{self.name} rejected all {sent} points: {reason}.")
        # After a partial success too. OTLP forbids a retry, which would count the accepted deltas twice.
        ledger.mark_sent(now, totals)
        if rejected > 0:
            fate = "What they added is not sent again" if self._as_deltas else "The next totals include them"
            raise PartlyRejectedError(f"{self.name} rejected {rejected} of {sent} points: {reason}. {fate}.")
        if remark and not self._has_warned:
            log.warning("%s took the metrics, with a warning: %s.", self.name, reason)
        self._has_warned = bool(remark)

    def _is_delta(self, metric: MetricDefinition) -> bool:
        return self._as_deltas and metric.kind is Kind.COUNTER

    def _metric(self, metric: MetricDefinition, points: list[sdk.NumberDataPoint]) -> sdk.Metric:
        over = sdk.AggregationTemporality["DELTA" if self._is_delta(metric) else "CUMULATIVE"]
        is_monotonic = metric.kind is Kind.COUNTER
        data = sdk.Gauge(points) if metric.kind is Kind.GAUGE else sdk.Sum(points, over, is_monotonic)
        return sdk.Metric(metric.name, metric.description, metric.unit, data)

    def _send(self, metrics: list[sdk.Metric], instance_id: str) -> tuple[int, str]:
        """How many points the endpoint rejected, and what it remarked."""
        # Not `Resource.create`, whose detectors can add the host's name and the command line.
        # No version: where these become labels, an upgrade would start every series again.
        own = {"service.name": "inrun", "service.instance.id": instance_id}
        resource = Resource(own).merge(OTELResourceDetector().detect())
        scope = sdk.ScopeMetrics(InstrumentationScope("inrun"), metrics, "")
        self._complaints.first, self._keeper.last_answer = "", None
        result = self._exporter.export(sdk.MetricsData([sdk.ResourceMetrics(resource, [scope], "")]))
        answer = self._keeper.last_answer
        if answer is None or (answer.ok and result is not sdk.MetricExportResult.SUCCESS):
            raise self._not_taken(self._complaints.first)
        self._paused_until = time.monotonic() + pause_asked_in(answer)
        try:
            receipt = receipt_in(answer)
        except NoReceiptError as error:
            raise self._not_taken(str(error)) from error
        return receipt.rejected_data_points, self._without_path(receipt.error_message)[:_LONGEST_REMARK]

    def _not_taken(self, cause: str) -> NotTakenError:
        return NotTakenError(
            f"{self.name} did not take them ({self._without_path(cause).rstrip('.')}). Check that it is an "
            "OTLP/HTTP receiver, and any key in OTEL_EXPORTER_OTLP_HEADERS."
        )

    def _without_path(self, text: str) -> str:
        return text.replace(self._url.path, "/...")


class _Complaints(logging.Handler):
    """The SDK gives the cause of a failure only to its log, and again at each retry."""

    first = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or record.getMessage()
