"""One column of any library, as the numbers or the texts that a table takes."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error


@dataclass
class Texts:
    """Row i is texts[codes[i]], or missing for the code -1."""

    texts: list[str]
    codes: NDArray[np.integer[Any]]


Column = NDArray[Any] | Texts


def is_missing(value: Any) -> bool:
    # The last two are pandas' own, of which one refuses to be compared.
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def from_distinct(values: list[Any], codes: NDArray[np.integer[Any]]) -> Column:
    """For Python's own objects, of which none is missing."""
    if not all(isinstance(value, numbers.Number | np.bool_) for value in values):
        return Texts([v.decode() if isinstance(v, bytes) else str(v) for v in values], codes)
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


def from_times(local: NDArray[np.datetime64], utc: NDArray[np.datetime64] | None = None) -> Texts:
    """With `utc`, the times have a zone, and each is written with its offset."""
    moments, first, codes = np.unique(
        (local if utc is None else utc).view(np.int64), return_index=True, return_inverse=True
    )
    times = local[first]
    known = times[~np.isnat(times)]
    units = ("D", "s", "ms", "us", "ns")[0 if utc is None else 1 :]
    unit: Any = next((u for u in units if (known.astype(f"M8[{u}]") == known).all()), "auto")
    texts: list[str] = np.datetime_as_string(times, unit).tolist()
    if utc is not None:
        offsets: NDArray[Any] = times - moments.view(utc.dtype)
        ahead = np.nan_to_num(offsets / np.timedelta64(1, "m"))
        texts = [
            f"{text}{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
            for text, minutes in zip(texts, ahead.astype(int).tolist(), strict=True)
        ]
    return Texts(texts, np.where(np.isnat(local), -1, codes))


def from_array(values: NDArray[Any]) -> Column:
    if values.ndim != 1:
        raise Error(f"a column has one axis, not the shape {values.shape}")
    if np.ma.is_masked(values):
        return _from_objects(np.where(np.ma.getmask(values), np.array(None), values.astype(object)))
    values = np.asarray(values)
    kind = values.dtype.kind
    if kind == "M":
        return from_times(values)
    if kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if kind == "u" and values.size and values.max() >= 2**63:
        distinct, codes = np.unique(values, return_inverse=True)
        return Texts([str(value) for value in distinct], codes)
    if kind in "iu":
        return np.ascontiguousarray(values, np.int64)
    if kind in "bf":
        return np.ascontiguousarray(values, np.float64)
    if kind in "cV":
        raise Error(f"a column holds real numbers, text or times, not {values.dtype}")
    return _from_objects(values)


def from_pandas(series: Any) -> Column:
    import pandas as pd

    dtype = series.dtype
    if isinstance(dtype, pd.PeriodDtype):
        return from_times(series.dt.start_time.to_numpy())
    if dtype.kind == "M":
        times = pd.DatetimeIndex(series)
        utc = None if times.tz is None else times.tz_convert(None).to_numpy()
        return from_times(times.tz_localize(None).to_numpy(), utc)
    if dtype.kind == "m":
        return from_array(pd.TimedeltaIndex(series).to_numpy())
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(series.to_numpy())
    if dtype.kind in "bf" or (dtype.kind in "iu" and series.hasnans):
        return from_array(series.to_numpy(float, na_value=np.nan))
    codes, distinct = pd.factorize(series)
    if isinstance(dtype, pd.CategoricalDtype):  # Its numbers are names, not quantities.
        return Texts([str(value) for value in distinct], codes)
    return from_distinct(distinct.tolist(), codes)
