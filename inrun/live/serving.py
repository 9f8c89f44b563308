"""What the server gives to each host's routes."""

from dataclasses import dataclass

from inrun.live.backlog import Backlog
from inrun.live.backoff import Backoff
from inrun.live.deferrals import Deferrals
from inrun.live.keep_warm import KeepWarm
from inrun.live.passed import PassedThrough
from inrun.settings import Folders, Options
from inrun.store import Store


@dataclass(frozen=True)
class Serving:
    folders: Folders
    options: Options
    store: Store
    passed: PassedThrough
    backlog: Backlog
    backoff: Backoff
    deferrals: Deferrals
    keep_warm: KeepWarm
