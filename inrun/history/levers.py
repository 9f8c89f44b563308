"""Runs the engine over listed sessions, each under its host's limits: what inrun would have changed in them.

`analysis.tuning` then bills the requests as they were left, together with any setting of the host.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import inf
from typing import NamedTuple

from inrun.analysis.deferring import SECONDS_JUDGED, Deferring, deferring_in, tokens_left_out
from inrun.analysis.replay import AgentReplay, Levers, Replay, cache_lives
from inrun.analysis.tuning import Change, Changes, Shortened
from inrun.billing.gaps import unkept_runs
from inrun.billing.pings import PingPolicy
from inrun.fold import Arrival, TrimPolicy
from inrun.history.deferrals import deferrable_on, tool_history
from inrun.history.entries import Entry
from inrun.history.loading import map_sessions
from inrun.history.pricing import AnyPriceOf
from inrun.hosts import host_named
from inrun.settings import Folders, Options
from inrun.trace import MAIN, Agent, Request, Session
from inrun.trace.extras import Deferrable, kind_of

# After real compactions, agents read about this much of their old reads again.
CAUTIOUS_SHARE = 0.2


class Variant(NamedTuple):
    """What the engine's decisions depend on. The main agent's cache has that `lifetime`; None: as recorded.

    If `cautious`, a share of the trimmed results is fetched again. If `untrimmed`, none is trimmed.
    """

    lifetime: int | None = None
    pings: bool = False
    cautious: bool = False
    untrimmed: bool = False


@dataclass(frozen=True)
class Deferred:
    """`is_assumed`: the session does not record its tools, and is taken to have had today's."""

    left_out: Mapping[str, int]
    host: Deferrable
    is_assumed: bool


@dataclass(frozen=True, eq=False)
class EngineRun:
    """Of one session. Its `changes` include those of `deferring`."""

    counts: Replay
    changes: Changes
    deferring: Changes
    shortened: Shortened


# By session. One that its host has deleted is missing.
EngineRuns = Mapping[str, Mapping[Variant, EngineRun]]


def levers_on(folders: Folders, host: str, options: Options) -> Levers:
    """Those of `options` that the installed host has."""
    if (folding_of := host_named(host).folding) is None:
        return Levers(None)
    folding = folding_of(folders)
    everything = options.trim_all and folding.trims_everything
    trims = everything or ((options.trim or options.trim_all) and folding.trims_results)
    policy = TrimPolicy(options.trim_when, everything) if trims else None
    return Levers(
        folding.style, folding.can_shorten, policy, folding.records_cache_life, folding.trims_thinking_of
    )


def can_ping(folders: Folders, host: str) -> bool:
    folding_of = host_named(host).folding
    return bool(folding_of and folding_of(folders).can_ping)


def deferred_in(
    folders: Folders,
    entries: Sequence[Entry],
    known: Sequence[Entry],
    tell: Callable[[str], None] | None,
    as_of_today: bool = False,
) -> dict[str, Deferred]:
    """By session, each from what was `known` at its start. Without `tell`, no host is started.

    `as_of_today`, the sessions that decide what a new one defers are replayed with just that.
    """
    deferred, now = {}, time.time()
    for host in map(host_named, {entry.host for entry in entries}):
        own = [entry for entry in entries if entry.host == host.name]
        if not (deferrable := deferrable_on(folders, host, None if all(map(_records_tools, own)) else tell)):
            continue
        history = tool_history(known, host, deferrable)
        for entry in own:
            at = now if as_of_today and now - entry.ended <= SECONDS_JUDGED else entry.started
            left_out = tokens_left_out(history.deferral_at(at), entry.offered, deferrable)
            deferred[entry.id] = Deferred(left_out, deferrable, not _records_tools(entry))
    return deferred


def _records_tools(entry: Entry) -> bool:
    return any(kind_of(name) == "tool" for name in entry.offered)


def run_engine(
    entries: Sequence[Entry],
    levers: Levers,
    variants: Sequence[Variant],
    price_of: AnyPriceOf,
    deferred: Mapping[str, Deferred],
    policies: Mapping[str, PingPolicy],
    progress: Callable[[int, int], None] = lambda done, of: None,
) -> EngineRuns:
    """For sessions of one host, each of which is read once. `price_of` must pickle."""
    run = partial(run_variants, levers, variants, price_of, deferred, policies)
    by_session: dict[str, Mapping[Variant, EngineRun]] = {}
    for entry, runs in map_sessions(run, entries):
        progress(len(by_session), len(entries))
        by_session[entry.id] = runs
    progress(len(entries), len(entries))
    return by_session


def run_variants(
    levers: Levers,
    variants: Sequence[Variant],
    price_of: AnyPriceOf,
    deferred: Mapping[str, Deferred],
    policies: Mapping[str, PingPolicy],
    session: Session,
) -> dict[Variant, EngineRun]:
    own = deferred.get(session.id)
    deferring = deferring_in(session, own.left_out, own.host, price_of) if own else Deferring()
    replays: dict[tuple[int, Variant], tuple[Replay, Changes, Shortened]] = {}
    arrivals: dict[int, Arrival] = {}

    def replayed(agent: Agent, variant: Variant) -> tuple[Replay, Changes, Shortened]:
        variant = _as_it_matters(variant, agent, levers)
        if (plain := replays.get((id(agent), variant._replace(cautious=False)))) and not plain[0].trims:
            return plain
        if (key := (id(agent), variant)) not in replays:
            pings = policies.get(session.id) if variant.pings else None
            share = CAUTIOUS_SHARE * variant.cautious
            trim = None if variant.untrimmed else levers.trim
            own = replace(levers, trim=trim, lifetime=variant.lifetime, pings=pings, refetched_share=share)
            replay = AgentReplay(own, price_of, arrivals)
            replays[key] = replay.run(agent), replay.changes, replay.shortened
        return replays[key]

    runs = {}
    for variant in variants:
        counts = Replay(unkept_runs=len(unkept_runs(session)), tool_searches=deferring.searches)
        changes, shortened = dict(deferring.changes), Shortened()
        for agent in session.agents:
            more_counts, more_changes, more_shortened = replayed(agent, variant)
            shortened |= more_shortened
            counts += more_counts
            changes |= {key: changes.get(key, Change()) + change for key, change in more_changes.items()}
        runs[variant] = EngineRun(counts, changes, deferring.changes, shortened)
    return runs


def _as_it_matters(variant: Variant, agent: Agent, levers: Levers) -> Variant:
    """The engine asks about the cache only to trim, so most variants come to the same."""
    if variant.untrimmed:
        return Variant(untrimmed=True)
    if agent.id != MAIN or not (levers.trim and levers.records_cache_life):
        return Variant(cautious=variant.cautious)
    lives = cache_lives(agent)
    if lives == {variant.lifetime}:
        variant = variant._replace(lifetime=None)
    # Another life, or a ping, matters only in a pause that the cache may or may not outlast.
    known = [life for life in (*lives, variant.lifetime) if life]
    shortest, longest = min(known, default=0), inf if variant.pings else max(known, default=0)
    times = [each.at for each in agent.each(Request) if each.usage.prompt and not each.side]
    if any(shortest < after - before <= longest for before, after in pairwise(times)):
        return variant
    return Variant(cautious=variant.cautious)
