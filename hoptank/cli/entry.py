"""Where the `hoptank` command starts, and the message and exit status of each way in which it can fail."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from hoptank.circuit.errors import InputError
from hoptank.cli.terminal import interruptible, show
from hoptank.sim.errors import SimulatorError

BAD_INPUT, SIMULATOR_FAILED, INTERRUPTED = 2, 3, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    words = sys.argv[1:] if argv is None else argv
    as_json = "--json" in words

    def fail(message: str, status: int) -> int:
        # The terminal may be gone.
        with suppress(OSError):
            show(f"hoptank: error: {message}", sys.stderr)
            if as_json:
                show(json.dumps({"error": message}), sys.stdout)
        return status

    interrupted = partial(fail, "interrupted", INTERRUPTED)
    try:
        # The slow imports are inside the block, so that Ctrl-C during them ends the command cleanly.
        with interruptible(interrupted):
            from hoptank.cli.arguments import parse

            args = parse(words)
            # argparse also takes an abbreviation of the option.
            as_json = args.json
            from hoptank.cli.execution import execute

            return execute(args)
    except InputError as error:
        return fail(str(error), BAD_INPUT)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return INTERRUPTED
    except (SimulatorError, OSError, MemoryError) as error:
        return fail(str(error) or "out of memory", SIMULATOR_FAILED)
    except ImportError as error:
        library = error.name or "a library"
        return fail(f"can't load {library}: {error}; install it again", SIMULATOR_FAILED)
    except KeyboardInterrupt:
        return interrupted()
