"""`inrun`, with no command."""

from inrun.cli.attention import expects_a_server
from inrun.cli.output import say
from inrun.cli.status import say_problems, status_report
from inrun.cli.total_text import say_total
from inrun.edits import Editor
from inrun.hosts import all_hosts
from inrun.hosts.tuning import FEATURE
from inrun.settings import Folders

_FIRST_STEPS = """\
inrun makes coding agents cheaper while they run. To begin:

  inrun setup   See what it would save on your own history, and turn that on
  inrun demo    See it work on your OpenCode or Claude Code. Needs no key

`inrun --help` lists every command; `inrun uninstall` undoes all it installed."""


def at_a_glance() -> None:
    folders = Folders.of_user()
    if not _is_set_up(folders):
        say(_FIRST_STEPS)
        return
    report = status_report()
    if not report["overall_error"]:
        say_total(report["overall"])
        say()
    say_problems(report["attention"])
    if not report["attention"]:
        say("Nothing needs your attention.\n")
    say("For more: `inrun savings`, `inrun status`, `inrun --help`.")


def _is_set_up(folders: Folders) -> bool:
    """In any way, also with `serve`, `service install`, `tune --apply` or `install-preload`."""
    if expects_a_server(folders) or folders.socket.is_socket():
        return True
    saving = {FEATURE, *(host.summaries().FEATURE for host in all_hosts() if host.summaries)}
    return bool(saving & Editor(folders.journal).features())
