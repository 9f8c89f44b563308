"""An event's whole texts, as the host's files have them now. None is stored."""

from http import HTTPStatus

from inrun.analysis.timeline.texts import Texts, texts_of
from inrun.server.recorder.listed import Listed
from inrun.server.recorder.recording import Recording
from inrun.server.tcp.refusals import RefusedError
from inrun.settings.opt_out import opted_out_by


def read_texts(listed: Listed, recording: Recording, event_id: str | None) -> Texts:
    if not event_id:
        raise RefusedError(HTTPStatus.BAD_REQUEST, "`event` is missing. Give an event's `id`.")
    if listed.project and (reason := opted_out_by(listed.project)):
        raise RefusedError(HTTPStatus.FORBIDDEN, f"The project has opted out: {reason}.")
    try:
        session, rows = recording.latest(listed)
    except RefusedError as error:
        cause = "The coding agent has deleted this session's files, and inrun keeps no copy of its text."
        raise RefusedError(HTTPStatus.GONE, cause) from error
    if recording.is_posted:
        cause = "This session was posted to inrun, which keeps only excerpts of posted text."
        raise RefusedError(HTTPStatus.NOT_FOUND, cause)
    if placed := next((row.placed for row in rows if row.placed.id == event_id), None):
        return texts_of(session, placed)
    raise RefusedError(HTTPStatus.NOT_FOUND, "The session's files hold no event with this `id`.")
