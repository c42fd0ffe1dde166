"""What passes between the library and the process that decodes files for it (codec_process.h).

Each side sends messages: a length as eight bytes, then so many bytes. A negative length marks the
text of an error, which follows the file's name in the library's message; a null character in it
comes before advice that names an option.
"""

import importlib
import os
import sys
from typing import Any

if sys.platform != "win32":
    import resource

    MEMORY_LIMITS = resource.getrlimit(resource.RLIMIT_DATA)

INPUT = sys.stdin.buffer
OUTPUT = os.fdopen(os.dup(1), "wb")


class RefusalError(Exception):
    """Its text is for the user as it stands."""


def receive() -> bytes:
    size = INPUT.read(8)
    if not size:
        sys.exit()
    return INPUT.read(int.from_bytes(size, "little"))


def receive_text() -> str:
    return receive().decode(errors="replace")


def send(data: Any, sign: int = 1) -> None:
    view = memoryview(str(data).encode(errors="replace") if isinstance(data, str | int) else data)
    OUTPUT.write((sign * view.nbytes).to_bytes(8, "little", signed=True))
    OUTPUT.write(view)
    OUTPUT.flush()


def load(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RefusalError(
            f"needs the Python package {package}, which cannot be loaded ({error}); "
            f"run {sys.executable} -m pip install {package}"
        ) from error


def limit_memory(most: int | None) -> None:
    """Only Linux holds a process to such a limit. None lifts it."""
    if sys.platform == "linux":
        soft, hard = MEMORY_LIMITS
        if most is not None:
            soft = most if soft == resource.RLIM_INFINITY else min(most, soft)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
