"""Training and forecasting on a Dask frame, for data beyond one machine's memory.

The work runs wherever Dask's does: on the current `Client`'s cluster, or else on this process's
threads. Every worker needs the same release of shoal. Dask comes with the package's extra `dask`.
"""

import os
from pathlib import Path
from typing import Any

try:
    import dask
    import dask.dataframe as dd
    import distributed
except ImportError as error:
    raise ImportError(
        f"shoal.dask needs Dask ({error}); run: pip install 'dask[dataframe,distributed]'"
    ) from error
import numpy as np
import pandas as pd

from . import _parts, _survey
from ._errors import Error, ShoalWarning, UsageError, warn
from ._merge import Source, model_of
from ._model import Model
from ._partitions import PART, Partitions, as_frame, condensed, reduced, regrouped, shared
from ._parts import PLACE, Job, Outline, Rows, as_part, in_order
from ._survey import Division

__all__ = ["forecast", "predict", "train"]


def train(data: Any, *, sample_rows: int = 1_000_000, **options: Any) -> Model:
    """Trains one model on all the ids of a Dask frame, however their rows are partitioned.

    A fleet of tables gets the model that [`shoal.train`][shoal.train] would give. So does a
    forecaster with at most `sample_rows` rows.

    Args:
        data: A Dask frame. It is read three times, so `persist()` one that is slow to compute.
        sample_rows: The most rows that a forecaster's shared nets train on. One worker holds them.
        **options: Options of `shoal train`, among which must be `by`. `threads` counts for each
            task, and is 1 by default. `output` and `report` are written by this process.
    """
    _check_frame(data, "data")
    if not isinstance(sample_rows, int | np.integer) or sample_rows < 1:
        raise UsageError(f"sample_rows takes a whole number of at least 1, not {sample_rows!r}")
    if options.get("init") is not None:
        raise UsageError(
            "training on Dask takes no init=; train on all the rows again, or train new ids alone "
            "and add them with shoal.merge"
        )
    output, page = options.pop("output", None), options.pop("report", None)
    _check_file("output", output, ".shoal")
    _check_file("report", page, ".html")
    job = Job(data._meta, None, options)
    if not job.has_ids:
        raise UsageError(
            "Dask divides the work by id, so name the id columns in by=; "
            "for one net on all rows, use shoal.train"
        )
    table = Partitions(data, job)
    found = table.survey
    if not found.ids["targets"].any():
        raise Error("the table: no row has a target")
    sample = table.rows_of(_survey.training_sample(job, found, sample_rows))
    tallies = shared(_survey.schema_tallies(job, found))
    outline = table.outline()
    (plan, of_plan), outline = dask.compute(
        dask.delayed(_parts.plan)(table.shared_job, sample, tallies, outline), outline
    )
    arguments = (shared(plan), outline and shared(outline), options.get("threads") or 1)
    parts = [
        dask.delayed(_parts.train)(table.shared_job, rows, *arguments)
        for rows in table.divided(Division(found, needs_targets=True))
    ]
    last = dask.compute(*reduced(dask.delayed(_parts.join), parts, until=8))
    model, has_nets, of_parts = _parts.join(*last, with_summary=True)
    warnings = condensed(of_plan, of_parts, job.columns)
    if not has_nets:
        raise Error(f"no net was trained: {'; '.join(warnings)}")
    assert model.summary is not None
    model.summary.warnings = warnings
    try:
        if output is not None:
            model.save(output)
        if page is not None:
            model.report(output=page)
    except Error as error:
        vars(error)["model"] = model
        raise
    warn(warnings)
    return model


def predict(model: Source, data: Any, **options: Any) -> Any:
    """Returns a lazy Dask frame with a row for each row of `data`, and its index.

    It has the columns that [`Model.predict`][shoal.Model.predict] gives. For a model with `time` or
    `sequence`, this call reads `data` to find its ids and times.

    Args:
        model: A model, the path of one, or a fitted `Forecaster`.
        data: A Dask frame.
        **options: Options of `shoal predict`. `threads` counts for each task, and is 1 by default.
    """
    job = _job_on(model, data, options)
    if job.goes_by_row:
        empty = _parts.empty_result(job, "predict", as_part(data._meta, []))
        meta = dd.utils.clear_known_categories(empty, index=False)
        return data.map_partitions(
            _predict_partition, shared(job), shared(empty), meta=meta, enforce_metadata=False
        )
    table, outline = _with_outline(data, job)
    empty = _parts.empty_result(job, "predict", in_order(table.empty, outline))
    arguments = (outline and shared(outline), shared(empty), shared(table.survey.starts))
    answers = [
        dask.delayed(_predict_part)(table.shared_job, rows, *arguments)
        for rows in table.divided(Division(table.survey, needs_targets=False))
    ]
    returned = regrouped(answers, empty.assign(**{PLACE: table.empty[PLACE]}), len(table.all))
    results = [
        dask.delayed(_with_index)(rows, partition.index)
        for rows, partition in zip(returned, table.all, strict=True)
    ]
    return as_frame(results, empty.set_axis(data._meta.index), table.divisions)


def forecast(model: Source, history: Any, future: Any = None, **options: Any) -> Any:
    """Returns a lazy Dask frame of the steps that follow each series of `history`.

    It has the rows that [`Model.forecast`][shoal.Model.forecast] gives, with one calendar and one
    origin for all partitions. Each id's rows are together, and the ids are in no order. This call
    reads `history` to find its ids and times.

    Args:
        model: A model, the path of one, or a fitted `Forecaster`.
        history: A Dask frame.
        future: A Dask or pandas frame with the ids, times and known columns of the steps ahead.
        **options: Options of `shoal forecast`. `threads` counts for each task, and is 1 by default.
    """
    model = model_of(model)
    job = _job_on(model, history, options)
    if not job.forecasts:
        raise UsageError("this model does not forecast; use predict")
    table, outline = _with_outline(history, job)
    division = Division(table.survey, needs_targets=True)
    futures, future_outline, no_future = [None] * division.parts, None, None
    if future is not None:
        if isinstance(future, pd.DataFrame):
            future = as_frame([shared(future)], future[:0])
        ahead, future_outline = _with_outline(future, _job_on(model, future, options), False)
        futures, no_future = ahead.divided(division), in_order(ahead.empty, future_outline)
    empty = _parts.empty_result(job, "forecast", in_order(table.empty, outline), no_future)
    arguments = (shared(outline), future_outline and shared(future_outline), shared(empty))
    results = [
        dask.delayed(_forecast_part)(table.shared_job, rows, own_future, *arguments)
        for rows, own_future in zip(table.divided(division), futures, strict=True)
    ]
    return as_frame(results, empty)


def _check_frame(data: Any, name: str) -> None:
    if not isinstance(data, dd.DataFrame):
        raise UsageError(
            f"{name} must be a Dask frame, not a {type(data).__name__}; make one with "
            "dask.dataframe.read_parquet, read_csv or from_pandas"
        )


def _check_file(option: str, path: Any, suffix: str) -> None:
    """Before the work is done, and not after."""
    if path is None:
        return
    if Path(path).suffix != suffix:
        raise UsageError(f"on Dask, {option}= takes a name that ends in {suffix}, not {path!s}")
    if not os.access(Path(path).parent, os.W_OK) or Path(path).is_dir():
        raise Error(f"cannot write {path!s}; choose a file in a folder that this process may write")


def _job_on(model: Source, data: Any, options: dict[str, Any]) -> Job:
    _check_frame(data, "the data")
    if options.get("output") is not None:
        raise UsageError("the result is a Dask frame; in place of output=, call its to_parquet()")
    return Job(data._meta, model_of(model), {**options, "threads": options.get("threads") or 1})


def _with_outline(data: Any, job: Job, with_series: bool = True) -> tuple[Partitions, Any]:
    """For a model whose answers need all of an id's rows. Only the columns that it reads travel."""
    if not job.has_ids or job.options.get("id") is not None:
        raise UsageError(
            "Dask divides series by id, and this is one id; compute() its rows, and give them to "
            "the model's own predict or forecast"
        )
    job.keys_of(job.rows_of(data._meta, 0))  # It refuses a frame that lacks an id column.
    used = {*job.by, *job.time, *job.targets, *job.features, *job.labels}
    data = data[[name for name in data.columns if str(name) in used]]
    table = Partitions(data, Job(data._meta, job.model, job.options))
    outline = table.outline(with_series=with_series)
    return table, None if outline is None else outline.compute()


# The rest runs on the workers.


def _tell(warnings: list[str]) -> None:
    """From a worker, Dask passes a warning on to the clients."""
    for warning in warnings:
        distributed.warn(warning, ShoalWarning)


def _predict_partition(partition: Any, job: Job, empty: Any, partition_info: Any = None) -> Any:
    """Its rows are counted from its own start, so messages name it."""
    where = f"partition {partition_info['number']} of " if partition_info else ""
    try:
        source = as_part(partition, np.arange(len(partition)))
        result, warnings = _parts.apply(job, "predict", source, None, empty)
    except Error as error:
        raise type(error)(str(error).replace("the table", f"{where}the table", 1)) from None
    _tell([warning.replace("the table", f"{where}the table", 1) for warning in warnings])
    return result


def _predict_part(job: Job, rows: Rows, outline: Outline | None, empty: Any, starts: Any) -> Rows:
    """With the partition that each row is to go back to."""
    result, warnings = _parts.apply(job, "predict", in_order(rows, outline), None, empty)
    _tell(warnings)
    places = np.sort(rows[PLACE].to_numpy())
    return result.assign(**{PLACE: places, PART: np.searchsorted(starts, places, "right") - 1})


def _with_index(answers: Rows, index: Any) -> Any:
    return answers.sort_values(PLACE).drop(columns=PLACE).set_axis(index)


def _forecast_part(
    job: Job,
    rows: Rows,
    future: Rows | None,
    outline: Outline,
    future_outline: Outline | None,
    empty: Any,
) -> Any:
    ahead = None if future is None else in_order(future, future_outline)
    result, warnings = _parts.apply(job, "forecast", in_order(rows, outline), ahead, empty)
    _tell(warnings)
    return result
