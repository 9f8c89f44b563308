"""What a host has said about the limits of the user's plan."""

from msgspec import Struct


class LimitReading(Struct, frozen=True):
    """How much of one window was used, as the provider's answer at `read_at` had it.

    `window` is the host's name for it, and `window_seconds` its length, where that is known.
    `percent_used` can pass 100.
    """

    host: str
    window: str
    percent_used: float
    resets_at: float | None
    read_at: float
    window_seconds: int | None = None
