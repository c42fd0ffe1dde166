"""A forecaster's graph gives what forecast does."""

import re

import numpy as np
import pandas as pd
import pytest
from exported import assert_close, inputs_of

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


def assert_same_forecast(trial, graph, rows, scale):
    """The points, and any quantiles."""
    expected = trial.columns("forecast", rows)
    numbers, categories = inputs_of(rows, graph.lists)
    outputs = graph.feed(numbers=numbers, categories=categories)
    points = expected.filter(regex="^prediction").to_numpy()
    assert_close(outputs["prediction"], points, scale, "Forecast")
    if "quantiles" in graph.lists:
        shape = (*points.shape, len(graph.lists["quantiles"]))
        quantiles = expected.filter(regex=r"^q0\.").to_numpy().reshape(shape)
        assert_close(outputs["quantiles"], quantiles, np.reshape(scale, (-1, 1)), "Quantiles")
    return outputs


@pytest.mark.parametrize(
    "options",
    [
        "--target sales --pooling none --point mean --floor 105 --ceiling 140",
        "--target sales --features heat,sky,floor --known price,promo --pooling blend",
        "--target sales --known price --transform sales=logdiff --pooling none --ensemble 2",
        "--target sales,swing --transform sales=diff --lags 3 --net none --quantiles 0.2",
        "--target sales --transform sales=log --season 1 --pooling shared",
        "--target visits --transform visits=log1p --features sky",
        "--target visits --loss poisson --known price --ensemble 2 --point median",
        "--target swing,sales --features heat --pooling none --quantiles 0.9,0.01",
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
        assert_same_forecast(trial, graph, rows[used], own[targets].std().to_numpy())


def test_mixing_nets_take_any_history(trial):
    table = history(shops(), DAYS).query("shop == 'a'")[["day", "sales"]]
    trial.train(table, f"--time day --target sales --horizon {HORIZON} --quantiles 0.1,0.5,0.99")
    graph = trial.graph()
    assert steps_needed(graph) == 1
    assert graph.lists["quantiles"] == ["0.1", "0.5", "0.99"]
    sales, steps = table.sales, table.index
    histories = [
        *(sales[:rows] for rows in (1, 2, 8, 15)),
        sales.mask((steps < 3) | ((steps > 100) & (steps < DAYS - 2))),
        sales * 0 + 4,
        sales - 40,
        sales.cumsum(),
        sales.mask(steps == DAYS - 3, 150),  # A spike, which is cut down.
        sales.mask(steps == DAYS - 1, 1e9),  # A slip, after which the origin is a step earlier.
        sales.mask(steps.isin([9, 20, 140]), -999).mask(steps == 30, -1e9),
        sales.mask(steps.isin([9, 20, 50, 52, 90, 140]), -777),
        # Far values that stay, and that come at regular times, are not wild.
        sales.mask(steps >= DAYS - 2, 1e5),
        sales.mask(steps % 50 == 40, 1e5),
    ]
    for own in histories:
        rows = table[: len(own)].assign(sales=own)
        # Some have no spread to measure by.
        assert_same_forecast(trial, graph, rows, own[own.abs() < 1e6].max())


def test_known_inputs_closed_days_and_nets_on_a_window(trial):
    """The sales follow the heat of the day before, which only nets on a window see."""
    random = np.random.default_rng(1)
    rows = 300
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=rows)})
    table["heat"] = random.normal(size=rows)
    table["price"] = random.normal(size=rows)
    table["promo"] = 1.0 * (random.random(rows) < 0.2)
    table["open"] = 1.0 * ~table.index.isin([*range(6, rows, 7), *range(250, 262)])
    lift = table.promo + np.roll(table.promo, 1) / 2 - np.roll(table.promo, -1) / 2 - table.price
    table["sales"] = table.open * (100 + 9 * lift + 9 * np.roll(table.heat, 1))
    options = "--time day --target sales --features heat --known price,promo,open --horizon 2"
    trial.train(table, f"{options} --pooling none --epochs 30 --quantiles 0.9")
    graph = trial.graph()
    table.loc[[100, 289], "promo"] = np.nan
    table.loc[293:, "price"] *= 20

    def forecast(end, rows=table):
        rows = rows[: end + 2].copy()
        rows.loc[end:, ["sales", "heat"]] = np.nan
        return assert_same_forecast(trial, graph, rows, table.sales.std())["prediction"]

    assert (forecast(292) == 0).tolist() == [[False], [True]]
    assert abs(forecast(292) - forecast(292, table.assign(heat=0.0))).max() > 0.1
    # After one closed day and after many, then with fewer rows than the nets' lags.
    for end in (294, 262, 3, 12, 20, 33):
        forecast(end)


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (pd.date_range("2019-01-31", periods=750), ""),
        (pd.bdate_range("2019-01-31", periods=200), "--pooling none"),
        (5 * pd.RangeIndex(600), "--pooling none --season 24"),
    ],
    ids=["days", "business days", "numbered hours"],
)
def test_long_cycles(trial, times, options):
    random = np.random.default_rng(2)
    if isinstance(times, pd.DatetimeIndex):
        by_date = random.normal(size=367) + np.sin(np.arange(367) / 58)
        cycles = by_date[times.day_of_year] + 3 * times.day.isin([1, 15, 31])
    else:
        cycles = np.resize(random.normal(size=168), len(times))
    table = pd.concat(
        pd.DataFrame({"shop": shop, "day": times, "sales": 20 + cycles + noise})
        for shop, noise in enumerate(random.normal(size=(5, len(times))))
    )
    trial.train(table, f"--time day --target sales --horizon 16 --validate 0 --by shop {options}")
    graph = trial.graph("--id", "0")
    own = table[table.shop == 0]
    for rows in (own, own[:-47].assign(sales=own.sales.mask(own.index % 11 == 5)), own[:20]):
        assert_same_forecast(trial, graph, rows, own.sales.std())


def test_dates_that_cannot_be_derived_come_as_rows(trial):
    random = np.random.default_rng(3)
    days = pd.date_range("2020-01-01", periods=60)
    table = pd.DataFrame({"day": days + pd.to_timedelta(random.integers(0, 90, 60), unit="s")})
    table["sales"] = 9 + np.sin(table.index) + random.normal(size=60)
    table.loc[57:, "sales"] = np.nan
    trial.train(table[:57], "--time day --target sales --horizon 3")
    graph = trial.graph()
    assert "then 3 more with their dates" in graph.runtime.get_modelmeta().description
    assert_same_forecast(trial, graph, table, table.sales.std())


def test_percentages_stay_within_their_whole(trial):
    table = pd.DataFrame({"t": range(20), "share": np.linspace(40, 99, 20).round()})
    trial.train(
        table.assign(share=table.share.map("{}%".format)), "--time t --target share --horizon 5"
    )
    graph = trial.graph()
    table.share /= 100
    assert assert_same_forecast(trial, graph, table, 1)["prediction"].max() == 1
    assert assert_same_forecast(trial, graph, table * [1, 2], 1)["prediction"].max() > 2


def test_an_unfinished_history_gives_nothing(trial):
    table = history(shops(), DAYS)[["shop", "day", "sales", "price"]].ffill()
    trial.train(table, f"{USUAL} --target sales --known price --lags 21")
    graph = trial.graph("--id", "a")
    rows = table[table.shop == "a"].copy()
    rows.loc[DAYS - HORIZON :, "sales"] = np.nan
    needed = steps_needed(graph) + HORIZON
    assert_same_forecast(trial, graph, rows[-needed:], rows.sales.std())
    for lacking in (rows[1 - needed :], rows[-HORIZON - 1 :], rows.assign(price=rows.price[:-1])):
        assert np.isnan(graph.run(lacking)[0]).all()
    for sales in (rows.sales[: DAYS - HORIZON - 1], np.nan, np.inf):
        assert np.isnan(graph.run(rows.assign(sales=sales))[0]).all()


def test_a_stored_model_without_mixing_nets(trial, root):
    trial.model = root / "tests/fixtures/format2/forecaster.shoal"
    graph = trial.graph("--id", "wave")
    rows = pd.read_csv(root / "tests/fixtures/format1/forecaster.csv").query("shop == 'wave'")
    assert list(assert_same_forecast(trial, graph, rows, rows.units.std())) == ["prediction"]
    whole = graph.run(rows)[0]
    needed = steps_needed(graph) + len(whole)
    assert (graph.run(rows[-needed:])[0] == whole).all()
    assert np.isnan(graph.run(rows[1 - needed :])[0]).all()


def test_the_defaults_on_real_data(trial, root):
    table = pd.read_csv(root / "examples/txhousing.csv")
    table = table[table.city.isin(["Abilene", "Austin", "Waco"])].drop(columns="date")
    trial.train(table, "--by city --time year,month --target sales --horizon 12")
    graph = trial.graph("--id", "Waco")
    rows = table[table.city == "Waco"]
    rows = rows.assign(**{"year,month": pd.to_datetime(rows[["year", "month"]].assign(day=1))})
    assert_same_forecast(trial, graph, rows, rows.sales.std())


def test_series_that_get_no_forecast_are_named(trial):
    table = history(shops(), DAYS)[["shop", "day", "sales"]]
    table.loc[table.shop == "a", "sales"] = 5
    table = table[(table.shop != "b") | (table.index > DAYS - 20)]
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
