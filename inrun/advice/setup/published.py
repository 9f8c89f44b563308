"""What the levels save on public sessions, for a user who has no history yet."""

# Percent of the bill: cautious, then at best. `scripts/benchmark levels` checks them.
PUBLISHED = {
    "claude-code": {"lossless": (0.0, 0.0), "balanced": (0.0, 0.0), "max": (0.0, 0.0)},
    "opencode": {"lossless": (0.0, 0.0), "balanced": (0.0, 0.0), "max": (0.0, 0.0)},
}
