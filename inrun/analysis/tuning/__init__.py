"""What recorded sessions would have cost with inrun's levers, and under other settings of their host."""

from inrun.analysis.tuning.chains import FIVE_MINUTES, HOUR, Chain, Change, Changes, chains_of, changed
from inrun.analysis.tuning.compactions import CompactionCost, compaction_costs
from inrun.analysis.tuning.outputs import (
    LONG_CHARS,
    Output,
    Outputs,
    OutputsOf,
    Results,
    Shortened,
    cut_outputs,
    outputs_in,
)
from inrun.analysis.tuning.pauses import Left, Pinger, PingSpending, Warming, kept_warm
from inrun.analysis.tuning.replay import Bill, Scenario, Window, replay, write_rate

__all__ = [
    "FIVE_MINUTES",
    "HOUR",
    "LONG_CHARS",
    "Bill",
    "Chain",
    "Change",
    "Changes",
    "CompactionCost",
    "Left",
    "Output",
    "Outputs",
    "OutputsOf",
    "PingSpending",
    "Pinger",
    "Results",
    "Scenario",
    "Shortened",
    "Warming",
    "Window",
    "chains_of",
    "changed",
    "compaction_costs",
    "cut_outputs",
    "kept_warm",
    "outputs_in",
    "replay",
    "write_rate",
]
