"""Prices from OpenCode's configs and its copy of models.dev, in the forms of versions 1 and 2."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

import xxhash
from msgspec import ValidationError, convert

from inrun.hosts.fields import field, items, string
from inrun.hosts.opencode import NAME, user_config
from inrun.hosts.opencode.overrides import stronger_configs
from inrun.prices import Price
from inrun.prices.price import PerMillion

STARTS_THE_HOST = False
# Any other provider lists a cost of zero for a model that is unpriced or paid for by subscription.
_PROVIDER_OF_FREE_MODELS = "opencode"
_LONG_CONTEXT = 200_000
_RATES = ("input", "output", "cache_read", "cache_write")

# The figures of `_RATES`, by the size of prompt above which they hold.
_Steps = dict[int, dict[str, Any]]


def edition(project: str) -> str:
    return xxhash.xxh3_64_hexdigest(ascii((_global_edition(), _other_configs(project))).encode())


def _global_edition() -> str:
    files = [*user_config.config_files(), user_config.model_list_file()]
    changed = [(str(file), file.stat().st_mtime_ns) for file in files if file.is_file()]
    return repr((changed, user_config.stored_model_list_time()))


def _other_configs(project: str) -> list[Any]:
    return [config for _, config in stronger_configs(project, above_repository=True)]


def price(model: str, provider: str, project: str) -> Price | None:
    for steps in _offers(model, provider, project):
        with suppress(ValidationError, KeyError):
            prices = {
                size: convert(rates, PerMillion).per_token(model, NAME) for size, rates in steps.items()
            }
            base = prices.pop(0)
            return base.with_tiers(prices) if base.input or provider == _PROVIDER_OF_FREE_MODELS else None
    return None


def _offers(model: str, provider: str, project: str) -> Iterator[_Steps]:
    """A model has one price everywhere, so a project's comes last."""
    for configs in ([user_config.read_config()], _other_configs(project)):
        entries = [
            _models(field(config, section), provider).get(model)
            for config in configs
            for section in ("providers", "provider")
        ]
        yield from (_steps(field(entry, "cost")) for entry in entries)
        # An entry with an `id` is another name for that model.
        for name in dict.fromkeys([*(string(entry, "id").lower() for entry in entries), model]):
            yield from _in_the_catalogues(name, provider) if name else ()


def _in_the_catalogues(model: str, provider: str) -> Iterator[_Steps]:
    for catalogue in _catalogues(_global_edition()):
        models = _models(catalogue, provider)
        yield _steps(field(models.get(model), "cost"))
        for name, entry in models.items():
            if model.startswith(f"{name}-"):
                yield _in_mode(entry, model.removeprefix(f"{name}-"))


@lru_cache(maxsize=1)
def _catalogues(_edition: str) -> list[dict[str, Any]]:
    """Without the descriptions, which are most of their megabytes."""
    return [
        {
            provider: {
                "models": {
                    name: {key: field(entry, key) for key in ("cost", "experimental")}
                    for name, entry in _lower(field(entry, "models")).items()
                }
            }
            for provider, entry in _lower(catalogue).items()
        }
        for catalogue in (user_config.read_stored_model_list(), user_config.read_model_list())
    ]


def _models(providers: Any, provider: str) -> dict[str, Any]:
    return _lower(field(_lower(providers).get(provider), "models"))


def _lower(entries: Any) -> dict[str, Any]:
    return {name.lower(): entry for name, entry in entries.items()} if isinstance(entries, dict) else {}


def _in_mode(entry: Any, name: str) -> _Steps:
    """A mode has a cost of its own, or in version 2 a factor for its service tier."""
    mode, cost = _at(entry, "experimental", "modes", name), field(entry, "cost")
    if mode is None:
        return {}
    steps = _steps(cost)
    if own := _steps(field(mode, "cost")):
        return steps | own
    tier = field(mode, "service_tier") or name
    for multiplier in items(cost, "multipliers"):
        if field(multiplier, "when") == {"service_tier": {"equals": tier}}:
            factor = field(multiplier, "factor")
            return {size: {k: _times(v, factor, k) for k, v in each.items()} for size, each in steps.items()}
    return steps


def _times(rate: Any, factor: Any, name: str) -> Any:
    """A factor is one number, or has the form of the cost that it multiplies."""
    path = ("input", *name.split("_")) if "_" in name else (name, "price")
    for key in ("text", *path):
        factor = factor.get(key, 1) if isinstance(factor, dict) else factor
    return rate * factor if isinstance(rate, int | float) and isinstance(factor, int | float) else rate


def _steps(cost: Any) -> _Steps:
    if text := field(cost, "text"):
        return _steps_of_text(text)
    tiers = cost if isinstance(cost, list) else [cost, *items(cost, "tiers")]
    steps = {_size(_at(tier, "tier", "size")): rates for tier in tiers if (rates := _rates(tier))}
    if len(steps) == 1 and (long := _rates(field(cost, "context_over_200k"))):
        steps[_LONG_CONTEXT] = long
    return steps


def _steps_of_text(text: Any) -> _Steps:
    """The form of version 2's catalogue."""
    steps: _Steps = {}
    for side in ("input", "output"):
        base = field(text, side)
        for each in (base, *items(base, "overrides")):
            size = _size(_at(each, "when", "context", "gt") or _at(each, "when", "context", "gte"))
            if size or each is base:
                rates = _rates({side: field(each, "price"), "cache": field(each, "cache")})
                steps.setdefault(size, {}).update(rates)
    return {size: steps[0] | rates for size, rates in steps.items()}


def _rates(cost: Any) -> dict[str, Any]:
    write = _at(cost, "cache", "write")
    rates = {name: field(cost, name) for name in _RATES}
    nested = {
        "cache_read": _at(cost, "cache", "read"),
        # By lifetime, with the usual one first.
        "cache_write": next(iter(write.values()), None) if isinstance(write, dict) else write,
    }
    return {name: rate for name, rate in (*rates.items(), *nested.items()) if rate is not None}


def _size(tokens: Any) -> int:
    return tokens if isinstance(tokens, int) else 0


def _at(value: Any, *keys: str) -> Any:
    return reduce(field, keys, value)
