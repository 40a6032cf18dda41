"""What the engines raise."""

import shutil
from pathlib import Path


class SimulatorError(RuntimeError):
    """A simulator is missing, or could not finish a run."""

    #: Where the failed run's deck and log are kept, if they are.
    folder: Path | None = None

    def discard_files(self) -> None:
        """For an error that nobody will be shown."""
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
