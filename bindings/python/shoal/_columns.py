"""One column of any library, as the numbers, texts or times that a table takes."""

import decimal
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error

LONG = 2**37  # From here on, the library keeps a whole number's digits only if it comes as one.


@dataclass
class Texts:
    """Row i is texts[codes[i]], or missing for the code -1."""

    texts: list[str]
    codes: NDArray[np.integer[Any]]


class Classes(Texts):
    """A target's texts, which the library takes exactly as they are."""


@dataclass
class Times:
    """What the clocks showed, and if they had a zone, the same in UTC."""

    local: NDArray[Any]
    utc: NDArray[Any] | None = None


# An array is of float64 or int64, or for booleans of int8, with -1 for a missing one.
Column = NDArray[Any] | Texts | Times


def is_missing(value: Any) -> bool:
    # The last two are pandas' own, of which one refuses to be compared.
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def _spell(value: Any) -> str:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise TypeError("it holds bytes that are not text") from None
    return str(value)


def from_distinct(values: list[Any], codes: NDArray[np.integer[Any]]) -> Column:
    """For Python's own objects, of which none is missing."""
    if values and all(isinstance(value, bool | np.bool_) for value in values):
        return np.array([*values, -1], np.int8).take(codes)
    if not all(isinstance(value, numbers.Number | np.bool_) for value in values):
        return Texts([_spell(value) for value in values], codes)
    if all(isinstance(value, decimal.Decimal) and value == value.to_integral() for value in values):
        values = [int(value) if value.is_finite() else value for value in values]  # Perhaps ids.
    typed = np.array([*values, np.nan] if (codes < 0).any() else values)
    return from_array((typed.astype(float) if typed.dtype == object else typed)[codes])


def _from_objects(values: NDArray[Any]) -> Column:
    seen: dict[Any, int] = {}
    try:
        codes = np.array([seen.setdefault(value, len(seen)) for value in values.tolist()], int)
    except TypeError as error:
        raise TypeError(f"each argument must be a string or a real number: {error}") from None
    present = np.array([not is_missing(value) for value in seen], bool)
    codes = np.where(present, np.cumsum(present) - 1, -1)[codes]
    return from_distinct([value for value, kept in zip(seen, present, strict=True) if kept], codes)


def from_array(values: NDArray[Any]) -> Column:
    """Raises a TypeError for values that are neither numbers, text nor times."""
    if values.ndim != 1:
        raise Error(f"a column has one axis, not the shape {values.shape}")
    if np.ma.is_masked(values):
        return _from_objects(np.where(np.ma.getmask(values), np.array(None), values.astype(object)))
    values = np.asarray(values)
    kind = values.dtype.kind
    if kind == "M":
        return Times(values)
    if kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if kind == "u" and values.size and values.max() >= 2**63:
        distinct, codes = np.unique(values, return_inverse=True)
        return Texts([str(value) for value in distinct], codes)
    if kind in "biuf":
        return np.ascontiguousarray(values, {"b": "int8", "f": "float64"}.get(kind, "int64"))
    if kind in "cV":
        raise TypeError(f"a column holds real numbers, text or times, not {values.dtype}")
    return _from_objects(values)


def without_runs(series: Any) -> Any:
    """A column of pandas or pyarrow, neither of which can do much with run-end encoding."""
    in_pandas = getattr(getattr(series, "dtype", None), "pyarrow_dtype", None)
    if not hasattr(in_pandas or getattr(series, "type", None), "run_end_type"):
        return series
    import pyarrow.compute

    if in_pandas is None:
        return pyarrow.compute.run_end_decode(series)
    import pandas as pd

    plain = pyarrow.compute.run_end_decode(pyarrow.array(series))
    return pd.Series(pd.arrays.ArrowExtensionArray(plain))


def from_pandas(series: Any) -> Column:
    import pandas as pd

    dtype = series.dtype
    is_category = isinstance(dtype, pd.CategoricalDtype)
    if is_category and isinstance(dtype.categories, pd.DatetimeIndex | pd.PeriodIndex):
        return from_pandas(series.astype(dtype.categories.dtype))
    if isinstance(dtype, pd.PeriodDtype):
        return Times(series.dt.start_time.to_numpy())
    if dtype.kind == "M":
        times = pd.DatetimeIndex(series)
        utc = None if times.tz is None else times.tz_convert(None).to_numpy()
        return Times(times.tz_localize(None).to_numpy(), utc)
    if dtype.kind == "m":
        return from_array(pd.TimedeltaIndex(series).to_numpy())
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(series.to_numpy())
    if dtype.kind == "f":
        return from_array(series.to_numpy(float, na_value=np.nan))
    codes, distinct = pd.factorize(series)
    if is_category:  # Its numbers are names, not quantities.
        return Texts([_spell(value) for value in distinct], codes)
    return from_distinct(distinct.tolist(), codes)
