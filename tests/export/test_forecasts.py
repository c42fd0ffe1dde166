"""A forecaster's graph gives what forecast does."""

import re

import numpy as np
import pandas as pd
import pytest
from exported import assert_close

DAYS = 150
HORIZON = 10
USUAL = f"--time day --by shop --horizon {HORIZON} --epochs 3 --lr 0.02 --validate 0"


def shops():
    """Three daily series, with the rows of the horizon after each."""
    random = np.random.default_rng(0)
    rows = DAYS + HORIZON
    tables = []
    for level, shop in enumerate("abc", 1):
        price = random.normal(size=rows)
        week = np.sin(np.arange(rows) * 2 * np.pi / 7)
        drift = random.normal(size=rows).cumsum() / 2
        sales = level * (40 + 8 * week + drift - 3 * price + random.normal(size=rows))
        table = {
            "shop": shop,
            "day": pd.date_range("2020-01-01", periods=rows),
            "sales": sales,
            "visits": random.poisson(np.exp(week) / 2 * level).astype(float),
            "swing": 3 * week + random.normal(size=rows),
            "price": price,
            "promo": random.choice(["none", "post", "radio"], rows),
            "sky": random.choice(["sun", "rain", None], rows),
            "heat": np.where(random.random(rows) < 0.9, drift, np.nan),
            "floor": 100.0 * level,
        }
        tables.append(pd.DataFrame(table))
        tables[-1].loc[[3, 60, 67, DAYS - 12, DAYS - 5], ["sales", "swing"]] = np.nan
    return pd.concat(tables)


def history(table, end, ahead=0):
    rows = table[table.index < end + ahead].copy()
    rows.loc[rows.index >= end, ["sales", "visits", "swing", "heat"]] = np.nan
    return rows


def steps_needed(graph):
    return int(re.search(r"at least (\d+)", graph.runtime.get_modelmeta().description)[1])


@pytest.mark.parametrize(
    "options",
    [
        "--target sales",
        "--target sales --features heat,sky,floor --known price,promo --pooling blend",
        "--target sales --known price --transform sales=logdiff --pooling none --ensemble 2",
        "--target sales,swing --transform sales=diff --lags 3 --net none",
        "--target sales --transform sales=log --season 1 --pooling shared",
        "--target visits --transform visits=log1p --features sky",
        "--target visits --loss poisson --known price --ensemble 2",
        "--target swing,sales --features heat --pooling none",
        "--target sales --features heat,floor --known price --net lstm:4 --pooling shared",
        "--target swing --season 1 --net conv:3:3,maxpool:2,bigru:3 --lags 9 --pooling none",
    ],
)
def test_the_point_forecast(trial, options):
    table = shops()
    used = [name for name in table if name in re.split("[ ,]", f"shop day {options}")]
    if "--lags 9" in options:
        table["day"] = table.index  # Steps with no calendar.
    trial.train(history(table, DAYS)[used], f"{USUAL} {options}")
    graph = trial.graph("--id", "c")
    own = table[table.shop == "c"]
    targets = graph.lists["targets"]
    # Far below all that training saw, where a logarithm is mirrored and a forecast is held at 0.
    collapsed = own.copy()
    collapsed.loc[DAYS - 6 :, targets] = 0.001
    ahead = HORIZON if "--known" in options else 0
    for rows in (history(own, DAYS - 1, ahead), history(collapsed, DAYS, ahead)):
        expected = trial.columns("forecast", rows[used]).filter(regex="^prediction").to_numpy()
        assert_close(graph.run(rows)[0], expected, own[targets].std().to_numpy(), "Forecast")


def test_the_latest_rows_suffice_and_fewer_give_nothing(trial):
    table = history(shops(), DAYS)[["shop", "day", "sales", "price"]].ffill()
    trial.train(table, f"{USUAL} --target sales --known price")
    graph = trial.graph("--id", "a")
    rows = table[table.shop == "a"].copy()
    rows.loc[DAYS - HORIZON :, "sales"] = np.nan
    whole = graph.run(rows)[0]
    needed = steps_needed(graph) + HORIZON
    assert np.isfinite(whole).all()
    assert (graph.run(rows[-needed:])[0] == whole).all()
    for lacking in (rows[1 - needed :], rows[-HORIZON - 1 :], rows.assign(price=rows.price[:-1])):
        assert np.isnan(graph.run(lacking)[0]).all()
    assert np.isnan(graph.run(rows.assign(sales=rows.sales[: DAYS - HORIZON - 1]))[0]).all()


def test_the_defaults_on_real_data(trial, root):
    table = pd.read_csv(root / "examples/txhousing.csv")
    table = table[table.city.isin(["Abilene", "Austin", "Waco"])].drop(columns="date")
    trial.train(table, "--by city --time year,month --target sales --horizon 12")
    graph = trial.graph("--id", "Waco")
    rows = table[table.city == "Waco"]
    rows = rows.assign(**{"year,month": pd.to_datetime(rows[["year", "month"]].assign(day=1))})
    expected = trial.columns("forecast", rows)[["prediction"]].to_numpy()
    assert_close(graph.run(rows)[0], expected, rows.sales.std(), "Forecast")


def test_series_that_get_no_forecast_are_named(trial):
    table = history(shops(), DAYS)[["shop", "day", "sales"]]
    table.loc[table.shop == "a", "sales"] = 5
    table = table[(table.shop != "b") | (table.index > DAYS - 40)]
    trial.train(table, f"{USUAL} --target sales --pooling shared --lags 56")
    warnings = trial.run("convert", trial.model, "model.onnx").stderr
    assert "no file, for 'a'" in warnings
    assert "history of 'b' was shorter" in warnings
    assert sorted(path.name for path in trial.folder.glob("*.onnx")) == [
        "model.b.onnx",
        "model.c.onnx",
    ]
    assert "no net could be trained for 'a'" in trial.refusal("one.onnx", "--id", "a")
    assert "convert it to .onnx" in trial.refusal("model.h")


def test_a_net_through_the_whole_series_is_refused(trial, root):
    trial.model = root / "tests/fixtures/format1/forecaster_all_lags.shoal"
    assert "a number of --lags" in trial.refusal("model.onnx")
