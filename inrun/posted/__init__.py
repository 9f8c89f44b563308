"""Sessions that another harness posts, event by event."""
