"""A large history: copies of real transcripts with fresh ids, made once and kept."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import xxhash

from inrun.cli.output import tell
from inrun.errors import InrunError

MEGABYTES = 340
_CACHE = Path(__file__).parents[2] / ".bench_cache"
# The start of a UUID, or of a message's, request's or call's id.
_ID = re.compile(
    rb"([0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)|(?:(?<=\"msg_)|(?<=\"req_)|(?<=toolu_))\w{8})", re.ASCII
)
_END_OF_UUID = re.compile(rb"(?<=-[0-9a-f]{4}-[0-9a-f]{8})[0-9a-f]{4}\b")
_YEAR = re.compile(rb"\d{4}(?=-\d\d-\d\dT)")
_FIRST_YEAR = 2026


def large_history(transcripts: Path, megabytes: int = MEGABYTES, cache: Path = _CACHE) -> Path:
    """A folder to use as CLAUDE_CONFIG_DIR, with as many whole copies as come closest to that size."""
    return _copied(transcripts, megabytes, cache, _write_copies)


def large_codex_history(rollouts: Path, megabytes: int, cache: Path = _CACHE) -> Path:
    """The same, to use as CODEX_HOME."""
    return _copied(rollouts, megabytes, cache, _write_rollouts)


def _copied(
    transcripts: Path, megabytes: int, cache: Path, write: Callable[[Path, Path, Path, int], None]
) -> Path:
    files = sorted(transcripts.rglob("*.jsonl"))
    sizes = [file.stat().st_size for file in files]
    if not sum(sizes):
        raise InrunError(f"{transcripts} holds no transcripts.")
    copies = max(1, round(megabytes * 1e6 / sum(sizes)))
    folder = cache / f"history-{xxhash.xxh3_64_hexdigest(repr(sizes).encode())}-{copies}"
    if not folder.exists():
        tell(f"Writing {copies} copies of the transcripts to {folder}")
        cache.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            for file in files:
                write(file, file.relative_to(transcripts), Path(scratch, "made"), copies)
            # Moved last, so that an interrupted run never looks finished.
            shutil.move(Path(scratch, "made"), folder)
    return folder


def lengthened(transcript: Path, times: int) -> bytes:
    """One session that does the same work that many times."""
    pieces = _ID.split(transcript.read_bytes().rstrip() + b"\n")
    return b"".join(_with_fresh_ids(pieces, copy) for copy in range(times))


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*.jsonl"))


def _write_copies(file: Path, relative: Path, home: Path, copies: int) -> None:
    text, name = _ID.split(file.read_bytes()), _ID.split(os.fsencode(relative))
    for copy in range(copies):
        target = home / "projects" / os.fsdecode(_with_fresh_ids(name, copy))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(_with_fresh_ids(text, copy))


def _write_rollouts(file: Path, _: Path, home: Path, copies: int) -> None:
    """Each copy is of another year, so that none passes for a fork's replay of another."""
    text = file.read_bytes()
    for copy in range(copies):
        # An id starts with its time, which tells a fork's own turns. Only its end may change.
        ending = b"%04x" % copy
        year = b"%d" % (_FIRST_YEAR + copy)
        fresh = _YEAR.sub(year, _END_OF_UUID.sub(ending, text))
        thread = _END_OF_UUID.sub(ending, file.stem[-36:].encode()).decode()
        target = (
            home / f"sessions/{year.decode()}/01/01/rollout-{year.decode()}-01-01T00-00-00-{thread}.jsonl"
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(fresh.replace(b'"response_id":"', b'"response_id":"' + ending))


def _with_fresh_ids(pieces: list[bytes], copy: int) -> bytes:
    """Every second piece is an id. Within one copy, equal ids stay equal."""
    fresh = pieces.copy()
    fresh[1::2] = [xxhash.xxh32_hexdigest(old, seed=copy).encode() for old in pieces[1::2]]
    return b"".join(fresh)
