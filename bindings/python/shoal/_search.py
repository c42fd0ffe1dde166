"""Training on a loss that only the caller can work out."""

import contextlib
import ctypes
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import UsageError
from ._model import Model
from ._options import to_json


class Search:
    """Trains a net on a loss that your own code computes, with no gradient.

    In each generation, `ask` for candidate nets, run them with `forward` or `step`, and `tell`
    their losses. Lower is better. Inputs are not scaled, so keep them roughly between -1 and 1.

    It can be saved, pickled or copied at any point, and then goes on exactly as it would have.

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
        with contextlib.ExitStack() as cleanup:
            if isinstance(model := options.get("init"), Model):
                options["init"] = Path(cleanup.enter_context(TemporaryDirectory()), "init.shoal")
                model.save(options["init"])
            arguments = (inputs, outputs, to_json(options), bool(drifting))
            self._adopt(_native.get_handle("search", "search_create", *arguments), options)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Any) -> "Search":
        """Loads a search that `save` wrote. It takes the options `threads` and `device`."""
        handle = _native.get_handle("search", "search_load", _native.c_path(path), to_json(options))
        search = cls.__new__(cls)
        search._adopt(handle, options)
        return search

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves all of it. An existing file is replaced only once the new one is complete."""
        with self._lock:
            _native.call("search_save", self._handle, _native.c_path(path))

    def ask(self) -> int:
        """Returns the number of candidates, which can change after each `tell`."""
        with self._lock:
            self._candidates = _native.get_number(ctypes.c_int64, "search_ask", self._handle)
            return self._candidates

    @property
    def weights(self) -> NDArray[np.float32]:
        """A copy of the candidates, of the shape (candidates, weights). It calls `ask`.

        Each candidate's weights are in the order of PyTorch's `parameters()`.
        """
        count = self.ask()
        with self._lock:
            values = _native.get_bytes("search_weights", self._handle, unit=4)
        return np.frombuffer(values, np.float32).reshape(count, -1).copy()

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

    def step(self, inputs: ArrayLike) -> NDArray[np.float32]:
        """Takes every episode of every candidate one step further.

        It maps the shape (candidates, episodes, inputs) to (candidates, episodes, outputs). A
        recurrent net remembers each episode's earlier steps, until `reset` or `tell`.
        """
        return self._run("step", inputs, (self._candidates,), "episodes")

    def reset(self, ended: ArrayLike | None = None) -> None:
        """Forgets the earlier steps of all episodes, or of those that are true in `ended`.

        That has the shape (candidates, episodes).
        """
        arguments: tuple[object, int] = (None, 0)
        if ended is not None:
            flags = np.asarray(ended)
            if flags.dtype != bool or flags.ndim > 2 or flags.shape[:1] != (self._candidates,):
                raise UsageError(
                    f"reset() takes booleans of the shape ({self._candidates}, episodes), not "
                    f"{flags.dtype} of {flags.shape}"
                )
            arguments = (np.ascontiguousarray(flags).ctypes, flags.size)
        with self._lock:
            _native.call("search_reset", self._handle, *arguments)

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

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            file = _native.get_bytes("search_to_bytes", self._handle)
        own = ("_handle", "_lock", "_inputs", "_outputs", "_candidates")
        return {key: value for key, value in vars(self).items() if key not in own} | {"_file": file}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state)
        file = vars(self).pop("_file")
        arguments = (file, len(file), to_json(self._place))
        self._adopt(_native.get_handle("search", "search_from_bytes", *arguments), self._place)

    def _adopt(self, handle: _native.Handle, options: Mapping[str, Any]) -> None:
        self._handle = handle
        self._lock = threading.Lock()
        self._place = {name: options.get(name) for name in ("threads", "device")}
        sizes = [ctypes.c_int64() for _ in range(3)]
        _native.call("search_sizes", handle, *map(ctypes.byref, sizes))
        self._inputs, self._outputs, self._candidates = (size.value for size in sizes)

    def _run(
        self, call: str, inputs: ArrayLike, lead: tuple[int, ...], axis: str = "rows"
    ) -> NDArray[np.float32]:
        values = np.ascontiguousarray(inputs, np.float32)
        rows = values.shape[len(lead) : -1]  # One row needs no axis of its own.
        if self._candidates and (len(rows) > 1 or values.shape != (*lead, *rows, self._inputs)):
            shape = ", ".join(map(str, (*lead, axis, self._inputs)))
            raise UsageError(f"{call}() takes the shape ({shape}), not {values.shape}")
        outputs = np.empty((self._candidates, *rows, self._outputs), np.float32)
        arrays = (values.ctypes, values.size, outputs.ctypes, outputs.size)
        with self._lock:
            _native.call(f"search_{call}", self._handle, *arrays)
        return outputs
