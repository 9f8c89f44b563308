"""What the levels save on public sessions, for a user who has no history yet."""

# Percent of the bill: cautious, then at best. `scripts/benchmark levels` checks them.
PUBLISHED = {
    "claude-code": {"lossless": (4.7, 4.7), "balanced": (13.2, 15.7), "max": (18.2, 21.9)},
    "opencode": {"lossless": (4.0, 4.0), "balanced": (12.5, 16.2), "max": (14.6, 19.1)},
}
