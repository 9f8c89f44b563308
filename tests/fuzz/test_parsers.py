"""No text crashes a parser, or takes it more than linear time."""

import re
from functools import lru_cache

import pytest

from tests.fuzz.mutation import mutated, rounds, stretchable
from tests.fuzz.parsers import PARSERS
from tests.fuzz.timing import MOST_CPU_SECONDS, is_linear, seconds_to_parse


@pytest.mark.parametrize("name", PARSERS)
def test_changed_text_is_parsed_or_refused(name):
    parse, sample = PARSERS[name]
    for rng in rounds(name, 300):
        text = mutated(rng, sample)
        assert seconds_to_parse(parse, text) < MOST_CPU_SECONDS, text


@pytest.mark.parametrize("name", PARSERS)
def test_repeats_take_linear_time(name):
    parse, sample = PARSERS[name]
    for repeat in sorted({stretchable(rng, sample) for rng in rounds(name, 30)}):
        assert is_linear(parse, *repeat), repeat


@pytest.mark.parametrize("remembering", [lambda parse: parse, lru_cache], ids=["plain", "cached"])
def test_a_quadratic_pattern_is_found_out(remembering):
    assert not is_linear(remembering(re.compile(r"\w+=").search), "", "a", "", short_chars=250)
    assert is_linear(remembering(re.compile(r"\b\w+=").search), "", "a", "", short_chars=250)
