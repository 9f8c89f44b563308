"""Claude Code."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from inrun.hosts.protocol import Folding, Host, Telemetry

if TYPE_CHECKING:
    from aiohttp import web

    from inrun.edits import ListItem, Setting
    from inrun.hosts.deployed import DeployedHooks
    from inrun.hosts.executables import Version
    from inrun.hosts.protocol import Copies, Pricing, Summaries, SummariesProof
    from inrun.hosts.running import Processes
    from inrun.hosts.sources import History
    from inrun.hosts.tuning import Tuning
    from inrun.live.serving import Serving
    from inrun.probe import Runner, Sandbox, ScriptedModel
    from inrun.settings import Folders

NAME = "claude-code"
# Transcripts do not say who served a request, so each is priced as the maker's.
PROVIDER = "anthropic"


def _runner(binary: Path, sandbox: Sandbox, model: ScriptedModel) -> Runner:
    from inrun.hosts.claude.runner import ClaudeCode

    return ClaudeCode(binary, sandbox, model)


def _history() -> History:
    from inrun.hosts.claude.sources import Transcripts

    return Transcripts()


def _folding(folders: Folders) -> Folding:
    from inrun.fold import FoldStyle
    from inrun.hosts.claude.calls import mod_can_shorten
    from inrun.hosts.claude.deferrable import DEFERRABLE
    from inrun.hosts.claude.mod.files import would_run

    if not would_run(folders):
        return Folding(FoldStyle.ENDS, records_cache_life=True)
    return Folding(
        FoldStyle.INLINE_TABBED,
        mod_can_shorten,
        trims_everything=True,
        records_cache_life=True,
        deferrable=DEFERRABLE,
        can_ping=True,
    )


def _hooks(folders: Folders) -> DeployedHooks:
    from inrun.hosts.claude.install import ClaudeHooks

    return ClaudeHooks(folders)


def _transport(app: web.Application, serving: Serving) -> None:
    from inrun.hosts.claude.live import routes as of_settings_hooks
    from inrun.hosts.claude.mod import routes as of_mod

    runs = of_settings_hooks.add_routes(app, serving)
    of_mod.add_routes(app, serving, runs.hand_over)


def _copies() -> Copies:
    from inrun.hosts.claude import copies

    return copies


def _processes() -> Processes:
    from inrun.hosts.claude import processes

    return processes


def _pricing() -> Pricing:
    from inrun.hosts.claude import pricing

    return pricing


def _memory_file(project: Path) -> Path:
    from inrun.hosts.claude.config import memory_file

    return memory_file(project)


def _tuning(version: Version | None) -> Tuning:
    from inrun.hosts.claude.tuning import ClaudeTuning

    return ClaudeTuning(version)


def _settings_files() -> list[Path]:
    from inrun.hosts.claude.config import settings_file

    return [settings_file()]


def _meaning_of_tuned(patch: Setting | ListItem) -> tuple[str, str] | None:
    from inrun.hosts.claude.tuned import meaning_of

    return meaning_of(patch)


def _doubtful_settings() -> list[Setting]:
    from inrun.hosts.claude.doubtful import doubtful_settings

    return doubtful_settings()


def _summaries() -> Summaries:
    from inrun.hosts.claude.summaries import preload

    return preload


def _summaries_proof() -> SummariesProof:
    from inrun.hosts.claude.summaries import proof

    return proof


def _telemetry() -> Telemetry:
    from inrun.hosts.claude import config, exporter, telemetry
    from inrun.hosts.claude.summaries.seen import summaries_seen

    return Telemetry(
        telemetry.ATTRIBUTES,
        telemetry.requests_in,
        telemetry.SUMMARY_SOURCE,
        summaries_seen,
        config.settings_file,
        exporter.turn_on,
        exporter.turn_off,
        exporter.exporting_port,
        exporter.exporting_token,
    )


HOST = Host(
    name=NAME,
    title="Claude Code",
    command="claude",
    usual_folder=".local/bin",
    install_command="npm install -g @anthropic-ai/claude-code",
    runner=_runner,
    majors=(2,),
    folder_variable="CLAUDE_CONFIG_DIR",
    history=_history,
    folding=_folding,
    hooks=_hooks,
    transport=_transport,
    copies=_copies,
    processes=_processes,
    pricing=_pricing,
    tuning=_tuning,
    meaning_of_tuned=_meaning_of_tuned,
    settings_files=_settings_files,
    doubtful_settings=_doubtful_settings,
    memory_file=_memory_file,
    memory_names=("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/AGENTS.md", ".claude/CLAUDE.md"),
    summaries=_summaries,
    summaries_proof=_summaries_proof,
    telemetry=_telemetry,
    switches=("--optimize", "--trim-all", "--defer-tools", "--keep-warm"),
)
