"""Joining models that have different ids."""

import os
from collections.abc import Iterable
from typing import Any, TypeAlias

from . import _native
from ._forecaster import Forecaster
from ._model import Model, load, warned_report
from ._options import to_json

Source: TypeAlias = Model | Forecaster | str | os.PathLike[str]


def model_of(source: Source) -> Model:
    if isinstance(source, Forecaster):
        return source._fitted()
    return source if isinstance(source, Model) else load(source)


def merge(*models: Source | Iterable[Source], **options: Any) -> Model:
    """Joins models that have different ids, as `shoal merge` does.

    Each id is then answered exactly as its own model answered it.

    Args:
        *models: Two or more models, paths or fitted `Forecaster`s, one by one or in a list.
        **options: `output` names a file to save the result in.

    Raises:
        Error: If an id is in two of the models, or if they differ in what they predict.
    """
    sources: list[Source] = []
    for one in models:
        sources += one if isinstance(one, Iterable) and not isinstance(one, str) else [one]
    handles = [model_of(one)._handle for one in sources]
    merged = _native.Handle("model")
    report = warned_report("merge", *_native.pointers(handles), to_json(options), merged.out)
    return Model(merged, report)
