"""The library's steps of a job whose ids are divided over processes, on pandas frames.

docs/internals/divided-jobs.md says how they fit together.
"""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._columns import Texts
from ._inputs import Input
from ._model import Model
from ._options import named_columns, to_json
from ._report import Report
from ._results import read_columns, result_for, typed_classes

Rows: TypeAlias = Any
"""A pandas frame. Its column PLACE has each row's place in the whole table."""

PLACE = "__shoal_place__"
_NO_EVENTS = {"events": None, "holidays": None}  # The plan has them.


class Outline(NamedTuple):
    """Rows that give a table's calendar and origin. The first are complete series."""

    rows: Rows
    sampled: int


class Job:
    """What each task knows of a job: its options, any model, and the roles of a frame's columns."""

    def __init__(self, empty: Any, model: Model | None, options: dict[str, Any]) -> None:
        self.model = model and Model(model._handle)  # A large fleet's summary would travel too.
        self.options = options
        self.levels = None if model else named_columns(options)
        source = Input(empty, self.levels)
        self.columns = source.names
        own = {"missing": options.get("missing")} if model else {**options, **_NO_EVENTS}
        self.json = to_json(own, self.columns)
        roles = json.loads(_native.get_text("part_roles", source.handle, self._handle, self.json))

        def named(role: str) -> list[str]:
            return [self.columns[place] for place in roles[role]]

        self.by, self.time, self.known = named("by"), named("time"), named("known")
        self.targets, self.features = named("targets"), named("features")
        self.labels, self.ignored = named("labels"), named("ignored")
        self.marks: list[float] = roles["marks"]
        self.has_ids: bool = roles["has_ids"]
        self.has_calendar: bool = roles["has_calendar"]
        self.forecasts: bool = roles["forecasts"]
        self.goes_by_row: bool = roles["goes_by_row"]

    @property
    def _handle(self) -> _native.Handle | None:
        return self.model._handle if self.model else None

    def rows_of(self, partition: Any, first_place: int) -> Rows:
        """With the levels of its index that are columns to the job, and no index of its own."""
        frame = partition.set_axis([str(name) for name in partition.columns], axis=1)
        levels = [name for name in self.columns if name not in frame.columns]
        more = {name: frame.index.get_level_values(name) for name in levels}
        more[PLACE] = first_place + np.arange(len(frame), dtype=np.int64)
        return frame.assign(**more).reset_index(drop=True)

    def keys_of(self, rows: Rows) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
        """For each row: a hash of its id as the library reads it, and whether it has a target."""
        # With no rows it costs nothing to give all columns, which an error can then list.
        source = Input(rows[list({*self.by, *self.targets}) if len(rows) else self.columns])
        arguments = (source.handle, self._handle, self.json)
        ids, has_target = read_columns(_native.get_handle("table", "part_ids", *arguments)).values()
        assert isinstance(ids, Texts)
        keys = pd.util.hash_array(np.array(ids.texts, object))
        return keys[ids.codes], np.asarray(has_target) > 0


def concat(frames: Sequence[Any]) -> Any:
    """As pandas.concat, but categories stay categories where the frames have different ones."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    kinds = frames[0].dtypes.items()
    categories = [name for name, kind in kinds if isinstance(kind, pd.CategoricalDtype)]
    plain = [frame.astype(dict.fromkeys(categories, object)) for frame in frames]
    return pd.concat(plain, ignore_index=True).astype(dict.fromkeys(categories, "category"))


def as_part(frame: Any, places: Any, outline: Outline | None = None) -> Input:
    source = Input(frame)
    whole = outline and in_order(outline.rows, None, sorts=False)
    places = np.ascontiguousarray(places, np.int64)
    calendar = (whole and whole.handle, outline.sampled if outline else 0)
    _native.call("part_place", source.handle, places.ctypes, len(places), *calendar)
    return source


def in_order(rows: Rows, outline: Outline | None, *, sorts: bool = True) -> Input:
    """The library's table of these rows, in the order that the whole table has them."""
    rows = (rows.sort_values(PLACE) if sorts else rows).reset_index(drop=True)
    return as_part(rows.drop(columns=PLACE), rows[PLACE], outline)


def plan(
    job: Job, sample: Rows, tallies: dict[str, Any], outline: Outline | None
) -> tuple[bytes, list[str]]:
    """What all parts are to follow, and the warnings. A tally has a `value` and a `count`."""
    source = in_order(sample, outline)
    counted = [
        Input({name: tallies[name]["value"], f"{name} count": tallies[name]["count"]}).handle
        for name in source.names
    ]
    report = _native.Handle("report")
    # Any files of events are written where they are read.
    options = to_json(job.options, job.columns)
    arguments = (source.handle, *_native.pointers(counted), options, report.out)
    return _native.get_bytes("part_plan", *arguments), Report(report).warnings


class Trained(NamedTuple):
    """The outcome of one part, or of several."""

    model: Model
    has_nets: bool
    warnings: list[list[str]]  # By part.


def train(job: Job, rows: Rows, settled: bytes, outline: Outline | None, threads: int) -> Trained:
    source = in_order(rows, outline)
    options = to_json({**job.options, **_NO_EVENTS, "threads": threads}, job.columns)
    model = _native.Handle("model")
    arguments = (source.handle, settled, len(settled), options, model.out)
    report = Report(_native.get_handle("report", "part_train", *arguments))
    return Trained(Model(model), report["trained"], [report.warnings])


def join(*parts: Trained, with_summary: bool = False) -> Trained:
    model = _native.Handle("model")
    models = _native.pointers([part.model._handle for part in parts])
    summary = Report(_native.get_handle("report", "part_join", *models, model.out))
    return Trained(
        Model(model, summary if with_summary else None),
        any(part.has_nets for part in parts),
        [own for part in parts for own in part.warnings],
    )


def _run(
    job: Job, call: str, source: Input, future: Input | None, leaving_out: Collection[str] = ()
) -> tuple[_native.Handle, list[str]]:
    options = {name: value for name, value in job.options.items() if name not in leaving_out}
    table = _native.Handle("table")
    rows = (source.handle, future and future.handle) if call == "forecast" else (source.handle,)
    arguments = (job._handle, *rows, to_json(options, source.names), table.out)
    return table, Report(_native.get_handle("report", f"model_{call}", *arguments)).warnings


def empty_result(job: Job, call: str, source: Input, future: Input | None = None) -> Any:
    """For a `source` with no rows. Its types hold the results of any part, so a class may be
    missing, an id may be a new category, and times may count on."""
    # A forecast of classes needs rows, and has the columns of a prediction.
    if set(job.targets) & set(job.labels):
        table, _ = _run(job, "predict", source, None, leaving_out=["strict", "horizon"])
    else:
        table, _ = _run(job, call, source, future, leaving_out=["strict"])
    result = result_for(table, source, row_for_row=True)
    for name, column in read_columns(table).items():
        if name in job.time and call == "forecast" and result[name].dtype.kind in "iu":
            result[name] = result[name].astype("int64")
        elif isinstance(column, Texts) and name not in source.names:
            named = [code for code, text in enumerate(column.texts) if text]
            kind = typed_classes(Texts(column.texts, np.array(named, int)), None).dtype.kind
            nullable = {"i": "Int64", "b": "boolean"}.get(kind) if named else None
            result[name] = result[name].astype(nullable or "string")
    return result


def apply(
    job: Job, call: str, source: Input, future: Input | None, empty: Any
) -> tuple[Any, list[str]]:
    """The result of predict or forecast, with the types of `empty`, and the warnings."""
    table, warnings = _run(job, call, source, future)
    result = result_for(table, source, row_for_row=call == "predict")
    types = {
        name: "category" if isinstance(kind, pd.CategoricalDtype) else kind
        for name, kind in empty.dtypes.items()
    }
    return result.astype(types), warnings
