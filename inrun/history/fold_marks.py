"""What inrun folded in a recorded session, for the page and the score."""

from contextlib import closing

from inrun.analysis.score import Score, score_of
from inrun.analysis.timeline import FoldMark
from inrun.fold import Read, aside_note
from inrun.history.pricing import PriceList
from inrun.hosts.sources import histories
from inrun.settings import Folders
from inrun.store import Decision, Form, Store
from inrun.trace import Session, ToolCall


def fold_marks(folders: Folders, session: Session) -> dict[str, FoldMark]:
    """By call id. OpenCode stores a result as it was before folding, so only inrun's own store can tell."""
    if not folders.database.exists():
        return {}
    history = histories().get(session.host)  # A posted session has none.
    calls = {history.result_key(call) if history else call.id: call for call in session.each(ToolCall)}
    with closing(Store(folders.database)) as store:
        decisions = store.decisions.inheritable(store.decisions.delivered(calls))
    return {
        calls[key].id: FoldMark(decision.chars, _notes(decision, calls[key]))
        for key, decision in decisions.items()
        if decision.form is Form.FOLDED
    }


def _notes(decision: Decision, call: ToolCall) -> list[str]:
    if decision.cuts:
        return [cut.note for cut in decision.cuts]
    if call.lines and decision.fold and decision.text:
        return [aside_note(decision.fold, Read(decision.key, decision.path, call.step, decision.text))]
    # Claude Code stores a result as it was sent, here with the notes among its lines.
    return [line for line in call.result.splitlines() if line.startswith("[inrun")]


def score_session(folders: Folders, session: Session) -> Score:
    return score_of(session, PriceList().of, set(fold_marks(folders, session)))
