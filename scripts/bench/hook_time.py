"""The time that inrun adds to a Read inside the real Claude Code, against what one `curl` hook adds."""

import json
import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from bench.billed import source_files, steps
from bench.empty_handler import start_empty_handler
from bench.figure import Figure
from bench.mods import install_mod
from bench.pinned import pinned_hosts
from inrun.cli.output import tell
from inrun.errors import InrunError
from inrun.hosts.claude import HOST as CLAUDE_CODE
from inrun.hosts.claude.mod.files import PLUGIN, ROUTES
from inrun.probe import Bash, ClaudeCode, Read, Sandbox, ScriptedModel, Step
from inrun.proof import InstalledHost, savings, scratch_sandbox, serving
from inrun.proof.server import folders_in
from inrun.proof.trial import play
from inrun.server_client import ask

_TARGET_TIMES_CURL, _TARGET_WITHOUT_THE_MOD = 0.5, 2.5
# Files read before the timed work, of about 20,000 tokens each. With more, the host compacts.
_CONTEXTS = {"small context": 0, "over 800k tokens of context": 39}
_FILES_IN_AN_ANSWER = 5
_ROUNDS = 3
_BARE_MOD_SOURCE = """export function register(on) {
  on("session.append", { door: "tool-result" }, async ($, e, next) => {
    await $.http.fetch("http://empty/", { method: "POST", body: JSON.stringify(e.message), socketPath: %s });
    return next(e);
  });
}
"""
_PLAIN, _CURL, _BARE_MOD = "plain", "one curl", "a mod that only posts each result"
_MOD, _SETTINGS_HOOKS = "the mod", "the settings hooks"
_TARGETS = {_MOD: _TARGET_TIMES_CURL, _SETTINGS_HOOKS: _TARGET_WITHOUT_THE_MOD}


def measure() -> Iterator[Figure]:
    for host in pinned_hosts([CLAUDE_CODE]):
        for context, files in _CONTEXTS.items():
            tell(f"{host}: timing reads, {context}...")
            times: dict[str, list[float]] = {arm: [] for arm in (_PLAIN, _CURL, _BARE_MOD, *_TARGETS)}
            for _ in range(_ROUNDS):
                for arm, reads in times.items():
                    milliseconds, tokens = _timed_reads(host, arm, files)
                    reads += milliseconds
            plain = median(times[_PLAIN])
            curl = median(times[_CURL]) - plain
            for arm in (_BARE_MOD, *_TARGETS):
                added, target = median(times[arm]) - plain, _TARGETS.get(arm)
                yield Figure(
                    f"{host}: a Read, {context}, {arm}",
                    f"{added / curl:.2f}",
                    f"at most {target}" if target else "",
                    added / curl <= target if target else None,
                    f"{added:.1f} ms against {curl:.1f} ms, on top of {plain:.1f}; {tokens:,} tokens",
                )


def _timed_reads(host: InstalledHost, arm: str, earlier_files: int) -> tuple[list[float], int]:
    """In milliseconds, from the call to the last hook of its result; and the size of the last request."""
    sources = source_files()
    timed = [step for step in steps(sources, rereads=True) if not isinstance(step, Bash)]
    with scratch_sandbox() as sandbox, ScriptedModel() as model, ExitStack() as stack:
        for path, text in sources.items():
            sandbox.write(path, text)
        runner = ClaudeCode(host.binary, sandbox, model, settings={"autoCompactWindow": 1_000_000})
        install_mod(sandbox, "timer", Path(__file__).with_name("timing-mod.js").read_text())
        if arm == _CURL:
            runner.configure({"hooks": {"PostToolUse": [{"hooks": [_curl_hook(sandbox)]}]}})
        elif arm == _BARE_MOD:
            install_mod(sandbox, "bare", _BARE_MOD_SOURCE % json.dumps(start_empty_handler(sandbox)))
        elif arm != _PLAIN:
            stack.enter_context(serving(sandbox, "--optimize", "--host", CLAUDE_CODE.name))
            runner.configure({"enabledPlugins": {PLUGIN: arm != _SETTINGS_HOOKS}})
        play(runner, [*_filling(sandbox, earlier_files), *timed])
        if model.requests_of("compaction"):
            raise InrunError(f"The run of {arm} compacted, so its context was not as large as meant.")
        if arm in _TARGETS and not savings(sandbox)["totals"]["folds"]:
            raise InrunError(f"The run of {arm} folded nothing. Its times would mean nothing.")
        if arm in _TARGETS:
            [route] = (ask(folders_in(sandbox), "GET", "/status") or {})["routes"].values()
            if route.startswith(ROUTES) != (arm == _MOD):
                raise InrunError(f"The run of {arm} called {route}, so the times are not its own.")
        times = json.loads((sandbox.project / "milliseconds.json").read_bytes())[-len(timed) :]
        reads = [ms for ms, step in zip(times, timed, strict=True) if isinstance(step, Read)]
        return reads, model.requests[-1].usage.input


def _filling(sandbox: Sandbox, files: int) -> list[Step]:
    reads = [
        Read(sandbox.write(f"earlier/{n}.py", "".join(_line(n, line) for line in range(1500))))
        for n in range(files)
    ]
    return [reads[first : first + _FILES_IN_AN_ANSWER] for first in range(0, files, _FILES_IN_AN_ANSWER)]


def _line(file: int, line: int) -> str:
    return f"    value_{file:02}_{line:04} = compute('stage', limit={line:04})\n"


def _curl_hook(sandbox: Sandbox) -> dict[str, str]:
    socket = shlex.quote(start_empty_handler(sandbox))
    options = f"-q --silent --fail --header Expect: --data-binary @- --unix-socket {socket}"
    return {"type": "command", "command": f"curl {options} http://empty/"}
