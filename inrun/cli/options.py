"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from inrun.settings import SuggestMode

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

HistoryPath = Annotated[
    Path | None,
    typer.Argument(
        metavar="[PATH]",
        help="A transcript, an export, opencode.db, or a folder of them. Default: your agents' history.",
        show_default=False,
    ),
]
SessionSpec = Annotated[
    str | None,
    typer.Argument(
        metavar="[SESSION]",
        help="The start of a session's id, or its file. Default: this folder's latest.",
        show_default=False,
    ),
]
Suggest = Annotated[
    SuggestMode | None,
    typer.Option(
        help="Who words the advice: rules; local, a model at suggest_url (Ollama); free, that and then "
        "OpenCode's free models, which sends a redacted digest (figures and names) off this machine.",
        show_default="rules",
    ),
]
# These three go to `history.Filters.parse`.
Since = Annotated[
    str | None,
    typer.Option(
        "--since", metavar="WHEN", help="From this date, month, time or age: 2026-03-01, 2026-03, 7d, 1mo."
    ),
]
Until = Annotated[
    str | None,
    typer.Option("--until", metavar="WHEN", help="Up to this time or age, or through this date or month."),
]
Project = Annotated[
    str | None,
    typer.Option(
        "--project",
        metavar="NAME",
        help="A folder, such as `.`, or a part of its path. A repository's worktrees count too.",
    ),
]
