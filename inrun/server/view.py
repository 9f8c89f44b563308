"""One session at one moment, in the shapes of docs/api.md. It needs no server."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from inrun.advice.rules import advice_for, advice_json
from inrun.analysis.carrying import carrying_of
from inrun.analysis.checks.catalog import levels_from
from inrun.analysis.checks.runs import with_lost_runs
from inrun.analysis.handoff import handoff_of
from inrun.analysis.score import Score, score_json, score_of
from inrun.analysis.timeline import FoldMark, Placed, events_of_placed, graph_of, in_order, session_before
from inrun.analysis.timeline.audit import audit_of
from inrun.analysis.timeline.events import PROMPT_CHARS, Event, request_cost
from inrun.analysis.timeline.excerpts import excerpt
from inrun.analysis.timeline.graph import total_of
from inrun.billing.gaps import has_lower_bound
from inrun.history import PriceList
from inrun.history.fold_marks import fold_marks
from inrun.history.repositories import repositories_of
from inrun.hosts import host_title
from inrun.settings import Folders
from inrun.settings.loading import file_options
from inrun.trace import Prompt, Request, Session, ToolCall

Json = dict[str, Any]
T = TypeVar("T")

_FIRST_PROMPT_CHARS = 200


def view_of(folders: Folders, session: Session) -> "View":
    placed, folds, prices = in_order(session), fold_marks(folders, session), PriceList()
    events = events_of_placed(with_lost_runs(session, time.time()), placed, prices.of, folds)
    (repository,) = repositories_of({session.project: {}}).values()
    return View(session, placed, events, folds, prices, repository)


def row_of(session: Session, placed: Sequence[Placed], prices: PriceList, repository: str) -> Json:
    """As `GET /sessions` lists it, less the score."""
    typed = (each.moment.text for each in placed if isinstance(each.moment, Prompt) and each.moment.typed)
    requests = [each.moment for each in placed if isinstance(each.moment, Request)]
    return {
        "id": session.id,
        "host": session.host,
        "host_title": host_title(session.host),
        "project": excerpt(session.project),
        "repository": excerpt(repository),
        "title": excerpt(session.title),
        "first_prompt": " ".join(excerpt(next(typed, ""), PROMPT_CHARS).split())[:_FIRST_PROMPT_CHARS],
        "started": session.started,
        "ended": session.ended,
        "agents": session.agent_count,
        "requests": sum(not request.inherited for request in requests),
        "cost_usd": total_of([request_cost(request, prices.of) for request in requests]),
        "lower_bound": has_lower_bound(session, prices.of),
    }


def _is_renamed_call(each: Placed) -> bool:
    return isinstance(each.moment, ToolCall) and each.id != each.moment.id


class View:
    """Works each panel out once, however many threads ask. `events` go with `placed`."""

    def __init__(
        self,
        session: Session,
        placed: Sequence[Placed],
        events: Sequence[Event],
        folds: Mapping[str, FoldMark],
        prices: PriceList,
        repository: str,
    ) -> None:
        self.session, self.placed, self.events, self.folds = session, placed, events, folds
        self._prices, self._repository = prices, repository
        self._all_events = len(self.events)
        self._known: dict[str, object] = {}
        self._lock = threading.RLock()

    def until(self, seq: int) -> "View":
        if seq >= len(self.events):
            return self
        session = session_before(self.session, self.placed, seq)
        past = View(session, self.placed[:seq], self.events[:seq], self.folds, self._prices, self._repository)
        past._all_events = self._all_events
        return past

    def page(self, limit: int, after: int = 0) -> Json:
        end = after + limit
        return {"items": list(self.events[after:end]), "next": end if end < len(self.events) else None}

    def snapshot(self, limit: int, after: int = 0) -> Json:
        return {
            "session": self._summary(),
            "seq": len(self.events),
            "graph": self.graph(),
            "efficiency": self.efficiency(),
            "audit": self.audit(),
            "handoff": self.handoff(),
            "events": self.page(limit, after),
        }

    def row(self) -> Json:
        return row_of(self.session, self.placed, self._prices, self._repository)

    def graph(self) -> Json:
        return self._once("graph", self._graph)

    def score(self) -> Score:
        return self._once("score", lambda: score_of(self.session, self._prices.of, self.folds))

    def efficiency(self) -> Json:
        advice = advice_json(advice_for(self.score()))
        return score_json(self.score()) | {"advice": advice, "carrying": self._once("carry", self._carrying)}

    def audit(self) -> Json:
        return self._once("audit", self._audit)

    def handoff(self) -> Json:
        return {"markdown": self._once("handoff", lambda: handoff_of(self.session))}

    def _once(self, name: str, work_out: Callable[[], T]) -> T:
        with self._lock:
            if name not in self._known:
                self._known[name] = work_out()
            return cast(T, self._known[name])

    def _graph(self) -> Json:
        graph = graph_of(self.session, self.events)
        states = {run["agent"]: run["state"] for run in self.audit()["runs"]}
        for agent in graph["agents"]:
            agent["state"] = states.get(agent["id"], agent["state"])  # Only the audit tells a lost one.
        return graph

    def _audit(self) -> Json:
        now = time.time() if len(self.events) == self._all_events else self.session.ended
        return audit_of(self.session, self.placed, self.events, levels_from(file_options().checks), now)

    def _carrying(self) -> Json:
        ids = {id(each.moment): each.id for each in self.placed if _is_renamed_call(each)}
        return {
            ids.get(id(result.call), result.call.id): {
                "tokens": round(result.tokens),
                "requests": result.requests,
                "cost_usd": None if result.cost.is_unpriced else result.cost.usd,
            }
            for agent in self.session.agents
            for result in carrying_of(agent, self._prices.of).results
        }

    def _summary(self) -> Json:
        return self.row() | {"score": self.score().value, "events": self._all_events}
