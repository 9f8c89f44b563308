"""Puts readings together into sessions, in which each request counts once."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

from msgspec import Struct, structs

from inrun.billing.gaps import is_lower_bound
from inrun.history.index import Reading
from inrun.history.pricing import PriceList
from inrun.history.repositories import repositories_of
from inrun.history.subagents import bill_chores_to_main, count_agents, mark_unkept_runs, only_noted
from inrun.hosts.sources import Source
from inrun.trace import Usage
from inrun.trace.digest import Billed, Compaction, Digest
from inrun.trace.identity import KnownRequests, Origin, given_id, later_name
from inrun.trace.limit_reading import LimitReading

_COUNTS = [attrgetter(name) for name in Usage.__struct_fields__]


class Totals(Struct, frozen=True):
    """`cost_usd` leaves out the `unpriced_models`, and is None if there is nothing else."""

    requests: int
    usage: Usage
    cost_usd: float | None
    unpriced_models: list[str]
    # Subagent runs whose usage the host did not keep.
    unkept_runs: int = 0

    @property
    def is_lower_bound(self) -> bool:
        return is_lower_bound(self.unpriced_models, self.unkept_runs)

    @classmethod
    def of(cls, requests: Sequence[Billed]) -> "Totals":
        usages = [request.usage for request in requests]
        usage = Usage(*[sum(map(count, usages)) for count in _COUNTS])
        costs = [r.cost_usd for r in requests if r.cost_usd is not None]
        unpriced = sorted({r.model for r in requests if r.cost_usd is None})
        unkept = sum([request.unkept_runs for request in requests])
        return cls(len(requests), usage, sum(costs) if costs or not unpriced else None, unpriced, unkept)

    @classmethod
    def sum(cls, parts: Sequence["Totals"]) -> "Totals":
        costs = [part.cost_usd for part in parts if part.requests and part.cost_usd is not None]
        unpriced = sorted({model for part in parts for model in part.unpriced_models})
        usage = sum((part.usage for part in parts), Usage())
        requests = sum(part.requests for part in parts)
        unkept = sum(part.unkept_runs for part in parts)
        return cls(requests, usage, sum(costs) if costs or not unpriced else None, unpriced, unkept)


class Entry(Struct, kw_only=True):
    """A session as the index knows it. `title` and `first_prompt` are redacted and cut short.

    `requests` are those billed to this session, in order of time; `inherited` names those that it
    copied from another. `agents` counts the main one too. The main agent's source comes first.
    `unknown` are types of record whose usage could not be read, and is missing from `requests`.
    `project` is the folder that it ran in, and `repository` the one that its worktrees have in common.
    """

    id: str
    host: str
    project: str
    repository: str
    started: float
    ended: float
    first_prompt: str
    agents: int
    has_delegations: bool
    requests: list[Billed]
    compactions: list[Compaction]
    inherited: frozenset[str]
    bad_lines: int
    sources: list[Source]
    size: int
    used: frozenset[str] = frozenset()
    offered: dict[str, int] = {}
    unknown: frozenset[str] = frozenset()
    # Subagents that are known only from progress notes.
    only_noted: frozenset[str] = frozenset()
    limits: list[LimitReading] = []
    title: str = ""

    @property
    def totals(self) -> Totals:
        return Totals.of(self.requests)

    @property
    def usage(self) -> Usage:
        return self.totals.usage

    @property
    def cost_usd(self) -> float | None:
        return self.totals.cost_usd


def entries_of(readings: Iterable[Reading]) -> list[Entry]:
    """Oldest first. It takes the readings' requests over, and changes them."""
    # An original comes before its forks, so what they share is billed to it.
    families = sorted(_families(readings), key=lambda family: _seniority(family[0].digest))
    claims = _Claims([request for family in families for each in family for request in each.digest.requests])
    repositories = _repositories([family[0].digest for family in families])
    entries = (claims.entry(family, repositories[family[0].digest.project]) for family in families)
    return sorted(entries, key=lambda entry: (entry.started, entry.id))


def _repositories(digests: Sequence[Digest]) -> dict[str, str]:
    projects: dict[str, dict[str, set[str]]] = {digest.project: {} for digest in digests}
    for digest in digests:
        if digest.repository_id:
            for folder in (digest.project, digest.main_checkout or digest.project):
                projects.setdefault(folder, {}).setdefault(digest.host, set()).add(digest.repository_id)
    return repositories_of(projects)


def _seniority(digest: Digest) -> tuple[float, float, str]:
    return digest.opened or math.inf, digest.ended, digest.session


def _families(readings: Iterable[Reading]) -> Iterator[list[Reading]]:
    readings = [reading for reading in readings if reading.digest.started or reading.digest.requests]
    parents = {reading.digest.session: reading.digest.parent for reading in readings}
    families = defaultdict(list)
    for reading in readings:
        families[reading.digest.host, _root(reading.digest.session, parents)].append(reading)
    for (_, root), family in families.items():
        yield sorted(
            family,
            key=lambda r: (
                r.digest.session != root,
                r.digest.subagent,
                r.digest.opened or math.inf,
                r.source.file,
            ),
        )


def _root(session: str, parents: Mapping[str, str | None]) -> str:
    seen = {session}
    while (parent := parents[session]) and parent in parents and parent not in seen:
        seen.add(session := parent)
    return session


def _content(request: Billed) -> tuple[float, int, int]:
    return request.at, request.usage.prompt, request.usage.output


def _rename(request: Billed, digest: Digest) -> None:
    name = later_name(request.id, request.at, request.usage.prompt)
    for run in digest.runs:
        run.request = name if run.request == request.id else run.request
    request.id = name


def _repeated(values: Iterable[Hashable]) -> set[Hashable]:
    return {value for value, count in Counter(values).items() if count > 1}


class _Claims:
    """Gives each request and compaction to the first session that holds it."""

    def __init__(self, requests: Sequence[Billed]) -> None:
        self._requests: KnownRequests[Billed] = KnownRequests(request.id for request in requests)
        # Only these can have a copy. Remembering all would take half as much memory again.
        self._shared_ids = _repeated(given_id(request.id) for request in requests)
        self._shared_times = _repeated(request.at for request in requests)
        self._by_content: dict[tuple[float, int, int], Billed] = {}
        self._compactions: set[float] = set()
        self._prices = PriceList()

    def entry(self, family: Sequence[Reading], repository: str) -> Entry:
        digests = [reading.digest for reading in family]
        main = digests[0]
        own: dict[str, Billed] = {}
        copies: set[str] = set()
        compactions = []
        for number, digest in enumerate(digests):
            origin = Origin(main.session, number)
            child = digest.session if digest.session != main.session else None
            new, has_renamed_copies = [], False
            for request in digest.requests:
                request.agent = child or request.agent
                if first := self._requests.original_of(request, origin, request.agent):
                    if own.get(first.id) is not first:
                        copies.add(request.id)
                    self._raise(first, request)
                elif original := self._original_of(request, digest, own, number > 0):
                    has_renamed_copies = True
                    if original.id not in own:
                        copies.add(request.id)
                else:
                    if request.id in own or request.id in copies:
                        _rename(request, digest)
                    own[request.id] = request
                    if given_id(request.id) in self._shared_ids:
                        self._requests.add(request, origin, request.agent)
                    new.append(request)
            self._by_content.update(
                (_content(request), request) for request in new if request.at in self._shared_times
            )
            # Such copies move a compaction's time too.
            since = min((request.at for request in new), default=math.inf) if has_renamed_copies else 0
            compactions += [
                structs.replace(compaction, agent=child or compaction.agent)
                for compaction in digest.compactions
                if compaction.at >= since and compaction.at not in self._compactions
            ]
        self._compactions.update(compaction.at for compaction in compactions)
        bill_chores_to_main(digests)
        mark_unkept_runs(digests, own)
        inherited = frozenset(copies.difference(own))
        started = min(digest.started for digest in digests)
        return Entry(
            id=main.session,
            host=main.host,
            project=main.project,
            repository=repository,
            started=max(started, main.opened) if inherited else started,
            ended=max(digest.ended for digest in digests),
            title=main.title,
            first_prompt=main.first_prompt,
            agents=count_agents(digests, inherited),
            has_delegations=any(digest.delegates for digest in digests),
            requests=sorted(own.values(), key=lambda request: request.at),
            compactions=sorted(set(compactions), key=lambda compaction: compaction.at),
            inherited=inherited,
            bad_lines=sum(digest.bad_lines for digest in digests),
            sources=[reading.source for reading in family],
            size=sum(reading.stamp.size for reading in family),
            used=frozenset[str]().union(*(digest.used for digest in digests)),
            offered=main.offered,
            only_noted=only_noted(digests),
            limits=[reading for digest in digests for reading in digest.limits],
            unknown=frozenset[str]().union(*(digest.unknown for digest in digests)),
        )

    def _original_of(
        self, request: Billed, digest: Digest, own: Mapping[str, Billed], is_a_later_file: bool
    ) -> Billed | None:
        """Finds a request that was copied under another id, as OpenCode 2 copies those of version 1.

        Two agents can make like requests at once. So it must be older than its session, as in a
        fork, or be the same agent's in another file.
        """
        if request.at >= digest.opened and not is_a_later_file:
            return None
        twin = self._by_content.get(_content(request))
        if twin and (request.at < digest.opened or (twin.id in own and twin.agent == request.agent)):
            return twin
        return None

    def _raise(self, first: Billed, copy: Billed) -> None:
        if first.untimed and not copy.untimed:
            first.at, first.untimed = copy.at, False
        usage = first.usage | copy.usage
        if usage != first.usage:
            first.usage = usage
            # The copy's cost spares importing the price list.
            first.cost_usd = copy.cost_usd if usage == copy.usage else self._prices.cost(first)
