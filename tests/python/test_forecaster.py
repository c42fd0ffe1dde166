import copy
import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import shoal

OPTIONS = {"target": "units", "time": "week", "by": "store", "horizon": 4}
FLAGS = [word for name, value in OPTIONS.items() for word in (f"--{name}", value)]


def table_of(csv, *times):
    return pd.read_csv(io.StringIO(csv), parse_dates=list(times))


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-8)


def test_it_forecasts_and_backtests_as_the_program_does(weekly, program, tmp_path):
    weekly.to_csv(tmp_path / "rows.csv", index=False)
    program("train", "rows.csv", *FLAGS, "-o", "m.shoal", cwd=tmp_path)
    ahead = program("forecast", "m.shoal", "rows.csv", "--quantiles", "0.1,0.9", cwd=tmp_path)
    forecaster = shoal.Forecaster(**OPTIONS).fit(weekly)
    assert_same(forecaster.forecast(quantiles=[0.1, 0.9]), table_of(ahead.stdout, "week"))

    tried = program("backtest", "rows.csv", *FLAGS, "--folds", 2, "-o", "-", cwd=tmp_path)
    forecasts, report = forecaster.backtest(weekly, folds=2)
    assert_same(forecasts, table_of(tried.stdout, "week", "cutoff"))
    error = (forecasts.prediction - forecasts.units).abs().mean()
    assert report["scores"][0]["mae"] == pytest.approx(error, rel=1e-6)
    assert "naive" in str(report)


def test_known_columns_come_in_a_table_of_their_own(weekly):
    is_past = weekly.week < weekly.week.max() - pd.Timedelta(weeks=3)
    forecaster = shoal.Forecaster(**OPTIONS, known="price").fit(weekly[is_past])
    found = forecaster.forecast(future=weekly[~is_past].drop(columns="units"))
    assert_same(found, forecaster.forecast(weekly.assign(units=weekly.units.where(is_past))))
    joined = found.merge(weekly, on=["store", "week"])
    assert len(joined) == 8
    assert (joined.prediction - joined.units).abs().mean() < 1.5
    assert forecaster.evaluate(weekly)["rows"] > 0
    with pytest.raises(shoal.Error, match="needs the known column 'price'"):
        forecaster.forecast()


TIMES = {
    "days": pd.date_range("2024-01-01", periods=64, unit="ns"),
    "business days": pd.bdate_range("2024-01-01", periods=64),
    "month ends": pd.date_range("2015-01-31", periods=64, freq="ME"),
    "hours to midnight": pd.date_range(end="2024-03-01 04:00", periods=64, freq="h"),
    "milliseconds": pd.date_range("2024-01-01", periods=64, freq="250ms"),
    "UTC": pd.date_range("2024-01-01", periods=64, freq="h", tz="UTC"),
    "hours into winter": pd.date_range(end="2024-10-27 04:00", periods=64, freq="h", tz="CET"),
    "days into summer": pd.date_range(end="2024-04-02", periods=64, tz="Europe/Berlin"),
    "days from winter": pd.date_range(end="2024-04-20", periods=64, tz="America/New_York"),
    "days at a skipped hour": pd.date_range(end="2022-09-13", periods=64).tz_localize(
        "America/Santiago", nonexistent="shift_forward"
    ),
    "days over the change": pd.date_range(end="2024-04-01", periods=64, tz="Europe/Berlin"),
    "hours of trade": pd.date_range(end="2021-03-15 12:00", periods=300, freq="bh").tz_localize(
        "America/New_York"
    ),
    "steps": pd.Index(np.arange(64, dtype=np.int32) * 5),
    "halves": pd.Index(np.arange(64) / 2),
    "Unix milliseconds": pd.Index(1_700_000_000_001 + np.arange(64) * 60_000),
    "dates": pd.Index(pd.date_range("2024-01-01", periods=64).date),
    "quarters": pd.period_range("2000Q1", periods=64, freq="Q"),
}
LIBRARIES = {"pandas": pd.DataFrame.copy, "polars": pl.from_pandas, "arrow": pa.table}


@pytest.mark.parametrize(
    ("times", "library"),
    [(t, lib) for t in TIMES for lib in LIBRARIES if t != "quarters" or lib == "pandas"],
)
def test_a_forecast_continues_the_times_in_their_own_type(times, library):
    frame = pd.DataFrame({"id": np.int16(3), "t": TIMES[times], "y": 1.0})
    frame["y"] += frame.index % 4
    history, rest = (LIBRARIES[library](p.reset_index(drop=True)) for p in (frame[:-4], frame[-4:]))
    forecaster = shoal.Forecaster(target="y", time="t", by="id", horizon=4, epochs=1)
    found = forecaster.fit(history).forecast()
    assert type(found) is type(history)
    for name in ("id", "t"):
        assert found[name].equals(rest[name]), (found[name], rest[name])


@pytest.mark.parametrize("convert", [lambda frame: dict(frame), *LIBRARIES.values()])
@pytest.mark.parametrize("ids", [str, "category"])
def test_ids_keep_their_spelling_and_times_outgrow_a_narrow_type(convert, ids):
    frame = pd.DataFrame({"id": "e\u0301 ", "t": np.arange(68, 128, dtype="i1"), "y": range(60)})
    data = convert(frame.astype({"id": ids}))
    found = (
        shoal.Forecaster(target="y", time="t", by="id", horizon=2, epochs=1).fit(data).forecast()
    )
    assert np.asarray(found["id"]).tolist() == ["e\u0301 "] * 2
    assert np.asarray(found["t"]).tolist() == [128, 129]


def test_it_keeps_the_history_as_it_was(weekly):
    frame = weekly.copy()
    forecaster = shoal.Forecaster(**OPTIONS, epochs=1).fit(frame)
    expected = forecaster.forecast()
    frame["units"] *= 100
    assert_same(copy.deepcopy(forecaster).forecast(), expected)
    once = pa.table(weekly).to_reader()
    assert forecaster.fit(once).forecast()["prediction"].tolist() == expected.prediction.tolist()


def test_a_time_may_be_the_index_and_ids_categories(weekly):
    frame = weekly.astype({"store": "category"}).set_index("week")
    found = shoal.Forecaster(**OPTIONS, epochs=1).fit(frame).forecast()
    assert found.store.dtype == frame.store.dtype
    assert found.week.min() == weekly.week.max() + pd.Timedelta(weeks=1)


def test_plain_columns_give_a_table(weekly):
    columns = {name: weekly[name].to_numpy() for name in weekly}
    found = shoal.Forecaster(**OPTIONS, epochs=1).fit(columns).forecast()
    assert isinstance(found, shoal.Table)
    assert (found["store"].dtype, found["week"].dtype) == (weekly.store.dtype, weekly.week.dtype)
    assert repr(found).split()[:4] == ["store", "week", "prediction", "4006381333931"]


def test_a_pickle_has_the_model_but_not_the_data(weekly):
    forecaster = shoal.Forecaster(**OPTIONS, epochs=1)
    with pytest.raises(shoal.UsageError, match="call fit"):
        forecaster.forecast(weekly)
    other = pickle.loads(pickle.dumps(forecaster.fit(weekly)))
    assert_same(other.forecast(weekly), forecaster.forecast())
    assert str(other.model_.summary) == str(forecaster.model_.summary)
    with pytest.raises(shoal.UsageError, match="give forecast"):
        other.forecast()


def test_future_rows_are_refused_where_they_would_be_ignored(weekly):
    rows = weekly.assign(units=np.where(weekly.units > weekly.units.median(), "high", "low"))
    model = shoal.train(rows, **(OPTIONS | {"horizon": 1}), epochs=1)
    assert len(model.forecast(rows)) == 2
    with pytest.raises(shoal.Error, match="holds classes"):
        model.forecast(rows, rows)
