"""Follows running OpenCode sessions, and answers their plugin."""
