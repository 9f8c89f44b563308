"""The time that the OpenCode plugin and the server add to a request."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from bench.billed import source_files, steps
from bench.driver import Driver
from bench.empty_handler import start_empty_handler
from bench.figure import Figure
from bench.history import tool_calls
from bench.pinned import pinned_hosts
from bench.sources import ordinary_modules
from inrun.errors import InrunError
from inrun.hosts import opencode
from inrun.probe import Action, Bash, OpenCode, Read, Sandbox, ScriptedModel
from inrun.probe.billing import CHARACTERS_PER_TOKEN, prompt_tokens
from inrun.proof import InstalledHost, scratch_sandbox, serving

_TOKENS = 100_000
_GROWTH = 10
_TARGET_TIMES_EMPTY = 2
# Requests are timed while the history is within this many tokens of the size in question.
_WINDOW_TOKENS = 10_000
_SESSIONS = 5
_TARGET_TIMES_EMPTY_ON_V2 = 1
# Read before the timed steps, which bring the history to about _TOKENS.
_EARLIER_TOKENS = 60_000


@dataclass
class _Milliseconds:
    plugin: list[float] = field(default_factory=list)
    empty: list[float] = field(default_factory=list)

    @property
    def ratio(self) -> float:
        return median(self.plugin) / median(self.empty)

    def __str__(self) -> str:
        return (
            f"{median(self.plugin):.1f} ms against {median(self.empty):.1f} ms; medians of {len(self.plugin)}"
        )


def measure() -> Iterator[Figure]:
    for host in pinned_hosts():
        if host.kind.name == opencode.NAME:
            yield from _on_v1() if host.version.startswith("1.") else [_on_v2(host)]


def _on_v2(host: InstalledHost) -> Figure:
    """Inside the real host, since the plugin's work there depends on when the host's events arrive."""
    times, tokens = _Milliseconds(), []
    sources = source_files()
    with (
        scratch_sandbox() as sandbox,
        ScriptedModel() as model,
        serving(sandbox, "--optimize", "--host", opencode.NAME),
    ):
        log = sandbox.root / "times"
        runner = OpenCode(host.binary, sandbox, model)
        runner.env |= {
            "PLUGIN_FILE": str((runner.config_folder / "plugins/inrun.js").rename(sandbox.root / "inrun.js")),
            "EMPTY_SOCKET": start_empty_handler(sandbox),
            "TIMES_FILE": str(log),
        }
        runner.add_plugin("timed.js", Path(__file__).with_name("timed-plugin.js").read_text())
        earlier = _earlier_reads(sandbox, sources)
        with runner.serve() as server:
            for _ in range(_SESSIONS):
                for path, text in sources.items():
                    sandbox.write(path, text)
                session = server.new_session()
                session.play(earlier)
                log.unlink()
                script = session.play(*(s for s in steps(sources, rereads=True) if not isinstance(s, Bash)))
                if "[inrun view" not in script.last.text:
                    raise InrunError(f"Nothing was folded on {host}. Its times would mean nothing.")
                tokens += [prompt_tokens(request.prompt) for request in script.requests]
                for name, milliseconds in map(json.loads, log.read_text().splitlines()):
                    getattr(times, name).append(milliseconds)
    return Figure(
        f"{host}: time added at {round(median(tokens), -3):,.0f} tokens, to an empty handler's",
        f"{times.ratio:.2f}",
        f"at most {_TARGET_TIMES_EMPTY_ON_V2}",
        times.ratio <= _TARGET_TIMES_EMPTY_ON_V2,
        str(times),
    )


def _earlier_reads(sandbox: Sandbox, sources: dict[str, str]) -> list[Action]:
    reads: list[Action] = []
    characters = 0
    for name, text in ordinary_modules().items():
        if text not in sources.values() and characters < _EARLIER_TOKENS * CHARACTERS_PER_TOKEN:
            reads.append(Read(sandbox.write(f"earlier/{name}", text)))
            characters += len(text)
    return reads


def _on_v1() -> Iterator[Figure]:
    sizes = small, large = _TOKENS, _TOKENS * _GROWTH
    running, resumed = _time_requests(sizes)
    ratio = running[small].ratio
    yield Figure(
        f"Time added at {small:,} tokens, to an empty handler's",
        f"{ratio:.2f}",
        f"at most {_TARGET_TIMES_EMPTY}",
        ratio <= _TARGET_TIMES_EMPTY,
        str(running[small]),
    )
    yield Figure(f"The same at {large:,} tokens", f"{running[large].ratio:.2f}", detail=str(running[large]))
    growth = median(running[large].plugin) / median(running[small].plugin)
    yield Figure("Growth of the time added", f"{growth:.1f}", f"at most {_GROWTH}", growth <= _GROWTH)
    for size, times in resumed.items():
        name = f"First request of a resumed session, {size:,} tokens"
        yield Figure(name, f"{times.ratio:.2f}", detail=str(times))


def _time_requests(sizes: tuple[int, ...]) -> tuple[dict[int, _Milliseconds], dict[int, _Milliseconds]]:
    running, resumed = ({size: _Milliseconds() for size in sizes} for _ in range(2))
    with scratch_sandbox() as sandbox, serving(sandbox, "--optimize", "--host", "opencode"):
        paths = {"emptySocket": start_empty_handler(sandbox), "historyFile": str(sandbox.root / "history")}
        driver = Driver(sandbox)
        calls = {size: tool_calls(str(sandbox.project), size + _WINDOW_TOKENS) for size in sizes}
        for size in sizes * _SESSIONS:
            session = driver.run("timeSession", calls=calls[size], timedFrom=size - _WINDOW_TOKENS, **paths)
            running[size].plugin += session["plugin"]
            running[size].empty += session["empty"]
            # Each in a new process, as after a restart of the host.
            first_request = driver.run("resume", **paths)
            resumed[size].plugin.append(first_request["ms"])
            resumed[size].empty.append(driver.run("postOnce", **paths)["ms"])
            if not 0 < session["folds"] == first_request["folds"]:
                raise InrunError(
                    f"At {size:,} tokens a session had {session['folds']} folds, "
                    f"and {first_request['folds']} when resumed. Its times would mean nothing."
                )
    return running, resumed
