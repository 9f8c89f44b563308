"""Skims an OpenCode session for its usage, leaving out the tool calls."""

import re
from collections.abc import Iterator

from inrun.hosts import fields
from inrun.hosts.opencode import NAME
from inrun.hosts.opencode.history import read_session, subagent_of
from inrun.hosts.opencode.stored import DELEGATING_TOOLS, Message, Part, StoredSession
from inrun.trace import MAIN, Prompt, Removal, Request, Usage
from inrun.trace.digest import Billed, Compaction, Digest, Run
from inrun.trace.extras import extra

# Folders outside git share the project `global`.
_REPOSITORY_ID = re.compile("[0-9a-f]{40,64}")


def skim(stored: StoredSession) -> Digest:
    info = stored.info
    session = read_session([StoredSession(info, [_without_calls(message) for message in stored.messages])])
    project = info.project if isinstance(info.project, str) else ""
    return Digest(
        NAME,
        session=info.id,
        parent=info.parent,
        subagent=info.parent is not None,
        project=info.directory,
        repository_id=project if _REPOSITORY_ID.fullmatch(project) else "",
        main_checkout=info.main_checkout if isinstance(info.main_checkout, str) else "",
        opened=info.time.created / 1000,
        started=session.started,
        ended=session.ended,
        first_prompt=next((prompt.text for prompt in session.each(Prompt) if prompt.typed), ""),
        title=session.title,
        delegates=any(part.tool in DELEGATING_TOOLS for message in stored.messages for part in message.parts),
        requests=[
            Billed(r.id, MAIN, r.at, r.model, r.provider, r.usage, r.side)
            for r in session.each(Request)
            if r.usage != Usage()
        ],
        compactions=[
            Compaction(MAIN, removal.at, removal.automatic)
            for removal in session.each(Removal)
            if removal.cause == "compaction"
        ],
        runs=list(_runs(stored)),
        bad_lines=stored.bad_rows,
        unknown=stored.unknown,
        used={name for message in stored.messages for part in message.parts for name in _used(part)},
    )


def _runs(stored: StoredSession) -> Iterator[Run]:
    """A request that broke off has no usage, so its calls go to the one before it."""
    billed = [message.info.request_id for message in stored.messages if message.info.tokens.usage != Usage()]
    request = billed[0] if billed else ""
    for message in stored.messages:
        if message.info.tokens.usage != Usage():
            request = message.info.request_id
        for part in message.parts:
            if part.tool in DELEGATING_TOOLS:
                yield Run(request, part.id or part.call, subagent_of(part))


def _used(part: Part) -> Iterator[str]:
    if part.tool:
        yield extra("tool", part.tool)
    if part.skill:
        yield extra("skill", part.skill)
    elif part.tool == "skill":
        arguments = fields.field(part.state, "input")
        yield extra("skill", fields.string(arguments, "name") or fields.string(arguments, "id"))
    elif part.tool == "execute":
        # A script calls an MCP tool as `server.tool`, where a direct call has `server_tool`.
        for call in fields.items(fields.field(part.state, "metadata"), "toolCalls"):
            yield extra("tool", fields.string(call, "tool").replace(".", "_"))


def _without_calls(message: Message) -> Message:
    return Message(message.info, [part for part in message.parts if part.type not in ("tool", "attachment")])
