"""Proves on a real host that the hooks which the user has deployed fold a re-read."""

import os
from itertools import pairwise

from inrun.errors import InrunError
from inrun.fold import label_of_note
from inrun.hosts.checks import Check, Findings, State
from inrun.hosts.deployed import DISABLE, DeployedHooks, UnmovableError
from inrun.hosts.protocol import Host, InstalledHost
from inrun.probe import Edit, Prompt, Read, ScriptedModel, Wait
from inrun.probe.scratch import scratch_sandbox
from inrun.proof.hosts import find_host
from inrun.proof.server import folders_in, serving
from inrun.proof.trial import Progress, play

_FILE = "limits.py"
_TEXT = "".join(f"LIMIT_{number} = {number}  # the limit of stage {number}\n" for number in range(1, 201))
_OLD, _NEW = "LIMIT_100 = 100", "LIMIT_100 = 500"
# An instant model gets ahead of Claude Code's transcript, and inrun then rightly sends a re-read whole.
_THINKING_SECONDS = 0.3


def check_folding(hooks: DeployedHooks, progress: Progress) -> Findings:
    kind = hooks.kind
    if not hooks.is_installed():
        fix = f"If you want re-reads folded on {kind.title}, run `inrun setup`."
        return Findings([Check(kind.name, "fold", State.SKIP, "inrun's hooks are not installed.", fix)])
    host = None
    try:
        host = find_host(kind)
        if host is None:
            evidence = f"The hooks are installed, but {kind.title} was not found."
            fix = "If you use it, put its folder on PATH."
            return Findings([Check(kind.name, "fold", State.SKIP, evidence, fix)])
        if warning := kind.untried(host.version):
            # Not run: nobody knows what it would start and leave behind.
            untried = Check(kind.name, "version", State.WARN, warning)
            return Findings(
                [hooks.check_files(), untried, *_cannot_tell(kind, f"Not run on {host}.", "")], host
            )
        progress(f"{host}: reading a file twice with a copy of your hooks...")
        observed = _judge(host, _run(host, hooks), hooks)
    except UnmovableError as reason:
        observed = _cannot_tell(kind, f"Not run, as {reason}.", hooks.remedy())
    except InrunError as failure:
        fix = f"See whether `{kind.command}` works with an empty home folder."
        observed = _cannot_tell(kind, str(failure), fix)
    # The run is in a scratch project, so it cannot show this.
    if off := hooks.off_here():
        observed.insert(0, Check(kind.name, "enabled", State.FAIL, f"{off.evidence}.", off.fix))
    return Findings([hooks.check_files(), *observed], host)


def _run(host: InstalledHost, hooks: DeployedHooks) -> list[Prompt]:
    """What the model saw in each turn. The server is a scratch one, so the user's store gains nothing."""
    with scratch_sandbox() as sandbox, ScriptedModel() as model:
        sandbox.write(_FILE, _TEXT)
        runner = host.kind.runner(host.binary, sandbox, model)
        if DISABLE in os.environ:
            runner.env[DISABLE] = os.environ[DISABLE]
        with serving(sandbox, "--optimize", "--host", host.kind.name):
            hooks.copy_into(sandbox, folders_in(sandbox))
            # With an edit between, since some versions answer an identical repeat by themselves.
            play(
                runner, [Read(_FILE), Edit(_FILE, _OLD, _NEW), Wait(_THINKING_SECONDS), Read(_FILE), "Done."]
            )
        return [request.prompt for request in model.requests_of("turn")]


def _judge(host: InstalledHost, turns: list[Prompt], hooks: DeployedHooks) -> list[Check]:
    remedy, at_work = hooks.remedy(), hooks.author_of(turns[-1].results[-1])
    return [_fold(host, turns[-1], remedy, at_work), _prefix(host, turns, remedy)]


def _cannot_tell(kind: Host, evidence: str, fix: str) -> list[Check]:
    return [
        Check(kind.name, "fold", State.UNKNOWN, evidence, fix),
        Check(kind.name, "prefix", State.UNKNOWN, "It needs the same run as `fold`."),
    ]


def _fold(host: InstalledHost, last: Prompt, remedy: str, at_work: str = "") -> Check:
    read, reread = last.results[0], last.results[-1]
    if len(reread) > len(read) / 2:
        fault = "the re-read was sent whole"
    elif not label_of_note(last.text):
        fault = "the re-read was shortened without a note"
    elif _NEW not in reread:
        fault = "the folded re-read lacks the line that changed"
    else:
        fault = ""
    details = {
        "version": host.version,
        "binary": str(host.binary),
        "read_chars": len(read),
        "reread_chars": len(reread),
    }
    if fault:
        return Check(host.kind.name, "fold", State.FAIL, f"On {host}, {fault}.", remedy, details)
    evidence = f"On {host}, a re-read was sent as {len(reread):,} characters in place of {len(read):,}."
    if at_work:
        evidence, details["at_work"] = f"{evidence} inrun's {at_work} did that.", at_work
    return Check(host.kind.name, "fold", State.PASS, evidence, "", details)


def _prefix(host: InstalledHost, turns: list[Prompt], remedy: str) -> Check:
    for number, (earlier, later) in enumerate(pairwise(turns), 1):
        if not earlier.is_prefix_of(later):
            evidence = f"Request {number + 1} changed what request {number} sent, which voids the cache."
            return Check(host.kind.name, "prefix", State.FAIL, evidence, remedy)
    evidence = f"Each of {len(turns)} requests starts with the one before, so the cache holds."
    return Check(host.kind.name, "prefix", State.PASS, evidence)
