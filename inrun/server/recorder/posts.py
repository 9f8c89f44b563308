"""Takes posted events in, and lists their sessions."""

import threading
from collections import deque
from collections.abc import Hashable, Iterable
from contextlib import closing
from http import HTTPStatus
from pathlib import Path
from weakref import WeakValueDictionary

from msgspec import DecodeError, json, structs

from inrun.analysis.timeline import in_order
from inrun.analysis.timeline.events import PROMPT_CHARS, TARGET_CHARS
from inrun.analysis.timeline.excerpts import both_ends, excerpt
from inrun.analysis.timeline.order import Names
from inrun.history import PriceList
from inrun.hosts.decoding import decode_as
from inrun.limits import DELEGATION_DEPTH
from inrun.posted.depth import agent_too_deep
from inrun.posted.history import PostedReader
from inrun.posted.schema import Post, Posted, PostedCall, PostedFailure, PostedPrompt, PostedRequest
from inrun.redact import redact
from inrun.server.recorder.listed import Listed, Watched
from inrun.server.tcp.refusals import RefusedError
from inrun.server.view import Json, row_of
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
        self._watches: WeakValueDictionary[str, _Watch] = WeakValueDictionary()
        # So that a watch gets posts in the order in which they were stored.
        self._posting = threading.Lock()

    def add(self, post: Post) -> Json:
        events = {event.id: json.encode(_to_keep(event)) for event in post.events}
        with self._posting, closing(Recordings(self._path)) as recordings:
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
            if (added or updated) and (watch := self._watches.get(post.session)):
                watch.take(events.values())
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
        def load() -> tuple[Session, Names | None]:
            return (self._watches.get(posted.id) or _Watch(self._path, posted)).read()

        def watch(_: Watched | None) -> Watched:
            return self._watches.setdefault(posted.id, _Watch(self._path, posted))

        session, names = load()
        row = row_of(session, in_order(session, names), PriceList(), posted.project)
        return Listed(posted.id, posted.project, row, str(posted.revision), watch, load)


class _Watch:
    """Reads the store once. Every later post comes through this process, which hands it over."""

    def __init__(self, path: Path, posted: PostedSession) -> None:
        self._path, self._posted = path, posted
        self._reader: PostedReader | None = None
        self._unread: deque[bytes] = deque()
        self._posts = 0
        self._lock = threading.Lock()

    def take(self, events: Iterable[bytes]) -> None:
        self._unread.extend(events)
        self._posts += 1

    def stamp(self) -> Hashable:
        return self._posts

    def read(self) -> tuple[Session, Names | None]:
        with self._lock:
            unread = [self._unread.popleft() for _ in range(len(self._unread))]
            reader, self._reader = self._reader, None
            if not (reader and all(map(reader.add, map(_EVENT.decode, unread)))):
                reader = PostedReader(self._posted.id, self._posted.host, self._posted.project)
                with closing(Recordings(self._path)) as recordings:
                    for event in recordings.posted(self._posted.id):
                        reader.add(_EVENT.decode(event))
            self._reader = reader
            return reader.session()

    def look_for_trims(self, session: Session) -> None:
        """inrun makes none in a harness that only posts."""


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
