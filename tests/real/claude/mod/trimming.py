"""What the tests of trimming share."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from inrun.probe import Bash, Read, Reply
from tests.support.decoder import is_trimmed
from tests.support.files import source

WHEN_COLD = ("--optimize", "--trim-all", "--trim-when", "cold")
WHEN_IT_PAYS = ("--optimize", "--trim-all")
ANOTHER_MODEL = {"ANTHROPIC_MODEL": "claude-sonnet-5-5"}
VARIABLE = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
LINE = "tokens fewer in each request"


def ageing(rig, count=8):
    """Makes what came before old enough to go."""
    return [Reply(calls=[Read(rig.write(f"tiny{n}.txt", "x"))], thinking="Not yet.") for n in range(count)]


def bulk(rig, name="bulk", files=3):
    return [Read(rig.write(f"{name}{n}.py", source(300, f"{name}{n}"))) for n in range(files)]


def until_it_pays(rig, name="bulk"):
    """Ends some requests after the one at which carrying its reads has cost a rebuild."""
    return [*bulk(rig, name), *ageing(rig, 12)]


def batches(script):
    """The places of the results that each request is the first to lack."""
    found, gone = {}, set()
    for number, request in enumerate(script.requests):
        if new := {i for i, result in enumerate(request.prompt.results) if is_trimmed(result)} - gone:
            found[number], gone = sorted(new), gone | new
    return found


def cache_breaks(requests):
    return sum(not one.prompt.is_prefix_of(other.prompt) for one, other in pairwise(requests))


def thinking_in(prompt):
    return [block for block in prompt.blocks if block.kind == "thinking"]


def copy_named_in(note):
    return Path(json.loads(re.search(r'It is in (".*")\.\]', note)[1])).read_text()


def assert_nothing_was_bought(rig):
    assert [(r.kind, r.rejection) for r in rig.model.requests if r.kind == "compaction" or r.rejection] == []


def pause(rig, seconds, *flags):
    """Moves all that has happened into the past."""
    rig.inrun.kill()
    for transcript in rig.sandbox.home.glob(".claude/projects/**/*.jsonl"):
        records = [json.loads(line) for line in transcript.read_bytes().splitlines()]
        for record in (record for record in records if "timestamp" in record):
            earlier = datetime.fromisoformat(record["timestamp"]) - timedelta(seconds=seconds)
            record["timestamp"] = earlier.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        transcript.write_text("".join(json.dumps(r, separators=(",", ":")) + "\n" for r in records))
    with closing(sqlite3.connect(rig.sandbox.home / ".local/share/inrun/inrun.db")) as db, db:
        moved = "CAST(json_set(CAST(request AS TEXT), '$.at', at - :seconds) AS BLOB)"
        db.execute(f"UPDATE requests SET request = {moved}, at = at - :seconds", {"seconds": seconds})
    rig.inrun.start(*flags)


SHOW_THE_VARIABLE = Bash(f"echo ${{{VARIABLE}-unset}}")
