"""Has the user's shell load a completion script."""

from pathlib import Path

from inrun.edits import Change, Editor, MarkedBlock, Outcome, OwnedFile, unrecorded
from inrun.install import shells
from inrun.settings import Folders

FEATURE = "completion"

_HEADING = "# Completion for inrun. `inrun uninstall` removes this file."
# Only where the user has not started zsh's completion system. -D writes no dump file, and -i asks nothing.
_START_ZSH_COMPLETION = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -D -i; }"


def install_completion(folders: Folders, shell: str, script: str) -> list[Path]:
    """Returns the files that changed. The script is kept in a file, so that no new shell waits for Python."""
    lines = [_HEADING, *([_START_ZSH_COMPLETION] if shell == "zsh" else []), script, ""]
    file = OwnedFile(_script_path(folders.fixed, shell), "\n".join(lines), signature=_HEADING)
    return Editor(folders.journal).apply(
        FEATURE, [file, _block(folders, shell, shells.startup_files(shell)[0])]
    )


def upgrade_completion(folders: Folders) -> list[Path]:
    """Rewrites each block that names its script in full. Returns the files that changed."""
    changes: list[Change] = []
    for shell, block in shells.blocks_named(FEATURE):
        current, named = _block(folders, shell, block.path), _script_in(shell, block.body)
        if named and block != current:
            changes.append(current)
            file, script = _script_path(folders.fixed, shell), unrecorded.text_of(named)
            if script.startswith(_HEADING) and not file.exists():
                changes.append(OwnedFile(file, script, signature=_HEADING))
    return Editor(folders.journal).apply(FEATURE, changes) if changes else []


def remove_unrecorded(folders: Folders) -> list[Outcome]:
    scripts = {file for place in (folders.fixed, folders.data) for file in place.glob(f"{FEATURE}.*sh")}
    files = [unrecorded.signed_file(file, _HEADING) for file in sorted(scripts)]
    return shells.remove_unrecorded_blocks(FEATURE, _script_in) + unrecorded.remove_files(files)


def _script_path(folder: Path, shell: str) -> Path:
    return folder / f"{FEATURE}.{shell}"


def _block(folders: Folders, shell: str, startup_file: Path) -> MarkedBlock:
    return MarkedBlock(startup_file, FEATURE, _line(shells.quote(shell, _script_path(folders.fixed, shell))))


def _line(quoted: str) -> str:
    """All three shells read this, and it leaves no failing status for the first prompt."""
    return f"test ! -r {quoted} || source {quoted}"


def _script_in(shell: str, body: str) -> Path | None:
    return shells.path_named_in(shell, body, _line)
