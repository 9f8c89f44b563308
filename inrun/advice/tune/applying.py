"""Writes a proposal into the hosts' settings, and takes it back."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inrun.advice.tune.extras import Extra
from inrun.advice.tune.proposal import HostProposal, Proposal
from inrun.advice.tune.record import Written, not_taken_back, record, record_the_end
from inrun.advice.tune.suggestions import Suggestion
from inrun.advice.tune.trials import Choice
from inrun.edits import Editor, ListItem, Outcome, Setting, TomlSetting
from inrun.edits.journal import Journal
from inrun.errors import InrunError
from inrun.hosts.tuning import FEATURE
from inrun.install.leftovers import doubtful_settings
from inrun.redact import redact
from inrun.settings import Folders
from inrun.trace.extras import kind_of, name_of

_Changes = Sequence[Setting | ListItem]


@dataclass
class Applied:
    """`by_hand` says of each change that could not be made why, and what to add."""

    diffs: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    by_hand: list[str] = field(default_factory=list)


def apply(folders: Folders, proposal: Proposal, turn_off: Sequence[str], only: Sequence[str] = ()) -> Applied:
    """The suggestions that `only` names, or else the windows and lifetimes; and the extras to `turn_off`."""
    editor, applied = Editor(folders.journal), Applied()
    hosts = {each.host.tuning.name: each for each in proposal.hosts}
    writable = []
    for wanted in list(_wanted(proposal, turn_off, only)):
        if obstacle := _obstacle_to(editor, wanted.changes):
            applied.by_hand.append(f"{obstacle} {_by_hand(wanted.changes)}")
        else:
            writable.append(wanted)
    if everything := [change for each in writable for change in each.changes]:
        applied.diffs = [redact(preview.diff()) for preview in editor.plan(FEATURE, everything)]
        applied.files = editor.apply(FEATURE, everything)
        pinged = {name for name, each in hosts.items() if each.trials.served.pings}
        record(folders, [as_written(each, hosts[each.host].trials.now) for each in writable], pinged)
    return applied


def as_written(suggestion: Suggestion, now: Choice, by_setup: bool = False) -> Written:
    changes, choice = suggestion.changes, suggestion.choice
    before = Choice(
        {scope: now.windows[scope] for scope in choice.windows},
        {scope: now.lifetimes[scope] for scope in choice.lifetimes},
        warming=None if choice.warming is None else now.warming or False,
        output_limit=choice.output_limit and now.output_limit,
    )
    return Written(
        suggestion.host,
        suggestion.kind,
        suggestion.setting,
        str(changes[0].path),
        [change.slot for change in changes],
        before.as_dials(),
        choice.as_dials(),
        suggestion.saving.low_pct,
        time.time(),
        by_setup,
    )


def revert(folders: Folders) -> list[Outcome]:
    """With no journal at all, it can only list what may be its own."""
    if not Journal.path_in(folders.journal).exists():
        return doubtful_settings()
    outcomes = Editor(folders.journal).undo(FEATURE)
    standing = not_taken_back(folders)
    record_the_end(folders, lambda each: each not in standing)
    return outcomes


def _wanted(proposal: Proposal, turn_off: Sequence[str], only: Sequence[str]) -> Iterator[Suggestion]:
    hosts = {each.host.tuning.name: each for each in proposal.hosts if each.host.version}
    suggested = set[str]().union(*map(_names_of, proposal.suggestions))
    extras = [name for name in only if name not in suggested and _extras_called(name, hosts)]
    yield from (each for each in _chosen(proposal.suggestions, only, extras) if each.host in hosts)
    for name in dict.fromkeys([*turn_off, *extras]):
        if not (named := _extras_called(name, hosts)):
            raise InrunError(f"Nothing called {name!r} can be turned off. `inrun tune` lists what can.")
        if len(named) > 1:
            choices = " or ".join(f"{host}:{extra.name}" for host, extra in named)
            raise InrunError(f"{name!r} could be {choices}. Name one of them.")
        ((host, extra),) = named
        if all(entry.project in extra.kept_on for entry in hosts[host].entries):
            files = ", ".join(sorted(set(extra.kept_on.values())))
            raise InrunError(
                f"Turning off {name!r} in your settings would have no effect: {files} keeps it on."
            )
        choice = Choice(off=[extra])
        saving = hosts[host].trials.saving(choice)
        yield Suggestion(
            host, kind_of(extra.name), extra.name, "on", "off", saving, "", choice, [extra.switch]
        )


def _extras_called(name: str, hosts: Mapping[str, HostProposal]) -> list[tuple[str, Extra]]:
    return [
        (host, extra)
        for host, each in hosts.items()
        for extra in each.extras
        if {name, f"{host}:{name}"} & {f"{host}:{extra.name}", f"{host}:{name_of(extra.name)}"}
    ]


def _names_of(each: Suggestion) -> set[str]:
    """Its setting or its kind, with or without its host before it."""
    return {start + name for start in ("", f"{each.host}:") for name in (each.setting, each.kind)}


def _chosen(
    suggestions: Sequence[Suggestion], only: Sequence[str], extras: Sequence[str]
) -> list[Suggestion]:
    for name in only:
        if name not in extras and not any(name in _names_of(each) for each in suggestions):
            suggested = ", ".join(dict.fromkeys(each.setting for each in suggestions)) or "nothing"
            raise InrunError(
                f"--only {name!r} names no suggestion, so nothing was written. Suggested: {suggested}."
            )
    return [s for s in suggestions if (_names_of(s).intersection(only) if only else not s.needs_naming)]


def _obstacle_to(editor: Editor, changes: _Changes) -> str | None:
    try:
        if editor.plan(FEATURE, changes):
            return None
    except InrunError as error:
        return str(error)
    # The editor takes a like rule of the user's for the one to add.
    return f"{changes[0].path} has such a rule already, but another one wins. Move it to the end."


def _by_hand(changes: _Changes) -> str:
    if lines := [change.as_line() for change in changes if isinstance(change, TomlSetting)]:
        return f"Or set this by hand: {'; '.join(lines)}"
    addition: dict[str, Any] = {}
    for change in changes:
        inner = addition
        for key in change.keys[:-1]:
            inner = inner.setdefault(key, {})
        inner[change.keys[-1]] = [change.item] if isinstance(change, ListItem) else change.value
    return f"Or merge this in by hand: {json.dumps(addition)}"
