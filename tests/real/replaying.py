"""One task for comparing a live run's decisions with a replay's, and what each of the two decided."""

from inrun.analysis.replay import AgentReplay
from inrun.history import catalog, load, price_of_request
from inrun.history.levers import levers_on
from inrun.probe import Bash, Edit, Read
from inrun.settings import Folders, Options
from inrun.trace import Request, ToolCall
from tests.support.files import source


def task(rig, files):
    """Writes the files anew. Every third is edited and read again, and every fifth is printed."""
    steps = []
    for number in range(files):
        file = rig.write(f"{number}.py", source(160, f"name{number}"))
        steps.append(Read(file))
        if number % 3 == 0:
            steps += [Edit(file, f"name{number}_003", "changed"), Read(file)]
        elif number % 5 == 0:
            steps.append(Bash(f"cat {file}"))
    return steps


def replayed(history, session_id, **options):
    """The lines that each fold takes, by its call's place, and the calls trimmed before each request."""
    replay, calls, requests = _replay(history, session_id, options)
    folds = {calls.index(key): sum(span.count for span in fold.spans) for key, fold in replay.folds.items()}
    trims = {
        requests.index(key): [calls.index(held.key) for held in batch.results]
        for key, batch in replay.trims.items()
    }
    return folds, trims


def replayed_batches(history, session_id, **options):
    """By request: the places of the results, and of the inputs, that are trimmed before it."""
    replay, calls, requests = _replay(history, session_id, options)
    return {
        requests.index(key): tuple([calls.index(held.key) for held in part] for part in (b.results, b.inputs))
        for key, b in replay.trims.items()
    }


def _replay(history, session_id, options):
    [entry] = [entry for entry in catalog(Folders.of_user(), history) if entry.id == session_id]
    [agent] = load(entry).agents
    replay = AgentReplay(levers_on(Folders.of_user(), entry.host, Options(**options)), price_of_request)
    replay.run(agent)
    calls, requests = ([moment.id for moment in agent.each(kind)] for kind in (ToolCall, Request))
    return replay, calls, requests


def lines_folded(plain, live):
    """How many lines each result lost, by its call's place, as it was first sent."""
    lost = {}
    for whole, sent in zip(plain.requests[1:], live.requests[1:], strict=True):
        kept = [line for line in sent.prompt.results[-1].split("\n") if not line.startswith("[inrun")]
        lost[len(whole.prompt.results) - 1] = len(whole.prompt.results[-1].split("\n")) - len(kept)
    return {place: lines for place, lines in lost.items() if lines}
