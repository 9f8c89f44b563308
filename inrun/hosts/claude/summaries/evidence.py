"""Whether agent summaries are off in one Claude Code process. Its environment alone proves nothing."""

from msgspec import DecodeError, Struct, json

from inrun.hosts.claude import processes
from inrun.hosts.claude.summaries import SWITCH, loads_preload, obeys_switch
from inrun.hosts.executables import parse_version
from inrun.hosts.running import SummaryEvidence
from inrun.settings import Folders
from inrun.trace.process import HostProcess

# A runtime's idea of its start and the system's differ a little.
_SAME_START_SECONDS = 5


class _Marker(Struct):
    started: float
    mode: str


def summaries_in(process: HostProcess, version_text: str | None, folders: Folders) -> SummaryEvidence:
    marker = _marker_of(process, folders)
    if marker and marker.mode != "pass":
        return SummaryEvidence("off", "the preload left its marker")
    version = parse_version(version_text or "")
    if version is None:
        return SummaryEvidence("unknown", "its version is unknown", "Run `inrun verify`.")
    if obeys_switch(version):
        return _by_the_switch(process, ignores_preload=not loads_preload(version))
    in_daemon = processes.role_of(process.arguments) in ("daemon", "pty host", "spare")
    restart = "run `claude daemon stop --any`" if in_daemon else "restart it"
    if marker:
        return SummaryEvidence("on", "the preload only logs", f"Unset CC_AGENT_SUMMARY_MODE and {restart}.")
    fix = f"Run `inrun setup` if you have not, then {restart} from a new shell."
    if _names_a_preload(process):
        return SummaryEvidence("unknown", "BUN_OPTIONS names a preload, but there is no marker", fix)
    return SummaryEvidence("on", "started without the preload", fix)


def _by_the_switch(process: HostProcess, ignores_preload: bool) -> SummaryEvidence:
    fix = "Run `inrun setup`; it reaches running sessions."
    if processes.has_other_settings(process):
        return SummaryEvidence("unknown", "its flags choose other settings", f"Set {SWITCH}=1 in those.")
    if setting := processes.switch_in_settings(process):
        is_on, file = setting
        if is_on:
            return SummaryEvidence("off", f"the switch is set in {file}")
        return SummaryEvidence("on", f"the switch is turned off in {file}", f"Set {SWITCH} to 1 there.")
    if processes.is_on(process.environment.get(SWITCH)):
        return SummaryEvidence("unknown", "the switch is only in its environment", fix)
    if processes.role_of(process.arguments) in ("pty host", "spare"):
        return SummaryEvidence("unknown", "no switch in the settings, and it would not show a shell's", fix)
    ignored = "; this version ignores BUN_OPTIONS" if ignores_preload and _names_a_preload(process) else ""
    return SummaryEvidence("on", f"the switch is not set{ignored}", fix)


def _names_a_preload(process: HostProcess) -> bool:
    return "--preload" in process.environment.get("BUN_OPTIONS", "")


def _marker_of(process: HostProcess, folders: Folders) -> _Marker | None:
    try:
        marker = json.decode((folders.markers / f"{process.pid}.json").read_bytes(), type=_Marker)
    except (OSError, DecodeError):
        return None
    return marker if abs(marker.started - process.started) < _SAME_START_SECONDS else None
