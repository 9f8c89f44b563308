"""`inrun report`."""

from pathlib import Path
from typing import Annotated

import typer

from inrun.cli.options import Json, Project, Since, Until

SessionOrHistory = Annotated[
    str | None,
    typer.Argument(
        metavar="[SESSION]",
        help="The start of a session's id, or its file. Default: this folder's latest. "
        "For a period: a folder of history, or opencode.db. Default: all your history.",
        show_default=False,
    ),
]
HtmlFile = Annotated[
    Path | None,
    typer.Option(
        "--html", metavar="FILE", help="Write the session's map, or the period, as one redacted file instead."
    ),
]


def report(
    spec: SessionOrHistory = None,
    since: Since = None,
    until: Until = None,
    project: Project = None,
    as_json: Json = False,
    html: HtmlFile = None,
) -> None:
    """Show where the money went: in one session, or with --since, --until or --project, in a period."""
    if html and as_json:
        raise typer.BadParameter("Give --html or --json, not both.")
    if (since, until, project) == (None, None, None):
        _report_session(spec, as_json, html)
    else:
        _report_period(spec, {"--since": since, "--until": until, "--project": project}, as_json, html)


def _report_period(spec: str | None, flags: dict[str, str | None], as_json: bool, html: Path | None) -> None:
    from inrun.advice.in_force import options_in_force
    from inrun.advice.period import period_report
    from inrun.cli.output import print_json, tell
    from inrun.cli.report_parts import say_wrapped
    from inrun.cli.report_period_text import print_period
    from inrun.cli.sessions import short_ids
    from inrun.errors import InrunError
    from inrun.history import Filters, catalog
    from inrun.settings import Folders

    folders, filters, path = Folders.of_user(), Filters.parse(*flags.values()), Path(spec) if spec else None
    if path and not (path.is_dir() or path.suffix == ".db"):
        given = next(flag for flag, value in flags.items() if value is not None)
        raise InrunError(
            f"{given} reports on a period, and {spec} is not a folder of history. "
            f"For one session, leave out {given}; for the period, leave out {spec}."
        )
    known = catalog(folders, path, tell=tell)
    arguments = [word for flag, value in flags.items() if value for word in (flag, value)]
    report = period_report(
        folders, known, filters, options_in_force(folders), [*filter(None, [spec]), *arguments]
    )
    if (html or as_json) and not report["requests"] and filters.hint:
        tell(filters.hint)
    if html:
        from inrun.server.standalone import period_page

        _write_page(period_page(report), html, "paths and the start of prompts")
    elif as_json:
        print_json(report)
    elif report["requests"]:
        print_period(report, short_ids([entry.id for entry in known]))
    else:
        say_wrapped(filters.nothing_matches("request"))


def _report_session(spec: str | None, as_json: bool, html: Path | None) -> None:
    from inrun.advice.tune import pointer
    from inrun.analysis.spending import spending_of
    from inrun.analysis.spending_json import spending_json
    from inrun.cli.output import print_json, say, tell
    from inrun.cli.report_parts import say_wrapped
    from inrun.cli.report_text import print_report
    from inrun.history import PriceList, find_session, load
    from inrun.redact import redact
    from inrun.settings import Folders

    entry = find_session(Folders.of_user(), spec, tell)
    session = load(entry)
    if html:
        from inrun.server.standalone import standalone_page

        _write_page(
            standalone_page(Folders.of_user(), session), html, "prompts, paths and excerpts of results"
        )
        return
    spending = spending_of(session, PriceList().of)
    tune = pointer(Folders.of_user())
    if as_json:
        print_json(spending_json(session, spending) | {"repository": redact(entry.repository), "tune": tune})
        return
    print_report(session, spending)
    if tune:
        say()
        say_wrapped(tune)


def _write_page(page: str, file: Path, holds: str) -> None:
    from inrun.cli.output import say
    from inrun.edits import disk
    from inrun.errors import InrunError

    with disk.explained(file):
        # `--html SESSION.jsonl`, with the file's name forgotten, must not cost the user a transcript.
        if file.suffix.lower() not in (".html", ".htm") and file.is_file() and file.stat().st_size:
            raise InrunError(f"{file} exists and is not an .html file. Choose another name.")
        if file.exists() and not file.is_file():
            file.write_text(page, encoding="utf-8")  # Such as /dev/stdout.
        else:
            disk.require_writable(file)
            mode = disk.mode_of(file) if file.exists() else disk.usual_mode()
            disk.replace(file, page, expected=disk.read(file), mode=mode)
    say(f"Wrote {file}. Secrets are redacted, but it holds {holds}.")
