"""Training, backtests, and the program's smaller commands."""

import os
from typing import Any, NamedTuple

from . import _native
from ._errors import warn
from ._inputs import Data, Input
from ._model import Model, warned_report
from ._options import named_columns, to_json
from ._progress import Shown, Watcher
from ._report import Report
from ._results import result_for


class Backtest(NamedTuple):
    """The result of a backtest.

    Attributes:
        forecasts: A table of ids, times, `cutoff`, true values, `prediction` and any quantiles.
        report: The scores, beside those of the naive forecasts.
    """

    forecasts: Any
    report: Report


def _shown(progress: Shown, options: dict[str, Any]) -> Shown:
    """`quiet` hides the bar. A function is still called."""
    return False if options.get("quiet") and not callable(progress) else progress


def _run_watched(
    job: str, arguments: tuple[object, ...], result: _native.Handle, progress: Shown
) -> tuple[Report, BaseException | None]:
    """Raises if there is no result. Else it gives the report, and any exception that stopped it."""
    handle = _native.Handle("report")
    watcher = Watcher(progress)
    with watcher as monitor:
        status = _native.FUNCTIONS[job](*arguments, monitor, None, result.out, handle.out)
    if not result:
        if watcher.error:
            raise watcher.error
        _native.check(status)
    report = Report(handle)
    if not watcher.error:
        warn(warning for warning in report.warnings if warning not in watcher.warned)
    return report, watcher.error


def train_on(source: Input, init: Any, progress: Shown, options: dict[str, Any]) -> Model:
    start = init._handle if isinstance(init, Model) else None
    json = to_json(options if start else {**options, "init": init}, source.names)
    handle = _native.Handle("model")
    report, error = _run_watched(
        "train", (source.handle, start, json), handle, _shown(progress, options)
    )
    model = Model(handle, report)
    if error:
        vars(error)["model"] = model
        raise error
    return model


def train(
    data: Data,
    *,
    init: Model | str | os.PathLike[str] | None = None,
    progress: Shown = None,
    **options: Any,
) -> Model:
    """Trains a model, as `shoal train` does.

    Args:
        data: A path or a list of them, a data frame, an Arrow table, a dict of columns or a NumPy
            array.
        init: A model, or the path of one, to continue from.
        progress: Whether to show a progress bar. By default there is one in a terminal or a
            notebook. Or a function that is called with a `Progress`. If that returns False,
            training ends and the model has the best weights so far.
        **options: Options of `shoal train`, such as `target="sales"` or `by="city"`.

    Raises:
        KeyboardInterrupt: On Ctrl-C. If training had begun, the exception's `model` attribute
            has the best weights so far.
    """
    return train_on(
        Input.of(data, None if init else named_columns(options)), init, progress, options
    )


def backtest(data: Data, *, progress: Shown = None, **options: Any) -> Backtest:
    """Trains a forecaster at several earlier times, and scores the forecast from each.

    It takes `data` and `progress` as [`train`][shoal.train] does, and the options of
    `shoal backtest`. `step=1, refit=63` forecasts from every step, and trains again every 63.
    With `horizon=0` it tries labels or positions.
    """
    source = Input.of(data, named_columns(options))
    table = _native.Handle("table")
    arguments = (source.handle, to_json(options, source.names))
    report, error = _run_watched("backtest", arguments, table, _shown(progress, options))
    if error:
        raise error
    times = list(named_columns({"time": options.get("time")}) & set(source.names))
    cutoff_like = times[0] if len(times) == 1 else ""
    return Backtest(result_for(table, source, cutoff_like=cutoff_like), report)


def convert(
    source: str | os.PathLike[str], destination: str | os.PathLike[str], **options: Any
) -> Report:
    """Converts a data file or a model to the format that the extension of `destination` names."""
    paths = map(_native.c_path, (source, destination))
    return warned_report("convert", *paths, to_json(options))


def devices() -> Report:
    """Lists the CPU and every GPU. For a GPU that cannot be used, it says why."""
    return warned_report("devices")
