"""The folds of one Claude Code agent: those decided, and which of them really arrived."""

from dataclasses import replace

from inrun.fold import Fold, FoldStyle, Forget, Output, Read, shown_range
from inrun.hosts.claude.context import Result
from inrun.store import Decision, Form, Store


class ClaudeFolds:
    def __init__(self, agent: str, store: Store, optimize: bool) -> None:
        self._agent, self._decisions = agent, store.decisions
        self.new_form = Form.FOLDED if optimize else Form.OBSERVED
        self._arrived: dict[str, Decision | None] = {}
        self.in_this_batch: set[str] = set()
        self.refetching = set(store.decisions.refetches(agent, Form.FOLDED).values())

    def outcomes(self) -> dict[str, bool]:
        refetches = self._decisions.refetches(self._agent, self.new_form)
        return {key: by is not None for key, by in refetches.items()}

    def decide(self, event: Read | Output, fold: Fold) -> bool:
        """False if the result is to go out whole."""
        chars = FoldStyle.ENDS.chars_saved(event, fold)
        decision = Decision(event.key, self.new_form, event.subject, fold, [], chars, event.text)
        self.in_this_batch.add(event.key)
        return self._decisions.add(self._agent, decision) and self.new_form is Form.FOLDED

    def of(self, result: Result) -> Decision | None:
        """The decision that shaped this result. The delivered text tells, as another hook may have won."""
        # A read that the mod has folded begins with its note, so its lines are not known from its text.
        if not (
            isinstance(result.event, Read | Output) or (isinstance(result.event, Forget) and result.label)
        ):
            return None
        if result.id not in self._arrived:
            self._arrived[result.id] = self._check(result)
        return self._arrived[result.id]

    def as_planned(self, result: Result) -> tuple[Read | Output, Fold] | None:
        """The whole text behind a folded result, or behind one that is being treated as folded."""
        decision = self.of(result)
        if not (decision and decision.fold and decision.text):
            return None
        if decision.form not in (Form.FOLDED, self.new_form):
            return None
        if isinstance(result.event, Read | Output):
            return replace(result.event, text=decision.text), decision.fold
        return Read(result.id, decision.path, result.step, decision.text), decision.fold

    def keep_only(self, result_ids: set[str]) -> None:
        """The others have left the context. The store still has them."""
        self._arrived = {key: each for key, each in self._arrived.items() if key in result_ids}

    def refetched(self, key: str, by: str) -> None:
        self._decisions.mark_refetched(self._agent, key, by)
        if (decision := self._arrived.get(key)) and decision.form is Form.FOLDED:
            self.refetching.add(by)

    def _check(self, result: Result) -> Decision | None:
        self._decisions.inherit(self._agent, [result.id])
        decision = self._decisions.get(self._agent, result.id)
        if not (decision and decision.fold and decision.text) or decision.form is Form.WHOLE:
            return None
        if decision.form is Form.OBSERVED:
            return decision
        delivered = result.event
        if result.label == decision.fold.label or not isinstance(delivered, Read):
            arrived = result.label == decision.fold.label
        else:
            first, last = shown_range(decision.text, decision.fold)
            arrived = (delivered.text.start, delivered.text.exact) == (
                first,
                decision.text.between(first, last),
            )
        if arrived:
            return decision
        self._decisions.mark_whole(self._agent, [result.id])
        return None
