"""Codex. It has no `hooks` or `folding`: its hooks cannot shorten what a script prints."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from inrun.hosts.protocol import Host

if TYPE_CHECKING:
    from inrun.hosts.running import Processes
    from inrun.hosts.sources import History
    from inrun.probe import Runner, Sandbox, ScriptedModel

NAME = "codex"


def _runner(binary: Path, sandbox: Sandbox, model: ScriptedModel) -> Runner:
    from inrun.hosts.codex.runner import Codex

    return Codex(binary, sandbox, model)


def _history() -> History:
    from inrun.hosts.codex.sources import Rollouts

    return Rollouts()


def _processes() -> Processes:
    from inrun.hosts.codex import processes

    return processes


def _memory_file(project: Path) -> Path:
    override = project / "AGENTS.override.md"
    return override if override.is_file() else project / "AGENTS.md"


HOST = Host(
    name=NAME,
    title="Codex",
    command="codex",
    usual_folder=".local/bin",
    install_command="npm install -g @openai/codex",
    runner=_runner,
    majors=(0,),
    folder_variable="CODEX_HOME",
    history=_history,
    processes=_processes,
    memory_file=_memory_file,
    memory_names=("AGENTS.md", "AGENTS.override.md"),
)
