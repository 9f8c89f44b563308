"""The memory block: lessons from a project's runs, kept in the file that its hosts load."""

from inrun.advice.memory.comparison import MemoryComparison as Comparison
from inrun.advice.memory.project import Memory
from inrun.advice.memory.project import MemoryProposal as Proposal

__all__ = ["Comparison", "Memory", "Proposal"]
