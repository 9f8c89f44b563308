"""Codex. It has no `hooks` or `folding`: its hooks cannot shorten what a script prints."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from inrun.hosts.protocol import Host

if TYPE_CHECKING:
    from collections.abc import Callable

    from inrun.edits import Setting
    from inrun.hosts.executables import Version
    from inrun.hosts.running import Processes
    from inrun.hosts.sources import History
    from inrun.hosts.tuning import Tuning
    from inrun.probe import Runner, Sandbox, ScriptedModel
    from inrun.settings import Folders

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


def _tuning(version: Version | None) -> Tuning:
    from inrun.hosts.codex.tuning import CodexTuning

    return CodexTuning()


def _feature_sizes(folders: Folders, binary: Path, tell: Callable[[str], None] | None) -> dict[str, int]:
    from inrun.hosts.codex.measuring import feature_sizes

    return feature_sizes(folders, binary, tell)


def _settings_files() -> list[Path]:
    from inrun.hosts.codex.config import config_file

    return [config_file()]


def _doubtful_settings() -> list[Setting]:
    from inrun.hosts.codex.tuning import doubtful_settings

    return doubtful_settings()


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
    tuning=_tuning,
    feature_sizes=_feature_sizes,
    settings_files=_settings_files,
    doubtful_settings=_doubtful_settings,
    memory_file=_memory_file,
    memory_names=("AGENTS.md", "AGENTS.override.md"),
)
