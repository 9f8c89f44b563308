"""What Claude Code bills for a model, found by reporting tokens of one kind at a time in a scratch home."""

import json
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from inrun.hosts.claude import HOST, NAME
from inrun.hosts.executables import fingerprint
from inrun.hosts.fields import field
from inrun.prices import Price
from inrun.prices.names import claude_name, regional_factor
from inrun.prices.price import PerMillion

if TYPE_CHECKING:
    from inrun.hosts.claude.runner import ClaudeCode

STARTS_THE_HOST = True
_TOKENS = 10_000
_SECONDS_FOR_A_RUN = 30


def edition(project: str) -> str:
    binary = HOST.binary()
    return fingerprint(binary) if binary else ""


def price(model: str, provider: str, project: str) -> Price | None:
    name, binary = claude_name(model), HOST.binary()
    if not name or not binary or provider not in ("anthropic", ""):
        return None
    from inrun.hosts.claude.runner import ClaudeCode
    from inrun.probe import Sandbox, ScriptedModel

    with Sandbox() as sandbox, ScriptedModel() as scripted:
        if node := shutil.which("node"):
            sandbox.put_on_path(Path(node))
        host, rates = ClaudeCode(binary, sandbox, scripted, model_id=name), []
        for kind in ("uncached", "output", "cache_read", "cache_write", "cache_write_1h"):
            if (rate := _per_million(host, name, kind)) is None:
                return None
            rates.append(rate)
    return PerMillion(*rates).per_token(name, NAME).times(regional_factor(model))


def _per_million(host: "ClaudeCode", name: str, kind: str) -> float | None:
    from inrun.probe import Reply
    from inrun.probe.billing import Usage

    script = host.model.script(Reply("Done.", claimed_usage=Usage(**{kind: _TOKENS})))
    lines = host.run(script, timeout=_SECONDS_FOR_A_RUN).process.stdout.split("\n")
    results = [json.loads(line) for line in lines if line.startswith("{")]
    billed = field(field(results[-1] if results else None, "modelUsage"), name)
    usd = field(billed, "costUSD")
    # A model that it does not know is billed as its default one, and marked so.
    if not isinstance(usd, int | float) or field(billed, "costBasis") in (None, "unknown"):
        return None
    return round(usd / _TOKENS * 1_000_000, 6)
