"""The list of commands in `inrun --help`."""

from typing import Any

from typer.core import TyperGroup

# Each in the order of its list. Any other command is advanced.
_SECTIONS = {
    "Start": ("setup", "demo", "status", "uninstall"),
    "See": ("report", "sessions", "savings", "limits", "open", "score", "agents", "audit", "handoff"),
}


class CommandsInSections(TyperGroup):
    # Typer's versions differ in where they take Click's types from.
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        advanced = [name for name in shown if not any(name in names for names in _SECTIONS.values())]
        width = max(map(len, shown))
        for title, names in {**_SECTIONS, "Advanced": advanced}.items():
            rows = [
                (name.ljust(width), (shown[name].help or "").partition("\n\n")[0])
                for name in names
                if name in shown
            ]
            with formatter.section(title):
                formatter.write_dl(rows)
