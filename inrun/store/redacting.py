"""For the steps that redact again what an earlier inrun stored, which knew fewer forms of secret."""

import json
import re
from collections.abc import Callable, Collection
from typing import Any

import msgspec

from inrun.redact import redact, redact_cut
from inrun.store.connection import Database

_QUOTATION = re.compile(r'"(?>(?:[^"\\\n]++|\\.)*)"')


def rewrite(db: Database, table: str, column: str, change: Callable[[Any], str | bytes] = redact) -> None:
    """Rows whose keys become equal become one."""

    def changed(value: str | bytes) -> str | bytes:
        try:
            return change(value)
        except (ValueError, KeyError, msgspec.DecodeError):
            return value  # Damaged. Whoever reads it says so.

    db.create_function("changed", 1, changed)
    db.execute(
        f"UPDATE OR REPLACE {table} SET {column} = changed({column}) "
        f"WHERE {column} NOT NULL AND {column} != changed({column})"
    )


def in_json(fields: Collection[str], change: Callable[[str], str]) -> Callable[[bytes], bytes]:
    """Changes the texts of these fields, at any depth."""

    def visit(value: object, field: str = "") -> object:
        match value:
            case dict():
                return {name: visit(each, name) for name, each in value.items()}
            case list():
                return [visit(each, field) for each in value]
            case str() if field in fields:
                return change(value)
        return value

    def in_document(stored: bytes) -> bytes:
        before = msgspec.json.decode(stored)
        return stored if (after := visit(before)) == before else msgspec.json.encode(after)

    return in_document


def redact_excerpt(text: str) -> str:
    return f"{redact_cut(text[:-1])}…" if text.endswith("…") else redact(text)


def redact_quotations(text: str) -> str:
    """For what inrun wrote to a model. Its own words stay, and so do the quotes that keep the rest data."""

    def redacted(quotation: re.Match[str]) -> str:
        before = json.loads(quotation[0])
        if (after := redact(before)) == before:
            return quotation[0]
        return json.dumps(after).replace("<", r"\u003c").replace(">", r"\u003e")

    return _QUOTATION.sub(redacted, text)
