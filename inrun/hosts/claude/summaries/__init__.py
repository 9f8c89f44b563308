"""Which versions of Claude Code obey which way of turning agent summaries off."""

from inrun.hosts.executables import Version

SWITCH = "CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES"


_FIRST_WITH_SWITCH = (2, 1, 318)
_LAST_WITH_PRELOAD = (2, 1, 337)


def obeys_switch(version: Version) -> bool:
    return version >= _FIRST_WITH_SWITCH


def loads_preload(version: Version) -> bool:
    """Later versions ignore it silently, and still show BUN_OPTIONS in every process."""
    return version <= _LAST_WITH_PRELOAD
