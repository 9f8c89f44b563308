"""Brings up to date what `install-preload` once installed. It installs nothing new."""

from pathlib import Path

from inrun.edits import Editor, MarkedBlock
from inrun.hosts.protocol import Summaries
from inrun.install import shells
from inrun.settings import Folders


def upgrade_preload(folders: Folders, summaries: Summaries) -> list[Path]:
    """With each path block that names its folder in full. Returns the files that changed."""
    earlier_bins, blocks = [], []
    for shell, block in shells.blocks_named(shells.PATH_BLOCK):
        if folder := shells.folder_in(shell, block.body):
            current = MarkedBlock(block.path, block.name, shells.path_line(shell, folders.bin))
            if block != current:
                earlier_bins.append(folder)
                blocks.append(current)
    changed = summaries.refresh(folders, earlier_bins)
    return changed + (Editor(folders.journal).apply(summaries.FEATURE, blocks) if blocks else [])
