"""Training on a loss that only the caller can work out."""

import ctypes
import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import UsageError
from ._model import Model
from ._options import to_json


class Search:
    """A population of nets: `ask` for candidates, run them with `forward`, and `tell` their losses.

    Lower is better. Inputs are not scaled, so keep them near -1 to 1. Set `drifting` if a net's
    loss changes from one `ask` to the next, as with random episodes.
    """

    def __init__(
        self, inputs: int, outputs: int, *, drifting: bool = False, **options: Any
    ) -> None:
        self._handle = _native.get_handle(
            "search", "search_create", inputs, outputs, to_json(options), bool(drifting)
        )
        self._lock = threading.Lock()
        self._inputs, self._outputs = inputs, outputs
        self._candidates = 0

    def ask(self) -> int:
        """How many candidates there are to score, which can change after each `tell`."""
        with self._lock:
            self._candidates = _native.get_number(ctypes.c_int64, "search_ask", self._handle)
            return self._candidates

    def forward(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """Runs all on the same rows: (rows, inputs) gives (candidates, rows, outputs)."""
        return self._run("forward", inputs, ())

    def forward_each(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """Runs each on its own: (candidates, rows, inputs) gives (candidates, rows, outputs)."""
        return self._run("forward_each", inputs, (self._candidates,))

    def tell(self, losses: ArrayLike) -> None:
        """Takes a loss for each candidate. NaN and infinity rank last."""
        values = np.ascontiguousarray(losses, np.float64)
        with self._lock:
            _native.call("search_tell", self._handle, values.ctypes, values.size)

    @property
    def generations(self) -> int:
        with self._lock:
            return _native.get_number(ctypes.c_int64, "search_generations", self._handle)

    @property
    def best_loss(self) -> float:
        """The lowest told, or with `drifting` the lowest of the latest `tell`."""
        with self._lock:
            return _native.get_number(ctypes.c_double, "search_best_loss", self._handle)

    def best_model(self) -> Model:
        """The net that earned it, which takes its columns by position."""
        with self._lock:
            return Model(_native.get_handle("model", "search_best_model", self._handle))

    def _run(self, call: str, inputs: ArrayLike, lead: tuple[int, ...]) -> NDArray[np.float32]:
        values = np.ascontiguousarray(inputs, np.float32)
        rows = values.shape[len(lead) : -1]  # One row needs no axis of its own.
        if self._candidates and (len(rows) > 1 or values.shape != (*lead, *rows, self._inputs)):
            shape = ", ".join(map(str, (*lead, "rows", self._inputs)))
            raise UsageError(f"{call}() takes the shape ({shape}), not {values.shape}")
        outputs = np.empty((self._candidates, *rows, self._outputs), np.float32)
        arrays = (values.ctypes, values.size, outputs.ctypes, outputs.size)
        with self._lock:
            _native.call(f"search_{call}", self._handle, *arrays)
        return outputs
