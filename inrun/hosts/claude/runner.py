"""Runs Claude Code against the scripted model."""

from collections.abc import Mapping
from pathlib import Path

from inrun.probe.model import ScriptedModel
from inrun.probe.prompt import Json
from inrun.probe.runner import DUMMY_KEY, Run, Runner, merge_into_file
from inrun.probe.sandbox import Process, Sandbox

_PERMISSIONS = {"defaultMode": "acceptEdits", "allow": ["Bash", "Read", "Edit", "Write", "Agent"]}


class ClaudeCode(Runner):
    def __init__(
        self,
        binary: Path,
        sandbox: Sandbox,
        model: ScriptedModel,
        *,
        model_id: str | None = None,
        settings: Json | None = None,
        env: Mapping[str, str] | None = None,
        on_a_plan: bool = False,
    ) -> None:
        """`on_a_plan`, the host reports the limits of `model.report_limit`, and caches for an hour."""
        offline = {
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_OAUTH_TOKEN" if on_a_plan else "ANTHROPIC_API_KEY": DUMMY_KEY,
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": sandbox.env["TMPDIR"],
        }
        if model_id:
            offline["ANTHROPIC_MODEL"] = model_id
        super().__init__(binary, sandbox, model, {**offline, **(env or {})})
        self.settings_file = sandbox.home / ".claude" / "settings.json"
        merge_into_file(self.settings_file, {"permissions": _PERMISSIONS}, settings or {})
        # The answers to the questions that the interactive client asks at its first start.
        first_start = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY]},
            "projects": {str(sandbox.project): {"hasTrustDialogAccepted": True}},
        }
        merge_into_file(sandbox.home / ".claude.json", first_start)

    def configure(self, settings: Json) -> None:
        merge_into_file(self.settings_file, settings)

    def _run_arguments(self, prompt: str, resume: str | None) -> list[str]:
        return ["-p", prompt, "--output-format", "json", *(["--resume", resume] if resume else [])]

    def _read_run(self, events: list[Json], process: Process) -> Run:
        outcome = events[-1] if events else {}
        return Run(outcome.get("session_id", ""), outcome.get("result", ""), process)
