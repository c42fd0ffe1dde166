"""A Dask frame's partitions, and the passes that a job makes over them."""

import re
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
from dask.dataframe.utils import clear_known_categories

from . import _survey
from ._errors import Error
from ._parts import Job, Outline, Rows, concat
from ._survey import Division, Keys, Survey

PART = "__shoal_part__"
_FAN_IN = 8


def shared(value: object) -> Any:
    """One task that gives `value` to all others. Unlike scattered data, it outlives a worker."""
    return dask.delayed(value, name=f"shoal-shared-{uuid.uuid4().hex}", traverse=False)


def reduced(combine: Callable[..., Any], items: Sequence[Any], *, until: int = 1) -> list[Any]:
    """Combines neighbours, a few at a time, until there are at most so many."""
    while len(items) > until:
        items = [combine(*items[i : i + _FAN_IN]) for i in range(0, len(items), _FAN_IN)]
    return list(items)


def as_frame(partitions: Sequence[Any], empty: Any, divisions: Any = None) -> Any:
    """Their cells keep their types, and each may have categories of its own."""
    meta = clear_known_categories(empty, index=False)
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(partitions, meta=meta, divisions=divisions, verify_meta=False)


def regrouped(partitions: Sequence[Any], empty: Any, parts: int) -> list[Any]:
    """Moves each row to the part that its column PART names, which then is the index."""
    frame = as_frame(partitions, empty.assign(**{PART: np.zeros(0, np.int64)}))
    # The usual method goes through Arrow, which cannot hold every Python object.
    method = "tasks" if any(kind == "object" for kind in empty.dtypes) else None
    moved = frame.set_index(PART, divisions=list(range(parts + 1)), shuffle_method=method)
    return list(moved.to_delayed())


def _with_parts(job: Job, partition: Any, start: int, division: Division) -> Rows:
    rows = job.rows_of(partition, start)
    return rows.assign(**{PART: division.part_of(job.keys_of(rows)[0])})


def _rows_of_ids(job: Job, partition: Any, start: int, keys: Keys) -> Rows:
    rows = job.rows_of(partition, start)
    return rows[np.isin(job.keys_of(rows)[0], keys)]


def _joined(*frames: Rows) -> Rows:
    return concat(frames)


def _outline(sample: Rows, others: Rows) -> Outline:
    return Outline(concat([sample, others]), len(sample))


class Partitions:
    """Making one reads the frame once, for its `survey`."""

    def __init__(self, frame: Any, job: Job) -> None:
        frame = frame.optimize()  # This may join small partitions.
        self.job = job
        self.shared_job = shared(job)
        self.all = list(frame.to_delayed())
        self.divisions = frame.divisions if len(self.all) == frame.npartitions else None
        self.empty = job.rows_of(frame._meta, 0)
        surveys = [
            dask.delayed(_survey.survey)(self.shared_job, partition, number)
            for number, partition in enumerate(self.all)
        ]
        combine = partial(dask.delayed(_survey.combine), self.shared_job)
        self.survey: Survey = reduced(combine, surveys)[0].compute()
        if self.survey.ids.empty:
            raise Error("the table has no rows")

    def _each(self, function: Callable[..., Rows], argument: Any) -> list[Any]:
        return [
            dask.delayed(function)(self.shared_job, partition, int(start), argument)
            for partition, start in zip(self.all, self.survey.starts, strict=True)
        ]

    def rows_of(self, keys: Keys) -> Any:
        """A task that gives all the rows of these ids."""
        return reduced(dask.delayed(_joined), self._each(_rows_of_ids, shared(keys)))[0]

    def outline(self, *, with_series: bool = True) -> Any:
        """A task that gives the `Outline`, or None if the rows have no calendar."""
        if not self.job.has_calendar:
            return None
        keys = _survey.calendar_sample(self.survey) if with_series else np.zeros(0, np.uint64)
        others = shared(_survey.placed_time_rows(self.survey, keys))
        return dask.delayed(_outline)(self.rows_of(keys) if with_series else self.empty, others)

    def divided(self, division: Division) -> list[Any]:
        """A task for each part, which gives its rows in no order."""
        return regrouped(self._each(_with_parts, shared(division)), self.empty, division.parts)


def condensed(of_plan: list[str], of_parts: list[list[str]], columns: Sequence[str]) -> list[str]:
    """Parts warn alike of their own ids and rows. This keeps the first few of each kind."""

    def kind_of(warning: str) -> frozenset[str]:
        plain = re.sub(r"'(.*?)'", lambda name: name[1] * (name[1] in columns), warning)
        words = re.findall(r"[^\W\d]\w*", re.sub(r"\(.*\)", "", plain))
        return frozenset(word.rstrip("s") for word in words) - {"and", "more", "id", "i", "are"}

    kinds: dict[frozenset[str], list[str]] = {}
    for warning in dict.fromkeys(warning for own in of_parts for warning in own):
        kinds.setdefault(kind_of(warning), []).append(warning)
    # The sample's rows are among the parts'.
    kept = [warning for warning in of_plan if kind_of(warning) not in kinds]
    most = 3
    for alike in kinds.values():
        kept += alike[:most]
        if len(alike) > most:
            kept[-1] += f" (and likewise in {len(alike) - most} more of the parts)"
    return kept
