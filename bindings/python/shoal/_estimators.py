"""scikit-learn's estimators."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import narwhals.stable.v1 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._columns import Classes, Column, Texts
from ._errors import Error, UsageError
from ._inputs import Data, Input, as_array
from ._jobs import train_on
from ._model import Model, run_on
from ._options import OF_COLUMNS, OF_RUNS, named_columns, to_json
from ._progress import Shown
from ._results import read_columns
from ._retyping import as_read

_Self = TypeVar("_Self", bound="_Estimator")
_Columns = str | int | Sequence[str | int] | None
_NOT_OPTIONS = ("n_jobs", "random_state", "warm_start", "progress", "options")
# The parameters that a warm start would take from the model. Another optimizer drops the rest.
_INHERITED = (
    "by",
    "categorical",
    "effort",
    "net",
    "loss",
    "optimizer",
    "epochs",
    "validate",
    "patience",
    "ensemble",
)


def _unused_name(wish: object, otherwise: str, taken: Sequence[str]) -> str:
    name = wish if isinstance(wish, str) and wish else otherwise
    name = name.strip() or otherwise
    while name in map(str.strip, taken):
        name += "'"
    return name


def _names_for(option: str, columns: Any, names: Sequence[str]) -> Any:
    """`columns` by their names. They may also be positions in `names`, or a boolean for each."""
    if columns is None or (isinstance(columns, str) and columns not in names):
        return columns  # Such a text may be a list with commas.
    is_one = isinstance(columns, str) or not hasattr(columns, "__iter__")
    listed = [columns] if is_one else list(columns)
    if listed and all(isinstance(one, bool | np.bool_) for one in listed):
        if len(listed) != len(names):
            raise UsageError(
                f"{option}={columns} needs a boolean for each of the {len(names)} columns of X"
            )
        return [name for name, is_chosen in zip(names, listed, strict=True) if is_chosen]
    for one in listed:
        if not isinstance(one, str | numbers.Integral):
            raise UsageError(f"{option} takes names or positions of columns, not {one!r}")
        if not isinstance(one, str) and not -len(names) <= int(one) < len(names):
            raise UsageError(f"{option}={columns} is beyond the {len(names)} columns of X")
    return [one if isinstance(one, str) else names[one] for one in listed]


def _with_names(options: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """With each position in X as the name of that column."""
    named = {key: _names_for(key, options[key], names) for key in OF_COLUMNS if key in options}
    if isinstance(transforms := options.get("transform"), Mapping):
        columns = _names_for("transform", list(transforms), names)
        named["transform"] = dict(zip(columns, transforms.values(), strict=True))
    return options | named


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):
    by: _Columns = None
    categorical: _Columns = None
    effort: str | None = None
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

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """scikit-learn's diagram, which it may be told not to show, and then the model's scores."""
        diagram = super()._repr_html_
        return lambda: diagram() + (self.model_._repr_html_() if hasattr(self, "model_") else "")

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        view = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **view}

    def _goes_on(self) -> bool:
        return self.warm_start and hasattr(self, "model_")

    def _checked(self, X: Data, *, reset: bool) -> tuple[Data, list[str] | None]:
        """X, and unless it is a plain array the names that its columns had in `fit`.

        Columns go by position, as in scikit-learn.
        """
        is_frame = nw.dependencies.is_into_dataframe(X)
        if not is_frame and hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", "")) == 2:
            import pyarrow

            X, is_frame = pyarrow.table(X), True  # Such as a RecordBatch.
        if not is_frame:
            X = X if hasattr(X, "tocsr") else as_array(X)
            checked = check_array(X, dtype=None, ensure_all_finite=False, allow_nd=True)
            X = X if np.ma.is_masked(X) else checked
        validate_data(self, X, reset=reset, skip_check_array=True)
        if hasattr(self, "feature_names_in_"):
            return X, list(self.feature_names_in_)
        return X, [f"x{i}" for i in range(X.shape[1])] if is_frame else None

    def _given(self) -> dict[str, Any]:
        """The options that the parameters stand for, but for the seed."""
        own = {k: v for k, v in self.get_params(deep=False).items() if k not in _NOT_OPTIONS}
        own["threads"] = self.n_jobs
        if self.n_jobs is not None and self.n_jobs < 0:
            from joblib import effective_n_jobs

            own["threads"] = None if self.n_jobs == -1 else effective_n_jobs(self.n_jobs)
        for key, value in (self.options or {}).items():
            name = key.replace("-", "_")
            if own.get(name) is not None or name in ("seed", "task", "target"):
                raise UsageError(f"the option {key!r} is set by the estimator; leave it out")
            own[name] = value
        return {name: value for name, value in own.items() if value is not None}

    def _training_parameters(self) -> dict[str, bytes]:
        """Those that shape the model, in a form that can be compared later."""
        given = self._given()
        given.pop("init", None)
        if isinstance(self.random_state, numbers.Integral):
            given["random_state"] = self.random_state
        return {k: to_json({k: v}) for k, v in given.items() if k not in (*OF_RUNS, "quiet")}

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
        parameters = self._training_parameters()
        earlier = getattr(self, "_fitted_with", {}) if start else {}
        if unset := [name for name in earlier if name not in parameters and name in _INHERITED]:
            raise UsageError(
                f"with warm_start, the model keeps its {unset[0]}, so that cannot go back to None; "
                "give a value, or fit without warm_start"
            )
        X, names = self._checked(X, reset=start is None)
        options = _with_names(
            self._given(), names or [f"x{i}" for i in range(math.prod(X.shape[1:]))]
        )
        source = Input(X, named_columns(options), names)
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        options |= {"seed": seed, "task": task}
        is_table = source.pandas is not None or source.frame is not None or source.arrays
        if not {"features", "ignore", "init"} & options.keys() and start is None and is_table:
            # All of X is meant, even a column that the program would take for a row's number.
            roles = set(map(as_read, named_columns(options | {"known": None, "categorical": None})))
            options["features"] = [n for n in source.names if as_read(n) not in roles] or None
        options["target"] = self._add_targets(source, targets, goes_on=start is not None)
        if sample_weight is not None:
            weights = np.asarray(sample_weight, float)
            weights = weights if weights.ndim else np.full(len(X), weights)
            if weights.ndim != 1 or not weights.any():
                raise Error("sample_weight needs one weight for each row, and not all of them zero")
            if "weight" in options:
                raise UsageError("give sample_weight or the option 'weight', not both")
            options["weight"] = [_unused_name(None, "sample_weight", source.names)]
            source.add(options["weight"][0], np.ascontiguousarray(weights))
        init = options.pop("init", None)
        try:
            self.model_: Model = train_on(source, start or init, self.progress, options)
        except BaseException as error:
            if model := getattr(error, "model", None):
                self.model_ = model
            raise
        finally:
            if getattr(self, "model_", start) is not start:
                self._fitted_with = parameters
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

    def _answers(self, X: Data) -> dict[str, Any]:
        """The columns of the model's prediction."""
        check_is_fitted(self)
        now = self._training_parameters()
        then = getattr(self, "_fitted_with", now)  # An earlier release's pickle has none.
        if changed := [name for name in now | then if now.get(name) != then.get(name)]:
            raise UsageError(
                f"{changed[0]} has changed since fit, and the model has not; call fit again, or "
                "set it back"
            )
        X, names = self._checked(X, reset=False)
        running = {name: value for name, value in self._given().items() if name in OF_RUNS}
        result = run_on(self.model_, "predict", Input(X, None, names), **running)
        return read_columns(result)


def _require(y: ArrayLike | None, estimator: _Estimator) -> None:
    if y is None:
        name = type(estimator).__name__
        raise UsageError(f"{name} requires y to be passed, but the target y is None")


class Regressor(RegressorMixin, _Estimator):
    """A scikit-learn estimator that predicts numbers.

    X may hold text, dates and missing values, and needs no scaling. All parameters are keyword
    arguments. One that is None takes the default of `shoal train`. After you change one that
    affects training, `predict` raises a `UsageError` until you call `fit` again.

    Args:
        by (str | int | list): Columns of X, by name or position. Each value gets its own net.
        categorical (str | int | list): Columns of X to read as categories, whatever they hold.
        effort (str): `"low"`, `"normal"` or `"high"`. More takes longer, and is more accurate.
        net (str | list): One plain net in place of the blend: `"64,64"` or `[32, "16:tanh"]`.
        loss (str): The loss, such as `"mse"` or `"mae"`.
        optimizer (str): The optimizer, such as `"adam"` or `"lbfgs"`.
        lr (float): The peak learning rate.
        epochs (int): The most passes over the rows.
        batch (int): The rows in each training step, or 0 for all.
        weight_decay (float): How strongly the weights are shrunk.
        dropout (float): The share of hidden units to drop in each training step.
        validate (float): The share of rows to hold out for stopping and scoring.
        patience (int): Stop after this many epochs with no better validation loss.
        ensemble (int): How many times to train each net, with different seeds.
        max_time (float): Stop after this many seconds, and keep the best weights so far.
        device (str): `"auto"`, `"cpu"`, or a GPU such as `"cuda:0"`.
        n_jobs (int): The number of threads. The default is one for each core.
        random_state (int): The seed. The default is 0.
        warm_start (bool): Whether `fit` continues from `model_`, as `--init` does.
        progress (bool | Callable): As for [`train`][shoal.train].
        options (dict): Any other options of `shoal train`. Columns may be positions here too.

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
        values = [
            column
            for name, column in self._answers(X).items()
            if name.startswith("prediction") and not isinstance(column, Texts)
        ]
        return np.column_stack(values).reshape(-1, *self._answer_shape)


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
            is_whole = self.classes_.dtype.kind == "f"  # scikit-learn takes no other floats.
            self._names = [str(int(label) if is_whole else label) for label in self.classes_]
        elif not np.isin(labels, self.classes_).all():
            raise Error("with warm_start, y can have only the classes that it had at first")
        codes = np.searchsorted(self.classes_, labels)
        target = (getattr(y, "name", None), Classes(self._names, codes))
        return self._fit(X, [target], sample_weight, "classification")

    def predict_proba(self, X: Data) -> NDArray[np.float64]:
        """Returns each row's probabilities, with a column for each of `classes_`.

        A row whose id has no net gets NaN, and a warning.
        """
        answers = self._answers(X)
        return np.column_stack([answers[f"p_{name}"] for name in self._names])

    def predict(self, X: Data) -> NDArray[Any]:
        """Returns the class of each row: the most probable, unless `options` has a `threshold`.

        Raises:
            Error: If the id of a row has no net.
        """
        answers = self._answers(X)
        if (unanswered := np.isnan(answers[f"p_{self._names[0]}"])).any():
            raise Error(
                f"row {unanswered.argmax()} has no answer, and so no class; leave out the ids that "
                "have no net, or use predict_proba, which gives them NaN"
            )
        chosen = answers["prediction"]
        places = {name: place for place, name in enumerate(self._names)}
        # The library also lists the empty text of a row with no answer.
        by_code = np.array([places.get(text, 0) for text in chosen.texts])
        return np.asarray(self.classes_[by_code[chosen.codes]])
