"""Every kind of column, transform and target gives what predict does."""

import numpy as np
import pandas as pd
import pytest
from exported import plain_table, series_table


def mixed_table(seed, rows=300):
    random = np.random.default_rng(seed)
    table = plain_table(rows=rows, seed=seed)
    hours = random.integers(-3000, 30_000, rows) if seed else np.arange(rows) * 5
    return table.assign(
        stamp=1e9 + random.normal(size=rows),
        size=np.exp(table.x0 / 3),
        count=random.poisson(np.exp(table.y)),
        holed=table.x1.where(random.random(rows) < 0.8),
        constant=7 + seed,
        colour=random.choice(["red", "green", "blue", None], rows),
        code=random.choice(["1", "2", "2.5"], rows),
        day=pd.Series(pd.to_datetime(hours, unit="h")).where(random.random(rows) < 0.9),
        kind=np.where(table.y > 0.4, "high", np.where(table.y > -0.4, "middle", "low")),
        sign=np.where(table.x1 > 10, "yes", "no"),
    )


def test_each_kind_of_feature(trial):
    features = "x0,colour,stamp,size,day,count,holed,constant,code"
    trial.train(
        mixed_table(0),
        f"--target y --features {features} --categorical code --net 8:tanh",
        *("--transform", "size=log", "--transform", "count=log1p"),
    )
    new = mixed_table(1)
    new.loc[:5, "colour"] = ["purple", "NA", "re", "redder", "null", "Red"]
    new.loc[:3, "code"] = ["1.0", "3", "", "2.0"]
    new.loc[6:7, "x0"] = [np.nan, 1e30]
    trial.compare(new)


def test_marks_for_missing_values_are_kept(trial):
    table = mixed_table(0).fillna({"holed": -999, "colour": "unknown"})
    table.loc[:20, "colour"] = "NA"
    trial.train(table, "--target y --features holed,colour --missing=-999 --missing unknown")
    trial.compare(table)


def test_a_mark_that_no_float_holds_is_kept(trial):
    table = mixed_table(0).fillna({"holed": -999.9})
    trial.train(table, "--target y --features holed,x0 --missing=-999.9")
    trial.compare(table.assign(holed=table.holed.astype("float32").astype(float)))


def test_truths_are_known_however_they_are_spelled(trial):
    table = mixed_table(0)
    trial.train(table.assign(on=np.where(table.y > 0, "true", "false")), "--target y --features on")
    trial.compare(
        table.assign(on=np.resize(["True", "FALSE", "TRUE", "False", "true"], len(table)))
    )


def test_a_date_that_marks_missing_values_is_kept(trial):
    table = mixed_table(0)
    table["day"] = table.day.dt.strftime("%Y-%m-%d").fillna("1900-01-01")
    trial.train(table, "--target y --features x0,day --missing 1900-01-01")
    trial.compare(table)


@pytest.mark.parametrize(
    "options",
    [
        "--target y,size,count --transform size=log --transform count=log1p --ensemble 3",
        "--target count --loss poisson --ensemble 2",
        "--target count,size --loss tweedie",
        "--target y --loss sharpe --optimizer snes",
        "--target sign",
        "--target kind,sign,code --task classification --ensemble 2",
        "--target kind --features colour,code --categorical code",
    ],
)
def test_each_kind_of_target(trial, options):
    features = "" if "--features" in options else "--features x0,x1,x2"
    trial.train(mixed_table(0), f"{options} {features} --net 8")
    trial.compare(mixed_table(1))


@pytest.mark.parametrize("targets", ["y,size", "kind,sign"])
def test_a_target_that_an_id_never_saw_has_no_answer(trial, targets):
    table = mixed_table(0).assign(shop=["a", "b"] * 150)
    table.loc[table.shop == "b", targets.split(",")[1]] = None
    trial.train(table, f"--target {targets} --features x0,x1 --by shop")
    new = mixed_table(1).assign(shop="b")
    trial.compare(new, more=("--id", "b"))
    assert np.isnan(trial.graph("--id", "b").run(new)[0][:, -1]).all()


@pytest.mark.parametrize("lags", ["1", "4", "all --net gru:4"])
def test_differences_along_a_series(trial, lags):
    table = series_table()
    table["x1"] += 20
    table.loc[[7, 30, 31], "x0"] = np.nan
    trial.train(
        table,
        f"--time t --horizon 0 --lags {lags} --target y --features x0,x1,x2",
        *("--transform", "x0=diff", "--transform", "x1=logdiff"),
    )
    trial.compare(table)


def test_the_next_class_is_told_a_row_early(trial):
    table = mixed_table(0).assign(t=range(300))
    trial.train(table, "--time t --lags 3 --target kind --features x0")

    def a_row_later(form, rows):
        answers, labels = form.run(rows)
        return np.vstack([answers[0] * np.nan, answers[:-1]]), np.vstack([[""], labels[:-1]])

    trial.compare(table, a_row_later)


@pytest.mark.parametrize("value", [0, -3, np.inf, 1e101])
def test_a_number_that_predict_refuses_has_no_answer(trial, value):
    table = mixed_table(0)
    trial.train(table, "--target sign --features x0,size --transform size=log --epochs 1")
    table.loc[2, "size"] = value
    table.to_csv(trial.folder / "bad.csv", index=False)
    assert "size" in trial.run("predict", trial.model, "bad.csv", status=1).stderr
    for form in (trial.graph(), trial.header()):
        answers, labels = form.run(table[:4])
        assert np.isnan(answers).all(axis=1).tolist() == [False, False, True, False]
        assert (labels[:, 0] == "").tolist() == [False, False, True, False]


def test_a_refused_step_spoils_a_graphs_series_but_not_a_headers_state(trial):
    table = series_table()
    trial.train(table, "--time t --horizon 0 --lags all --target y --features x0 --net lstm:3")
    broken = table.assign(x0=table.x0.mask(table.t == 5, np.inf))
    assert np.isnan(trial.graph().run(broken)[0]).all()
    header = trial.header()
    answers = header.run(broken)[0]
    assert np.isnan(answers[5]).all()
    assert (np.delete(answers, 5, axis=0) == header.run(table.drop(index=5))[0]).all()
