"""The command line: its start, and how it ends on an error."""

import gc
import io
import os
import sys

from swarmstudy.cli.interrupts import stopping_on_ctrl_c
from swarmstudy.errors import RunStoppedError, UserError, from_system, printable_lines
from swarmstudy.execution.threads import ACCELERATE_ENVIRONMENT


def main() -> None:
    os.environ.update(ACCELERATE_ENVIRONMENT)  # before the commands import NumPy
    from swarmstudy.cli.commands import app  # a cluster's head imports this package without typer

    # Imports and figures make many objects, and the default spends a tenth of a report on them.
    gc.set_threshold(50_000)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # A file or pipe would get Windows' code page, which may lack Chinese.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with stopping_on_ctrl_c():
            app()
    except (UserError, RunStoppedError) as error:
        _fail(error)
    except OSError as error:
        _fail(from_system(error, f"Cannot use {error.filename or 'a file'}"))
    except MemoryError as error:
        advice = "Use fewer rows or columns, or a smaller network."
        _fail(RunStoppedError(f"Out of memory{f' ({error})' if str(error) else ''}. {advice}"))


def _fail(error: UserError | RunStoppedError) -> None:
    print(f"Error: {printable_lines(error)}", file=sys.stderr)
    sys.exit(1 if isinstance(error, RunStoppedError) else 2)
