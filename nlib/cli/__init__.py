"""The command line. Commands import their dependencies when they run, so that --help loads none of them."""

import signal
import sys
import warnings
from collections.abc import Sequence

from nlib.cli.commands import validate_paths, write_audit_report, write_predictions, write_selection_report
from nlib.cli.parser import build_parser
from nlib.exceptions import NlibError


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, by default `sys.argv[1:]`, and return the exit code.

    An NlibError, OSError or MemoryError is printed in one line. Any other exception is a bug, and propagates.
    """
    arguments = build_parser().parse_args(argv)
    # A job scheduler's SIGTERM stops a run as cleanly as Ctrl-C does.
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        validate_paths(arguments)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the time budget")  # the commands print the remaining count themselves
            arguments.run_command(arguments)
    except (NlibError, OSError, MemoryError) as error:
        print("nlib:", str(error) or type(error).__name__, file=sys.stderr)  # a MemoryError may have no message
        return 1
    except KeyboardInterrupt:
        has_store = arguments.run_command not in (write_audit_report, write_selection_report, write_predictions)
        hint = "; finished networks are stored, and the same command resumes" if has_store else ""
        print(f"nlib: interrupted{hint}", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    return 0
