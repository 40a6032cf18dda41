"""The `hoptank` command: its options, its messages and its exit status.

May import: circuit, sim, designs, reporting, cli.commands.
"""

from hoptank.cli.entry import main

__all__ = ["main"]
