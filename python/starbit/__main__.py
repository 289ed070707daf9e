"""The `starbit` command."""

import os
import signal
import sys

from starbit import _native


def main() -> int:
    # Python ignores it, but a command should end quietly when its reader has gone.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _native.run_command([b"starbit", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
