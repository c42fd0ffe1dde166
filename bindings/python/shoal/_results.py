"""A job's table, in the form that its rows came in, with ids and times of the same types."""

import ctypes
import re
from collections.abc import Iterator, Mapping
from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
from numpy.typing import NDArray

from . import _columns, _native
from ._inputs import Input

_OFFSET = re.compile(r"(?<=:\d\d)(\.\d+)?([+-])(\d\d):(\d\d)$")


class Table(Mapping[str, NDArray[Any]]):
    """Columns by name, as NumPy arrays. `pandas.DataFrame(dict(table))` gives a data frame."""

    def __init__(self, columns: Mapping[str, NDArray[Any]]) -> None:
        self._columns = dict(columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        most = 10
        rows = max(map(len, self.values()), default=0)
        columns = []
        for name, column in self.items():
            cells = [name, *(f"{c:.6g}" if isinstance(c, float) else str(c) for c in column[:most])]
            cells = [cell if cell.isprintable() else repr(cell) for cell in cells]
            columns.append([cell.rjust(max(map(len, cells))) for cell in cells])
        lines = ["  ".join(cells) for cells in zip(*columns, strict=True)]
        return "\n".join(lines + [f"... {rows} rows in all"] * (rows > most))


def read_columns(table: _native.Handle) -> dict[str, _columns.Column]:
    """A missing text is the empty one."""
    rows = _native.get_number(ctypes.c_int64, "table_rows", table)
    columns: dict[str, _columns.Column] = {}
    for name in _native.get_list("table_names", table):
        start = (table, name.encode())
        if _native.get_number(ctypes.c_int32, "table_holds_text", *start):
            codes = np.empty(rows, np.int32)
            texts = _native.get_list("table_text", *start, then=(codes.ctypes, rows))
            columns[name] = _columns.Texts(texts, codes)
        else:
            columns[name] = values = np.empty(rows)
            _native.call("table_numbers", *start, values.ctypes, rows)
    return columns


def _parse(texts: list[str], kind: str) -> NDArray[Any]:
    """The values that the texts stand for, in a column of NumPy's `kind`."""
    if kind in "iub" and all(texts):
        return np.array([int(text) for text in texts], bool if kind == "b" else None)
    if kind in "iubfm":
        numbers = np.array([text or "nan" for text in texts], float)
        return (numbers * 1e6).round().astype("m8[us]") if kind == "m" else numbers
    if kind == "M":
        return np.array([_OFFSET.sub(r"\1", text) or "NaT" for text in texts], "M8[us]")
    return np.array([text or None for text in texts], object)


def _in_utc(texts: list[str], local: NDArray[np.datetime64], source: NDArray[Any]) -> Any:
    """None if these times and the source's are all at one time of day. They then count local days,
    and the offsets of future ones are not known."""
    times = np.concatenate([local, source.astype(local.dtype)])
    times = times[~np.isnat(times)]
    if len(np.unique(times - times.astype("M8[D]"))) <= 1:
        return None
    found = [_OFFSET.search(text) for text in texts]
    ahead = [int(f"{m[2]}1") * (60 * int(m[3]) + int(m[4])) if m else 0 for m in found]
    return local - np.array(ahead, "m8[m]")


def _like_pandas(texts: list[str], source: Any) -> Any:
    import pandas as pd

    dtype = source.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        named = {str(value).strip(): value for value in dtype.categories}
        known = all(text in named for text in texts if text)
        return pd.Categorical(map(named.get, texts), dtype=dtype) if known else _parse(texts, "O")
    if isinstance(dtype, pd.PeriodDtype):
        return pd.DatetimeIndex(_parse(texts, "M")).to_period(dtype.freq).array
    if dtype.kind == "O":
        held = pd.api.types.infer_dtype(source)
        if held == "date":
            return _parse(texts, "M").astype("M8[D]").astype(object)
        if held == "integer":
            return _parse(texts, "i").astype(object)
    values = pd.Index(_parse(texts, dtype.kind))
    if dtype.kind == "M" and (times := pd.DatetimeIndex(source)).tz is not None:
        utc = _in_utc(texts, values.to_numpy(), times.tz_localize(None).to_numpy())
        if utc is None:
            summer = np.ones(len(values), bool)
            values = values.tz_localize(times.tz, ambiguous=summer, nonexistent="shift_forward")
        else:
            values = pd.DatetimeIndex(utc, tz="UTC").tz_convert(times.tz)
    return values.array if dtype.kind == "O" else values.astype(dtype).array


def _like_series(texts: list[str], source: "nw.Series[Any]") -> "nw.Series[Any]":
    def series(values: NDArray[Any]) -> "nw.Series[Any]":
        if values.dtype.kind in "Of":  # As a list, whose None is null in every library.
            cells = [None if cell != cell else cell for cell in values.tolist()]
            return nw.new_series("", cells, backend=source.implementation)
        return nw.new_series("", values, backend=source.implementation)

    dtype = source.dtype
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        local = _parse(texts, "M")
        utc = _in_utc(texts, local, source.dt.replace_time_zone(None).to_numpy())
        if utc is None:
            return series(local).dt.replace_time_zone(dtype.time_zone).cast(dtype)
        return series(utc).dt.replace_time_zone("UTC").cast(dtype)
    kinds = {
        "i": dtype.is_integer(),
        "f": dtype.is_float(),
        "b": dtype == nw.Boolean,
        "m": dtype == nw.Duration,
        "M": dtype in (nw.Date, nw.Datetime),
    }
    kind = next((kind for kind, fits in kinds.items() if fits), None)
    return series(_parse(texts, kind)).cast(dtype) if kind else series(_parse(texts, "O"))


def result_for(
    table: _native.Handle,
    source: Input,
    *,
    row_for_row: bool = False,
    typed_as: Mapping[str, str] | None = None,
) -> Any:
    """A text column has the type of the source's column of its name, or that in `typed_as`."""
    frame = source.frame
    columns: dict[str, Any] = {}
    for name, column in read_columns(table).items():
        like = (typed_as or {}).get(name, name)
        if name.startswith("prediction") and name not in (typed_as or {}):
            like = ""  # One that the source has is another job's.
        if not isinstance(column, _columns.Texts):
            columns[name] = column
        elif source.pandas is not None and like in source.pandas.columns:
            columns[name] = _like_pandas(column.texts, source.pandas[like]).take(column.codes)
        elif frame is not None:
            own = frame[like] if like in frame.columns else frame[:0, 0].cast(nw.String)
            columns[name] = _like_series(column.texts, own)[column.codes]
        elif like in source.arrays and (dtype := source.arrays[like].dtype).kind in "iubfmM":
            columns[name] = _parse(column.texts, dtype.kind).astype(dtype)[column.codes]
        else:
            columns[name] = _parse(column.texts, "O")[column.codes]
    if source.pandas is not None:
        import pandas as pd

        return pd.DataFrame(columns, index=source.pandas.index if row_for_row else None)
    if frame is None:
        return Table(columns)
    for name, column in columns.items():
        if isinstance(column, np.ndarray):
            columns[name] = nw.new_series(name, column, backend=frame.implementation)
            columns[name] = columns[name].fill_nan(None)
    return nw.from_dict(columns, backend=frame.implementation).to_native()
