"""Tells the user that a host has recorded usage in a form that inrun cannot read."""

from collections.abc import Sequence

from inrun.history.index import Reading

_MOST_NAMED = 5
_NAME_CHARS = 40


def unknown_records_warning(readings: Sequence[Reading]) -> str | None:
    affected = [reading for reading in readings if reading.digest.unknown]
    if not affected:
        return None
    kinds = sorted({kind for reading in affected for kind in reading.digest.unknown})
    named = ", ".join(repr(kind[:_NAME_CHARS]) for kind in kinds[:_MOST_NAMED])
    files = sorted({reading.source.path for reading in affected})
    where = f"{files[0]} and {len(files) - 1:,} more" if len(files) > 1 else files[0]
    return (
        f"Totals may be too low: inrun cannot read the usage in records of type {named}, in {where}. "
        "Try a newer inrun."
    )
