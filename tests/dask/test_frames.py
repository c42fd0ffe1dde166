"""shoal.dask against one process on all the rows. Dask runs its tasks on this thread."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from fleets import QUICK, SERIES, file_of, sales, shops
from pandas.testing import assert_frame_equal

import shoal
import shoal.dask

pytestmark = pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")


@pytest.fixture(autouse=True, scope="module")
def _on_this_thread():
    with dask.config.set({"scheduler": "sync", "dataframe.shuffle.method": "tasks"}):
        yield


def split(frame, parts=3):
    return dd.from_pandas(frame, npartitions=parts, sort=False)


def by_id(forecast):
    return forecast.sort_values(["store", "day"], ignore_index=True)


def assert_same(found, expected):
    assert_frame_equal(found, expected.astype(found.dtypes), check_exact=True)


@pytest.fixture(scope="module")
def forecaster():
    return shoal.train(sales()[0], known="promo", epochs=2, **SERIES)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "units", "by": "store", "effort": "low", "epochs": 1},
        {"target": "grade", "class_weight": "balanced", "ignore": "units", **QUICK},
        {"target": "units", "missing": ["0.5", "low"], "categorical": "discount", **QUICK},
        {"target": "units", "time": "line", "horizon": 0, "gaps": "skip", **QUICK},
    ],
)
def test_a_table_fleet_is_the_one_that_one_process_trains(options):
    rows = shops(stores=6)
    model = shoal.dask.train(split(rows), sample_rows=1, **options)
    expected = shoal.train(rows, **options)
    assert model.summary["schema"] == expected.summary["schema"]
    assert file_of(model) == file_of(expected)
    assert_same(shoal.dask.predict(model, split(rows, 2)).compute(), expected.predict(rows))


def test_ids_are_read_as_the_library_reads_them_from_any_partitions():
    """Also from the index, from categories that differ, and around an empty partition."""
    rows = shops(stores=4).drop(columns="line").sort_values("shelf", kind="stable")
    rows.loc[rows.index[::2], "store"] += " "
    rows = rows.assign(size=np.where(rows.shelf == "low", 1, 2)).set_index("store")
    pieces = [rows[:50], rows[:0], rows[50:]]
    data = dd.from_map(lambda piece: piece.astype({"size": "category"}), pieces)
    data = data.assign(size=data["size"].cat.as_unknown())
    model = shoal.dask.train(data, target="units", **QUICK)
    expected = shoal.train(rows.astype({"size": "category"}), target="units", **QUICK)
    assert file_of(model) == file_of(expected)


def test_parts_with_nothing_to_train_on_only_warn():
    rows = shops(stores=8)
    rows.loc[rows.store == "001", "units"] = np.nan
    rows = rows[(rows.store < "002") | (rows.groupby("store").cumcount() < 2)]
    with pytest.warns(shoal.ShoalWarning, match="too few rows"):
        model = shoal.dask.train(split(rows, 7), target="units", **QUICK)
    assert file_of(model) == file_of(shoal.train(rows, target="units", **QUICK))
    assert sum("too few rows" in warning for warning in model.summary.warnings) == 3
    with pytest.raises(shoal.Error, match=r"no net was trained: .*too few rows"):
        shoal.dask.train(split(rows[rows.store > "001"]), target="units", **QUICK)


def test_a_partition_of_unknown_ids_gets_empty_predictions():
    rows = shops(stores=3).assign(grade=lambda frame: frame.line % 2)
    model = shoal.train(rows, target="grade", **QUICK)
    rows.loc[:39, "store"] = "new"
    data = split(rows)
    with pytest.warns(shoal.ShoalWarning, match=r"partition 0 of .* never saw the id 'new'"):
        found = data.assign(answer=shoal.dask.predict(model, data).prediction).compute()
    assert found.answer.dtype == "Int64"
    assert found.answer.equals(model.predict(rows).prediction.astype("Int64"))


@pytest.mark.parametrize(
    "options", [{"known": "promo", "epochs": 2}, {"net": "4", "epochs": 1, "holidays": "US"}]
)
def test_a_forecaster_whose_sample_is_whole_is_the_one_that_one_process_trains(options, forecaster):
    history, _ = sales()
    expected = forecaster if "known" in options else shoal.train(history, **SERIES, **options)
    model = shoal.dask.train(split(history.sort_values("day")), **SERIES, **options)
    assert file_of(model) == file_of(expected)


def test_a_forecaster_from_a_sample_does_not_depend_on_the_partitions():
    history, _ = sales(stores=14)
    history["event"] = np.where((history.store == 9) & (history.index % 6 == 0), "fair", "none")
    history.loc[history.event == "fair", "units"] += 30
    options = {"known": ["promo", "event"], "sample_rows": 300, "epochs": 2, **SERIES}
    model = shoal.dask.train(split(history, 2), **options)
    assert file_of(shoal.dask.train(split(history[::-1], 5), **options)) == file_of(model)
    # The late starter holds out the same days as the others, and the early leaver none.
    held_out = {one["id"]: one["held_out"] for one in model.summary["ids"]}
    assert held_out.pop("0") == 0
    assert len(set(held_out.values())) == 1

    own, future = history[history.store == 9], sales()[1].query("store == 9")
    fair, usual = (model.forecast(own, future.assign(event=name)) for name in ("fair", "none"))
    assert (fair.prediction - usual.prediction).mean() == pytest.approx(30, rel=0.2)


@pytest.mark.parametrize("gaps", [None, "zero"])
def test_all_partitions_forecast_on_one_calendar_from_one_origin(forecaster, gaps):
    """With a part for each series, none could find those alone, or the promotions it missed."""
    history, future = sales(stores=5)
    if gaps == "zero":  # No series has stopped then, and no day is a holiday.
        days = pd.DataFrame({"day": pd.bdate_range(future.day.min(), periods=4), "promo": 0})
        future = history[["store"]].drop_duplicates().merge(days, how="cross")
    options = {"quantiles": [0.1, 0.9], "gaps": gaps}
    found = shoal.dask.forecast(forecaster, split(history, 5), split(future, 2), **options)
    expected = forecaster.forecast(history, future, **options)
    assert expected.groupby("store").day.agg(tuple).nunique() == 1
    assert_same(by_id(found.compute()), expected)


def test_a_forecasters_predictions_keep_the_order_and_the_index(forecaster):
    history = sales(stores=4)[0].sample(frac=1, random_state=0)
    history.index %= 7
    assert_same(
        shoal.dask.predict(forecaster, split(history)).compute(), forecaster.predict(history)
    )


def test_a_merged_forecaster_and_a_future_in_pandas(forecaster):
    history, future = sales(stores=14)
    other = shoal.train(history[history.store > 11], known="promo", **SERIES)
    merged = shoal.merge(forecaster, other)
    found = shoal.dask.forecast(merged, split(history), future).compute()
    assert_same(by_id(found), by_id(merged.forecast(history, future)))


def test_the_next_class_is_forecast_with_the_classes_of_all_parts():
    history, _ = sales(stores=3)
    history["units"] = np.where(history.store == 2, 7, 0) + (history.units > 25)
    options = {**SERIES, **QUICK, "horizon": 1, "task": "classification"}
    model = shoal.dask.train(split(history), **options)
    assert file_of(model) == file_of(shoal.train(history, **options))
    assert_same(
        by_id(shoal.dask.forecast(model, split(history)).compute()), model.forecast(history)
    )


def test_an_error_names_the_row_of_the_whole_table():
    rows = shops(stores=4)
    rows.loc[131, "price"] = np.inf
    with pytest.raises(shoal.Error, match="row 131, column 'price'"):
        shoal.dask.train(split(rows), target="units", **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": None}, "name the id columns in by"),
        ({"by": "shop"}, "no column 'shop'"),
        ({"max_time": 5}, "takes no max_time"),
        ({"init": "old.shoal"}, "takes no init"),
        ({"output": "model.onnx"}, "ends in .shoal"),
        ({"output": "no/folder.shoal"}, "cannot write"),
        ({"sample_rows": 0}, "at least 1"),
    ],
)
def test_a_wrong_request_is_refused_before_any_rows_are_read(options, message):
    unreadable = split(shops()).map_partitions(lambda _: 1 / 0, meta=shops()[:0])
    with pytest.raises(shoal.Error, match=message):
        shoal.dask.train(unreadable, **{"target": "units", **QUICK, **options})


def test_other_data_than_a_dask_frame_is_refused():
    with pytest.raises(shoal.UsageError, match="from_pandas"):
        shoal.dask.train(pd.DataFrame(), by="store")
