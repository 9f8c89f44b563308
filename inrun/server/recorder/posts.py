"""Takes posted events in, and lists their sessions."""

import threading
from contextlib import closing
from http import HTTPStatus

from msgspec import DecodeError, json, structs

from inrun.analysis.timeline import in_order
from inrun.analysis.timeline.events import PROMPT_CHARS, TARGET_CHARS
from inrun.analysis.timeline.excerpts import both_ends, excerpt
from inrun.history import PriceList
from inrun.hosts.decoding import decode_as
from inrun.limits import DELEGATION_DEPTH
from inrun.posted.depth import agent_too_deep
from inrun.posted.history import Names, read_session
from inrun.posted.schema import Post, Posted, PostedCall, PostedFailure, PostedPrompt, PostedRequest
from inrun.redact import redact
from inrun.server.recorder.listed import Listed
from inrun.server.tcp.refusals import RefusedError
from inrun.server.view import Json, View
from inrun.settings import Folders
from inrun.settings.opt_out import opted_out_by
from inrun.store.recordings import FullError, PostedSession, Recordings
from inrun.trace import Session

_EVENT = json.Decoder(Posted)


def parse(body: bytes) -> Post:
    try:
        post = decode_as(Post, body)
    except DecodeError as error:
        raise RefusedError(HTTPStatus.BAD_REQUEST, redact(f"Bad events: {error}.")) from error
    names = {"session": post.session, "host": post.host}
    for number, event in enumerate(post.events):
        for field in ("id", "agent", "child"):
            names[f"events[{number}].{field}"] = getattr(event, field, None) or ""
    # Redacted, two ids could become one.
    if where := next((where for where, name in names.items() if excerpt(name) != name), None):
        raise RefusedError(HTTPStatus.BAD_REQUEST, f"Bad events: an id looks like a secret - at `$.{where}`.")
    return post


class Posts:
    def __init__(self, folders: Folders) -> None:
        self._path = folders.recordings
        self._listed: dict[PostedSession, Listed] = {}
        self._lock = threading.Lock()

    def add(self, post: Post) -> Json:
        events = {event.id: json.encode(_to_keep(event)) for event in post.events}
        with closing(Recordings(self._path)) as recordings:
            earlier = [each.project for each in recordings.posted_sessions() if each.id == post.session]
            for project in filter(None, [post.project, *earlier]):
                if reason := opted_out_by(project):
                    raise RefusedError(HTTPStatus.FORBIDDEN, f"The project has opted out: {reason}.")
            _refuse_too_deep(post, recordings)
            session = PostedSession(post.session, post.host, redact(post.project))
            try:
                added, updated = recordings.post(session, list(events.items()))
            except FullError as error:
                raise RefusedError(HTTPStatus.INSUFFICIENT_STORAGE, str(error)) from error
        unchanged = len(post.events) - added - updated
        return {"session": post.session, "added": added, "updated": updated, "unchanged": unchanged}

    def listing(self) -> list[Listed]:
        with self._lock:
            with closing(Recordings(self._path)) as recordings:
                sessions = recordings.posted_sessions()
            self._listed = {each: self._listed.get(each) or self._list(each) for each in sessions}
            return [
                each for each in self._listed.values() if not (each.project and opted_out_by(each.project))
            ]

    def _list(self, posted: PostedSession) -> Listed:
        def load() -> tuple[Session, Names]:
            with closing(Recordings(self._path)) as recordings:
                events = map(_EVENT.decode, recordings.posted(posted.id))
            return read_session(posted.id, posted.host, posted.project, events)

        session, names = load()
        row = View(session, in_order(session, names), {}, PriceList()).row()
        return Listed(posted.id, posted.project, row, str(posted.revision), lambda: posted.revision, load)


def _refuse_too_deep(post: Post, recordings: Recordings) -> None:
    """A chain can come in any number of posts."""
    if not any(isinstance(event, PostedCall) and event.child for event in post.events):
        return
    earlier = map(_EVENT.decode, recordings.posted(post.session))
    if agent := agent_too_deep({event.id: event for event in (*earlier, *post.events)}.values()):
        cause = f"Bad events: the `child` {agent} is more than {DELEGATION_DEPTH} delegations deep."
        raise RefusedError(HTTPStatus.BAD_REQUEST, cause)


def _to_keep(event: Posted) -> Posted:
    match event:
        case PostedPrompt():
            return structs.replace(event, text=excerpt(event.text, PROMPT_CHARS))
        case PostedRequest():
            model, provider, text = map(excerpt, (event.model, event.provider, event.text))
            return structs.replace(event, model=model, provider=provider, text=text)
        case PostedFailure():
            return structs.replace(event, text=excerpt(event.text))
        case PostedCall():
            return structs.replace(
                event,
                tool=excerpt(event.tool),
                target=excerpt(event.target, TARGET_CHARS),
                # A test runner gives its verdict last.
                result=(both_ends if event.kind == "command" else excerpt)(event.result),
                chars=len(event.result) if event.chars is None else event.chars,
                paths=[excerpt(path, TARGET_CHARS) for path in event.paths],
            )
    return event
