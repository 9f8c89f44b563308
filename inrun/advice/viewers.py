"""How to make a command print less."""

from inrun.analysis.shell import steps_of

# Commands that only show things. A lesson names one in these words, never with a run's own arguments.
NARROWER = {
    "git diff": "start with `--stat`, then name paths",
    "git show": "start with `--stat`, then name paths",
    "git log": "add `--oneline` and `-n`",
    "git status": "add `--short` and a path",
    "gh pr diff": "start with `--name-only`",
    "gh pr view": "pick fields with `--json`",
    "gh run view": "use `--log-failed`, and search it",
    "gh api": "pick fields with `--jq`",
    "grep": "list files first, then search fewer",
    "rg": "list files first, then search fewer",
    "find": "limit the depth and the names",
    "ls": "list one folder at a time",
    "tree": "limit the depth",
    "cat": "search first, then print a range",
    "curl": "save to a file, and search that",
    "docker logs": "add `--tail`",
    "kubectl logs": "add `--tail`",
}
QUIETER = "use its quiet mode, or save to a file and search that"


def viewers_in(command: str) -> list[str | None]:
    """For each pipeline, the viewer that feeds it, or None for another program."""
    names, is_fed = [], False
    for step in steps_of(command):
        if not is_fed and step.program not in ("cd", "echo"):
            starts = (" ".join(step.words[:length]) for length in (3, 2, 1))
            names.append(next((start for start in starts if start in NARROWER), None))
        is_fed = step.then == "|"
    return names
