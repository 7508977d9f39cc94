"""The `dagovb` command: arguments in, text out."""

import os
import sys
import warnings
from collections.abc import Sequence

from dagovb.cli import commands
from dagovb.cli.arguments import parser
from dagovb.errors import DagovbError, DagovbWarning

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    try:
        arguments = parser().parse_args(argv)
        # Pipes and files get UTF-8 everywhere; the default on Windows has no arrows.
        if reconfigure := getattr(sys.stdout, "reconfigure", None):
            reconfigure(encoding="utf-8")
        with warnings.catch_warnings():
            warnings.simplefilter("always", DagovbWarning)
            warnings.showwarning = lambda message, *_: print(f"note: {message}", file=sys.stderr)
            status: int | None = getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except DagovbError as error:
        print(f"dagovb: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return status or 0
