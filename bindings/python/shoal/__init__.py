"""Trains small neural networks, one or a hundred thousand at a time.

Options are those of the command line, with _ for -: `--max-time 5` is `max_time=5`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import ctc
    from ._errors import DeviceError, Error, ShoalWarning, UsageError
    from ._estimators import Classifier, Regressor
    from ._forecaster import Forecaster
    from ._jobs import Backtest, backtest, convert, devices, train
    from ._merge import merge
    from ._model import Model, load
    from ._native import __version__
    from ._page import Page
    from ._progress import Progress
    from ._report import Report
    from ._results import Table
    from ._search import Search
    from ._stream import Stream

__all__ = [
    "Backtest",
    "Classifier",
    "DeviceError",
    "Error",
    "Forecaster",
    "Model",
    "Page",
    "Progress",
    "Regressor",
    "Report",
    "Search",
    "ShoalWarning",
    "Stream",
    "Table",
    "UsageError",
    "__version__",
    "backtest",
    "convert",
    "ctc",
    "devices",
    "load",
    "merge",
    "train",
]

# Each name is imported on first use, so that the program starts without NumPy, and the rest without
# scikit-learn, which takes a second.
_MODULES = (
    "_errors",
    "_native",
    "_progress",
    "_page",
    "_report",
    "_results",
    "_stream",
    "_model",
    "_merge",
    "_search",
    "_jobs",
    "_forecaster",
    "_estimators",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("ctc", "dask", "torch"):
            return import_module(f".{name}", __name__)
        for module in _MODULES if name in __all__ else ():
            if (found := vars(import_module(f".{module}", __name__)).get(name)) is not None:
                globals()[name] = found
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
