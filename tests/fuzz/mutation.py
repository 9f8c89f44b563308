"""Seeded changes to sample input. docs/architecture.md says how to run longer."""

import copy
import os
import random
import re

# Read on import, before a test's sandbox empties the environment.
_EFFORT = int(os.environ.get("INRUN_FUZZ_EFFORT", "1"))
_SEED = os.environ.get("INRUN_FUZZ_SEED", "0")

_PIECE = re.compile(r"<[^<>\s]*>|\w+|.", re.DOTALL)
_ODD_TEXT = [*"\n\r\t \0\\\"'`<>[]{}()&|;#*/.:=-0\f\u2028\ufeff\u0663\u00b2\u0130\U0001f600", "9" * 5000]
_ODD_VALUES = [
    *(None, True, "", "x", "\0", "\ud83d", "~\0", "/", [], {}, [[]], [{}], [None], [""], {"type": []}),
    *(0, -1, 1, 0.5, 2**31, 2**63, 2**64, -(2**63), 10**13 - 1, 10**400, 1e308, -1e308),
    *("0001-01-01T00:00:00", "9999-12-31T23:59:59Z", "1970-01-01T00:00:00Z", "2285-01-01T00:00:00Z"),
]


def rounds(name, count):
    """A source of chance for each round."""
    return (random.Random(f"{_SEED} {name} {number}") for number in range(count * _EFFORT))


def mutated(rng, text):
    pieces = _PIECE.findall(text) or [""]
    for _ in range(rng.randint(1, 5)):
        at, start = rng.randrange(len(pieces) + 1), rng.randrange(len(pieces) + 1)
        new = rng.choice([[], [rng.choice(_ODD_TEXT)], pieces[start : start + rng.randint(1, 12)]])
        pieces[at : at + rng.choice([0, 0, 1, 1, 4, 40])] = new
    return "".join(pieces)


def stretchable(rng, text):
    """A head, a part to repeat, and a tail."""
    pieces = _PIECE.findall(text)
    at = rng.randrange(len(pieces))
    part = "".join(pieces[at : at + rng.choice([1, 1, 1, 2, 2, 3, 5, 9])])
    head = rng.choice(["", *["".join(pieces[:at])] * 3])
    return head, part, rng.choice(["", "\0", "".join(pieces[at:])])


def odd_lines(rng, sample):
    return [mutated(rng, sample).replace("\n", "") for _ in range(rng.randint(1, 6))]


def with_odd_values(rng, document):
    """A copy of the JSON value. A part may also take another's value, which makes ids loop."""
    document = copy.deepcopy(document)
    for _ in range(rng.randint(1, 3)):
        places = list(_places(document))
        (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
        twins = [each[name] for each, name in places if type(each[name]) is type(holder[key])]
        choices = [*rng.sample(_ODD_VALUES, 3), rng.choice(twins), other[other_key]]
        if isinstance(holder[key], str):
            choices.append(mutated(rng, holder[key]))
        holder[key] = copy.deepcopy(rng.choice(choices))
    return document


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])
