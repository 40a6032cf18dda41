"""How a long job says how far it has got."""

from collections.abc import Callable

#: Called now and then with the name of the current task and the share of it that is done.
type Progress = Callable[[str, float], None]


def silent(task: str, share: float) -> None:
    """Report nothing."""
