"""The texts of a result's ids and times, as values like those of the column that they came from."""

import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, cast

import narwhals.stable.v1 as nw
import numpy as np
from numpy.typing import NDArray

from ._columns import Times, from_pandas, is_missing, without_runs
from ._zones import local_times, utc_times


def parse(texts: list[str], kind: str) -> NDArray[Any]:
    """The values that the texts stand for, in a column of NumPy's `kind`."""
    if kind == "b":
        return np.array([text == "True" if text else None for text in texts])
    if kind in "iu" and all(texts):
        wholes = [int(text) for text in texts]
        exact = np.array(wholes)
        return exact if exact.dtype.kind in "iu" else np.array(wholes, object)
    if kind in "iufm":
        numbers = np.array([text or "nan" for text in texts], float)
        return (numbers * 1e6).round().astype("m8[us]") if kind == "m" else numbers
    if kind == "M":
        return local_times(texts)
    return np.array([text or None for text in texts], object)


def as_read(text: str) -> str:
    """The library trims and composes a name or a cell."""
    return unicodedata.normalize("NFC", text).strip()


def _spelled(value: Any) -> str:
    is_whole = isinstance(value, Decimal) and value == value.to_integral() and value.is_finite()
    return str(int(value)) if is_whole else as_read(str(value))


def _originals(texts: list[str], values: Iterable[Any]) -> list[Any] | None:
    """Each text's own among the values, if all have one."""
    own = {_spelled(value): value for value in values if not is_missing(value)}
    return [own.get(text) for text in texts] if all(t in own for t in texts if t) else None


def _fits(values: NDArray[Any], dtype: Any) -> bool:
    """Times that count on may outgrow a narrow type."""
    return values.dtype.kind != "i" or bool((values.astype(dtype) == values).all())


def like_array(texts: list[str], source: NDArray[Any]) -> NDArray[Any]:
    if source.dtype.kind not in "iubfmM":
        found = _originals(texts, set(source.tolist()))
        return parse(texts, "O") if found is None else np.array(found, object)
    values = parse(texts, source.dtype.kind)
    has_gaps = not all(texts) and source.dtype.kind in "iub"
    return values if has_gaps or not _fits(values, source.dtype) else values.astype(source.dtype)


def like_pandas(texts: list[str], source: Any) -> Any:
    import pandas as pd

    dtype = source.dtype
    if isinstance(dtype, pd.PeriodDtype):
        return pd.DatetimeIndex(parse(texts, "M")).to_period(dtype.freq).array
    if dtype.kind in "OU":
        if (found := _originals(texts, source.unique())) is not None:
            return pd.Series(found, dtype=dtype).array
        # Times that lie ahead.
        values = pd.Series(source.dropna().unique().tolist())
        if pd.api.types.infer_dtype(values) == "date":
            return parse(texts, "M").astype("M8[D]").astype(object)
        is_typed = values.dtype.kind not in "OU" or isinstance(values.dtype, pd.PeriodDtype)
        return like_pandas(texts, values) if is_typed else parse(texts, "O")
    if dtype.kind == "M" and isinstance(times := from_pandas(source), Times):
        zone = pd.DatetimeIndex(source).tz
        if zone is not None:
            utc = pd.DatetimeIndex(utc_times(texts, times, zone), tz="UTC")
            return utc.tz_convert(zone).astype(dtype).array
    parsed = parse(texts, dtype.kind)
    fits = _fits(parsed, getattr(dtype, "numpy_dtype", dtype))
    return pd.Index(parsed).astype(dtype).array if fits else parsed


def like_series(texts: list[str], source: "nw.Series[Any]") -> "nw.Series[Any]":
    def series(values: Any) -> "nw.Series[Any]":
        if not isinstance(values, np.ndarray) or values.dtype.kind in "Of":
            # As a list, whose None is null in every library.
            values = [None if is_missing(cell) else cell for cell in np.array(values, object)]
        return nw.new_series("", values, backend=source.implementation)

    source = cast(
        "nw.Series[Any]", nw.from_native(without_runs(source.to_native()), series_only=True)
    )
    dtype = source.dtype
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        both = (source, source.dt.convert_time_zone("UTC"))
        times = Times(*(one.dt.replace_time_zone(None).to_numpy() for one in both))
        utc = utc_times(texts, times, dtype.time_zone)
        return series(utc).dt.replace_time_zone("UTC").cast(dtype)
    if dtype in (nw.Int128, nw.UInt128):  # NumPy has no such type.
        return series([text or None for text in texts]).cast(dtype)
    kinds = {
        "i": dtype.is_integer(),
        "f": dtype.is_float(),
        "b": dtype == nw.Boolean,
        "m": dtype == nw.Duration,
        "M": dtype in (nw.Date, nw.Datetime),
    }
    kind = next((kind for kind, fits in kinds.items() if fits), None)
    if kind is None:
        if hasattr(getattr(source.to_native(), "type", None), "extension_name"):
            return series(parse(texts, "O"))  # pyarrow cannot compare such values.
        distinct = source.unique()
        rows = {value: row for row, value in enumerate(distinct.to_list())}
        found = _originals(texts, rows)
        if found is None or not all(value in rows for value in found):
            return series(parse(texts, "O"))
        return distinct[[rows[value] for value in found]]
    values = parse(texts, kind)
    fits = kind != "i" or _fits(values, source.drop_nulls()[:0].to_numpy().dtype)
    return series(values).cast(dtype) if fits else series(values)
