"""Times a parser by its own thread's use of the processor, which other work on the machine hardly changes."""

import gc
import signal
import time

MOST_CPU_SECONDS = 8
# A text 16 times as long takes 16 times as long, or 256 by a square law. The limit is four times from each.
_STRETCH, _MOST_SLOWDOWN = 16, 64
_TRIES = 3


class TooSlowError(BaseException):
    """No parser catches it."""


def seconds_to_parse(parse, text):
    def give_up(*_):
        raise TooSlowError

    earlier = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_CPU_SECONDS)
    gc.disable()
    try:
        started = time.thread_time()
        parse(text)
        return time.thread_time() - started
    except TooSlowError:
        return float("inf")
    finally:
        gc.enable()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def is_linear(parse, head, part, tail, short_chars=1000):
    """Noise only adds time, so the best try of each length counts."""

    def tries(stretch):
        # No two texts are the same, for a parser that remembers. All have an even count, for quotes.
        pairs = stretch * (short_chars // (2 * len(part)) + 1)
        return (seconds_to_parse(parse, head + part * 2 * (pairs + n) + tail) for n in range(_TRIES))

    limit = min(_MOST_SLOWDOWN * min(tries(1)), MOST_CPU_SECONDS)
    return any(seconds < limit for seconds in tries(_STRETCH))
