"""Prices in the data folder, since the list is slow to import and a host is slow to ask.

Each is a small file of its own, so that processes need no lock. A missing or damaged one is made again.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import xxhash
from msgspec import DecodeError, Struct, json

from inrun import __version__
from inrun.errors import InrunError
from inrun.prices.price import Price
from inrun.prices.tariff import Tariff
from inrun.settings import Folders


class Listed(Struct, frozen=True):
    edition: str
    tariff: Tariff


class Quote(Struct, frozen=True):
    """What the hosts said of a model that the list lacks, and the edition of each one that was asked.

    `project` is the one whose own settings they were to look in too.
    """

    model: str
    provider: str
    price: Price | None = None
    asked: dict[str, str] = {}
    project: str = ""


T = TypeVar("T", Listed, Quote)


@cache
def list_edition() -> str:
    """Changes with the list, and with the code that reads it. It does not import the list."""
    package = find_spec("genai_prices")
    files = [Path(package.origin)] if package and package.origin else []
    files += [Path(__file__).with_name(name) for name in ("listed.py", "names.py", "price.py")]
    return xxhash.xxh3_64_hexdigest(repr((__version__, [file.stat().st_mtime_ns for file in files])).encode())


def kept(kind: type[T], model: str, provider: str) -> T | None:
    return _read(kind, _file(kind, model, provider))


def quotes() -> Iterator[Quote]:
    return filter(None, (_read(Quote, file) for file in sorted(_folder(Quote).glob("*.json"))))


def keep(value: Listed | Quote, model: str, provider: str) -> None:
    """Only in a data folder that exists, since `demo` leaves nothing behind."""
    from inrun.edits import disk

    with suppress(OSError, InrunError):
        if Folders.of_user().data.is_dir():
            Folders.of_user().prices.mkdir(mode=0o700, exist_ok=True)
            disk.write_own(_file(type(value), model, provider), json.encode(value))


def _folder(kind: type) -> Path:
    return Folders.of_user().prices / kind.__name__.lower()


def _file(kind: type, model: str, provider: str) -> Path:
    return _folder(kind) / f"{xxhash.xxh3_64_hexdigest(ascii((provider, model)).encode())}.json"


def _read(kind: type[T], file: Path) -> T | None:
    with suppress(OSError, DecodeError, UnicodeDecodeError):
        value = _decode(kind, file.read_bytes())
        return value if isinstance(value, kind) else None
    return None


@lru_cache(maxsize=256)
def _decode(kind: type, text: bytes) -> object:
    return json.decode(text, type=kind)
