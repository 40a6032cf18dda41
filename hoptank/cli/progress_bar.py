"""Progress on standard error, for jobs that take more than a moment."""

import sys
import time
from typing import Any

lazy from tqdm import tqdm

_QUIET_SECONDS = 1.5
_LINE_SECONDS = 5.0


class ProgressBar:
    """A bar on a terminal. Anywhere else, such as in a log, a line every few seconds."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._bar: Any = None

    def __call__(self, task: str, share: float) -> None:
        if time.monotonic() < self._due:
            return
        if sys.stderr.isatty():
            self._draw(task, share)
        else:
            print(f"hoptank: {task} {share:.0%}", file=sys.stderr)
            self._due = time.monotonic() + _LINE_SECONDS

    def _draw(self, task: str, share: float) -> None:
        if self._bar is None or self._bar.desc != task:
            self.close()
            layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
            self._bar = tqdm(total=1.0, initial=min(share, 1.0), desc=task, bar_format=layout, leave=False)
        self._bar.update(min(share, 1.0) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
