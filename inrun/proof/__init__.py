"""Shows on a real host that inrun works, in a scratch home with a server of its own.

task = Task({"a.py": text}, [Read("a.py"), Read("a.py"), "Done."])
comparison = compare(find_hosts()[0], task)
print(comparison.billed_ratio, comparison.folded)
"""

from inrun.hosts.protocol import Host as HostKind
from inrun.hosts.protocol import InstalledHost
from inrun.probe.scratch import scratch_sandbox
from inrun.proof.hosts import FOLDING_HOSTS, find_hosts
from inrun.proof.server import savings, serving, start_server
from inrun.proof.trial import Comparison, Outcome, Task, compare, run_task

__all__ = [
    "FOLDING_HOSTS",
    "Comparison",
    "HostKind",
    "InstalledHost",
    "Outcome",
    "Task",
    "compare",
    "find_hosts",
    "run_task",
    "savings",
    "scratch_sandbox",
    "serving",
    "start_server",
]
