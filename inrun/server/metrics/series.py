"""All that can leave the machine: the metrics, and the names of models."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

OTHER_MODEL = "other"

_MODEL_ID = re.compile(
    r"""(?: [a-z0-9][\w-]*/                                             # a gateway's name for the maker
          | arn:[\w:-]+:(?:foundation-model|inference-profile)/ )?      # the others are an account's own
        (?P<name> [a-z0-9][\w.:@\[\]-]{0,79} )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# A fine-tune's id and an ARN name their owner.
_FILE_OR_ACCOUNT = re.compile(r"^(?:ft|arn):|\.(?:gguf|ggml|bin|safetensors|onnx|pth?|llamafile)\b", re.I)


class Kind(Enum):
    COUNTER = auto()
    # A total that can fall, too.
    BALANCE = auto()
    GAUGE = auto()


class MetricDefinition(NamedTuple):
    name: str
    kind: Kind
    unit: str
    description: str


COST = MetricDefinition(
    "inrun.cost.usd", Kind.COUNTER, "{USD}", "Cost at API prices, without unpriced requests"
)
TOKENS = MetricDefinition("inrun.tokens", Kind.COUNTER, "{token}", "Tokens, by the way that they are billed")
REQUESTS = MetricDefinition("inrun.requests", Kind.COUNTER, "{request}", "Requests to a model")
UNPRICED = MetricDefinition(
    "inrun.unpriced.requests", Kind.COUNTER, "{request}", "Requests without a known price"
)
BILLED = MetricDefinition(
    "inrun.billed.tokens", Kind.COUNTER, "{token}", "Input that inrun saw, weighted by price"
)
SAVED_TOKENS = MetricDefinition("inrun.saved.tokens", Kind.BALANCE, "{token}", "Net billed tokens saved")
SAVED_USD = MetricDefinition(
    "inrun.saved.usd", Kind.BALANCE, "{USD}", "Net money saved, without unpriced requests"
)
PROCESSES = MetricDefinition("inrun.processes", Kind.GAUGE, "{process}", "Running processes of a host")
SERVERS = MetricDefinition("inrun.servers", Kind.GAUGE, "{server}", "Running inrun servers")

METRICS = {
    metric.name: metric
    for metric in (COST, TOKENS, REQUESTS, UNPRICED, BILLED, SAVED_TOKENS, SAVED_USD, PROCESSES, SERVERS)
}


class Series(NamedTuple):
    metric: str
    attributes: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, metric: MetricDefinition, **attributes: str) -> "Series":
        return cls(metric.name, tuple(sorted(attributes.items())))


Figures = dict[Series, float]


@lru_cache(maxsize=256)
def public_name(model: str) -> str:
    """By its shape alone: a name that changed with the price list would have its requests counted twice."""
    found = _MODEL_ID.fullmatch(model)
    return found["name"] if found and not _FILE_OR_ACCOUNT.search(found["name"]) else OTHER_MODEL
