"""Forecasting many series."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from ._errors import UsageError
from ._inputs import Data, Input
from ._jobs import Backtest, backtest, train
from ._model import Model
from ._options import OF_FILES, OF_RUNS, named_columns
from ._page import Page
from ._plot import plot_forecasts
from ._progress import Shown
from ._report import Report


class Forecaster:
    """Forecasts one series or many, from a table that has a row for each id and time.

    Args:
        target: The column or columns to forecast.
        time: The column of times, or several columns such as `["year", "month"]`.
        by: The columns that tell the series apart. Leave it out for a single series.
        horizon: How many steps ahead to forecast.
        progress: As for [`train`][shoal.train].
        **options: Any other options of `shoal train`, such as `known="price"`. `events` may also be
            a table, and `holidays="US"` adds a country's holidays from the `holidays` package.

    Attributes:
        model_: The trained model, once `fit` has run.
    """

    model_: Model

    def __init__(
        self,
        *,
        target: str | Sequence[str],
        time: str | Sequence[str],
        by: str | Sequence[str] | None = None,
        horizon: int = 1,
        progress: Shown = None,
        **options: Any,
    ) -> None:
        self._options = {"target": target, "time": time, "by": by, "horizon": horizon, **options}
        self._progress = progress
        self._history: Data = None

    def fit(self, data: Data) -> "Forecaster":
        """Trains on `data`, and returns this forecaster.

        After Ctrl-C, `model_` has the best weights so far.
        """
        # It is kept as it is now, and a stream can be read only once.
        data = Input(data, None if self._options.get("init") else named_columns(self._options))
        try:
            model = train(data, progress=self._progress, **self._options)
        except KeyboardInterrupt as interrupt:
            if hasattr(interrupt, "model"):
                self.model_, self._history = interrupt.model, data
            raise
        self.model_, self._history = model, data
        return self

    def forecast(self, history: Data = None, future: Data = None, **options: Any) -> Any:
        """Returns a table of the steps that follow each series.

        Args:
            history: The series to continue. The default is the data that was given to `fit`.
            future: The ids, times and known columns of the steps to forecast.
            **options: Options of `shoal forecast`. `quantiles=[0.1, 0.9]` adds a range,
                `point="mean"` gives means in place of medians,
                and `horizon` asks for fewer steps than the forecaster's own.
        """
        model = self._fitted()
        past, ahead = self._inputs("forecast", history, future)
        return model.forecast(past, ahead, **self._for_use(OF_RUNS, past, ahead) | options)

    def explain(self, history: Data = None, future: Data = None, **options: Any) -> Any:
        """Returns the table of `forecast`, with parts that add up to each prediction.

        They are `level`, `season`, `events`, and one for each known column.
        """
        model = self._fitted()
        past, ahead = self._inputs("explain", history, future)
        return model.explain(past, ahead, **self._for_use(OF_RUNS, past, ahead) | options)

    def report(self, history: Data = None, future: Data = None, **options: Any) -> Page:
        """Returns the HTML report with its plots, which a notebook shows as a page.

        It takes `history` and `future` as `forecast` does, and the options of `shoal report`.
        """
        model = self._fitted()
        past, ahead = self._inputs("report", history, future)
        return model.report(past, ahead, **self._for_use(OF_RUNS, past, ahead) | options)

    def plot(
        self,
        history: Data = None,
        future: Data = None,
        *,
        ids: Any = None,
        target: str | None = None,
        ax: Any = None,
        **options: Any,
    ) -> Any:
        """Plots the total and the largest series with matplotlib, and returns the figure.

        Args:
            history: As for `forecast`.
            future: As for `forecast`.
            ids: One id or a list of them, to plot in place of those. With several `by` columns, an
                id is a tuple.
            target: Which target to plot. The default is all.
            ax: Axes on which to draw the total or one id. They are returned in place of a figure.
            **options: Options of `shoal report`, such as `point="mean"`.
        """
        self._fitted()
        report = partial(self.report, *self._inputs("plot", history, future), **options)
        return plot_forecasts(report, ids, target, ax)

    def evaluate(self, data: Data, **options: Any) -> Report:
        """Scores the forecasts of the steps in `data` that come after the training rows.

        `data` must include the history before those steps.
        """
        source = Input(data)
        return self._fitted().evaluate(source, **self._for_use(OF_RUNS, source) | options)

    def backtest(self, data: Data, **options: Any) -> Backtest:
        """Trains at several earlier times, and scores the forecast from each.

        The option `folds` says how many times. `model_` does not change.
        """
        source = Input(data, named_columns(self._options | options))
        of_fit = ("output", "report", "resume", "checkpoint_every", *OF_FILES)
        kept = self._for_use([name for name in self._options if name not in of_fit], source)
        return backtest(source, **{"progress": self._progress, **kept, **options})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves `model_`, as [`Model.save`][shoal.Model.save] does."""
        self._fitted().save(path)

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in self._options.items() if value is not None)
        return f"Forecaster({', '.join(given)})"

    def _repr_html_(self) -> str | None:
        return self.model_._repr_html_() if hasattr(self, "model_") else None

    def __deepcopy__(self, _: object) -> "Forecaster":
        other = object.__new__(type(self))
        other.__dict__.update(vars(self))  # None of them ever changes.
        return other

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_history": None, "_progress": None}

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise UsageError("this Forecaster has no model yet; call fit() first")
        return self.model_

    def _inputs(self, method: str, history: Data, future: Data) -> tuple[Input, Input | None]:
        if history is None and self._history is None:
            raise UsageError(f"a pickle holds no training data; give {method}() the history")
        past = Input.of(self._history if history is None else history)
        return past, None if future is None else Input.of(future)

    def _for_use(self, names: Sequence[str], *sources: Input | None) -> dict[str, Any]:
        """These of its own options, and if a file is to be read, those on how to read it."""
        if any(source is not None and source.is_file for source in sources):
            names = [*names, *OF_FILES]
        return {name: self._options[name] for name in names if name in self._options}
