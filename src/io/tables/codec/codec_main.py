"""Answers the library's requests, in a process of its own (codec_process.h).

A request is the name of a function in REQUESTS, followed by the messages that the function
receives. The library holds the text of this folder's modules, so none of them is installed.
"""

import os
import sys

from codec_parquet import read_parquet, write_parquet
from codec_protocol import RefusalError, limit_memory, receive_text, send
from codec_workbook import read_sheet

if sys.platform != "win32":
    import resource

REQUESTS = {
    "read_sheet": (read_sheet, "workbook"),
    "read_parquet": (read_parquet, "Parquet file"),
    "write_parquet": (write_parquet, ""),
}


class WithoutPandas:
    """pyarrow imports pandas if it finds it, which takes longer than reading most files."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def explain(error: BaseException, kind: str) -> str:
    cause = str(error).strip().partition("\n")[0]
    if isinstance(error, RefusalError):
        return cause
    cause = cause.replace("\0", "")
    if isinstance(error, TypeError | AttributeError):
        return (
            f"needs newer packages ({cause}); "
            f"run {sys.executable} -m pip install --upgrade pyarrow python-calamine openpyxl"
        )
    if not kind:
        return f"cannot be written as Parquet ({cause or type(error).__name__})"
    if "encrypt" in cause.lower() or "decrypt" in cause.lower():
        return "is encrypted; save a copy that is not"
    return f"is a {kind} that is damaged or cut off ({cause}); copy or save it again"


def main() -> None:
    os.dup2(2, 1)  # What a package prints must not pass for a message.
    # Each of these would reserve memory, or take time, for nothing.
    os.environ.update(OPENBLAS_NUM_THREADS="1", ARROW_DEFAULT_MEMORY_POOL="system")
    sys.meta_path.insert(0, WithoutPandas())
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while True:
        serve, kind = REQUESTS[receive_text()]
        try:
            serve()
        except BaseException as error:  # A panic in calamine is no Exception.
            # Running out of memory can also end the process, so the library explains that.
            if not isinstance(error, MemoryError | SystemExit) and "Cell limit" not in str(error):
                send(explain(error, kind), -1)
            return
        limit_memory(None)
