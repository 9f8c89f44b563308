"""Answers inrun's mod, which runs inside Claude Code and shows what each agent can see."""
