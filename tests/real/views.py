"""What a test asks about the reads in a request."""

import re
from itertools import pairwise

import pytest

from tests.support.claude_decoder import notes_by_call
from tests.support.decoder import is_folded
from tests.support.files import source


def _on(usual, *again):
    """OpenCode's major versions, each with a provider. `again` is left to a thorough run."""
    repeats = [pytest.param(*each, marks=pytest.mark.thorough) for each in again]
    return pytest.mark.parametrize(("version", "api"), [*usual, *repeats])


_V1, _V2, _V1_OPENAI, _V2_OPENAI = (1, "anthropic"), (2, "anthropic"), (1, "openai"), (2, "openai")
on_both_providers = _on([_V1, _V2], _V1_OPENAI, _V2_OPENAI)
on_both_providers_of_v1 = _on([_V1], _V1_OPENAI)
on_both_providers_of_v2 = _on([_V2], _V2_OPENAI)
# For a long scenario that is the same on both versions.
on_v1_if_thorough = _on([_V2], _V1)
on_v1_and_openai_if_thorough = _on([_V2], _V1, _V1_OPENAI, _V2_OPENAI)
only_on_v1 = pytest.mark.parametrize("version", [1])
only_on_v2 = pytest.mark.parametrize("version", [2])


def reads(script):
    """The results of the read tool in the script's last request, each with any note that stands beside it."""
    notes = notes_by_call(script.last)
    calls = [call for call in script.last.calls if call.tool.lower() == "read"]
    return [f"{call.result}\n{notes[call.id][0]}" if call.id in notes else call.result for call in calls]


def forms(script):
    return ["folded" if is_folded(result) else "whole" for result in reads(script)]


def numbered(text):
    return dict(enumerate(text.removesuffix("\n").split("\n"), 1))


def line(number):
    """The line of `source()`, with its line end."""
    return source().split("\n")[number - 1] + "\n"


def working_set(prompt):
    found = re.findall("<inrun-working-set>.*?</inrun-working-set>", prompt.text, re.DOTALL)
    assert len(found) <= 1
    return "".join(found)


def each_is_a_prefix_of_the_next(requests):
    assert len(requests) > 1
    return all(one.prompt.is_prefix_of(other.prompt) for one, other in pairwise(requests))
