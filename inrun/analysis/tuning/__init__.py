"""What recorded sessions would have cost under other settings of their host."""

from inrun.analysis.tuning.chains import FIVE_MINUTES, HOUR, Chain, chains_of
from inrun.analysis.tuning.compactions import CompactionCost, compaction_costs
from inrun.analysis.tuning.replay import Bill, Scenario, Window, replay, write_rate

__all__ = [
    "FIVE_MINUTES",
    "HOUR",
    "Bill",
    "Chain",
    "CompactionCost",
    "Scenario",
    "Window",
    "chains_of",
    "compaction_costs",
    "replay",
    "write_rate",
]
