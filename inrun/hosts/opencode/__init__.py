"""OpenCode."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from inrun.hosts.protocol import Folding, Host

if TYPE_CHECKING:
    from aiohttp import web

    from inrun.edits import ListItem, Setting
    from inrun.hosts.deployed import DeployedHooks
    from inrun.hosts.executables import Version
    from inrun.hosts.protocol import Copies, ModelService, Pricing
    from inrun.hosts.running import Processes
    from inrun.hosts.sources import History
    from inrun.hosts.tuning import Tuning
    from inrun.live.serving import Serving
    from inrun.probe import Runner, Sandbox, ScriptedModel
    from inrun.settings import Folders
    from inrun.store import Store

NAME = "opencode"


def _runner(binary: Path, sandbox: Sandbox, model: ScriptedModel) -> Runner:
    from inrun.hosts.opencode.runner import OpenCode

    return OpenCode(binary, sandbox, model)


def _history() -> History:
    from inrun.hosts.opencode.sources import OpenCodeHistory

    return OpenCodeHistory()


def _folding(folders: Folders) -> Folding:
    from inrun.fold import FoldStyle

    return Folding(FoldStyle.INLINE, trims_results=True, trims_everything=True, trims_thinking_of="claude")


def _hooks(folders: Folders) -> DeployedHooks:
    from inrun.hosts.opencode.install import OpenCodePlugin

    return OpenCodePlugin(folders)


def _transport(app: web.Application, serving: Serving) -> None:
    from inrun.hosts.opencode.live.routes import add_routes

    add_routes(app, serving)


def _copies() -> Copies:
    from inrun.hosts.opencode import copies

    return copies


def _processes() -> Processes:
    from inrun.hosts.opencode import processes

    return processes


def _pricing() -> Pricing:
    from inrun.hosts.opencode import pricing

    return pricing


def _memory_file(project: Path) -> Path:
    from inrun.hosts.opencode.config import memory_file

    return memory_file(project)


def _read_outbox(store: Store, folders: Folders) -> None:
    from inrun.hosts.opencode.live.reports import read_outbox

    read_outbox(store, folders.outbox)


def _tuning(version: Version | None) -> Tuning:
    from inrun.hosts.opencode.tuning import OpenCodeTuning
    from inrun.hosts.opencode.tuning_v2 import OpenCode2Tuning

    return OpenCodeTuning() if version and version[0] < 2 else OpenCode2Tuning()


def _mend_tuning(folders: Folders) -> list[str]:
    from inrun.hosts.opencode.cache_control import replace_cache_control

    return list(replace_cache_control(folders))


def _meaning_of_tuned(patch: Setting | ListItem) -> tuple[str, str] | None:
    from inrun.hosts.opencode.tuned import meaning_of

    return meaning_of(patch)


def _doubtful_settings() -> list[Setting]:
    from inrun.hosts.opencode.doubtful import doubtful_settings

    return doubtful_settings()


def _settings_files() -> list[Path]:
    from inrun.hosts.opencode.user_config import config_files

    return config_files()


def _free_models(binary: Path, seconds: float) -> ModelService:
    from inrun.hosts.opencode.free_models import FreeModels

    return FreeModels(str(binary), seconds)


HOST = Host(
    name=NAME,
    title="OpenCode",
    command="opencode",
    usual_folder=".opencode/bin",
    install_command="npm install -g @opencode/cli",
    runner=_runner,
    majors=(1, 2),
    history=_history,
    keeps_originals=True,
    folding=_folding,
    hooks=_hooks,
    transport=_transport,
    copies=_copies,
    processes=_processes,
    pricing=_pricing,
    tuning=_tuning,
    mend_tuning=_mend_tuning,
    meaning_of_tuned=_meaning_of_tuned,
    settings_files=_settings_files,
    doubtful_settings=_doubtful_settings,
    memory_file=_memory_file,
    memory_names=("AGENTS.md", "CLAUDE.md", "CONTEXT.md"),
    read_outbox=_read_outbox,
    free_models=_free_models,
    switches=("--optimize", "--trim-all"),
)
