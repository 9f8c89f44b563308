"""What is left of inrun once the journal is undone: synced from another machine, or from a lost journal."""

import json
from contextlib import suppress

from inrun.edits import Outcome, unrecorded
from inrun.errors import InrunError
from inrun.hosts import all_hosts
from inrun.hosts.deployed import server_paths_file
from inrun.install import completion, service, shells
from inrun.settings import Folders


def remove_leftovers(folders: Folders) -> list[Outcome]:
    """Only what is recognisably inrun's. Not memory blocks: one in a project may be a colleague's."""
    outcomes = shells.remove_unrecorded_blocks(shells.PATH_BLOCK, shells.folder_in)
    outcomes += completion.remove_unrecorded(folders) + service.remove_unrecorded()
    for host in all_hosts():
        outcomes += host.telemetry().turn_off(folders) if host.telemetry else []
        outcomes += host.hooks(folders).remove_unrecorded() if host.hooks else []
        outcomes += host.summaries().remove_unrecorded(folders) if host.summaries else []
    return list(dict.fromkeys(outcomes + unrecorded.remove_files([server_paths_file(folders)])))


def doubtful_settings() -> list[Outcome]:
    """Those that inrun writes on request. With no record of that, they may be the user's own."""
    outcomes = []
    for host in all_hosts():
        with suppress(InrunError):
            for setting in host.doubtful_settings():
                what = f"{'.'.join(setting.keys)} = {json.dumps(setting.value, ensure_ascii=False)}"
                outcomes.append(Outcome(setting.path, "kept", f"{what}, which may be yours or inrun's"))
    return outcomes
