"""The `hoptank` command: its options, its messages and its exit status.

May import: circuit, sim, designs, reporting, cli.commands.
"""

from collections.abc import Sequence

lazy from hoptank.cli.entry import main as _main


def main(argv: Sequence[str] | None = None) -> int:
    """What the shell runs. It is silent on a Ctrl-C that comes before `entry` is ready to handle one."""
    try:
        return _main(argv)
    except KeyboardInterrupt:
        return 130
