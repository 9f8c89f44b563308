"""Makes the index's reading of one source. This runs in worker processes."""

from inrun.errors import InrunError
from inrun.history.index import PROMPT_CHARS, Reading
from inrun.hosts.jsonl import RewrittenError
from inrun.hosts.sources import Source, Stamp, history_of
from inrun.redact import redact, start_of

# Redacted before it is cut, since half a secret has no known shape.
_REDACTED_CHARS = 4000
_TITLE_CHARS = 500


def skim(job: tuple[Source, Stamp, Reading | None]) -> Reading | str:
    """Text says why the source could not be read."""
    try:
        reading = _read(*job)
    except RewrittenError:
        return f"{job[0].path} changed while it was read"
    except (OSError, InrunError) as error:
        return str(error)
    prompt = redact(start_of(reading.digest.first_prompt, _REDACTED_CHARS))
    reading.digest.first_prompt = " ".join(prompt.split())[:PROMPT_CHARS]
    reading.digest.title = redact(start_of(reading.digest.title, _REDACTED_CHARS))[:_TITLE_CHARS]
    return reading


def _read(source: Source, stamp: Stamp, earlier: Reading | None) -> Reading:
    has_grown = earlier and stamp.identity == earlier.stamp.identity and stamp.size > earlier.stamp.size
    so_far = (earlier.digest, earlier.bookmark) if earlier and has_grown else (None, None)
    return Reading(source, stamp, *history_of(source).skim(source, *so_far))
