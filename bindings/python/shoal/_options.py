"""Keyword arguments as the C interface's JSON."""

import datetime
import json
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import UsageError
from ._events import EventFiles

_ROLES = ("target", "features", "by", "time", "known", "weight", "sequence", "categorical")
OF_COLUMNS = (*_ROLES, "ignore")
"""The options whose values are columns."""
OF_FILES = ("sep", "decimal", "header", "encoding", "sheet")
"""Those that the library refuses for a table in memory."""
OF_RUNS = ("date_format", "device", "threads", "strict")
"""The others that a model does not keep, but that hold for its use too."""


def _plain(value: object) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.datetime64 | datetime.date):
        return str(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)  # Its own order differs from one process to the next.
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"a {type(value).__name__} is no text, number or list")


class _Json(bytes):
    events: EventFiles
    """Keeps the files that the options name."""


def to_json(options: Mapping[str, Any], columns: Collection[str] = ()) -> bytes:
    """A text that is the name of one of `columns` is that name, even if it holds a comma."""
    options = dict(options)
    events = EventFiles(options.pop("events", None), options.pop("holidays", None))
    if events.paths:
        options["events"] = events.paths
    members = []
    for name, value in options.items():
        is_column = name in OF_COLUMNS and isinstance(value, str) and value in columns
        # The keys of class_weight may be NumPy's numbers, which JSON does not take.
        own = {str(k): v for k, v in value.items()} if isinstance(value, Mapping) else value
        try:
            member = {"async" if name == "async_" else name: [own] if is_column else own}
            members.append(json.dumps(member, default=_plain, allow_nan=False)[1:-1])
        except (TypeError, ValueError) as error:
            raise UsageError(f"the option {name!r} cannot take {value!r}: {error}") from None
    text = _Json(f"{{{','.join(members)}}}".encode())
    text.events = events
    return text


def named_columns(options: Mapping[str, Any]) -> set[str]:
    """Those that the options give a role."""
    names = set()
    for value in (options.get(role) for role in _ROLES):
        if isinstance(value, str):
            names |= {value, *value.split(",")}
        elif isinstance(value, Collection):
            names |= set(map(str, value))
    return names
