import asyncio
import json
import time

from inrun.server.tcp.tickets import LIFE_SECONDS, Tickets


def test_each_ticket_works_once_and_not_after_its_time(monkeypatch):
    tickets = Tickets()
    first, second, late = (json.loads(asyncio.run(tickets.issue(None)).text)["ticket"] for _ in range(3))
    assert [tickets.redeem(each) for each in (second, first, first, "other")] == [True, True, False, False]

    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + LIFE_SECONDS)
    assert not tickets.redeem(late)
