"""Backtests with --refit, and of labels, classes and positions."""

import numpy as np
import pandas as pd
import pytest

import shoal

pytestmark = pytest.mark.filterwarnings("ignore")

DAYS = pd.date_range("2024-01-01", periods=120)
SMALL = {"by": "id", "time": "day", "net": "4", "epochs": 3}
KINDS = {
    "forecast": {"target": "level", "horizon": 2, "step": 1, "quantiles": 0.9},
    "default": {"target": "level", "features": "level", "net": None, "epochs": None}
    | {"pooling": "none"},
    "totals": {"target": "level", "totals": True, "quantiles": 0.9},
    "label": {"target": "gain", "horizon": 0, "quantiles": 0.9},
    "recurrent": {"target": "gain", "horizon": 0, "lags": "all", "net": "gru:2"},
    "class": {"target": "move", "horizon": 0, "class_weight": "balanced"},
    "next class": {"target": "move"},
    "sharpe": {"target": "gain", "horizon": 0, "loss": "sharpe", "lags": 1, "epochs": 30},
}


@pytest.fixture(scope="module")
def stocks():
    """The gain that follows each row goes with its signal."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"id": np.repeat(["a", "b"], 120), "day": np.tile(DAYS, 2)})
    rows["signal"] = random.normal(size=240).round(3)
    rows["gain"] = (rows.signal + 0.3 * random.normal(size=240)).round(3)
    rows["move"] = np.where(rows.gain > 0, "up", "down")
    rows["level"] = (np.repeat([50, 20], 120) + rows.day.dt.dayofweek + rows.gain).round(3)
    return rows


def options_of(kind):
    """With none of the other targets as a feature."""
    return SMALL | {"features": "signal"} | KINDS[kind]


def walk(rows, kind, **more):
    return shoal.backtest(rows, **options_of(kind) | {"start": DAYS[90], "refit": 12} | more)


def answers(table):
    return table.filter(regex=r"^(prediction|q0\.9|p_up)$").reset_index(drop=True)


def test_every_step_is_forecast_by_the_model_of_the_last_training(stocks):
    table, report = walk(stocks, "forecast")
    assert table.cutoff.unique().tolist() == DAYS[89:118].tolist()
    assert table.trained_until.unique().tolist() == DAYS[[89, 101, 113]].tolist()
    assert [fold["training"] for fold in report["folds"]] == [0] * 12 + [1] * 12 + [2] * 5
    assert [one["rows"] for one in report["trainings"]] == [48, 48, 20]
    assert report["scores"][0]["mae"] == pytest.approx(
        (table.prediction - table.level).abs().mean()
    )

    options = options_of("forecast")
    del options["step"]
    model = shoal.train(stocks[stocks.day <= DAYS[101]], **options)
    alone = model.forecast(stocks[stocks.day <= DAYS[107]])
    assert answers(table[table.cutoff == DAYS[107]]).equals(answers(alone))


@pytest.mark.parametrize("kind", ["label", "class", "next class", "sharpe"])
def test_labels_are_what_train_and_predict_give(stocks, kind):
    table = walk(stocks, kind).forecasts
    assert table.day.tolist() == DAYS[90:].tolist() * 2
    alone = shoal.train(stocks[stocks.day <= DAYS[101]], **options_of(kind)).predict(stocks)
    pd.testing.assert_frame_equal(
        answers(table[table.trained_until == DAYS[101]]),
        answers(alone[alone.day.between(DAYS[102], DAYS[113])]),
        atol=1e-6,
    )


@pytest.mark.parametrize("kind", KINDS)
def test_no_later_row_reaches_an_earlier_answer(stocks, kind):
    """After day 105 all is changed, b stops and c begins. Before it, b has a hole and a spike."""
    rows = stocks[(stocks.id == "a") | ~stocks.day.between(DAYS[101], DAYS[106])].copy()
    rows.loc[(rows.id == "a") & (rows.day == DAYS[95]), "level"] = 600
    later = rows[(rows.day > DAYS[105]) & (rows.id == "a")].assign(
        signal=1e4, gain=-77.0, level=300.0, move="flat"
    )
    changed = pd.concat([rows[rows.day <= DAYS[105]], later, later.assign(id="c")])
    # A label may read its own row, and a forecast only those up to its cutoff.
    known = "day" if KINDS[kind].get("horizon") == 0 else "cutoff"
    before, after = (walk(own, kind).forecasts for own in (rows, changed))
    both = before.merge(after, on=["id", "day", "cutoff"], suffixes=("", " after"))
    early = both[known] <= DAYS[105]
    assert (both[known] == DAYS[105]).any()
    for name in answers(before):
        assert both[name][early].tolist() == both[f"{name} after"][early].tolist()
    last = answers(before).columns[-1]
    assert both[last][~early].tolist() != both[f"{last} after"][~early].tolist()


def test_refitting_at_every_cutoff_changes_nothing(stocks):
    options = options_of("forecast") | {"step": 3}
    table = shoal.backtest(stocks, refit=3, **options).forecasts
    assert (table.pop("trained_until") == table.cutoff).all()
    assert table.equals(shoal.backtest(stocks, **options).forecasts)


def test_positions_are_scored_by_their_sharpe_ratio(stocks):
    table, report = walk(stocks, "sharpe")
    gains, scores = table.prediction * table.gain, report["scores"][0]
    assert scores["sharpe"] == pytest.approx(gains.mean() / gains.std(ddof=0), rel=1e-4)
    assert scores["baseline"]["mean_return"] == pytest.approx(table.gain.mean())
    assert scores["sharpe"] > 0.5


def test_a_class_that_comes_later_has_no_probability_until_it_is_learned(stocks, tmp_path):
    rows = stocks.assign(move=stocks.move.mask((stocks.day > DAYS[94]) & (stocks.gain > 1), "soar"))
    table, report = walk(rows, "class", report=tmp_path / "page.html")
    assert ((table.p_soar > 0) == (table.trained_until > DAYS[94])).all()
    np.testing.assert_allclose(table.p_down + table.p_soar + table.p_up, 1, atol=1e-6)
    assert report["scores"][0]["accuracy"] == pytest.approx((table.prediction == table.move).mean())
    assert "Backtest of move by id" in (tmp_path / "page.html").read_text()


def test_an_id_that_begins_between_trainings(stocks):
    rows = pd.concat([stocks, stocks[(stocks.id == "a") & (stocks.day > DAYS[92])].assign(id="c")])
    table = walk(rows, "default").forecasts
    assert table[table.id == "c"].cutoff.min() == DAYS[93]
    table, report = walk(rows, "label")
    assert table[table.id == "c"].day.min() == DAYS[102]
    assert report["rows_without_net"] == 9


@pytest.mark.parametrize(("kind", "folds"), [("label", 3), ("next class", 36)])
def test_by_default_labels_are_tried_on_the_last_three_tenths(stocks, kind, folds):
    table, report = shoal.backtest(stocks, **options_of(kind))
    assert table.day.tolist() == DAYS[84:].tolist() * 2
    assert (len(report["folds"]), len(report["trainings"])) == (folds, 3)


def test_a_checkpoint_keeps_the_nets_of_each_training_apart(stocks, tmp_path):
    """The trainings run from the last, and --strict ends the job in the first, where c is short."""
    rows = pd.concat([stocks, stocks[(stocks.id == "a") & (stocks.day > DAYS[88])].assign(id="c")])
    slow = {"epochs": 500, "patience": 0, "threads": 1}
    kept = slow | {"output": tmp_path / "out.csv", "checkpoint_every": 0}
    with pytest.raises(shoal.Error, match="in fold 1, too few rows"):
        walk(rows, "label", strict=True, **kept)
    table = walk(rows, "label", resume=True, **kept).forecasts
    assert table.equals(walk(rows, "label", **slow).forecasts)


def test_a_fold_that_cannot_be_trained_is_named(stocks):
    rows = stocks.assign(move=stocks.move.mask(stocks.day < DAYS[95], "up"))
    with pytest.raises(shoal.Error, match=r"in fold 1, which has 180 rows, .* two classes"):
        walk(rows, "class")
    with pytest.raises(shoal.UsageError, match="needs time="):
        shoal.backtest(stocks, target="gain")
