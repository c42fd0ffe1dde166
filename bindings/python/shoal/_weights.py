"""A model's nets as plain weights, as in shoal/weights.h."""

import ctypes
import json
from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._model import Model
from ._options import to_json

Floats = NDArray[np.float32]


class _CLayout(ctypes.Structure):
    _fields_ = (
        ("shape", POINTER(c_int64)),
        ("axes", c_int64),
        ("net", c_char_p),
        ("outputs", c_int64),
        ("classes", POINTER(c_char_p)),
        ("class_count", c_int64),
        ("channels_last", c_int32),
    )


def model_from_weights(
    weights: Floats,
    shape: Sequence[int],
    channels_last: bool,
    net: str,
    outputs: int,
    classes: Sequence[str],
) -> Model:
    sizes = (c_int64 * len(shape))(*shape)
    names = (c_char_p * len(classes))(*map(_native.c_text, classes))
    layout = _CLayout(sizes, len(sizes), net.encode(), outputs, names, len(names), channels_last)
    arguments = (byref(layout), weights.ctypes, weights.size)
    return Model(_native.get_handle("model", "model_from_weights", *arguments))


def weights_of(model: Model, options: Mapping[str, Any]) -> tuple[dict[str, Any], Floats]:
    """The description that docs/reference/weights.md explains, and the values."""
    text = c_char_p()
    try:
        arguments = (model._handle, to_json(options), byref(text))
        values = _native.get_bytes("model_weights", *arguments, unit=4)
        return json.loads(text.value or b""), np.frombuffer(values, np.float32).copy()
    finally:
        _native.free(text)


def with_weights(model: Model, options: Mapping[str, Any], weights: Floats) -> Model:
    arguments = (model._handle, to_json(options), weights.ctypes, weights.size)
    return Model(_native.get_handle("model", "model_with_weights", *arguments))
