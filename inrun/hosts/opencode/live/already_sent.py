"""An answer from the store alone: for a project that has opted out, or a very long resume."""

from inrun.hosts.opencode.live.trims import notes_to_resume
from inrun.hosts.opencode.payloads import PendingRequest, PluginReply, Rewrite
from inrun.store import Form, Store
from inrun.trace import Carried

# No agent holds this token, so opting back in makes the plugin send its whole history.
_TOKEN = "opted-out"


def as_already_sent(store: Store, request: PendingRequest, epoch: str) -> PluginReply:
    """Repeats the earlier folds and block, so that a resume or fork keeps its cache."""
    folds, trims = forms_already_sent(store, request)
    if request.last_request is None:
        block = ""  # A new epoch has no cache to keep.
    elif request.block is not None:
        block = request.block
    else:
        known = store.working_sets.block(request.session, epoch, request.directory)
        block = known.text if known else ""
    return PluginReply(_TOKEN, folds, block, Carried(), trims)


def forms_already_sent(
    store: Store, request: PendingRequest
) -> tuple[dict[str, Rewrite | None], dict[str, str]]:
    """The folds, and the notes of the trims."""
    stored = store.decisions.inheritable(call.key for call in request.calls)
    stored |= store.decisions.of(request.session)
    folds: dict[str, Rewrite | None] = {
        call.key: Rewrite(decision.cuts, decision.fold.needs)
        for call in request.calls
        if call.folded is None
        and (decision := stored.get(call.key))
        and decision.form is Form.FOLDED
        and decision.fold
    }
    return folds, notes_to_resume(store.trims.of(request.session), request)
