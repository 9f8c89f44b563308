"""Reads an event's whole texts from the host's files. Nothing of them is kept."""

import threading
from http import HTTPStatus

from inrun.analysis.timeline import in_order
from inrun.analysis.timeline.texts import Texts, texts_of
from inrun.history import GoneError
from inrun.server.recorder.listed import Listed
from inrun.server.tcp.refusals import RefusedError
from inrun.settings.opt_out import opted_out_by

# Each reading holds a whole session in memory.
_ONE_AT_A_TIME = threading.Lock()


def read_texts(listed: Listed, event_id: str | None) -> Texts:
    if not event_id:
        raise RefusedError(HTTPStatus.BAD_REQUEST, "`event` is missing. Give an event's `id`.")
    if listed.project and (reason := opted_out_by(listed.project)):
        raise RefusedError(HTTPStatus.FORBIDDEN, f"The project has opted out: {reason}.")
    with _ONE_AT_A_TIME:
        try:
            session, posted_names = listed.load()
        except GoneError as error:
            cause = "The coding agent has deleted this session's files, and inrun keeps no copy of its text."
            raise RefusedError(HTTPStatus.GONE, cause) from error
        if posted_names is not None:
            cause = "This session was posted to inrun, which keeps only excerpts of posted text."
            raise RefusedError(HTTPStatus.NOT_FOUND, cause)
        if placed := next((each for each in in_order(session) if each.id == event_id), None):
            return texts_of(session, placed)
    raise RefusedError(HTTPStatus.NOT_FOUND, "The session's files hold no event with this `id`.")
