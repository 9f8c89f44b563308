"""The folds of one Claude Code agent: those decided, and which of them really arrived."""

from dataclasses import replace

from inrun.fold import Fold, FoldStyle, Output, Read, shown_range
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
        if not isinstance(result.event, Read | Output):
            return None
        if result.id not in self._arrived:
            self._arrived[result.id] = self._check(result.event, result.label)
        return self._arrived[result.id]

    def as_planned(self, result: Result) -> tuple[Read | Output, Fold] | None:
        """The whole text behind a folded result, or behind one that is being treated as folded."""
        decision = self.of(result)
        if not (decision and decision.fold and decision.text and isinstance(result.event, Read | Output)):
            return None
        if decision.form not in (Form.FOLDED, self.new_form):
            return None
        return replace(result.event, text=decision.text), decision.fold

    def keep_only(self, result_ids: set[str]) -> None:
        """The others have left the context. The store still has them."""
        self._arrived = {key: each for key, each in self._arrived.items() if key in result_ids}

    def refetched(self, key: str, by: str) -> None:
        self._decisions.mark_refetched(self._agent, key, by)
        if (decision := self._arrived.get(key)) and decision.form is Form.FOLDED:
            self.refetching.add(by)

    def _check(self, delivered: Read | Output, label: str | None) -> Decision | None:
        self._decisions.inherit(self._agent, [delivered.key])
        decision = self._decisions.get(self._agent, delivered.key)
        if not (decision and decision.fold and decision.text) or decision.form is Form.WHOLE:
            return None
        if decision.form is Form.OBSERVED:
            return decision
        if isinstance(delivered, Output):
            arrived = label == decision.fold.label
        else:
            first, last = shown_range(decision.text, decision.fold)
            arrived = (delivered.text.start, delivered.text.exact) == (
                first,
                decision.text.between(first, last),
            )
        if arrived:
            return decision
        self._decisions.mark_whole(self._agent, [delivered.key])
        return None
