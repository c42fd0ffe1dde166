"""Every kind of column, transform and target gives what predict does."""

import numpy as np
import pytest
from exported import mixed_table, series_table

one_net_and_a_blend = pytest.mark.parametrize("net", ["--net 8:tanh", ""], ids=["net", "blend"])


@one_net_and_a_blend
def test_each_kind_of_feature(trial, net):
    features = "x0,colour,stamp,size,day,count,holed,constant,code"
    trial.train(
        mixed_table(0),
        f"--target y --features {features} --categorical code {net}",
        *("--transform", "size=log", "--transform", "count=log1p"),
    )
    new = mixed_table(1)
    new.loc[:5, "colour"] = ["purple", "NA", "re", "redder", "null", "Red"]
    new.loc[:3, "code"] = ["1.0", "3", "", "2.0"]
    new.loc[6:7, "x0"] = [np.nan, 1e30]
    trial.compare(new)


@one_net_and_a_blend
def test_marks_for_missing_values_are_kept(trial, net):
    table = mixed_table(0).fillna({"holed": -999, "colour": "unknown"})
    table.loc[:20, "colour"] = "NA"
    trial.train(table, f"--target y --features holed,colour --missing=-999 --missing unknown {net}")
    trial.compare(table)


def test_a_mark_that_no_float_holds_is_kept(trial):
    table = mixed_table(0).fillna({"holed": -999.9})
    trial.train(table, "--target y --features holed,x0 --missing=-999.9 --net 8")
    trial.compare(table.assign(holed=table.holed.astype("float32").astype(float)))


def test_truths_are_known_however_they_are_spelled(trial):
    table = mixed_table(0)
    trial.train(
        table.assign(on=np.where(table.y > 0, "true", "false")), "--target y --features on --net 8"
    )
    trial.compare(
        table.assign(on=np.resize(["True", "FALSE", "TRUE", "False", "true"], len(table)))
    )


def test_a_date_that_marks_missing_values_is_kept(trial):
    table = mixed_table(0)
    table["day"] = table.day.dt.strftime("%Y-%m-%d").fillna("1900-01-01")
    trial.train(table, "--target y --features x0,day --missing 1900-01-01 --net 8")
    trial.compare(table)


@pytest.mark.parametrize(
    "options",
    [
        "--target y,size,count --transform size=log --transform count=log1p --ensemble 3",
        "--target count --loss poisson --ensemble 2",
        "--target count,size --loss tweedie",
        "--target y --loss sharpe --optimizer snes",
        "--target sign",
        "--target sign --threshold 0.45",
        "--target sign,kind --threshold middle=0.3",
        "--target y --quantiles 0.1,0.9",
        "--target kind,sign,code --task classification --ensemble 2",
        "--target kind --features colour,code --categorical code",
    ],
)
@one_net_and_a_blend
def test_each_kind_of_target(trial, options, net):
    features = "" if "--features" in options else "--features x0,x1,x2"
    trial.train(mixed_table(0), f"{options} {features} {net}")
    trial.compare(mixed_table(1))


@pytest.mark.parametrize("targets", ["y,size", "kind,sign"])
@one_net_and_a_blend
def test_a_target_that_an_id_never_saw_has_no_answer(trial, targets, net):
    table = mixed_table(0).assign(shop=["a", "b"] * 150)
    table.loc[table.shop == "b", targets.split(",")[1]] = None
    trial.train(table, f"--target {targets} --features x0,x1 --by shop {net}")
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
    trial.train(table, "--target sign --features x0,size --transform size=log --epochs 1 --net 8")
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


@pytest.mark.parametrize("net", ["--net 8", "--net none", ""])
def test_values_far_beyond_those_of_training(trial, net):
    table = mixed_table(0).assign(total=lambda t: t.x0 + t.x1 + t.x2 + t.stamp - 1e9)
    trial.train(table, f"--target total --features x0,x1,x2,stamp --epochs 60 {net}")
    # From just beyond the range to far beyond the bounds, in one column and then in all of them.
    far = np.outer([-1, 1], [10, 14, 20, 50, 1e4, 1e60]).ravel()
    new = table[:40].copy()
    new.loc[:11, "x0"] = 10 + far
    for name in ("x0", "x1", "x2", "stamp"):
        new.loc[12:23, name] = table[name].mean() + far
    trial.compare(new)


def test_an_answer_is_kept_within_the_bounds_of_its_target(trial):
    table = mixed_table(0).assign(x1=lambda t: t.x0 + t.x1 / 20, gap=lambda t: t.x1 - t.x0)
    trial.train(table, "--target gap --features x0,x1 --net none --epochs 400 --lr 0.05")
    new = table.assign(x1=table.x1.to_numpy()[::-1])
    answers = trial.columns("predict", new).prediction
    assert (answers == answers.min()).sum() > 1
    assert (answers == answers.max()).sum() > 1
    trial.compare(new)
