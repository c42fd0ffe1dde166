"""Where the library and the program are: in the wheel, or in the build that SHOAL_LIBRARY names."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

_BUNDLE = Path(__file__).parent / "bundle"
_LIBRARY = {"win32": "bin/libshoal.dll", "darwin": "lib/libshoal.0.dylib"}.get(
    sys.platform, "lib/libshoal.so.0"
)
_PROGRAM = "shoal.exe" if sys.platform == "win32" else "shoal"


def _lend_packages() -> None:
    """The wheel's library decodes Parquet, workbooks and audio with this Python's packages."""
    os.environ.setdefault("SHOAL_PYTHON", sys.executable)
    for package, pattern, variable in [
        ("_soundfile_data", "libsndfile*", "SHOAL_SNDFILE"),
        *([("tzdata", "zoneinfo", "TZDIR")] if sys.platform == "win32" else []),
    ]:
        spec = find_spec(package)
        for folder in (spec and spec.submodule_search_locations) or []:
            for path in Path(folder).glob(pattern):
                os.environ.setdefault(variable, str(path))


if _BUNDLE.is_dir():
    _lend_packages()


def library() -> Path:
    return Path(os.environ.get("SHOAL_LIBRARY") or _BUNDLE / _LIBRARY)


def program() -> Path:
    beside = library().with_name(_PROGRAM)
    return beside if beside.is_file() else library().parent.parent / "bin" / _PROGRAM
