"""A job's rows, from a file, an array or any kind of data frame."""

import ctypes
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import narwhals.stable.v1 as nw
import numpy as np
from numpy.typing import NDArray

from . import _columns, _native
from ._errors import UsageError, warn

Data: TypeAlias = Any
"""One or more paths, a NumPy array, a dict of columns, or a frame of pandas, Polars or Arrow."""

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def _unwanted_index(table: Any, columns: list[str], levels: Collection[str] | None) -> list[str]:
    """The columns in which pandas saved its index, but for those in `levels`."""
    index = (getattr(table.schema, "pandas_metadata", None) or {}).get("index_columns", [])
    return [
        name
        for name in columns
        if re.fullmatch(r"__index_level_\d+__", name)
        or (name in index and levels is not None and name not in levels)
    ]


class Input:
    """One of the library's tables, with what is needed to give results in the caller's own form.

    A level of a pandas index is a column too, if `levels` has its name or is None. `names` take the
    place of the columns' own.
    """

    def __init__(
        self,
        data: Data,
        levels: Collection[str] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.handle = _native.Handle("table")
        self.is_file = False
        self.parquet: str | None = None  # The path, whose results are Arrow tables.
        self.names: list[str] = []
        self.pandas: Any = None
        self.frame: nw.DataFrame[Any] | None = None  # Of another library.
        self.series: dict[str, Any] = {}  # The columns that pandas holds,
        self.arrays: dict[str, NDArray[Any]] = {}  # and those that NumPy does.
        if isinstance(data, str | os.PathLike):
            _native.call("table_open", _native.c_path(data), self.handle.out)
            self.is_file = True
            if os.fspath(data).lower().endswith((".parquet", ".pq")):
                self.parquet = os.fspath(data)
            return
        if isinstance(data, list | tuple) and all(isinstance(p, str | os.PathLike) for p in data):
            paths = (ctypes.c_char_p * len(data))(*map(_native.c_path, data))
            _native.call("table_open_all", paths, len(paths), self.handle.out)
            self.is_file = True
            return
        if nw.dependencies.is_polars_lazyframe(data):
            data = data.collect()
        if nw.dependencies.is_pandas_dataframe(data):
            self._take_pandas(data, levels, names)
        elif isinstance(data, Mapping):
            self._take_columns((str(name), column) for name, column in data.items())
        elif hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", "..")) == 2:
            self._take_arrow(data, levels, names)
        else:
            self._take_array(data, names)

    @staticmethod
    def of(data: Data, levels: Collection[str] | None = None) -> "Input":
        return data if isinstance(data, Input) else Input(data, levels)

    def add(self, name: str, column: _columns.Column) -> None:
        start = (self.handle, _native.c_text(name))
        if isinstance(column, _columns.Texts):
            texts = (ctypes.c_char_p * len(column.texts))(*map(_native.c_text, column.texts))
            codes = np.ascontiguousarray(column.codes, np.int32)
            kind_of_text = "classes" if isinstance(column, _columns.Classes) else "text"
            _native.call(
                f"table_add_{kind_of_text}", *start, texts, len(texts), codes.ctypes, len(codes)
            )
        elif isinstance(column, _columns.Times):
            times = column.local if column.utc is None else column.utc
            unit = np.datetime_data(times.dtype)[0]
            unit = unit if unit in _TICKS else "s"
            ticks = np.ascontiguousarray(times, f"M8[{unit}]").view(np.int64)
            minutes = (column.local - times).astype("m8[m]").astype(np.int32)
            ahead = None if column.utc is None else minutes.ctypes
            _native.call("table_add_times", *start, ticks.ctypes, _TICKS[unit], ahead, len(ticks))
        else:
            kind = _native.TYPES.get(column.dtype.name, _native.BOOLEANS)
            _native.call("table_add_numbers", *start, kind, column.ctypes, len(column))
        self.names.append(name)

    def _take_columns(self, columns: Iterable[tuple[str, Any]], *, named: bool = True) -> None:
        """If they are `named`, the model can do without one."""
        _native.call("table_create", self.handle.out)
        for name, column in columns:
            try:
                if nw.dependencies.is_pandas_series(column):
                    self.add(name, _columns.from_pandas(series := _columns.without_runs(column)))
                    self.series[name] = series
                else:
                    self.add(name, _columns.from_array(array := as_array(column)))
                    self.arrays[name] = array
            except TypeError:
                if not named:
                    raise
                warn([f"column {name!r} is left out, since it holds neither real numbers nor text"])

    def _take_array(self, data: Any, names: Sequence[str] | None) -> None:
        if hasattr(data, "tocsr"):
            raise TypeError("shoal takes no sparse matrices; give it data.toarray()")
        array = as_array(data)
        if array.ndim == 0:
            raise UsageError(
                f"data is a path, an array, a dict of columns or a data frame, not {data!r:.80}"
            )
        if array.dtype.names:
            return self._take_columns((name, array[name]) for name in array.dtype.names)
        if array.ndim == 1 and array.size and isinstance(array[0], Mapping):
            raise UsageError("give a dict of columns, or a data frame, not a list of dicts")
        if np.ma.is_masked(array) and array.dtype.kind in "biuf":
            array = np.ma.filled(array.astype(float), np.nan)
        has_long = array.dtype.kind in "iu" and array.size and array.max() >= _columns.LONG
        if names or array.dtype.kind not in "biuf" or has_long:
            columns = array.reshape(len(array), int(np.prod(array.shape[1:]))).T
            names = names or [f"x{i}" for i in range(len(columns))]
            return self._take_columns(zip(names, columns, strict=True), named=False)
        kind = array.dtype.name if array.dtype.name in _native.TYPES else "float64"
        self._borrowed = array = np.ascontiguousarray(array, kind)
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        _native.call(
            "table_view", _native.TYPES[kind], array.ctypes, shape, len(shape), self.handle.out
        )
        self.names = [f"x{i}" for i in range(array[0].size)]

    def _take_pandas(
        self, frame: Any, levels: Collection[str] | None, names: Sequence[str] | None
    ) -> None:
        frame = frame.set_axis(names or [str(name) for name in frame.columns], axis=1)
        for level in frame.index.names:
            wanted = isinstance(level, str) and (levels is None or level in levels)
            if wanted and level not in frame.columns:
                frame = frame.assign(**{level: frame.index.get_level_values(level)})
        self.pandas = frame
        self._take_columns(frame.items())

    def _take_arrow(
        self, data: Any, levels: Collection[str] | None, names: Sequence[str] | None
    ) -> None:
        if nw.dependencies.is_pyarrow_table(data) or nw.dependencies.is_polars_dataframe(data):
            frame = nw.from_native(data, eager_only=True)
            if names:
                frame = frame.rename(dict(zip(frame.columns, names, strict=True)))
            self.frame = frame = frame.drop(_unwanted_index(data, frame.columns, levels))
            data = frame.to_native()
        capsule = data.__arrow_c_stream__()
        stream = _capsule_pointer(capsule, b"arrow_array_stream")
        _native.call("table_from_arrow", stream, self.handle.out)
        self.names = _native.get_list("table_names", self.handle)


def as_array(values: Any) -> NDArray[Any]:
    """As numpy.asarray, but a list of text and numbers keeps its numbers, and its NaN."""
    array = np.asanyarray(values)
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        return np.asarray(values, object)
    return array if np.ma.is_masked(array) else np.asarray(array)
