"""What one pass over a partitioned table finds, and the choices that follow from it.

A survey grows with the ids, the distinct times and the distinct labels, and not with the rows.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._parts import PLACE, Job, Rows, concat

KEY = "__shoal_key__"
_HAS_TARGET = "__shoal_has_target__"
_PARTITION_BITS = 40  # Until all lengths are known, a place is a partition and a row in it.

MOST_LABELS = 1_000_000
MOST_NUMBERS = 1_000  # Enough to tell flags, counters and constants.
MOST_SHOWN_VALUES = 256
MOST_CALENDAR_SERIES = 399  # As many as the library looks at.
MOST_CALENDAR_ROWS = 100_000  # Every part reads them.

Keys = NDArray[np.uint64]


class Survey(NamedTuple):
    """Of one partition, or of several that follow each other."""

    lengths: list[int]
    ids: Any
    """By key, in order: the id's `rows`, and how many of them have `targets`."""
    tallies: dict[str, Any]
    """For each column: each `value`, its `count`, and the least `key` that has it."""
    times: Rows | None
    """The rows that `_time_rows` keeps, with their KEY."""

    @property
    def starts(self) -> NDArray[np.int64]:
        """The place of each partition's first row."""
        return np.cumsum([0, *self.lengths[:-1]], dtype=np.int64)


def _holds_quantities(job: Job, name: str, values: Any) -> bool:
    return name not in job.labels and values.dtype.kind in "iufmM"


def _tally(job: Job, name: str, counted: Any) -> Any:
    """Adds up the counts of equal values, and keeps those that a schema can depend on."""
    codes, _ = pd.factorize(counted["value"], use_na_sentinel=False)
    by_value = counted[["count", "key"]].groupby(codes, sort=False)
    tally = by_value.agg({"count": "sum", "key": "min"}).reset_index(drop=True)
    tally["value"] = counted["value"][~pd.Index(codes).duplicated()].reset_index(drop=True)
    if _holds_quantities(job, name, tally["value"]):
        tally = tally.sort_values("value", ignore_index=True)
        kept = (tally.index < MOST_NUMBERS) | (tally.index == tally["value"].count() - 1)
        return tally[kept | _is_missing(job, tally["value"])]
    if len(tally) > MOST_LABELS:
        tally = tally.sort_values("count", ascending=False, kind="stable", ignore_index=True)
        return tally[(tally.index < MOST_LABELS) | tally["value"].isna()]
    return tally


def _is_missing(job: Job, values: Any) -> Any:
    return values.isna() | (values.dtype.kind in "iuf" and values.isin(job.marks))


def _time_rows(job: Job, rows: Rows) -> Rows:
    """For each time: a row with a target and one without, and for each known column enough rows to
    show whether the series agree on its value."""
    kept = ~rows.duplicated([*job.time, _HAS_TARGET])
    for name in job.known:
        is_quantity = _holds_quantities(job, name, rows[name])
        given = rows[~_is_missing(job, rows[name])] if is_quantity else rows
        pairs = given.groupby([*job.time, name], observed=True, dropna=False, sort=False).head(2)
        if is_quantity:
            pairs = pairs.groupby(job.time, observed=True, dropna=False, sort=False).head(3)
        kept[pairs.index] = True
    return rows[kept]


def survey(job: Job, partition: Any, number: int) -> Survey:
    rows = job.rows_of(partition, number << _PARTITION_BITS)
    keys, has_target = job.keys_of(rows)
    ids = pd.DataFrame({"rows": 1, "targets": has_target.astype(np.int64)}, keys)
    tallies = {}
    for name in job.columns if job.model is None else []:
        counted = pd.DataFrame({"value": rows[name], "count": 1, "key": keys})
        is_unused = name in job.ignored or name in job.by or name in job.time
        try:
            tallies[name] = _tally(job, name, counted[:1] if is_unused else counted)
        except TypeError:  # It holds lists or the like, which the library leaves out.
            tallies[name] = counted[:0]
    marked = rows.assign(**{KEY: keys, _HAS_TARGET: has_target})
    times = _time_rows(job, marked) if job.has_calendar else None
    return Survey([len(rows)], ids.groupby(level=0).sum(), tallies, times)


def combine(job: Job, *surveys: Survey) -> Survey:
    return Survey(
        [length for one in surveys for length in one.lengths],
        pd.concat([one.ids for one in surveys]).groupby(level=0).sum(),
        {
            name: _tally(job, name, concat([one.tallies[name] for one in surveys]))
            for name in surveys[0].tallies
        },
        _time_rows(job, concat([one.times for one in surveys])) if job.has_calendar else None,
    )


def schema_tallies(job: Job, found: Survey) -> dict[str, Any]:
    """Without the greatest of many numbers, after which a counter would not look like one."""
    tallies = {}
    for name, tally in found.tallies.items():
        if _holds_quantities(job, name, tally["value"]):
            tally = tally[(tally.index < MOST_NUMBERS) | _is_missing(job, tally["value"])]
        tallies[name] = tally[["value", "count"]]
    return tallies


def placed_time_rows(found: Survey, but_for: Keys) -> Rows:
    """Those of all other ids, with their places in the whole table."""
    assert found.times is not None
    rows = found.times[~found.times[KEY].isin(but_for)].drop(columns=[KEY, _HAS_TARGET])
    partitions, within = np.divmod(rows[PLACE].to_numpy(), 1 << _PARTITION_BITS)
    return rows.assign(**{PLACE: found.starts[partitions] + within})


def _first_within(ids: Any, most_rows: float, least: int) -> Keys:
    count = max(least, int((ids["rows"].cumsum() <= most_rows).sum()))
    return np.asarray(ids.index[:count], np.uint64)


def _partition_rows(found: Survey) -> float:
    return sum(found.lengths) / len(found.lengths)


def calendar_sample(found: Survey) -> Keys:
    """The series by which every part chooses the calendar. Keys are in no meaningful order, so the
    first are a random sample."""
    ids = found.ids[found.ids["targets"] > 0] if found.ids["targets"].any() else found.ids
    most_rows = min(MOST_CALENDAR_ROWS, _partition_rows(found))
    return _first_within(ids.iloc[:MOST_CALENDAR_SERIES], most_rows, 2)


def training_sample(job: Job, found: Survey, most_rows: int) -> Keys:
    """Only a forecaster trains on it. Up to half is then series that show each value of a feature,
    or its extremes, since shared nets know nothing of a value that they never saw."""
    ids = found.ids[found.ids["targets"] > 0]
    if not job.forecasts:
        return _first_within(ids, min(most_rows, _partition_rows(found)), 1)
    shown = []
    for name, tally in sorted(found.tallies.items(), key=lambda item: len(item[1])):
        if name in (*job.by, *job.time, *job.targets, *job.ignored):
            continue
        if _holds_quantities(job, name, tally["value"]):
            given = tally[~_is_missing(job, tally["value"])]
            shown += [*given["key"][:1], *given["key"][-1:]]
        else:
            shown += list(tally.nlargest(MOST_SHOWN_VALUES, "count")["key"])
    wanted = pd.Index(np.array(shown, np.uint64)).unique().intersection(ids.index, sort=False)
    first = _first_within(ids.loc[wanted], most_rows / 2, 0)
    return _first_within(pd.concat([ids.loc[first], ids.drop(first)]), most_rows, 1)


class Division:
    """Which part has each id. Parts have about as many rows, and each has an id with a target."""

    def __init__(self, found: Survey, *, needs_targets: bool) -> None:
        self._keys = found.ids.index
        rows = found.ids["rows"].to_numpy()
        counts = found.ids["targets"].to_numpy() > 0 if needs_targets else rows > 0
        self.parts = max(1, min(len(found.lengths), int(counts.sum())))
        # The last entry is for ids that the survey did not see.
        self._part_of = np.zeros(len(rows) + 1, np.int64)
        loads = sorted((0, part) for part in range(self.parts))
        for place in np.argsort(-rows, kind="stable"):
            if counts[place]:
                load, self._part_of[place] = loads[0]
                heapq.heapreplace(loads, (load + int(rows[place]), loads[0][1]))

    def part_of(self, keys: Keys) -> NDArray[np.int64]:
        return np.asarray(self._part_of[self._keys.get_indexer(keys)])
