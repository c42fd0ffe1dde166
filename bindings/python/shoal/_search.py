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
    """Trains a net on a loss that your own code computes, with no gradient.

    In each generation, `ask` for candidate nets, run them with `forward`, and `tell` their losses.
    Lower is better. Inputs are not scaled, so keep them roughly between -1 and 1.

    Args:
        inputs: The number of inputs of the net.
        outputs: The number of its outputs.
        drifting: Set this if the same net can get a different loss in each generation, as it does
            with random episodes.
        **options: `net`, `optimizer`, `population`, `lr`, `set`, `seed`, `init`, `threads` and
            `device`.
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
        """Returns the number of candidates, which can change after each `tell`."""
        with self._lock:
            self._candidates = _native.get_number(ctypes.c_int64, "search_ask", self._handle)
            return self._candidates

    def forward(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """Runs every candidate on the same rows.

        It maps the shape (rows, inputs) to (candidates, rows, outputs).
        """
        return self._run("forward", inputs, ())

    def forward_each(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """Runs each candidate on rows of its own.

        It maps the shape (candidates, rows, inputs) to (candidates, rows, outputs).
        """
        return self._run("forward_each", inputs, (self._candidates,))

    def tell(self, losses: ArrayLike) -> None:
        """Ends the generation, given a loss for each candidate. NaN and infinity rank last."""
        values = np.ascontiguousarray(losses, np.float64)
        with self._lock:
            _native.call("search_tell", self._handle, values.ctypes, values.size)

    @property
    def generations(self) -> int:
        """The number of generations so far."""
        with self._lock:
            return _native.get_number(ctypes.c_int64, "search_generations", self._handle)

    @property
    def best_loss(self) -> float:
        """The lowest loss so far, or with `drifting` the lowest of the latest generation."""
        with self._lock:
            return _native.get_number(ctypes.c_double, "search_best_loss", self._handle)

    def best_model(self) -> Model:
        """Returns the net that had `best_loss`. It takes its columns by position."""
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
