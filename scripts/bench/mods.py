"""Small Claude Code mods that watch inrun's own."""

import json

from inrun.probe import Sandbox


def install_mod(sandbox: Sandbox, name: str, source: str) -> None:
    folder = sandbox.home / ".claude/skills" / name
    sandbox.write(folder / ".claude-plugin/plugin.json", json.dumps({"name": name, "version": "1"}))
    sandbox.write(folder / "hooks/hooks.json", '{"modules": ["./register.js"]}')
    sandbox.write(folder / "hooks/register.js", source)
