"""Totals, against the sums that pandas gives."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import shoal

BY = ["region", "store"]
# With no pooling, nothing is trained on such short series but where a test asks for a net.
ROLES = {"by": BY, "time": "day", "target": "units", "horizon": 4, "pooling": "none"}
START = pd.Timestamp("2024-01-01")


def day(number):
    return START + pd.Timedelta(days=number)


@pytest.fixture(scope="module")
def sales():
    """Seven stores for 60 days. The west has only one, and store 5 seldom sells."""
    random = np.random.default_rng(0)
    steps = np.arange(60)
    regions = ["north"] * 3 + ["south, far"] * 3 + ["west"]
    frames = [
        pd.DataFrame(
            {
                "region": region,
                "store": store,
                "day": [day(step) for step in steps],
                "units": random.poisson(level * (1 + 0.4 * (steps % 7 > 4))).astype(float),
            }
        )
        for store, (region, level) in enumerate(
            zip(regions, [40, 20, 10, 30, 25, 0.2, 15], strict=True)
        )
    ]
    return pd.concat(frames, ignore_index=True)


@pytest.fixture(scope="module")
def model(sales):
    return shoal.train(sales, totals=True, **ROLES)


def of(table, region, store="*"):
    return table[(table.region == region) & (table.store == store)]


def assert_adds_up(table, column="prediction"):
    keys = [name for name in ("cutoff", "day") if name in table]
    stores = table[table.store != "*"]
    regions = table[(table.store == "*") & (table.region != "*")]
    for totals, by in ((regions, ["region", *keys]), (of(table, "*"), keys)):
        expected = stores.groupby(by)[column].sum()
        found = totals.set_index(by)[column].sort_index()
        assert found.index.equals(expected.index)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5)


def test_the_model_remembers_its_totals_and_they_add_up(sales, model):
    table = pickle.loads(pickle.dumps(model)).forecast(sales, quantiles=[0.1, 0.5, 0.9])
    assert len(table) == (7 + 3 + 1) * 4
    assert_adds_up(table)
    assert (np.diff(table[["q0.1", "q0.5", "q0.9"]]) >= 0).all()
    assert table["q0.1"].min() >= 0
    whole, stores = of(table, "*"), table[table.store != "*"].groupby("day")
    width = (whole["q0.9"] - whole["q0.1"]).to_numpy()
    assert (width > 0).all()
    assert (width < stores["q0.9"].sum() - stores["q0.1"].sum()).all()
    assert (of(table, "west").iloc[:, 3:].values == of(table, "west", "6").iloc[:, 3:].values).all()
    assert len(model.predict(sales)) == len(sales)


def test_the_whole_lies_between_its_own_forecast_and_the_sum(sales):
    north = sales[sales.region == "north"]
    roles = ROLES | {"by": "store", "ignore": "region"}
    alone = shoal.train(north, point="mean", **roles)
    summed = alone.forecast(north).groupby("day").prediction.sum().to_numpy()
    own = alone.forecast(north.groupby("day", as_index=False).units.sum().assign(store=9))
    found = alone.forecast(north, totals=True)
    share = (found[found.store == "*"].prediction - summed) / (own.prediction - summed)
    assert ((share > 0.05) & (share < 0.5)).all()


def test_a_model_trained_without_totals_gives_them(sales):
    plain = shoal.train(sales, point="median", **ROLES)
    table = plain.forecast(pl.DataFrame(sales.to_dict("list")), totals=True, horizon=2)
    assert_adds_up(pd.DataFrame(table.to_dict(as_series=False)))
    assert plain.forecast(sales, totals=True, id="*,*", horizon=2).prediction.tolist() == (
        table.filter(region="*")["prediction"].to_list()
    )


def test_one_id_gets_its_rows_of_the_whole_forecast(sales, model):
    one = model.forecast(sales, id="north,1")
    assert one.prediction.tolist() == of(model.forecast(sales), "north", "1").prediction.tolist()


@pytest.mark.filterwarnings("ignore:.*flatter")
def test_totals_have_nets_of_their_own_and_scores_by_level(sales):
    trained = shoal.train(sales, totals=True, net="4", epochs=2, **ROLES)
    assert_adds_up(trained.forecast(sales))
    info = trained.info()
    assert all(one["members"] for one in info["ids"] if one["id"].endswith("*"))
    for report in (info, trained.evaluate(sales, start=day(50))):
        levels = [(level["level"], level["series"]) for level in report["levels"]]
        assert levels == [("*,*", 1), ("region,*", 3), ("region,store", 7)]
        assert report["scores"] == report["levels"][-1]["scores"]


def test_bounds_are_for_the_series_and_not_for_their_totals(sales, model):
    table = model.forecast(sales, floor=5, ceiling=30, quantiles=0.9)
    assert_adds_up(table)
    stores = table[table.store != "*"]
    assert stores[["prediction", "q0.9"]].stack().between(5, 30).all()
    assert (of(table, "*")["q0.9"] > of(table, "*").prediction).all()
    assert of(table, "*").prediction.min() > 100


def ragged(sales, case):
    first = sales.store == 0
    return {
        "holes": sales[~(first & (sales.day.dt.day % 5 == 0))],
        "late": sales[~(first & (sales.day > day(57)))],
        "stopped": sales[~(first & (sales.day > day(45)))],
        "opened": sales[~(first & (sales.day < day(57)))],
        "wild": sales.assign(units=sales.units.mask(first & (sales.day == day(57)), -9999)),
    }[case]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", ["holes", "late", "stopped", "opened", "wild"])
def test_one_ragged_store_hardly_moves_the_others(sales, model, case):
    table, usual = model.forecast(ragged(sales, case)), model.forecast(sales)
    assert_adds_up(table)
    for store in ("1", "2"):
        np.testing.assert_allclose(
            of(table, "north", store).prediction, of(usual, "north", store).prediction, rtol=0.06
        )


@pytest.mark.filterwarnings("ignore")
def test_series_that_count_steps_are_forecast_for_the_same_ones(sales):
    counted = ragged(sales, "late").assign(day=lambda rows: (rows.day - START).dt.days)
    table = shoal.train(counted, totals=True, **ROLES).forecast(counted)
    assert set(table.day) == {60, 61, 62, 63}
    assert_adds_up(table)


def test_known_columns_reach_the_totals_and_new_ids_come_on_top(sales):
    rows = sales.assign(open=(sales.day.dt.day % 6 > 0).astype(int), shelf="low")
    rows.loc[rows.store % 2 == 0, "shelf"] = "high"
    rows["units"] *= rows.open
    trained = shoal.train(rows, totals=True, known=["open", "shelf"], epochs=1, **ROLES)
    days = pd.DataFrame({"day": [day(60 + step) for step in range(4)], "open": [1, 0, 1, 1]})
    plan = rows[[*BY, "shelf"]].drop_duplicates().merge(days, how="cross")
    table = trained.forecast(rows, plan, quantiles=0.9)
    assert_adds_up(table)
    assert (table[table.day == day(61)].prediction == 0).all()
    assert of(table, "*")["q0.9"].tolist()[1] == 0

    new = [days.assign(region=region, store=9, shelf="low") for region in ("north", "east")]
    with pytest.warns(match="no history for 2 ids"):
        more = trained.forecast(rows, pd.concat([plan, *new]), quantiles=0.9)
    assert_adds_up(more)
    assert of(more, "east").prediction.max() > 0
    np.testing.assert_allclose(
        of(more, "north", "0").prediction, of(table, "north", "0").prediction
    )
    with pytest.raises(shoal.Error, match="'north,1' needs the known column"):
        trained.forecast(rows, plan[plan.store != 1])


def test_a_backtest_scores_each_level(sales):
    log = sales[sales.units > 0].assign(back=lambda rows: -rows.units / 2)
    options = ROLES | {"target": ["units", "back"], "gaps": "zero", "folds": 2, "epochs": 1}
    table, report = shoal.backtest(log, totals=True, **options)
    for column in ("units", "prediction_units", "prediction_back"):
        assert_adds_up(table, column)
    parts = table.region != "*", table.store != "*"
    for level, rows in zip(
        report["levels"], (~parts[0], parts[0] & ~parts[1], parts[1]), strict=True
    ):
        errors = table[rows].prediction_units - table[rows].units
        assert level["scores"][0]["rmse"] == pytest.approx(np.sqrt((errors**2).mean()))


def test_bottom_up_is_the_sum_of_the_means_without_totals(sales):
    """So totals teach nothing to the nets that the series share."""
    options = ROLES | {"pooling": "shared", "epochs": 1, "folds": 1}
    plain = shoal.backtest(sales, point="mean", **options).forecasts.groupby("day")
    errors = plain.prediction.sum() - plain.units.sum()
    whole = shoal.backtest(sales, totals=True, **options).report["levels"][0]["scores"][0]
    assert whole["bottom_up"]["mae"] == pytest.approx(errors.abs().mean())


def test_what_cannot_be_summed_is_refused(sales, model):
    starred = sales.assign(store=sales.store.astype(str).replace("4", "*"))
    with pytest.raises(shoal.Error, match=r"column 'store'.* totals already"):
        shoal.train(starred, totals=True, **ROLES)
    assert "levels" not in shoal.train(starred, **ROLES).info()
    with pytest.raises(shoal.UsageError, match="medians do not add up"):
        model.forecast(sales, point="median")
    for other, reason in (({"by": None}, "several series"), ({"horizon": 0}, "forecasts of num")):
        with pytest.raises(shoal.UsageError, match=reason):
            shoal.train(sales[sales.store == 0], totals=True, **ROLES | other)


def test_sums_that_are_hardly_meant_get_a_warning(sales, model):
    with pytest.warns(match="widest first"):
        shoal.train(sales, totals=True, **ROLES | {"by": ["store", "region"]})
    with pytest.warns(match=r"lacks 1 id that the model has \('north,2'\)"):
        model.forecast(sales[sales.store != 2])
