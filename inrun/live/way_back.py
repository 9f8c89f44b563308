"""The way back from a trim: the file itself if it still holds the text, else a private copy."""

from collections.abc import Collection, Mapping
from pathlib import Path

from inrun.errors import InrunError
from inrun.fold import Conversation, Held, HeldInput, TrimBatch
from inrun.limits import read_within
from inrun.live.set_aside import set_aside
from inrun.store import Store
from inrun.store.trims import input_key
from inrun.trace import ToolCall


def open_a_way_back(
    store: Store, folder: Path, conversation: Conversation, due: TrimBatch, calls: Mapping[str, ToolCall]
) -> TrimBatch:
    """Sets `whole_at` where a copy is needed. Returns the part of the batch that has a way back."""

    def has_one(held: Held | HeldInput, key: str, text: str) -> bool:
        if conversation.can_be_read_again(held) and _is_on_disk(calls[held.key]):
            return True
        held.whole_at = set_aside(store, folder, key, text) or ""
        return bool(held.whole_at)

    results = [held for held in due.results if has_one(held, held.key, calls[held.key].result)]
    # Notes may name a result that stays by its command.
    staying = {held.key for held in due.results} - {held.key for held in results}
    inputs = [
        held
        for held in due.inputs
        if held.key not in staying
        and has_one(held, input_key(held.key), input_as_text(calls[held.key], held.arguments))
    ]
    return TrimBatch(results, inputs, due.thinking_tokens)


def input_as_text(call: ToolCall, arguments: Collection[str]) -> str:
    """One argument as it was, or several under their names."""
    texts = {name: str(call.input.get(name)) for name in arguments}
    if len(texts) == 1:
        return "".join(texts.values())
    return "".join(f"==> {name} <==\n{text}\n" for name, text in texts.items())


def _is_on_disk(call: ToolCall) -> bool:
    """A command, a formatter or the user may have changed what the agent read or wrote."""
    if not (seen := call.lines):
        return False
    try:
        text = read_within(Path(call.target)).decode("utf-8-sig")
    except (InrunError, OSError, ValueError):
        return False
    now = text.split("\n")[seen.start - 1 : seen.last]
    return [line.removesuffix("\r") for line in now] == [line.removesuffix("\r") for line in seen.lines]
