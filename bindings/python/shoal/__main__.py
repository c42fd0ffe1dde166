"""The command `shoal`: the process becomes the program that the wheel carries."""

import os
import signal
import subprocess
import sys

from ._files import program


def main() -> None:
    if sys.platform == "win32":
        # There a process cannot become another. Ctrl-C reaches both, and is for the program.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program(), *sys.argv[1:]]))
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program(), ["shoal", *sys.argv[1:]])


if __name__ == "__main__":
    main()
