"""What the settings that inrun wrote have saved since, by a replay of those sessions under the old values.

What inrun's server did is first taken out of the requests, since that is measured. The settings are then
undone one after another, each on top of the last. So the parts add up, and no token counts twice.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from pathlib import Path

from inrun.advice.tune.extras import tool_sizes
from inrun.advice.tune.following import patch_of
from inrun.advice.tune.installed import installed
from inrun.advice.tune.record import Written
from inrun.analysis.tuning import (
    Chain,
    CompactionCost,
    Outputs,
    Scenario,
    Warming,
    Window,
    chains_of,
    compaction_costs,
    replay,
)
from inrun.analysis.tuning.undoing import with_outputs_back, with_tools_back, without_compactions
from inrun.billing import Cost
from inrun.edits import Setting
from inrun.errors import InrunError
from inrun.history import Entry, PriceList
from inrun.history.levers import CAUTIOUS_SHARE
from inrun.history.output_sizes import output_sizes
from inrun.settings import Folders
from inrun.trace import MAIN
from inrun.trace.extras import kind_of

# A window comes last, since what the others put back fills it.
_ORDER = ("lifetime", "warming", "tool", "mcp", "skill", "output", "window")


@dataclass
class Estimate:
    """Of one setting. `gaps` say what the figure leaves out; `saved` is None if that is everything."""

    written: Written
    saved: Cost | None = field(default_factory=Cost)
    sessions: set[str] = field(default_factory=set)
    unpriced_models: set[str] = field(default_factory=set)
    gaps: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Way:
    """One agent's requests, and the settings to bill them under."""

    chain: Chain
    scenario: Scenario

    @property
    def cost(self) -> Cost:
        return replay(self.chain, self.scenario).cost

    def up_to(self, steps: int) -> "_Way":
        return _Way(replace(self.chain, steps=self.chain.steps[:steps]), self.scenario)

    def under(self, scenario: Scenario) -> "_Way":
        return _Way(self.chain, scenario)

    def of(self, chain: Chain) -> "_Way":
        return _Way(chain, self.scenario)


class _UnknownError(Exception):
    """Says what an estimate would need."""


def estimates(
    folders: Folders, written: Sequence[Written], entries: Sequence[Entry], plain: Callable[[Chain], Chain]
) -> list[Estimate]:
    """`plain` gives an agent's requests as they would have been without inrun's server."""
    results = [Estimate(each) for each in written]
    for host in dict.fromkeys(each.host for each in written):
        own = [each for each in results if each.written.host == host]
        history = [entry for entry in entries if entry.host == host]
        try:
            if any(_covers(each.written, entry) for each in own for entry in history):
                _Undoing(folders, own, history).estimate(plain)
        except (InrunError, OSError) as failure:
            for each in own:
                each.saved, each.gaps = None, {str(failure).rstrip(".")}
    for each in results:
        if each.gaps and not each.sessions:
            each.saved = None
    return results


def _covers(written: Written, entry: Entry) -> bool:
    """A host reads its settings when a session starts."""
    return written.at <= entry.started < (written.ended or inf)


class _Undoing:
    """Of one host's settings. Its `history` is oldest first."""

    def __init__(self, folders: Folders, results: Sequence[Estimate], history: Sequence[Entry]) -> None:
        self._folders, self._results, self._history = folders, results, history
        self._host = installed(folders, history[0].host)
        self._tuning, prices = self._host.tuning, PriceList()
        self._covered = [e for e in history if any(_covers(each.written, e) for each in results)]
        self._chains = {
            e.id: chains_of(e.requests, e.compactions, prices.of, self._tuning.records_lifetime)
            for e in self._covered
        }
        self._overridden: dict[tuple[int, str], bool] = {}
        self._largest_before: dict[tuple[str, float], int] = {}

    def estimate(self, plain: Callable[[Chain], Chain]) -> None:
        for entry in self._covered:
            own = [each for each in self._results if self._reaches(each.written, entry)]
            for chain in self._chains[entry.id]:
                if chain.steps:
                    self._undo_in(entry, plain(chain), own)

    def _undo_in(self, entry: Entry, chain: Chain, results: Sequence[Estimate]) -> None:
        scope = self._tuning.scope_of(max(chain.steps, key=lambda step: step.prompt).request)
        times = [step.request.at for step in chain.steps]

        def steps_under(each: Estimate) -> int:
            return bisect_left(times, each.written.ended or inf)

        own = [each for each in results if steps_under(each) and self._applies(each.written, chain, scope)]
        # The one that lasted longest goes first, so that each is undone in all that the next one covers.
        own.sort(key=lambda each: (-steps_under(each), _ORDER.index(each.written.kind)))
        way = self._as_it_ran(chain, scope, [each.written for each in own])
        for each in own:
            way = way.up_to(steps_under(each))
            try:
                old = self._undone(way, each, entry, scope)
            except _UnknownError as gap:
                each.gaps.add(str(gap))
                continue
            if old is not way:
                each.saved = (each.saved or Cost()) + old.cost - way.cost
                each.unpriced_models |= {s.request.model for s in way.chain.steps if s.rates.usd is None}
            each.sessions.add(entry.id)
            way = old

    def _reaches(self, written: Written, entry: Entry) -> bool:
        if not _covers(written, entry):
            return False
        if (key := (id(written), entry.project)) not in self._overridden:
            switches = filter(None, map(self._tuning.switch, written.after.off))
            stand_in = Setting(Path(written.file), written.slots[0], None)
            change = patch_of(self._folders, written) or next(switches, stand_in)
            self._overridden[key] = bool(self._tuning.overridden_by(change, entry.project))
        return not self._overridden[key]

    def _applies(self, written: Written, chain: Chain, scope: str) -> bool:
        if written.kind == "window":
            size = written.after.windows.get(scope, 0)
            # A host that sees a long prompt coming sends none beyond a window that it obeys.
            peak = max(step.request.usage.prompt for step in chain.steps)
            return size >= peak if self._tuning.counts_new_results else bool(size)
        if written.kind == "lifetime":
            life = written.after.lifetimes.get(scope)
            is_obeyed = chain.last_life == life if self._tuning.records_lifetime else chain.has_a_set_life
            return (
                bool(life) and is_obeyed and (chain.agent == MAIN or self._tuning.lifetime_reaches_subagents)
            )
        # A subagent gets no pings, and has tools of its own.
        return written.kind == "output" or chain.agent == MAIN

    def _as_it_ran(self, chain: Chain, scope: str, written: Sequence[Written]) -> _Way:
        """Adds what a host may leave out of its history: the price of an hour's writes, and its pings."""
        lives = [each.after.lifetimes[scope] for each in written if each.kind == "lifetime"]
        warmings = [each.after.warming for each in written if each.kind == "warming"]
        if self._tuning.records_lifetime or not (lives or warmings):
            return _Way(chain, Scenario())
        life, pinger = (lives or [chain.last_life])[0], _warming(warmings[0]) if warmings else None
        # A miss within this time was a real one, which the replay must not turn into a hit.
        kept = life + (int(pinger.duration) if pinger else 0)
        steps = [replace(step, life=max(step.life, kept)) for step in chain.steps]
        return _Way(replace(chain, steps=steps), Scenario(lifetime=life, pinger=pinger))

    def _undone(self, way: _Way, result: Estimate, entry: Entry, scope: str) -> _Way:
        written = result.written
        match written.kind:
            case "lifetime":
                return way.under(replace(way.scenario, lifetime=written.before.lifetimes[scope]))
            case "warming":
                return way.under(replace(way.scenario, pinger=_warming(written.before.warming)))
            case "output":
                return self._with_the_old_limit(way, written, entry)
            case "window":
                return self._with_the_old_window(way, written, scope)
        sizes = {name: self._tokens_of(name, written, entry) for name in written.after.off}
        if unknown := ", ".join(name for name, tokens in sizes.items() if tokens is None):
            if all(tokens is None for tokens in sizes.values()):
                raise _UnknownError(f"the size of {unknown} is not known")
            result.gaps.add(f"the size of {unknown} is not known")
        return way.of(with_tools_back(way.chain, sum(filter(None, sizes.values()))))

    def _tokens_of(self, name: str, written: Written, entry: Entry) -> int | None:
        """As it was last sent. A server or a skill may belong to one project."""
        if name in entry.offered:
            return 0
        earlier = [e for e in reversed(self._history) if e.started < written.at and e.offered]
        if kind_of(name) == "tool":
            return next((e.offered[name] for e in earlier if name in e.offered), None) or self._sizes.get(
                name
            )
        if name in self._sizes:
            return self._sizes[name]
        if not any(name in e.offered for e in earlier):
            return None
        return next((e.offered.get(name, 0) for e in earlier if e.project == entry.project), 0)

    def _with_the_old_limit(self, way: _Way, written: Written, entry: Entry) -> _Way:
        limit, old_limit = written.after.output_limit, written.before.output_limit
        if not (limit and old_limit) or entry.id not in self._outputs:
            raise _UnknownError("some sessions' results can no longer be read")
        largest = min(self._largest[step.request.model] for step in way.chain.steps)
        outputs = self._outputs[entry.id]
        return way.of(with_outputs_back(way.chain, outputs, limit, old_limit, CAUTIOUS_SHARE, largest))

    def _with_the_old_window(self, way: _Way, written: Written, scope: str) -> _Way:
        size, tuning = written.after.windows[scope], self._tuning
        if not (chain := without_compactions(way.chain, size, self._compaction_cost)):
            return way
        if not (dial := tuning.window(scope)):
            raise _UnknownError("another setting now decides when it compacts")
        models = {step.request.model for step in way.chain.steps if step.compaction}
        if unknown := sorted(model for model in models if self._largest[model] <= dial.compacts_at(size)):
            raise _UnknownError(f"no session shows that {', '.join(unknown)} could have held more")
        old = written.before.windows.get(scope)
        at = (
            dial.compacts_at(old)
            if old
            else max(self._largest_until(scope, written.at), dial.compacts_at(size))
        )
        rules = tuning.counts_new_results, tuning.results_cut_to, tuning.keeps_new_results
        return _Way(chain, replace(way.scenario, window=Window(at, self._compaction_cost, *rules)))

    def _largest_until(self, scope: str, time: float) -> int:
        """The old window was at least this large."""
        if (scope, time) not in self._largest_before:
            requests = (r for entry in self._history if entry.started < time for r in entry.requests)
            prompts = (r.usage.prompt for r in requests if self._tuning.scope_of(r) == scope)
            self._largest_before[scope, time] = max(prompts, default=0)
        return self._largest_before[scope, time]

    @cached_property
    def _largest(self) -> dict[str, int]:
        """The longest prompt of each model."""
        largest: dict[str, int] = defaultdict(int)
        for request in (request for entry in self._history for request in entry.requests if not request.side):
            largest[request.model] = max(largest[request.model], request.usage.prompt)
        return largest

    @cached_property
    def _compaction_cost(self) -> CompactionCost:
        """The cheap case, which favours the old window."""
        return compaction_costs([chain for own in self._chains.values() for chain in own], None)[0]

    @cached_property
    def _sizes(self) -> dict[str, int | None]:
        return {**tool_sizes(self._folders, self._host, None), **self._tuning.configured_extras()}

    @cached_property
    def _outputs(self) -> dict[str, Outputs]:
        if not (dial := self._tuning.output()):
            return {}
        return output_sizes(self._folders, self._covered, dial.outputs_of)


def _warming(times: Sequence[float] | None) -> Warming | None:
    return Warming(*times) if times else None
