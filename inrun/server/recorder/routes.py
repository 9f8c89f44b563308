"""The API's routes. The server has checked the caller. Work runs in threads, so none waits for another."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import json

from inrun.advice.rules import advice_json
from inrun.advice.suggest import suggest
from inrun.errors import InrunError
from inrun.server.recorder import parameters
from inrun.server.recorder.library import Library
from inrun.server.recorder.listed import Listed
from inrun.server.recorder.long_text import read_texts
from inrun.server.recorder.overview import Overview
from inrun.server.recorder.scores import Scores
from inrun.server.recorder.session_cache import SessionCache
from inrun.server.recorder.session_list import PARAMETERS, SessionList
from inrun.server.recorder.stream import Stream
from inrun.server.tcp.bodies import LARGEST_BODY_BYTES, read_body
from inrun.server.tcp.refusals import RefusedError, errors_as_json
from inrun.server.view import Json, View
from inrun.settings import Folders, Options

log = logging.getLogger(__name__)

_THREADS = 32


def recorder_app(folders: Folders, options: Options) -> web.Application:
    api = _Api(folders, options)
    app = web.Application(client_max_size=LARGEST_BODY_BYTES, middlewares=[errors_as_json])
    app.on_startup.append(api.start)
    app.cleanup_ctx.append(api.overview.keep_the_total_fresh)
    app.add_routes(
        [
            web.get("/ping", _in_a_thread(lambda _: {})),
            web.get("/sessions", _in_a_thread(api.sessions.page, *PARAMETERS)),
            web.get("/overview", _in_a_thread(api.overview.status)),
            web.get("/period", _in_a_thread(api.overview.period, "since")),
            web.get("/running", _in_a_thread(api.overview.running)),
            web.get("/events", _in_a_thread(api.events, "session", "seq", "limit", "cursor")),
            web.get("/snapshot", _in_a_thread(api.snapshot, "session", "seq", "limit")),
            web.get("/graph", api.panel(View.graph)),
            web.get("/efficiency", api.panel(View.efficiency)),
            web.get("/audit", api.panel(View.audit)),
            web.get("/handoff", api.panel(View.handoff)),
            web.get("/text", _in_a_thread(api.text, "session", "event")),
            web.post("/suggest", api.panel(api.advice)),
            web.post("/events", api.post),
            web.get("/stream", api.stream),
        ]
    )
    return app


def _in_a_thread(answer: Callable[[web.Request], Json], *known: str) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        parameters.refuse_others(request, *known)
        body = await asyncio.to_thread(lambda: json.encode(answer(request)))
        return web.Response(body=body, content_type="application/json")

    return handle


class _Api:
    def __init__(self, folders: Folders, options: Options) -> None:
        self._options = options
        self._library = Library(folders)
        self._recordings = SessionCache(folders)
        self.sessions = SessionList(self._library, Scores(folders, self._recordings))
        self.overview = Overview(folders, self._library)

    async def start(self, app: web.Application) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        self._library.start()

    def events(self, request: web.Request) -> Json:
        limit, cursor = parameters.limit(request), parameters.number(request, "cursor")
        return self._view(request).page(limit, cursor or 0)

    def snapshot(self, request: web.Request) -> Json:
        limit = parameters.limit(request)
        return self._view(request).snapshot(limit)

    def text(self, request: web.Request) -> Json:
        listed = self._library.find(request.query.get("session"))
        return read_texts(listed, self._recordings.of(listed), request.query.get("event"))

    def panel(self, of: Callable[[View], Json]) -> Handler:
        return _in_a_thread(lambda request: of(self._view(request)), "session", "seq")

    def advice(self, view: View) -> Json:
        notices: list[str] = []

        def tell(notice: str) -> None:
            log.info("%s", notice)
            notices.append(notice)

        advice = advice_json(suggest(view.score(), self._options, tell))
        return {"session": view.session.id, "seq": len(view.events), "advice": advice, "notices": notices}

    async def post(self, request: web.Request) -> web.Response:
        parameters.refuse_others(request)
        return web.json_response(await asyncio.to_thread(self._library.post, await read_body(request)))

    async def stream(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        sending = asyncio.create_task(self._send(request, socket))
        try:
            async for _ in socket:
                pass
        finally:
            sending.cancel()
        return socket

    async def _send(self, request: web.Request, socket: web.WebSocketResponse) -> None:
        """A browser cannot read a refused handshake, so a failure is a message."""
        try:
            parameters.refuse_others(request, "session", "after", "limit", "drafts")
            after, limit = parameters.number(request, "after") or 0, parameters.limit(request)
            found = await asyncio.to_thread(self._library.find, request.query.get("session"))

            def listed() -> Listed:
                if current := self._library.current(found.id):
                    return current
                raise RefusedError(HTTPStatus.FORBIDDEN, "The project has opted out.")

            drafts = bool(parameters.number(request, "drafts", most=1))
            await Stream(socket, self._recordings.of(found), listed, drafts=drafts).run(after, limit)
        except ConnectionError:
            return
        except (RefusedError, InrunError) as error:
            cause = str(error)
        except Exception as error:
            log.exception("/stream failed")
            cause = f"{type(error).__name__}; see inrun's log."
        await socket.send_bytes(json.encode({"type": "error", "error": cause}))
        await socket.close()

    def _view(self, request: web.Request) -> View:
        seq = parameters.number(request, "seq")
        listed = self._library.find(request.query.get("session"))
        return self._recordings.of(listed).view(listed, seq)
