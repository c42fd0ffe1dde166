"""Where the library and the program are: in the wheel, or in the build that SHOAL_LIBRARY names."""

import os
import sys
from pathlib import Path

_BUNDLE = Path(__file__).parent / "bundle"

# The wheel's library decodes Parquet files and workbooks with this Python's own packages.
if _BUNDLE.is_dir():
    os.environ.setdefault("SHOAL_PYTHON", sys.executable)


def library() -> Path:
    return Path(os.environ.get("SHOAL_LIBRARY") or _BUNDLE / "lib" / "libshoal.so.0")


def program() -> Path:
    beside = library().with_name("shoal")
    return beside if beside.is_file() else library().parent.parent / "bin" / "shoal"
