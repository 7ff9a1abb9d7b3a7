"""The `rewrite` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python would only note an interrupt, and act on it when the command is done.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run([sys.executable, "-m", "spirv_rewrite"], ["rewrite", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
