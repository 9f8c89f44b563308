"""Follows running Claude Code agents, and answers their hooks."""
