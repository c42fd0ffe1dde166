"""scikit-learn's estimators."""

import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import narwhals.stable.v1 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._columns import Column, Texts
from ._errors import Error, UsageError
from ._inputs import Data, Input, as_array
from ._jobs import train_on
from ._model import Model, run_on
from ._options import named_columns
from ._progress import Shown
from ._results import read_columns

_Self = TypeVar("_Self", bound="_Estimator")
_Columns = str | int | Sequence[str | int] | None
_NOT_OPTIONS = ("n_jobs", "random_state", "warm_start", "progress", "options")


def _unused_name(wish: object, otherwise: str, taken: Sequence[str]) -> str:
    name = wish if isinstance(wish, str) and wish else otherwise
    name = name.strip() or otherwise
    while name in map(str.strip, taken):
        name += "'"
    return name


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):
    by: _Columns = None
    categorical: _Columns = None
    net: str | Sequence[int | str] | None = None
    loss: str | None = None
    optimizer: str | None = None
    lr: float | None = None
    epochs: int | None = None
    batch: int | None = None
    weight_decay: float | None = None
    dropout: float | None = None
    validate: float | None = None
    patience: int | None = None
    ensemble: int | None = None
    max_time: float | None = None
    device: str | None = None
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = 0
    warm_start: bool = False
    progress: Shown = None
    options: Mapping[str, Any] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _goes_on(self) -> bool:
        return self.warm_start and hasattr(self, "model_")

    def _input(self, X: Data, *, reset: bool, levels: set[str] | None = None) -> Input:
        """Columns go by position, as in scikit-learn, under the names that they had in `fit`."""
        is_frame = nw.dependencies.is_into_dataframe(X)
        if not is_frame:
            X = X if hasattr(X, "tocsr") else as_array(X)
            checked = check_array(X, dtype=None, ensure_all_finite=False, allow_nd=True)
            X = X if np.ma.is_masked(X) else checked
        validate_data(self, X, reset=reset, skip_check_array=True)
        if hasattr(self, "feature_names_in_"):
            return Input(X, levels, list(self.feature_names_in_))
        return Input(X, levels, [f"x{i}" for i in range(X.shape[1])] if is_frame else None)

    def _running(self) -> dict[str, Any]:
        threads = self.n_jobs
        if threads is not None and threads < 0:
            from joblib import effective_n_jobs

            threads = None if threads == -1 else effective_n_jobs(threads)
        return {"device": self.device, "threads": threads}

    def _fit(
        self: _Self,
        X: Data,
        targets: Sequence[tuple[object, Column]],
        sample_weight: ArrayLike | None,
        task: str,
    ) -> _Self:
        """Each target comes with the name that it would like."""
        start = self.model_ if self._goes_on() else None
        if start is None:
            self.__dict__.pop("model_", None)
        options = {k: v for k, v in self.get_params(deep=False).items() if k not in _NOT_OPTIONS}
        source = self._input(X, reset=start is None, levels=named_columns({"by": self.by}))
        for role in ("by", "categorical"):
            options[role] = self._column_names(options[role], source.names, role)
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        options |= self._running() | {"seed": seed, "task": task}
        others = dict(self.options or {})
        if not {"features", "ignore", "init"} & others.keys() and start is None:
            # All of X is meant, even a column that the program would take for a row's number.
            roles = named_columns(others | {"by": options["by"], "known": None})
            is_table = source.pandas is not None or source.frame is not None or source.arrays
            options["features"] = [n for n in source.names if n not in roles] if is_table else None
        options["target"] = self._add_targets(source, targets, goes_on=start is not None)
        if sample_weight is not None:
            weights = np.asarray(sample_weight, float)
            weights = weights if weights.ndim else np.full(len(X), weights)
            if weights.ndim != 1 or not weights.any():
                raise Error("sample_weight needs one weight for each row, and not all of them zero")
            options["weight"] = [_unused_name(None, "sample_weight", source.names)]
            source.add(options["weight"][0], np.ascontiguousarray(weights))
        if twice := [name for name in others if options.get(name) is not None]:
            raise UsageError(f"the option {twice[0]!r} is set by the estimator; leave it out")
        init = others.pop("init", None)
        try:
            self.model_: Model = train_on(source, start or init, self.progress, options | others)
        except BaseException as error:
            if model := getattr(error, "model", None):
                self.model_ = model
            raise
        return self

    def _add_targets(
        self, source: Input, targets: Sequence[tuple[object, Column]], *, goes_on: bool
    ) -> list[str]:
        wishes = [wish if isinstance(wish, str) else None for wish, _ in targets]
        if not goes_on:
            self._wishes = wishes
            self._target_names: list[str] = []
        elif wishes not in (self._wishes, [None] * len(self._wishes)):
            raise Error(f"with warm_start, y must have the columns {self._wishes}, not {wishes}")
        for i, (wish, column) in enumerate(targets):
            if not goes_on:
                otherwise = f"y{i}" if len(targets) > 1 else "y"
                self._target_names.append(_unused_name(wish, otherwise, source.names))
            source.add(self._target_names[i], column)
        return self._target_names

    @staticmethod
    def _column_names(columns: _Columns, names: Sequence[str], role: str) -> Any:
        if columns is None or isinstance(columns, str):
            return columns
        listed = columns if hasattr(columns, "__iter__") else [columns]
        try:
            return [one if isinstance(one, str) else names[one] for one in listed]
        except IndexError:
            raise UsageError(f"{role}={columns} is beyond the {len(names)} columns of X") from None

    def _answers(self, X: Data) -> dict[str, NDArray[Any]]:
        """The columns of numbers of the model's prediction."""
        check_is_fitted(self)
        result = run_on(self.model_, "predict", self._input(X, reset=False), **self._running())
        return {k: v for k, v in read_columns(result).items() if not isinstance(v, Texts)}


def _require(y: ArrayLike | None, estimator: _Estimator) -> None:
    if y is None:
        name = type(estimator).__name__
        raise UsageError(f"{name} requires y to be passed, but the target y is None")


class Regressor(RegressorMixin, _Estimator):
    """A scikit-learn estimator that predicts numbers.

    X may hold text, dates and missing values, and needs no scaling. All parameters are keyword
    arguments. One that is None takes the default of `shoal train`.

    Args:
        by (str | int | list): Columns of X, by name or position. Each value gets its own net.
        categorical (str | int | list): Columns of X to read as categories, whatever they hold.
        net (str | list): The hidden layers, such as `"64,64"` or `[32, "16:tanh"]`.
        loss (str): The loss, such as `"mse"` or `"mae"`.
        optimizer (str): The optimizer, such as `"adam"` or `"lbfgs"`.
        lr (float): The peak learning rate.
        epochs (int): The most passes over the rows.
        batch (int): The rows in each training step, or 0 for all.
        weight_decay (float): How strongly the weights are shrunk.
        dropout (float): The share of hidden units to drop in each training step.
        validate (float): The share of rows to hold out for stopping and scoring.
        patience (int): Stop after this many epochs with no better validation loss.
        ensemble (int): How many nets to train and average.
        max_time (float): Stop after this many seconds, and keep the best weights so far.
        device (str): `"auto"`, `"cpu"`, or a GPU such as `"cuda:0"`.
        n_jobs (int): The number of threads. The default is one for each core.
        random_state (int): The seed. The default is 0.
        warm_start (bool): Whether `fit` continues from `model_`, as `--init` does.
        progress (bool | Callable): As for [`train`][shoal.train].
        options (dict): Any other options of `shoal train`.

    Attributes:
        model_ (Model): The trained model, once `fit` has run.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Regressor":
        """Trains the model, and returns this estimator.

        Args:
            X: A data frame or an array, with a row for each sample.
            y: The numbers to predict: one column, or several.
            sample_weight: How much each row counts in the loss and the scores.
        """
        _require(y, self)
        values = check_array(
            y, ensure_2d=False, dtype=np.float64, ensure_min_samples=2, input_name="y"
        )
        check_consistent_length(X, values)
        self._answer_shape = values.shape[1:]
        columns = np.ascontiguousarray(values.reshape(len(values), -1).T)
        names = list(getattr(y, "columns", [getattr(y, "name", None)] * len(columns)))
        return self._fit(X, list(zip(names, columns, strict=True)), sample_weight, "regression")

    def predict(self, X: Data) -> NDArray[np.float64]:
        """Predicts each row of X. A row whose id has no net gets NaN, and a warning."""
        return np.column_stack(list(self._answers(X).values())).reshape(-1, *self._answer_shape)


class Classifier(ClassifierMixin, _Estimator):
    """A scikit-learn estimator that predicts classes.

    It takes the same data and parameters as [`Regressor`][shoal.Regressor].

    Attributes:
        classes_: The classes that y had, in sorted order.
        model_ (Model): The trained model, once `fit` has run.
    """

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Classifier":
        """Trains the model, and returns this estimator.

        Args:
            X: A data frame or an array, with a row for each sample.
            y: The class of each row.
            sample_weight: How much each row counts in the loss and the scores.
        """
        _require(y, self)
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_consistent_length(X, labels)
        check_classification_targets(labels)
        if not self._goes_on():
            self.classes_: NDArray[Any] = np.unique(labels)
            self._names = self._class_names()
        elif not np.isin(labels, self.classes_).all():
            raise Error("with warm_start, y can have only the classes that it had at first")
        codes = np.searchsorted(self.classes_, labels)
        target = (getattr(y, "name", None), Texts(self._names, codes))
        return self._fit(X, [target], sample_weight, "classification")

    def predict_proba(self, X: Data) -> NDArray[np.float64]:
        """Returns each row's probabilities, with a column for each of `classes_`.

        A row whose id has no net gets NaN, and a warning.
        """
        answers = self._answers(X)
        return np.column_stack([answers[f"p_{name}"] for name in self._names])

    def predict(self, X: Data) -> NDArray[Any]:
        """Returns the most probable class of each row.

        Raises:
            Error: If the id of a row has no net.
        """
        chances = self.predict_proba(X)
        if (unanswered := np.isnan(chances).any(axis=1)).any():
            raise Error(
                f"row {unanswered.argmax()} has no answer, and so no class; leave out the ids that "
                "have no net, or use predict_proba, which gives them NaN"
            )
        return np.asarray(self.classes_[chances.argmax(axis=1)])

    def _class_names(self) -> list[str]:
        """The labels themselves, unless a file would read one otherwise: then their numbers."""
        whole = self.classes_.dtype.kind == "f"
        names = [str(int(label) if whole else label) for label in self.classes_]
        is_plain = all(_PLAIN.fullmatch(name) and name not in self._marks() for name in names)
        truths = [name.lower() for name in names if name.lower() in ("true", "false")]
        is_plain = is_plain and len(set(truths)) == len(truths)  # true and TRUE would be one.
        return names if is_plain else [f"class{i}" for i in range(len(names))]

    def _marks(self) -> set[str]:
        given = (self.options or {}).get("missing")
        return named_columns({"target": [given] if isinstance(given, int) else given})


# No mark of a missing value, no number with a point, and no space or accent that reading changes.
_PLAIN = re.compile(r"(?i)(?!(?:n/?a|nan|nat|null)$|[-+]?\d*\.)[-+\w](?:[ -~]*[!-~])?", re.ASCII)
