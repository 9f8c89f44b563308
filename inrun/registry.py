"""The list of hosts. It stands below the settings, which take their names."""

# Each host's name, with its folder in `inrun/hosts/`. An earlier one has the first say about a history file.
HOST_FOLDERS = {
    "opencode": "opencode",
    "codex": "codex",
    "claude-code": "claude",
}
