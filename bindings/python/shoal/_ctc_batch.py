"""A checked shoal_ctc_batch, which keeps the arrays that it points to."""

import ctypes
from collections.abc import Mapping, Sequence
from ctypes import c_int32, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import UsageError
from ._options import to_json


class _CBatch(ctypes.Structure):
    _fields_ = (
        ("scores", c_void_p),
        ("steps", c_int64),
        ("items", c_int64),
        ("classes", c_int64),
        ("lengths", c_void_p),
        ("labels", c_void_p),
        ("label_counts", c_void_p),
        ("type", c_int32),
    )


def whole_numbers(values: ArrayLike, name: str) -> NDArray[np.int64]:
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "iuf" or (array != np.floor(array)).any():
        raise UsageError(f"{name} must be a list of whole numbers, not {values!r:.80}")
    return np.ascontiguousarray(array, np.int64)


class Batch:
    """Its maker keeps the scores alive, at an `address` of the host's memory or of CUDA's."""

    def __init__(
        self, address: int, shape: Sequence[int], kind: str, lengths: ArrayLike | None
    ) -> None:
        self.items = shape[1]
        self._struct = _CBatch(address, *shape, type=_native.TYPES[kind])
        self._as_parameter_ = ctypes.byref(self._struct)
        if lengths is not None:
            self._lengths = self._for_each_item(lengths, "lengths")
            self._struct.lengths = self._lengths.ctypes.data

    def with_targets(self, targets: Sequence[ArrayLike]) -> "Batch":
        each = [whole_numbers(target, "each target") for target in targets]
        return self.with_labels(np.concatenate([*each, []]), [len(one) for one in each])

    def with_labels(self, labels: ArrayLike, counts: ArrayLike) -> "Batch":
        """The targets end to end."""
        # One that is out of range stays so.
        self._labels = whole_numbers(labels, "targets").clip(-(2**31), 2**31 - 1).astype(np.int32)
        self._counts = self._for_each_item(counts, "targets")
        if (self._counts < 0).any() or self._counts.sum() != len(self._labels):
            raise UsageError(
                f"the targets have {len(self._labels)} labels, but their lengths are {self._counts}"
            )
        self._struct.labels = self._labels.ctypes.data
        self._struct.label_counts = self._counts.ctypes.data
        return self

    def loss(self, gradient: int | None, options: Mapping[str, Any]) -> NDArray[np.float64]:
        """`gradient` is an address too."""
        losses = np.empty(self.items)
        _native.call("ctc_loss", self, to_json(options), losses.ctypes, gradient)
        return losses

    def workspace_bytes(self) -> int:
        return _native.get_number(c_int64, "ctc_workspace_bytes", self)

    def loss_on_cuda(
        self, gradient: int | None, options: Mapping[str, Any], stream: int, *workspace: int
    ) -> NDArray[np.float64]:
        """`workspace` is an address and a size."""
        losses = np.empty(self.items)
        json = to_json(options)
        _native.call("ctc_loss_cuda", self, json, stream, *workspace, losses.ctypes, gradient)
        return losses

    def _for_each_item(self, values: ArrayLike, name: str) -> NDArray[np.int64]:
        array = whole_numbers(values, name)
        if len(array) != self.items:
            raise UsageError(
                f"the scores have {self.items} items, but there are {len(array)} {name}"
            )
        return array


class ArrayBatch(Batch):
    def __init__(self, scores: ArrayLike, lengths: ArrayLike | None) -> None:
        array = np.asarray(scores)
        if array.ndim != 3 or array.dtype.kind not in "iuf":
            raise UsageError(
                f"scores are numbers of the shape (steps, items, classes), not {array.dtype} of "
                f"{array.shape}; for one item, give scores[:, None]"
            )
        kind = "float32" if array.dtype.kind == "f" and array.itemsize <= 4 else "float64"
        self.scores = np.require(array, kind, ["C", "A"])
        super().__init__(self.scores.ctypes.data, array.shape, kind, lengths)
