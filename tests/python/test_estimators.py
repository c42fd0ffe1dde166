import csv
import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

import shoal

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Weights count in the loss, but batches, held-out rows and scaling go by rows, so a weight "
        "of 2 and a repeated row train different nets."
    )
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [shoal.Regressor, shoal.Classifier])
def test_scikit_learns_own_checks_pass(kind):
    results = check_estimator(kind(), expected_failed_checks=EXPECTED_FAILURES)
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == set(EXPECTED_FAILURES)
    assert sum(r["status"] == "passed" for r in results) > 50
    check_dataframe_column_names_consistency(kind.__name__, kind())


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas, pa.Table.from_pandas])
def test_a_fleet_gives_the_programs_own_answers(convert, shops, program, tmp_path):
    shops.to_csv(tmp_path / "shops.csv", index=False)
    words = ("--by", "shop", "--target", "units", "--task", "regression")
    program("train", "shops.csv", *words, "-o", "m.shoal", cwd=tmp_path)
    expected = shoal.load(tmp_path / "m.shoal").predict(tmp_path / "shops.csv")["prediction"]

    rows = convert(shops.drop(columns="units"))
    fitted = shoal.Regressor(by="shop").fit(rows, shops.units)
    np.testing.assert_array_equal(fitted.predict(rows), expected)
    assert fitted.score(rows, shops.units) > 0.99


def test_by_takes_a_position_in_an_array():
    random = np.random.default_rng(0)
    rows = np.column_stack([random.normal(size=400), np.arange(400) % 2])
    truth = rows[:, 0] * np.where(rows[:, 1], 3, -3)
    fitted = shoal.Regressor(by=1, net="none").fit(rows, truth)
    np.testing.assert_allclose(fitted.predict([[1, 0], [1, 1]]), [-3, 3], atol=0.05)
    with pytest.warns(shoal.ShoalWarning, match="never saw the id '2'"):
        assert np.isnan(fitted.predict([[1, 0], [1, 2]])).tolist() == [False, True]
    with pytest.raises(shoal.UsageError, match="beyond the 2 columns"):
        shoal.Regressor(by=2).fit(rows, truth)


@pytest.mark.parametrize(
    "classes",
    [
        ["NA", "EU"],
        ["?", ""],
        ["1", "1.0"],
        ["a", "a "],
        ["é", "e\u0301"],
        [False, True],
        ["true", "True"],
        [-1.0, 10.0],
        [10, 9],
        ["<=50K", ">50K"],
        ["NA", "null"],
        [" a", 'b, "c"\n'],
        ["north", "North"],
        ["北", "ﬁ"],
        [" ", "\u00a0"],
        [2**55, 2**55 + 1],
    ],
)
@pytest.mark.filterwarnings("ignore:.*taken as two different values")
def test_any_labels_come_back_as_they_were(classes, program, tmp_path):
    rows = np.linspace(-1, 1, 80)[:, None]
    labels = np.array(classes)[(rows[:, 0] > 0).astype(int)]
    file = tmp_path / "m.shoal"
    fitted = shoal.Classifier(net="none", warm_start=True, options={"output": file})
    fitted = pickle.loads(pickle.dumps(fitted.fit(rows, labels).fit(rows, labels)))
    assert fitted.predict([[-1], [1]]).tolist() == classes
    assert fitted.predict_proba([[1]])[0, fitted.classes_.tolist().index(classes[1])] > 0.8

    names = [str(int(one) if isinstance(one, float) else one) for one in classes]
    found = shoal.load(file).predict({"x0": [-1, 1]})
    assert found["prediction"].tolist() == classes
    assert [found[f"p_{name}"][row] > 0.8 for row, name in enumerate(names)] == [True, True]
    printed = program("predict", file, "-", input="x0\n-1\n1\n").stdout
    assert [row["prediction"] for row in csv.DictReader(io.StringIO(printed))] == names


@pytest.mark.filterwarnings("ignore:.*taken as two different values")
def test_a_saved_classifier_scores_a_file_of_its_classes(tmp_path):
    classes = ["NA", " padded ", "e\u0301", "1", "1.0", "=1+1"]
    rows = pd.DataFrame({"x": list("abcdef") * 20})
    labels = pd.Series(classes * 20, name="y")
    shoal.Classifier(net="none").fit(rows, labels).model_.save(tmp_path / "m.shoal")
    rows.assign(y=labels).to_csv(tmp_path / "rows.csv", index=False)
    report = shoal.load(tmp_path / "m.shoal").evaluate(tmp_path / "rows.csv")
    assert (report["rows"], report["scores"][0]["accuracy"]) == (120, 1)

    labels = labels.replace("NA", "padded")
    model = shoal.Classifier(epochs=1).fit(rows, labels).model_
    with pytest.raises(shoal.Error, match="' padded ' and 'padded' are read alike"):
        model.evaluate(rows.assign(y=labels))


def test_the_program_reads_a_saved_classifier(program, tmp_path):
    iris = load_iris(as_frame=True)
    names = pd.Series(iris.target_names[iris.target], name="species")
    fitted = shoal.Classifier().fit(iris.data, names)
    fitted.model_.save(tmp_path / "iris.shoal")
    iris.data.to_csv(tmp_path / "iris.csv", index=False)
    lines = program("predict", "iris.shoal", "iris.csv", cwd=tmp_path).stdout.splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == fitted.predict(iris.data).tolist()
    assert fitted.score(iris.data, names) > 0.9


def test_an_unknown_id_has_no_class(shops):
    fitted = shoal.Classifier(by="shop", epochs=2).fit(shops[["shop", "price"]], shops.index % 2)
    rows = pd.DataFrame({"shop": ["007", "new"], "price": 1.0})
    with pytest.warns(shoal.ShoalWarning), pytest.raises(shoal.Error, match="row 1 has no answer"):
        fitted.predict(rows)


def test_images_get_convolutions():
    digits = load_digits()
    images = digits.images.astype(np.uint8)
    fitted = shoal.Classifier(epochs=8).fit(images[:1400], digits.target[:1400])
    assert fitted.model_.info()["variants"][0]["net"].startswith("conv")
    assert fitted.score(images[1400:], digits.target[1400:]) > 0.85


def test_weights_count():
    rows = np.tile([[0.0], [1.0]], (100, 1))
    truth = np.repeat([0.0, 10.0], 100)
    fitted = shoal.Regressor(net="none", validate=0, optimizer="lbfgs")
    fitted.fit(rows, truth, sample_weight=np.repeat([1, 3], 100))
    np.testing.assert_allclose(fitted.predict(rows[:2]), 7.5, atol=0.01)


def test_warm_start_goes_on_from_the_model(shops):
    rows = shops[["shop", "price", "shelf"]]
    fitted = shoal.Regressor(by="shop", warm_start=True)
    fitted.fit(rows[:150], shops.units[:150])
    first = fitted.predict(rows[:150])
    fitted.fit(rows[150:], shops.units[150:])
    np.testing.assert_array_equal(fitted.predict(rows[:150]), first)
    assert fitted.score(rows, shops.units) > 0.99


def test_a_warm_fit_that_is_refused_loses_nothing(shops):
    rows, truth = shops[["shop", "price"]], pd.DataFrame({"a": shops.units, "b": -shops.units})
    fitted = shoal.Regressor(warm_start=True, epochs=2).fit(rows, truth)
    model = fitted.model_
    for arguments in ((rows[["price"]], truth), (rows, truth[["b", "a"]])):
        with pytest.raises(ValueError, match=r"feature names|must have the columns"):
            fitted.fit(*arguments)
        assert fitted.model_ is model
    assert fitted.set_params(epochs=99).fit(rows, truth.to_numpy()).score(rows, truth) > 0.9


def test_every_column_of_x_is_a_feature(shops):
    rows = shops[["price"]].assign(no=shops.index)
    assert shoal.Regressor(net="none").fit(rows, shops.index).score(rows, shops.index) > 0.99


@pytest.mark.filterwarnings("ignore:.*'tags' is left out")
@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas, pa.table])
def test_positions_are_those_of_x_whatever_becomes_of_other_columns(convert):
    steps = np.arange(60)
    rows = pd.DataFrame(
        {
            "when": pd.date_range("2024-03-01", periods=60, tz="Europe/Berlin"),
            "tags": [["a"]] * 60,
            " shop, town": steps % 2,
            "shelf": steps % 3,
            "price": steps % 7 + 0.5,
            "count": steps % 5 + 1,
        }
    )

    def model_bytes(data, **parameters):
        fitted = shoal.Regressor(epochs=1, **parameters).fit(data, steps * 0.5)
        return fitted.model_.__getstate__()["file"]

    by_name = {"weight": "count", "transform": {"price": "log"}}
    expected = model_bytes(rows, by=" shop, town", categorical="shelf", options=by_name)
    others = {"weight": -1, "transform": {4: "log"}}
    for parameters in (
        {"by": 2, "categorical": [3], "options": others},
        {"by": np.array([-4]), "categorical": rows.columns == "shelf", "options": others},
        {"options": {"by": 2, "categorical": 3, **others}},
    ):
        assert model_bytes(convert(rows), **parameters) == expected
    fitted = shoal.Regressor(epochs=1, options={"ignore": [0, 3]}).fit(convert(rows), steps * 0.5)
    assert fitted.model_.stream().inputs == ["shop, town", "price", "count"]


def test_a_parameter_that_changes_after_fit_is_not_ignored(shops):
    rows = shops[["shop", "price"]]
    fitted = shoal.Regressor(by="shop", net=[4], epochs=1).fit(rows, shops.units)
    expected = fitted.predict(rows)
    for name, value in {"epochs": 2, "by": None, "random_state": 1}.items():
        changed = pickle.loads(pickle.dumps(fitted)).set_params(**{name: value})
        with pytest.raises(shoal.UsageError, match=f"{name} has changed since fit"):
            changed.predict(rows)
    fitted.set_params(n_jobs=1, device="cpu", warm_start=True, options={"strict": True})
    np.testing.assert_array_equal(fitted.predict(rows), expected)
    with pytest.raises(shoal.Error, match="never saw the id 'new'"):
        fitted.predict(pd.DataFrame({"shop": ["007", "new"], "price": 1.0}))
    with pytest.raises(shoal.UsageError, match="keeps its by"):
        fitted.set_params(by=None).fit(rows, shops.units)


def test_by_takes_long_codes_in_an_array():
    rows = np.column_stack([4_006_381_333_931 + np.arange(60) % 2, np.arange(60) % 7])
    fitted = shoal.Regressor(by=0, epochs=1).fit(rows, rows[:, 1])
    assert [one["id"] for one in fitted.model_.info()["ids"]] == ["4006381333931", "4006381333932"]


def test_searches_and_other_processes_take_an_estimator(shops):
    rows, truth = shops[["price", "shelf", "shop"]], shops.units
    search = GridSearchCV(shoal.Regressor(), {"net": ["none", [16, 16]]}, cv=5).fit(
        rows.sample(frac=1, random_state=0), truth.sample(frac=1, random_state=0)
    )
    assert search.best_params_ == {"net": [16, 16]}
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_array_equal(copy.predict(rows), search.predict(rows))
    assert cross_val_score(clone(copy), rows[:150], truth[:150], cv=2).min() > 0.7


def test_other_options_pass_and_mistakes_are_named(shops):
    rows = shops[["price"]]
    fitted = shoal.Regressor(epochs=2, options={"sweep": {"lr": [0.1, 0.01]}})
    assert len(fitted.fit(rows, shops.units).model_.info()["variants"]) == 2
    for options, words in [
        ({"epoch": 3}, "unknown option 'epoch'"),
        ({"seed": 1}, "'seed' is set"),
    ]:
        with pytest.raises(shoal.UsageError, match=words):
            fitted.set_params(options=options).fit(rows, shops.units)
        assert not hasattr(fitted, "model_")
