"""A job's table, in the form that its rows came in, with ids and times of the same types."""

import contextlib
import ctypes
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._columns import Texts
from ._inputs import Input
from ._retyping import like_array, like_pandas, like_series, parse

_CUTOFFS = ("cutoff", "trained_until")


class Table(Mapping[str, NDArray[Any]]):
    """A result as a mapping from column names to NumPy arrays.

    `pandas.DataFrame(dict(table))` turns it into a data frame.
    """

    def __init__(self, columns: Mapping[str, NDArray[Any]]) -> None:
        self._columns = dict(columns)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        return list(self) == list(other) and all(
            np.array_equal(self[name], other[name], equal_nan=self[name].dtype.kind in "fmM")
            for name in self
        )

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


def read_columns(table: _native.Handle) -> dict[str, NDArray[Any] | Texts]:
    """A missing text is the empty one."""
    rows = _native.get_number(ctypes.c_int64, "table_rows", table)
    columns: dict[str, NDArray[Any] | Texts] = {}
    for name in _native.get_list("table_names", table):
        start = (table, name.encode())
        if _native.get_number(ctypes.c_int32, "table_holds_text", *start):
            codes = np.empty(rows, np.int32)
            texts = _native.get_list("table_text", *start, then=(codes.ctypes, rows))
            columns[name] = Texts(texts, codes)
        else:
            columns[name] = values = np.empty(rows)
            _native.call("table_numbers", *start, values.ctypes, rows)
    return columns


def typed_classes(column: Texts, chances: NDArray[Any] | Texts | None) -> NDArray[Any]:
    """As a reader of the program's CSV would take them.

    The empty text is a missing class, unless there are `chances` of a class of that name.
    """
    if isinstance(chances, np.ndarray):
        return np.where(
            np.isnan(chances), np.array(None), np.array(column.texts, object)[column.codes]
        )
    # The library lists a missing class even if no row has it.
    used, codes = np.unique(column.codes, return_inverse=True)
    texts = [column.texts[code] for code in used]
    names = {text for text in column.texts if text}
    # With a missing one, whole numbers become floats, which hold 15 digits.
    whole = r"0|-?[1-9]\d{0,17}" if all(texts) else r"0|-?[1-9]\d{0,14}"
    if all(re.fullmatch(whole, name) for name in names):
        return parse(texts, "i")[codes]
    return parse(texts, "b" if names <= {"True", "False"} else "O")[codes]


def _like_parquet(columns: dict[str, NDArray[Any]], path: str, likes: dict[str, str]) -> Any:
    """An Arrow table, in which each of `likes` has the type of that column of the file."""
    import pyarrow as pa
    import pyarrow.parquet

    # A folder's files may differ in their types.
    fields = pyarrow.parquet.read_schema(path) if Path(path).is_file() else []
    types = {field.name: field.type for field in fields}
    arrays = {name: pa.array(column, from_pandas=True) for name, column in columns.items()}
    for name, like in likes.items():
        # Times that count on may outgrow the type, and Arrow has no casts to some types.
        with contextlib.suppress(KeyError, pa.ArrowException):
            arrays[name] = arrays[name].cast(types[like])
    return pa.table(arrays)


def result_for(
    table: _native.Handle,
    source: Input,
    *,
    row_for_row: bool = False,
    cutoff_like: str | None = None,
) -> Any:
    """An id or a time is like the source's column of its name, and a cutoff like `cutoff_like`."""
    frame = source.frame
    found = read_columns(table)
    has_classes = any(
        name.startswith("p_") and not isinstance(found[name], Texts) for name in found
    )
    columns: dict[str, Any] = {}
    likes = {}
    for name, column in found.items():
        like = cutoff_like if name in _CUTOFFS and cutoff_like is not None else name
        if not isinstance(column, Texts):
            columns[name] = column
        elif has_classes and (name == "prediction" or name.startswith("prediction_")):
            columns[name] = typed_classes(column, found.get("p_"))
        elif name == "prediction" or ("*" in column.texts and not row_for_row):
            # Only text can hold the * of a total.
            columns[name] = parse(column.texts, "O")[column.codes]
        elif like in source.series:
            own = source.series[like]
            typed = own.array if row_for_row else like_pandas(column.texts, own).take(column.codes)
            columns[name] = typed if source.pandas is not None else np.asarray(typed)
        elif frame is not None and like in frame.columns:
            own = frame[like]
            columns[name] = own if row_for_row else like_series(column.texts, own)[column.codes]
        elif like in source.arrays:
            columns[name] = like_array(column.texts, source.arrays[like])[column.codes]
        else:
            columns[name] = parse(column.texts, "O")[column.codes]
            likes[name] = like
    if source.parquet is not None:
        return _like_parquet(columns, source.parquet, likes)
    if source.pandas is not None:
        import pandas as pd

        return pd.DataFrame(columns, index=source.pandas.index if row_for_row else None)
    if frame is None:
        return Table(columns)
    for name, column in columns.items():
        if isinstance(column, np.ndarray):
            cells = column.tolist() if column.dtype == object else column
            series = nw.new_series(name, cells, backend=frame.implementation)
            columns[name] = series.fill_nan(None) if column.dtype.kind == "f" else series
    # Polars would take a series of narwhals through pyarrow, which has no 128-bit integers.
    natives = {name: series.to_native() for name, series in columns.items()}
    return nw.from_dict(natives, backend=frame.implementation).to_native()
