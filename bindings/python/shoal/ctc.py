"""The CTC loss, decoding and alignment, on NumPy arrays.

An item is one sequence of a batch. The functions share these arguments:

- `scores` has the shape (steps, items, classes). It holds logits, unless you pass
  `log_probabilities=True`.
- `targets` has the labels of each item, with no blanks.
- `lengths` has the number of steps that each item uses. The default is all of them.
- `blank` is the class of the blank, by default 0.
- `threads` is the most threads to use, by default one for each core.

An item with a problem raises an `Error` that names it. With `skip_problems=True` its loss is
instead infinite if no path spells its target, and otherwise NaN.
"""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, byref, c_double, c_int32, c_int64, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._ctc_batch import ArrayBatch, Batch
from ._options import to_json

__all__ = ["Path", "Span", "align", "beam_search", "greedy", "loss", "loss_and_gradient"]


class Span(NamedTuple):
    """Where one label lies: the steps from `begin` to before `end`, and its mean `probability`."""

    begin: int
    end: int
    probability: float


class Path(NamedTuple):
    """A transcript of one item.

    Attributes:
        labels: Its labels, with no blanks.
        spans: Where each label lies. The beam search gives none.
        log_probability: The logarithm of its probability.
    """

    labels: list[int]
    spans: list[Span]
    log_probability: float


class _CSpan(ctypes.Structure):
    _fields_ = (("begin", c_int64), ("end", c_int64), ("probability", c_double))


class _CPath(ctypes.Structure):
    _fields_ = (
        ("item", c_int64),
        ("length", c_int64),
        ("labels", POINTER(c_int32)),
        ("spans", POINTER(_CSpan)),
        ("log_probability", c_double),
    )


def loss(
    scores: ArrayLike,
    targets: Sequence[ArrayLike],
    lengths: ArrayLike | None = None,
    **options: Any,
) -> NDArray[np.float64]:
    """Returns each item's loss: minus the logarithm of the probability of its target."""
    return ArrayBatch(scores, lengths).with_targets(targets).loss(None, options)


def loss_and_gradient(
    scores: ArrayLike,
    targets: Sequence[ArrayLike],
    lengths: ArrayLike | None = None,
    **options: Any,
) -> tuple[NDArray[np.float64], NDArray[np.floating[Any]]]:
    """Returns each item's loss, and the gradient of their sum with respect to the scores.

    The gradient is 0 for padding and for skipped items.
    """
    batch = ArrayBatch(scores, lengths)
    gradient = np.empty_like(batch.scores)
    return batch.with_targets(targets).loss(gradient.ctypes.data, options), gradient


def _paths(job: str, batch: Batch, options: dict[str, Any]) -> list[list[Path]]:
    memory, count = c_void_p(), c_int64()
    _native.call(f"ctc_{job}", batch, to_json(options), byref(memory), byref(count))
    try:
        items: list[list[Path]] = [[] for _ in range(batch.items)]
        for path in ctypes.cast(memory, POINTER(_CPath))[: count.value]:
            spans = path.spans[: path.length] if path.spans else []
            own = [Span(span.begin, span.end, span.probability) for span in spans]
            items[path.item].append(Path(path.labels[: path.length], own, path.log_probability))
        return items
    finally:
        _native.free(memory)


def greedy(scores: ArrayLike, lengths: ArrayLike | None = None, **options: Any) -> list[Path]:
    """Decodes each item by taking the most probable class at every step."""
    return [path for (path,) in _paths("greedy", ArrayBatch(scores, lengths), options)]


def beam_search(
    scores: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    width: int = 10,
    n_best: int = 1,
    **options: Any,
) -> list[list[Path]]:
    """Returns the `n_best` most probable transcripts of each item, the best first.

    The search keeps `width` prefixes at each step. With the option `blank_threshold`, a step whose
    blank is more probable than that counts as only a blank.
    """
    options |= {"width": width, "n_best": n_best}
    return _paths("beam_search", ArrayBatch(scores, lengths), options)


def align(
    scores: ArrayLike,
    targets: Sequence[ArrayLike],
    lengths: ArrayLike | None = None,
    **options: Any,
) -> list[Path]:
    """Returns, for each item, the most probable path that spells its target."""
    batch = ArrayBatch(scores, lengths).with_targets(targets)
    return [path for (path,) in _paths("align", batch, options)]
