"""`inrun score`."""

from typing import Annotated

import typer

from inrun.cli.options import Json, SessionSpec, Suggest


def score(
    spec: SessionSpec = None,
    suggest: Suggest = None,
    show_digest: Annotated[
        bool, typer.Option("--show-digest", help="Print what --suggest would send, and send nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Score one session from 0 to 100, and say what to fix."""
    from inrun.advice.rules import advice_for, advice_json
    from inrun.advice.score_digest import INSTRUCTIONS, digest_of
    from inrun.advice.tune import pointer
    from inrun.analysis.score import score_json
    from inrun.cli.output import print_json, say, tell
    from inrun.cli.score_text import print_score
    from inrun.history import find_session, load
    from inrun.history.fold_marks import score_session
    from inrun.settings import Folders, SuggestMode
    from inrun.settings.loading import load_options

    folders, options = Folders.of_user(), load_options({"suggest": suggest} if suggest else {})
    scored = score_session(folders, load(find_session(folders, spec, tell)))
    advice = advice_for(scored)
    if show_digest:
        digest = digest_of(scored, advice)
        if as_json:
            print_json({"instructions": INSTRUCTIONS, "digest": digest})
        else:
            say(f"{INSTRUCTIONS}\n\n{digest}")
        return
    if options.suggest is not SuggestMode.RULES:
        from inrun.advice.suggest import suggest as tailored

        advice = tailored(scored, options, tell)
    tune = pointer(folders)
    if as_json:
        print_json(score_json(scored) | {"advice": advice_json(advice), "tune": tune})
        return
    print_score(scored, advice)
    if tune:
        say(f"\n{tune}")
