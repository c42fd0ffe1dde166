"""The distribution's interpreter has PyTorch. It borrows what else shoal needs from the build's."""

import os
import sys
from pathlib import Path

BUILD = Path(os.environ.get("SHOAL_BUILD", Path(__file__).resolve().parents[2] / "build"))
sys.path += map(str, BUILD.glob("python/lib/python3*/site-packages"))
