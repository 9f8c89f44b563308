"""Tells a new session what to defer, and follows what that takes off an agent's requests, and adds."""

from collections.abc import Mapping

from msgspec import structs

from inrun.hosts import claude, fields
from inrun.hosts.claude.deferrable import DEFERRABLE
from inrun.hosts.claude.extras import of_tool
from inrun.hosts.claude.mod.payloads import NewSession, SeenCall
from inrun.live.deferrals import Deferrals
from inrun.settings.opt_out import opted_out_by
from inrun.trace import CHARS_PER_TOKEN, SentRequest
from inrun.trace.extras import kind_of, name_of

# A definition without its name, description and arguments.
_FRAME_CHARS = 60
# A search's call, and its result without the definitions.
_SEARCH_CHARS = 80


def choice_for(new: NewSession, deferrals: Deferrals) -> dict[str, list[str]]:
    extras = {} if opted_out_by(new.project) else deferrals.for_new_session(claude.NAME, new.can_search)
    return {
        key: [name_of(each) for each in extras if kind_of(each) == kind]
        for key, kind in (("tools", "tool"), ("servers", "mcp"))
    }


def sizes_of(described: Mapping[str, int], is_subagent: bool, deferrals: Deferrals) -> dict[str, int]:
    """The characters of each deferred tool that the agent would have had.

    The mod sees no tool's arguments, so one that inrun has no size for counts without them.
    """
    known = {**DEFERRABLE.tokens, **deferrals.sizes(claude.NAME)}
    sizes = {}
    for tool, chars in described.items():
        if kind_of(name := of_tool(tool)) == "mcp":
            sizes[tool] = len(tool) + chars + _FRAME_CHARS
        elif not is_subagent or name in DEFERRABLE.of_subagents:
            sizes[tool] = known.get(name, 0) * CHARS_PER_TOKEN or len(tool) + chars + _FRAME_CHARS
    return sizes


class DeferredTools:
    """Of one agent."""

    def __init__(self) -> None:
        self.sizes: Mapping[str, int] = {}
        # By call: its step, the tools that a search found or that a failed call named, and which it was.
        self._looked_for: dict[str, tuple[int, list[str], bool]] = {}
        self._steps_of_work: set[int] = set()

    def see(self, call: SeenCall) -> None:
        if call.tool == "ToolSearch":
            found = [str(name) for name in fields.items(call.details, "matches")]
            self._looked_for[call.id] = call.step, found, True
        elif call.failed and "InputValidationError" in call.text and "ToolSearch" in call.text:
            self._looked_for[call.id] = call.step, [call.tool], False
        else:
            self._steps_of_work.add(call.step)

    def counted_in(self, request: SentRequest, step: int) -> SentRequest:
        """`step` is that of the request's answer."""
        if not self.sizes:
            return request
        searched, steps = 0, set()
        for made_at, tools, loads in self._looked_for.values():
            if made_at < step and (own := [self.sizes[tool] for tool in tools if tool in self.sizes]):
                searched += _SEARCH_CHARS + sum(own) * loads
                steps.add(made_at)
        carried = structs.replace(
            request.carried,
            # Each is still listed by name.
            deferred=sum(chars - len(tool) - 1 for tool, chars in self.sizes.items()),
            searched=searched,
            for_search=step - 1 in steps and step - 1 not in self._steps_of_work,
        )
        return structs.replace(request, carried=carried)
