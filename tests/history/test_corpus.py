"""Totals of real sessions, against figures that were counted by other means."""

import json

from inrun.history import Totals, load
from inrun.trace import Request, Usage
from tests.support.corpus import corpus  # noqa: F401
from tests.support.histories import listed, totals


def counts(usage):
    return usage.input, usage.output, usage.cache_read, usage.cache_write


def test_claude_code_totals_are_exact(corpus):  # noqa: F811
    found = totals(corpus / "claude-code")
    assert counts(found.usage) == (166_588, 1_550_672, 523_942_171, 16_389_625)
    assert found.unpriced_models == []


def test_opencode_totals_count_every_message_whose_id_was_redacted(corpus):  # noqa: F811
    entries = listed(corpus / "opencode")
    requests = [request for entry in entries for request in entry.requests]
    assert counts(Totals.of(requests).usage) == (3_960_567, 273_479, 35_159_680, 0)

    # The figures that come with the sessions take these distinct messages for one.
    exports = [json.loads(path.read_bytes()) for path in sorted(corpus.glob("opencode/*/*.json"))]
    infos = [message["info"] for export in exports for message in export["messages"]]
    times = {i["time"]["created"] / 1000 for i in infos if i["id"] == "REDACTED" and i["role"] == "assistant"}
    redacted = [request.usage for request in requests if request.at in times]
    others = Totals.of([request for request in requests if request.at not in times]).usage
    assert len(redacted) == 21
    assert (3_788_962, 267_852, 33_626_368, 0) in [counts(others + one) for one in redacted]


def test_the_full_readers_agree_with_the_index(corpus):  # noqa: F811
    entries = listed(corpus)
    assert len(entries) == 80
    for entry in entries:
        session = load(entry)
        assert sum((request.usage for request in session.each(Request)), Usage()) == entry.usage
        assert (session.agent_count, bool(session.delegations)) == (entry.agents, entry.has_delegations)
        assert session.bad_lines == entry.bad_lines == 0
        assert not entry.unknown
        assert entry.first_prompt
