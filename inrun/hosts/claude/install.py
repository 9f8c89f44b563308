"""Deploys the Claude Code mod, and the settings hooks that work where it does not run."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inrun.edits import Change, ListItem, Outcome, OwnedFile, disk, unrecorded
from inrun.errors import InrunError
from inrun.fold import label_of_note
from inrun.hosts.checks import Check, State
from inrun.hosts.claude import HOST, hook_entries
from inrun.hosts.claude.config import (
    config_folder,
    is_present,
    read_settings,
    settings_file,
    settings_in_force,
)
from inrun.hosts.claude.hooks import EVENTS, SCRIPT
from inrun.hosts.claude.hooks_off import ALL_HOOKS_OFF, hooks_off
from inrun.hosts.claude.mod.files import PLUGIN, ROUTES, is_switched_off, mod_files, mod_folder
from inrun.hosts.claude.other_hooks import OtherHooks
from inrun.hosts.deployed import (
    DISABLE,
    DeployedHooks,
    UnmovableError,
    following_the_home,
    hook_source,
    server_paths_file,
)
from inrun.hosts.running import HooksOff
from inrun.settings import Folders

if TYPE_CHECKING:
    from inrun.probe import Sandbox

Json = dict[str, Any]


_MOD, _SETTINGS_HOOKS = "mod", "settings hooks"
_SIGNATURE = "# inrun's Claude Code hook."
_PERL = "/usr/bin/perl"
# Past the script's own deadline, so that the host never has to end it.
_TIMEOUT_SECONDS = 10


def script_path(folders: Folders) -> Path:
    return folders.fixed / SCRIPT


class ClaudeHooks(DeployedHooks):
    kind = HOST
    feature = "claude-hooks"

    @property
    def file(self) -> Path:
        return script_path(self.folders)

    def wanted(self) -> list[Change]:
        # The script's own choice of client.
        uses_perl = sys.platform == "linux" and os.access(_PERL, os.X_OK)
        if not uses_perl and shutil.which("curl") is None:
            raise InrunError("Claude Code's hook needs curl. Install it, or pass --host opencode.")
        source = hook_source("claude-hook.sh").replace(
            "__INRUN_SOCKET__", shlex.quote(str(self.folders.socket))
        )
        hook = {"type": "command", "command": hook_entries.COMMAND, "timeout": _TIMEOUT_SECONDS}
        script = OwnedFile(self.file, source, signature=_SIGNATURE)
        wanted: list[Change] = [script, server_paths_file(self.folders), *mod_files()]
        for event, tools in EVENTS.items():
            entry = {"matcher": tools, "hooks": [hook]} if tools else {"hooks": [hook]}
            wanted.append(ListItem(settings_file(), ("hooks", event), entry, marker=SCRIPT))
        return wanted

    def install(self) -> list[Path]:
        changed = super().install()
        # Those that the journal did not know: synced from elsewhere, or in one group with the user's own.
        if unrecorded.rewrite(settings_file(), hook_entries.upgraded):
            changed.append(settings_file())
        return list(dict.fromkeys(changed))

    def remove_unrecorded(self) -> list[Outcome]:
        file = settings_file()
        outcomes = unrecorded.remove_part(file, self._without_own_entries)
        if SCRIPT in unrecorded.text_of(file) and not any(each.action == "failed" for each in outcomes):
            outcomes.append(Outcome(file, "kept", f"a hook that names {SCRIPT}, which you have changed"))
        # The manifest first, so that a host never loads a part of the mod.
        outcomes += unrecorded.remove_files(reversed(mod_files()), up_to=config_folder())
        scripts = dict.fromkeys([self.file, self.folders.data / SCRIPT])
        return outcomes + unrecorded.remove_files(
            unrecorded.signed_file(each, _SIGNATURE) for each in scripts
        )

    def _without_own_entries(self, text: str) -> str:
        # UTF-16 and UTF-32 read as letters between NULs.
        if SCRIPT in text.replace("\0", ""):
            disk.read_to_patch(settings_file())  # Names another encoding.
            read_settings()  # Names the fault of a damaged file.
        return hook_entries.without_own(text)

    def is_host_present(self) -> bool:
        return is_present()

    def is_installed(self) -> bool:
        with suppress(InrunError):
            if any(self._entries(read_settings()).values()):
                return True
        return super().is_installed()

    def check_files(self) -> Check:
        check = super().check_files()
        if check.state is not State.PASS:
            return check
        if hook_entries.upgraded(text := unrecorded.text_of(settings_file())) != text:
            evidence = f"inrun's entries in {settings_file()} are out of date."
            return replace(check, state=State.FAIL, evidence=evidence, fix=self._reinstall)
        # The installer leaves an entry alone once the user has edited it.
        entries = self._entries(read_settings())
        items = (change for change in self.wanted() if isinstance(change, ListItem))
        if edited := [item.keys[-1] for item in items if entries[item.keys[-1]] != [item.item]]:
            evidence = f"inrun's entry in {settings_file()} was edited for {', '.join(edited)}."
            return replace(check, state=State.WARN, evidence=evidence, fix=f"Delete it. {self._reinstall}")
        return replace(
            check,
            evidence=f"{mod_folder()}, {self.file} and its entries in {settings_file()} are current.",
        )

    def caller_of(self, route: str) -> str:
        return route and (_MOD if route.startswith(ROUTES) else _SETTINGS_HOOKS)

    def author_of(self, folded_read: str) -> str:
        # Settings hooks can only put their note beside the result.
        return _MOD if label_of_note(folded_read) else _SETTINGS_HOOKS

    def caveats(self) -> list[str]:
        return [hook.caveat for hook in OtherHooks(config_folder(), Path.cwd()).now() if hook.costs_folds]

    def off_here(self) -> HooksOff | None:
        return hooks_off(settings_in_force(Path.cwd(), settings_file()), Path.cwd())

    def remedy(self) -> str:
        with suppress(InrunError):
            if switches := _off_switches(read_settings()).keys() - {"enabledPlugins"}:
                name = ALL_HOOKS_OFF if ALL_HOOKS_OFF in switches else DISABLE
                return f"Remove {name} from {settings_file()}."
        return super().remedy()

    def copy_into(self, sandbox: "Sandbox", scratch: Folders) -> None:
        from inrun.probe.runner import merge_into_file

        script, socket = self._deployed_text(), shlex.quote(str(self.folders.socket))
        if socket not in script:
            raise UnmovableError(f"{self.file} does not name {socket}")
        sandbox.write(script_path(scratch), script.replace(socket, shlex.quote(str(scratch.socket))))
        try:
            settings = read_settings()
        except InrunError as fault:
            raise UnmovableError(f"{settings_file()} cannot be read") from fault
        self._copy_mod(sandbox)
        entries = self._entries(settings)
        for event, listed in entries.items():
            for hook in (hook for entry in listed for hook in entry["hooks"]):
                following_the_home(hook["command"], f"the {event} hook")
        merge_into_file(sandbox.home / ".claude/settings.json", {"hooks": entries}, _off_switches(settings))

    def _copy_mod(self, sandbox: "Sandbox") -> None:
        for file in mod_files():
            copy = mod_folder(sandbox.home / ".claude") / file.path.relative_to(mod_folder())
            copy.unlink(missing_ok=True)
            with suppress(OSError):
                text = file.path.read_text(encoding="utf-8", errors="replace")
                finds_server = self.folders.server_paths.name in file.content
                sandbox.write(copy, following_the_home(text, file.path) if finds_server else text)

    def _entries(self, settings: Json) -> dict[str, list[Json]]:
        """By event, and without the user's other hooks, which are not verify's to run."""
        listed = settings["hooks"] if isinstance(settings.get("hooks"), dict) else {}
        return {event: list(self._own_among(listed.get(event))) for event in EVENTS}

    def _own_among(self, entries: object) -> Iterator[Json]:
        for entry in _objects(entries):
            hooks = (hook for hook in _objects(entry.get("hooks")) if isinstance(hook.get("command"), str))
            if own := [hook for hook in hooks if self.file.name in hook["command"]]:
                yield {**entry, "hooks": own}


def _off_switches(settings: Json) -> Json:
    """The settings that keep hooks from working, and no more, since `env` may hold keys."""
    switches: Json = {ALL_HOOKS_OFF: True} if settings.get(ALL_HOOKS_OFF) is True else {}
    if isinstance(env := settings.get("env"), dict) and str(env.get(DISABLE)) == "1":
        switches["env"] = {DISABLE: "1"}
    if is_switched_off(settings):
        switches["enabledPlugins"] = {PLUGIN: False}
    return switches


def _objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
