"""The notice of a cold cache, on the real OpenCode 2."""

import re
import sys
import time

import pytest

from inrun.probe import Bash, OpenCode, Read, ScriptedModel
from tests.support.decoder import is_trimmed
from tests.support.files import source
from tests.support.tmux import Tmux
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

LIFE_SECONDS = 3
WITH_A_SHORT_CACHE = f"""
from inrun.cli import main
from inrun.prices import cache
life = cache.CacheLife({LIFE_SECONDS}, 3600)
cache.CacheLife = lambda **_: life
main()
"""
EXPIRED = "The cache has expired"


def test_a_pause_brings_a_notice_with_what_the_next_prompt_is_billed(sandbox, opencode2_binary):
    paused = []
    with ScriptedModel(clock=lambda: time.monotonic() + sum(paused)) as model:
        host = OpenCode(opencode2_binary, sandbox, model)
        # Dear enough for cents to show a difference of 5%.
        price = '[prices."claude-sonnet-4-5"]\ninput = 80\noutput = 0\ncache_write = 100\n'
        sandbox.write(sandbox.home / ".config/inrun/config.toml", price)
        flags = ("--optimize", "--trim-all", "--trim-when", "cold", "--host", "opencode")
        sandbox.start([sys.executable, "-c", WITH_A_SHORT_CACHE, "serve", *flags]).wait_for_output("ready")
        reads = [Read(sandbox.write(f"{name}.py", source(900, name))) for name in "abcdef"]
        work = model.script(
            reads[:3], *(Bash(f"echo {step}") for step in range(8)), reads[3:], "All is read."
        )
        terminal = Tmux(sandbox, host.env, host.binary, "--standalone", "--prompt", work.prompt)

        eventually(lambda: work.finished, 60)
        terminal.wait_for(EXPIRED)
        notice = terminal.screen
        paused.append(600)
        more = model.script("Back at work.")
        terminal.enter(more.prompt)
        eventually(lambda: more.requests)

        before, after = work.requests[-1].usage, more.requests[0].usage
        assert after.cache_read == 0 and after.input < 0.8 * before.input
        assert any(map(is_trimmed, more.last.results)) and "trimming" in notice
        assert float(re.search(r"\$(\d+\.\d\d)\.", notice)[1]) == pytest.approx(
            after.input / 10_000, rel=0.05
        )
        assert not any(b"has expired" in request.raw for request in model.requests)


def ask(rig, session):
    """As the terminal does, about a large context."""
    pause = {
        "session": session.id,
        "began": time.time() * 1000,
        "model": {"providerID": "anthropic", "modelID": rig.host.model_id},
        "lastRequest": {"created": 0, "completed": 0},
        "tokens": {"input": 100_000},
    }
    return rig.served.request("POST", "/api/rpc/inrun/coldNotice", {"input": pause})["output"]


@pytest.mark.parametrize("version", [2])
def test_a_warming_request_puts_the_notice_off_and_the_setting_hides_it(rig, session):
    session.play("Done.")
    plugins = rig.served.request("GET", "/api/plugin")["data"]
    own = [(each["id"], each["state"]["status"]) for each in plugins if each["source"]["type"] != "builtin"]
    assert sorted(own) == [("inrun", "active"), ("inrun-notice", "active")]
    time.sleep(0.5)  # So that the two requests differ in time.
    warmed = time.time()
    rig.served.request("POST", f"/api/session/{session.id}/generate", {"prompt": "Say OK."})
    wait = ask(rig, session)["waitSeconds"]
    assert time.time() + wait >= warmed + 300 and wait < 301

    settings = rig.write(rig.sandbox.home / ".config/inrun/config.toml", "status_line = false")
    rig.restart_inrun()  # Without its flag, so that the next test gets a new server.
    settings.unlink()
    assert ask(rig, session) == {}
