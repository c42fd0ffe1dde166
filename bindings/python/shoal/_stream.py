"""Predicting one row at a time."""

import ctypes
import datetime
import decimal
import numbers
import threading
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._columns import LONG, is_missing
from ._errors import UsageError, warn


def _number_or_text(cell: Any) -> float | str:
    """As the cell would reach the library in a table."""
    if is_missing(cell):
        return ""
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    is_long = isinstance(cell, numbers.Integral) and abs(int(cell)) >= LONG
    is_number = isinstance(cell, numbers.Real | decimal.Decimal) and not isinstance(cell, bool)
    return float(cell) if is_number and not is_long else str(cell)


class Stream:
    """Predicts one row at a time, and remembers earlier rows if the net needs them.

    Get one from `Model.stream`. Each answer is what `predict` would give for the last of the rows
    so far.

    Attributes:
        inputs (list[str]): The names of the values in a row.
        outputs (list[str]): The names of the values in an answer.
    """

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle
        self._lock = threading.Lock()
        self._warned: list[str] = []
        self.inputs = _native.get_list("stream_inputs", handle)
        self.outputs = _native.get_list("stream_outputs", handle)

    def step(self, row: Iterable[Any] | Mapping[str, Any]) -> NDArray[np.float64]:
        """Returns the answer for the next row.

        Give the values in the order of `inputs`, or as a mapping by name. None means missing. If
        the row is refused, the stream does not change.
        """
        cells = self._in_order(row)
        values = (ctypes.c_double * len(cells))()
        texts = (ctypes.c_char_p * len(cells))()
        for i, cell in enumerate(cells):
            value = cell if isinstance(cell, float) else _number_or_text(cell)
            if isinstance(value, float):
                values[i] = value
            else:
                texts[i] = _native.c_text(value)
        answer = (ctypes.c_double * len(self.outputs))()
        with self._lock:
            _native.call(
                "stream_step", self._handle, values, texts, len(cells), answer, len(answer)
            )
            told, self._warned = self._warned, _native.get_list("stream_warnings", self._handle)
        warn(warning for warning in self._warned if warning not in told)
        return np.array(answer[:])

    def state(self) -> NDArray[np.float64]:
        """Returns everything that the stream remembers, for `restore`."""
        with self._lock:
            return np.frombuffer(_native.get_bytes("stream_state", self._handle, unit=8)).copy()

    def restore(self, state: ArrayLike) -> None:
        """Continues from the `state` of any stream of the same model and id."""
        values = np.ascontiguousarray(state, np.float64)
        with self._lock:
            _native.call("stream_restore", self._handle, values.ctypes, values.size)

    def reset(self) -> None:
        """Forgets the earlier rows, so that the next one starts a new series or sequence."""
        with self._lock:
            _native.call("stream_reset", self._handle)

    def _in_order(self, row: Any) -> list[Any]:
        if not hasattr(row, "keys"):
            return list(row)
        if absent := [name for name in self.inputs if name not in row]:
            raise UsageError(f"the row has no {absent[0]!r}; give None if its value is missing")
        return [row[name] for name in self.inputs]
