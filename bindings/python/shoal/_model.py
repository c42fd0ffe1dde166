"""A trained model."""

import ctypes
import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._errors import UsageError, warn
from ._inputs import Data, Input
from ._notebook import summary_view
from ._options import to_json
from ._page import Page
from ._report import Report
from ._results import result_for
from ._stream import Stream


def warned_report(name: str, *arguments: object) -> Report:
    """That of a call, whose last argument it is."""
    report = Report(_native.get_handle("report", name, *arguments))
    warn(report.warnings)
    return report


def run_on(model: "Model", job: str, source: Input, *others: object, **options: Any) -> Any:
    """The library's own table of a job's result. `others` go between the rows and the options."""
    result = _native.Handle("table")
    json = to_json(options, source.names)
    warned_report(f"model_{job}", model._handle, source.handle, *others, json, result.out)
    return result


class Model:
    """A trained net, or one for each id, with all that it needs to read new data.

    Get one from `train` or `load`. It never changes, so any number of threads may use it.

    Its methods take the same kinds of data as `train`, and the options of the matching command.
    They raise a `UsageError` for any other option.
    If you pass a pandas, Polars or Arrow table you get the same kind back, and otherwise a `Table`.
    """

    def __init__(self, handle: _native.Handle, summary: Report | None = None) -> None:
        self._handle = handle
        self.summary = summary
        """The `Report` of its training, or None if the model was loaded from a file."""

    def predict(self, data: Data, **options: Any) -> Any:
        """Returns a table with one row for each row of `data`.

        Its columns are any ids and times, `prediction`, and for a classifier `p_CLASS`. For a
        regression, `quantiles=[0.1, 0.9]` adds `q0.1` and `q0.9`.
        """
        source = Input(data)
        return result_for(run_on(self, "predict", source, **options), source, row_for_row=True)

    def forecast(self, history: Data, future: Data = None, **options: Any) -> Any:
        """Returns a table of the steps that follow each series of `history`.

        If the model has known columns, `future` gives their values at those steps. The option
        `horizon` asks for fewer steps than the model was trained for.
        """
        source = Input.of(history)
        ahead = None if future is None else Input.of(future)
        return result_for(
            run_on(self, "forecast", source, ahead and ahead.handle, **options), source
        )

    def explain(self, data: Data, future: Data = None, **options: Any) -> Any:
        """Returns the rows of `forecast` or `predict`, with parts that add up to each prediction.

        A forecast has `level`, `season`, `events` and a part for each known column. A table has
        `base` and a part for each feature. For classes they add up to the log odds.
        """
        source = Input.of(data)
        ahead = None if future is None else Input.of(future)
        table = run_on(self, "explain", source, ahead and ahead.handle, **options)
        forecasts = _native.get_number(ctypes.c_int32, "model_forecasts", self._handle)
        return result_for(table, source, row_for_row=not forecasts)

    def align(self, data: Data, **options: Any) -> Any:
        """Returns a table of when each token occurs, for a model with the task `ctc`."""
        source = Input(data)
        return result_for(run_on(self, "align", source, **options), source)

    def evaluate(self, data: Data, **options: Any) -> Report:
        """Scores the model and its baseline on `data`, overall and for each id."""
        source = Input.of(data)
        json = to_json(options, source.names)
        return warned_report("model_evaluate", self._handle, source.handle, json)

    def info(self, **options: Any) -> Report:
        """Describes the model, and how the training of each net ended."""
        return warned_report("model_info", self._handle, to_json(options))

    def report(self, data: Data = None, future: Data = None, **options: Any) -> Page:
        """The same with charts, as one HTML page. A forecaster plots each series in `data`.

        If the model has known columns, `future` gives their values at the steps to forecast.
        """
        if data is None:
            if future is not None:
                raise UsageError("future continues the data, and none was given")
            return Page(_native.get_text("model_page", self._handle, to_json(options)))
        tables = [Input.of(table) for table in (data, future) if table is not None]
        call = "model_page_with_data" if future is None else "model_page_with_future"
        handles = [table.handle for table in tables]
        return Page(warned_report(call, self._handle, *handles, to_json(options, tables[0].names)))

    def __repr__(self) -> str:
        return f"<shoal.Model: {str(self.info()).splitlines()[0]}>"

    def _repr_html_(self) -> str:
        return summary_view(self.report()._content())

    def stream(self, **options: Any) -> Stream:
        """Returns a `Stream`, which predicts one row at a time. A fleet needs the option `id`."""
        return Stream(_native.get_handle("stream", "stream_create", self._handle, to_json(options)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves the model as .shoal, .eg, .onnx or .h, according to the extension of `path`.

        An existing file is replaced only once the new one is complete.
        """
        _native.call("model_save", self._handle, _native.c_path(path))

    def __getstate__(self) -> dict[str, Any]:
        return {"file": _native.get_bytes("model_to_bytes", self._handle), "summary": self.summary}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        file = state["file"]
        self._handle = _native.get_handle("model", "model_from_bytes", file, len(file))
        self.summary = state["summary"]


def load(path: str | os.PathLike[str]) -> Model:
    """Loads a model from a .shoal file, or a network from an Encog .eg file."""
    return Model(_native.get_handle("model", "model_load", _native.c_path(path)))
