"""The host tells the mod no speed or region, and the scripted model has none."""

import json
import time
from contextlib import closing

import pytest
from msgspec import convert

from inrun.hosts.claude.mod.agent import ModAgent
from inrun.hosts.claude.mod.payloads import Answered, Asked, View
from inrun.settings import Folders
from inrun.store import Store
from inrun.trace.usage import Charges
from tests.support.histories import answer, append, transcript, user


@pytest.mark.parametrize("agent_id", [None, "one"])
def test_a_request_has_the_charges_of_the_agents_last_recorded_answer(agent_id):
    main = transcript("a", user())
    usage = {"speed": "fast", "inference_geo": "us", "server_tool_use": {"web_search_requests": 2}}
    path = transcript("a", answer("m1"), answer("m2", usage=usage), user(), agent=agent_id)
    asked = Asked(session="s", project="/p", agent_id=agent_id, transcript=str(main))
    with closing(Store(Folders.of_user().database)) as store:
        agent = ModAgent(asked, View(), store, optimize=True, moved=set())
        for step, later in enumerate([user("x" * 200_000), answer("m3"), user()]):
            told = {"id": f"r{step}", "step": step, "at": time.time(), "usage": {"input_tokens": 9}}
            agent.put_off.append(convert(told, Answered))
            agent.catch_up_by_one()
            append(path, json.dumps(later) + "\n")
        fast = Charges("fast", us_only=True)
        assert [request.charges for request in store.requests.of(agent.name)] == [fast, fast, None]
