"""What only the transcript tells of an agent's latest requests, which may lag by one."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError

from inrun.hosts.claude.records import Record, TokenUsage, decode_record
from inrun.limits import open_regular
from inrun.trace.usage import Charges

# Read after each answer, so it is short.
_TAIL_FOR_CHARGES = 96 * 1024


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


def latest_charges(transcript: Path, otherwise: Charges | None) -> Charges | None:
    """The speed and region, which last from one request to the next."""
    for _, _, usage in latest_answers(transcript, _TAIL_FOR_CHARGES):
        charges = usage.charges
        return charges and Charges(charges.mode, charges.us_only)
    return otherwise
