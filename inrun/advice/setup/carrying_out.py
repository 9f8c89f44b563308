"""The changes that one level takes, and making them: all of them, with a running server, or none."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from inrun.advice.setup.forecast import Offer
from inrun.advice.setup.levels import (
    level_file,
    service_arguments,
    switches_in_force,
    switches_of,
    tuned_kinds,
    without_switches,
)
from inrun.advice.tune.applying import as_written
from inrun.advice.tune.record import not_taken_back, record, record_the_end, record_unchanged_on_failure
from inrun.advice.tune.suggestions import LOSSY_KINDS
from inrun.edits import Change, Editor, OwnedFile, Preview, Revision, TomlSetting
from inrun.errors import InrunError
from inrun.hosts import tuning
from inrun.hosts.protocol import Host
from inrun.install import service, shells
from inrun.install.service.manager import Manager
from inrun.probe.scratch import uninterrupted
from inrun.server_client import ask, stop_server
from inrun.settings import Folders, HostChoice
from inrun.settings.loading import VARIABLES, file_options, load_options

FEATURE = "setup"


@dataclass(frozen=True)
class Done:
    """`stopped` is the pid of a server that was started by hand, and that the service has replaced."""

    changed: list[Path]
    pid: int
    stopped: int | None


class Plan:
    """`choice` is the `host` setting to write. `path_line` is left for a shell that inrun cannot edit."""

    def __init__(
        self, folders: Folders, hosts: Sequence[Host], offer: Offer, choice: HostChoice | None = None
    ) -> None:
        self._folders, self._offer, self._editor = folders, offer, Editor(folders.journal)
        self.has_hooks = any(host.hooks for host in hosts)
        self._switches = switches_of(offer.level, offer.keep_warm)
        self.manager = service.manager_here()
        self._arguments = [
            each
            for each in without_switches(service_arguments())
            if not (choice and each.startswith("--host="))
        ]
        self.needs_wrapper = any(map(needs_wrapper, hosts))
        self.path_line: str | None = None
        standing = [each for each in not_taken_back(folders) if each.kind not in tuned_kinds(offer.level)]
        self.taken_back = [each for each in standing if each.by_setup] + offer.outworn
        self.lossy_but_tuned = [each for each in standing if not each.by_setup and each.kind in LOSSY_KINDS]
        hooks = [host.hooks(folders) for host in hosts if host.hooks]
        self._revisions = [
            *(Revision(each.feature, each.wanted()) for each in hooks),
            *self._summaries_off(hosts),
            self._tuned_settings(),
            Revision(
                FEATURE, [*self._own_settings(choice), OwnedFile(level_file(folders), f"{offer.level}\n")]
            ),
            Revision(service.FEATURE, service.changes(self.manager, folders, self._arguments)),
        ]

    def previews(self) -> list[Preview]:
        return self._editor.plan_all(self._revisions)

    def carry_out(self) -> Done:
        folders, offer = self._folders, self._offer
        self.previews()  # So that a file which cannot be changed disturbs no running server.
        running = ask(folders, "GET", "/status")
        with self._earlier_service_back_on_failure(running), record_unchanged_on_failure(folders):
            # First, so that a set-up which is killed leaves no setting that the next one cannot find.
            if written := [as_written(each, now, by_setup=True) for each, now in offer.settings]:
                record(folders, written, [each.host for each in written if offer.keep_warm])
            with self._editor.all_or_nothing(self._revisions) as changed, self._stopped_on_failure():
                stopped = running["pid"] if running and running["pid"] != self.manager.pid() else None
                service.install(self.manager, folders, self._arguments)
                if stopped:
                    stop_server(folders)
                elif changed or (running and switches_in_force(running) != self._switches):
                    self.manager.stop()
                # A server that is half started cannot be stopped, and would put the hooks back.
                with uninterrupted():
                    server = service.start(self.manager, folders)
        record_the_end(folders, lambda each: each in self.taken_back)
        return Done(changed, server["pid"], stopped)

    def _summaries_off(self, hosts: Sequence[Host]) -> Iterator[Revision]:
        for summaries in (host.summaries() for host in hosts if host.summaries):
            changes = summaries.changes(self._folders)
            if self.needs_wrapper:
                shell = shells.user_shell()
                try:
                    changes += shells.path_blocks(shell, self._folders.bin)
                except InrunError:
                    self.path_line = shells.path_line(shell, self._folders.bin)
            yield Revision(summaries.FEATURE, changes)

    def _tuned_settings(self) -> Revision:
        places = {(each.file, slot) for each in self.taken_back for slot in each.slots}
        return Revision(
            tuning.FEATURE,
            [change for suggestion, _ in self._offer.settings for change in suggestion.changes],
            [
                patch
                for patch in self._editor.patches(tuning.FEATURE)
                if (str(patch.path), patch.slot) in places
            ],
        )

    def _own_settings(self, choice: HostChoice | None) -> Iterator[Change]:
        """In the settings file, so that a server which is started by hand has the level too."""
        in_the_file, in_force = file_options(), load_options({})
        for name, value in (self._switches | ({"host": choice.value} if choice else {})).items():
            if os.environ.get(VARIABLES[name]) and getattr(in_force, name) != value:
                raise InrunError(f"{VARIABLES[name]} would override this set-up. Unset it, then try again.")
            if getattr(in_the_file, name) != value:
                yield TomlSetting(self._folders.settings, (name,), value)

    @contextmanager
    def _stopped_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(InrunError):
                self.manager.stop()
                self.manager.unregister()
            raise

    @contextmanager
    def _earlier_service_back_on_failure(self, running: service.Json | None) -> Iterator[None]:
        earlier, arguments = service.installed_manager(), service_arguments()
        was_running = bool(earlier and running and running["pid"] == earlier.pid())
        try:
            yield
        except BaseException:
            if earlier:
                with suppress(InrunError):
                    _bring_back(earlier, self._folders, arguments, was_running)
            raise


def needs_wrapper(host: Host) -> bool:
    """Whether only the preload turns its summaries off."""
    return bool(host.summaries and host.binary() and host.summaries().method_in_use().needs_preload)


def _bring_back(manager: Manager, folders: Folders, arguments: Sequence[str], was_running: bool) -> None:
    if manager.file.exists():
        manager.register()
    else:
        service.install(manager, folders, arguments)
    if was_running:
        service.start(manager, folders)
