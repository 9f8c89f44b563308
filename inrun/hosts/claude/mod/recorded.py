"""What only the transcript tells of an agent's latest requests, which may lag by one."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from msgspec import DecodeError

from inrun.hosts.claude import PROVIDER
from inrun.hosts.claude.records import Record, TokenUsage, decode_record
from inrun.limits import open_regular
from inrun.trace import Carried, SentRequest
from inrun.trace.usage import Charges

# Read after each answer, so it is short.
_TAIL_FOR_TERMS = 96 * 1024
_TAIL_FOR_A_WRITE = 1 << 20


def latest_answers(transcript: Path, tail_bytes: int) -> Iterator[tuple[Record, str, TokenUsage]]:
    """Each billed one with its model and usage, the last first."""
    try:
        with open_regular(transcript) as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - tail_bytes))
            lines = file.readlines()
    except OSError:
        return
    for line in reversed(lines):
        with suppress(DecodeError):
            if b'"assistant"' in line and (record := decode_record(line)).type == "assistant":
                message = record.message
                if message and message.usage and message.usage.usage.prompt:
                    yield record, message.model, message.usage


@dataclass(frozen=True, slots=True)
class Terms:
    """The speed and region, and the cache's life. They last from one request to the next."""

    charges: Charges | None = None
    is_hourly: bool = False


def latest_terms(transcript: Path, otherwise: Terms) -> Terms:
    answers = (told for _, _, told in latest_answers(transcript, _TAIL_FOR_TERMS))
    if not (last := next(answers, None)):
        return otherwise
    write = next((told.usage for told in chain([last], answers) if told.usage.cache_write), None)
    charges = last.charges and Charges(last.charges.mode, last.charges.us_only)
    return Terms(charges, write.cache_write_1h * 2 > write.cache_write if write else otherwise.is_hourly)


def last_recorded(transcript: Path) -> SentRequest | None:
    """The last request that wrote to the cache, as of the time and with the model of the very last."""
    last = None
    for record, model, told in latest_answers(transcript, _TAIL_FOR_A_WRITE):
        last = last or (record.time, model)
        if told.usage.cache_write:
            return SentRequest(record.uuid, last[0], "", PROVIDER, last[1], told.usage, Carried())
    return None
