"""Reads an OTLP log export, in either encoding, down to the attributes that were asked for."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from msgspec import DecodeError, Struct, json

from inrun.hosts.decoding import decode_json

Scalar = str | int | float

LOGS_ROUTE = "/v1/logs"
_NANOSECONDS = 1e9


class MalformedExportError(ValueError):
    """The sender's fault."""


class LogRecord(NamedTuple):
    at: float  # zero if the sender gave no time
    attributes: Mapping[str, Scalar]


def from_protobuf(body: bytes, wanted: Collection[str]) -> Iterator[LogRecord]:
    # Imported here, so that a server that gets no telemetry never pays for it.
    from google.protobuf.message import DecodeError as ProtobufError
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

    try:
        export = ExportLogsServiceRequest.FromString(body)
    except ProtobufError as error:
        raise MalformedExportError(str(error)) from error
    for resource in export.resource_logs:
        for record in (record for scope in resource.scope_logs for record in scope.log_records):
            attributes = {
                each.key: getattr(each.value, kind)
                for each in (*resource.resource.attributes, *record.attributes)
                if each.key in wanted and (kind := each.value.WhichOneof("value") or "") in _SCALAR_KINDS
            }
            yield LogRecord(
                (record.time_unix_nano or record.observed_time_unix_nano) / _NANOSECONDS, attributes
            )


def from_json(body: bytes, wanted: Collection[str]) -> Iterator[LogRecord]:
    try:
        export = decode_json(_EXPORT, body)
    except DecodeError as error:
        raise MalformedExportError(str(error)) from error
    for resource in export.resource_logs:
        for record in (record for scope in resource.scope_logs for record in scope.log_records):
            attributes = {
                each.key: value
                for each in (*resource.resource.attributes, *record.attributes)
                if each.key in wanted and (value := each.value.scalar) is not None
            }
            yield LogRecord(
                (record.time_unix_nano or record.observed_time_unix_nano) / _NANOSECONDS, attributes
            )


class _Value(Struct, frozen=True, rename="camel"):
    string_value: str | None = None
    # OTLP's JSON spells 64-bit numbers as strings, and senders differ.
    int_value: Scalar | None = None
    double_value: Scalar | None = None

    @property
    def scalar(self) -> Scalar | None:
        values = (self.string_value, self.int_value, self.double_value)
        return next((value for value in values if value is not None), None)


_SCALAR_KINDS = _Value.__struct_fields__


class _Attribute(Struct, frozen=True):
    key: str = ""
    value: _Value = _Value()


class _Record(Struct, frozen=True, rename="camel"):
    time_unix_nano: float = 0
    observed_time_unix_nano: float = 0
    attributes: tuple[_Attribute, ...] = ()


class _Scope(Struct, frozen=True, rename="camel"):
    log_records: tuple[_Record, ...] = ()


class _Resource(Struct, frozen=True):
    attributes: tuple[_Attribute, ...] = ()


class _ResourceLogs(Struct, frozen=True, rename="camel"):
    resource: _Resource = _Resource()
    scope_logs: tuple[_Scope, ...] = ()


class _Export(Struct, frozen=True, rename="camel"):
    resource_logs: tuple[_ResourceLogs, ...] = ()


_EXPORT = json.Decoder(_Export, strict=False)
