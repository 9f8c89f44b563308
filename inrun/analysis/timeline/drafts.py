"""What a map needs of an event. Redacting and judging its text is nearly all of the work on a whole one."""

from functools import lru_cache

from inrun.analysis.timeline.events import TARGET_CHARS, Event, request_cost
from inrun.analysis.timeline.excerpts import excerpt
from inrun.analysis.timeline.order import Placed
from inrun.billing import PriceOf
from inrun.trace import Delegation, Prompt, Removal, Request, ToolCall


def draft_of(seq: int, each: Placed, run: Delegation | None, price_of: PriceOf) -> Event:
    """Each field is as in the whole event. One that is empty, or takes long, is left out."""
    draft: Event = {"draft": True, "seq": seq, "id": each.id, "at": each.at, "agent": each.agent}
    moment = each.moment
    if isinstance(moment, ToolCall):
        draft["type"], draft["kind"], draft["state"] = "call", moment.kind, moment.state
        if run:
            draft |= {"state": run.as_call(moment).state, "child": run.agent, "run_state": run.state}
        if moment.kind in ("read", "write", "edit") and moment.target:
            draft["paths"] = _shown(*(moment.changed_paths or [moment.target]))
    elif isinstance(moment, Request):
        draft["type"], draft["context"] = "request", moment.usage.prompt
        draft["cost_usd"] = request_cost(moment, price_of)
        if moment.side or moment.inherited:
            draft |= {"side": moment.side, "inherited": moment.inherited}
    elif isinstance(moment, Prompt):
        draft |= {"type": "prompt", "typed": moment.typed}
    elif isinstance(moment, Removal):
        draft |= {"type": "removal", "cause": moment.cause}
    else:
        draft |= {"type": "failure", "by_user": moment.by_user}
    return draft


@lru_cache(maxsize=4096)
def _shown(*paths: str) -> list[str]:
    return [excerpt(path, TARGET_CHARS) for path in dict.fromkeys(paths)]
