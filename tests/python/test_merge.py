"""A merged model must answer each id as that id's own model does."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import shoal

pytestmark = pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
QUICK = {"by": "store", "net": "8", "epochs": 3}
SERIES = {"by": "store", "time": "day", "target": "units", "known": "promo", "horizon": 3}


def table(stores, shelves=("low", "high"), grades=("a", "b"), seed=0):
    random = np.random.default_rng(seed)
    rows = 40 * len(stores)
    price = random.uniform(1, 2, rows).round(3)
    return pd.DataFrame(
        {
            "store": np.tile(stores, 40),
            "price": price,
            "shelf": random.choice(shelves, rows),
            "grade": random.choice(grades, rows),
            "units": (10 * price + random.normal(size=rows)).round(3),
        }
    )


def series(stores, season, seed, days=60):
    random = np.random.default_rng(seed)
    step = np.tile(np.arange(days + 3), len(stores))
    promo = random.integers(0, 2, len(step))
    units = 20 + 5 * np.sin(2 * np.pi * step / season) + 4 * promo + random.normal(size=len(step))
    frame = pd.DataFrame(
        {
            "store": np.repeat(stores, days + 3),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(step, "D"),
            "promo": promo,
            "units": units.round(2),
        }
    )
    return frame[step < days], frame[step >= days].drop(columns="units")


def together(*frames):
    return pd.concat(frames, ignore_index=True)


@pytest.fixture(scope="module")
def graders():
    """They differ in their categories, classes, gaps and columns."""
    north = table(["n1", "n2"])
    south = table(["s1", "a0", "s3"], ("top", "low", "end"), ("b", "c", "d"), 1)
    north["units"] = 1.0
    south.loc[::9, "price"] = np.nan
    models = [shoal.train(rows, target="grade", **QUICK) for rows in (north, south)]
    return north, south, models, shoal.merge(models)


@pytest.fixture(scope="module")
def forecasters():
    """Default ones, of which the second has trained mixing nets."""
    data = [series(["n1", "t2"], 7, 0), series([f"s{i}" for i in range(9)], 5, 1, days=70)]
    data[0] = tuple(rows.assign(day=rows.day + pd.Timedelta(days=10)) for rows in data[0])
    models = [shoal.train(history, **SERIES) for history, _ in data]
    return data, models, pickle.loads(pickle.dumps(shoal.merge(*models)))


def test_alike_models_become_the_model_of_all_rows(tmp_path):
    parts = [table([store], seed=seed) for seed, store in enumerate("cab")]
    for part in parts:
        part.loc[:2, "price"] = np.nan
    merged = shoal.merge(shoal.train(rows, target="units", **QUICK) for rows in parts)
    merged.save(tmp_path / "merged.shoal")
    shoal.train(together(*parts), target="units", output=tmp_path / "one.shoal", **QUICK)
    assert merged.summary["parts"] == 1
    assert (tmp_path / "merged.shoal").read_bytes() == (tmp_path / "one.shoal").read_bytes()


def test_rows_in_any_order_get_their_own_models_classes(graders):
    north, south, models, merged = graders
    rows = together(north, south)
    own = together(models[0].predict(north), models[1].predict(south)).fillna(0.0)
    order = np.random.default_rng(2).permutation(len(rows))
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # No part is to see another's categories.
        found = merged.predict(rows.iloc[order])
    assert list(found) == ["store", "prediction", "p_a", "p_b", "p_c", "p_d"]
    assert_frame_equal(found, own.iloc[order], check_exact=True)
    # Its own model has no use for this column.
    assert_frame_equal(merged.predict(north.drop(columns="units")), own[: len(north)])


def test_scores_are_those_of_all_the_rows(graders):
    north, south, _, merged = graders
    rows = together(north, south)
    answers = merged.predict(rows)
    truths = [answers.loc[row, f"p_{grade}"] for row, grade in rows.grade.items()]
    report = merged.evaluate(rows)
    assert [one["id"] for one in report["ids"]] == ["a0", "n1", "n2", "s1", "s3"]
    assert report["scores"][0]["log_loss"] == pytest.approx(-np.log(truths).mean())
    found = {one["class"]: one["recall"] for one in report["scores"][0]["classes"]}
    assert found == pytest.approx(
        dict((answers.prediction == rows.grade).groupby(rows.grade).mean())
    )


def test_the_order_and_grouping_of_merges_do_not_matter(graders):
    _, _, (north, south), merged = graders
    third = shoal.train(table(["x"], ("a", "b")), target="grade", **QUICK)
    first, second = shoal.merge(merged, third), shoal.merge(south, shoal.merge(third, north))
    assert first.__getstate__()["file"] == second.__getstate__()["file"]


def test_an_unknown_id_and_a_bad_cell_are_reported_as_usual(graders, tmp_path):
    north, south, _, merged = graders
    rows = together(north[:2], south[1:4]).assign(store=["n1", "n2", "new", "a0", "s1"])
    with pytest.warns(shoal.ShoalWarning, match="never saw the id 'new'"):
        assert list(merged.predict(rows).p_b.isna()) == [False, False, True, False, False]
    with pytest.raises(shoal.Error, match="never saw the id 'new'"):
        merged.predict(rows[2:3])
    rows.assign(price=[1, 1, 1, 1, "oops"]).to_csv(tmp_path / "bad.csv", index=False)
    with pytest.raises(shoal.Error, match="line 6, column 'price': 'oops'"):
        merged.predict(tmp_path / "bad.csv")


def test_one_id_is_described_streamed_and_exported_as_before(graders, tmp_path):
    _, south, models, merged = graders
    assert merged.info(id="n1")["schema"] == models[0].info()["schema"]
    assert len(merged.info()["ids"]) == 5
    assert "n2" in merged.report()
    assert merged.stream(id="s1").inputs == models[1].stream(id="s1").inputs
    assert_frame_equal(merged.predict(south[:1], id="s1"), models[1].predict(south[:1], id="s1"))
    for name, model in ("merged", merged), ("own", models[1]):
        model.save(tmp_path / f"{name}.shoal")
        shoal.convert(tmp_path / f"{name}.shoal", tmp_path / f"{name}.onnx", id="s1")
    assert (tmp_path / "merged.onnx").read_bytes() == (tmp_path / "own.onnx").read_bytes()
    for name in "all.onnx", "all.eg":
        with pytest.raises(shoal.UsageError, match="one id at a time"):
            merged.save(tmp_path / name)
    with pytest.raises(shoal.UsageError, match="continue each of those"):
        shoal.train(south, init=merged)


def test_default_forecasters_keep_their_own_shared_nets(forecasters):
    data, models, merged = forecasters
    assert [len(model.info()["mixing"]) for model in models] == [1, 3]
    history, future = (together(*frames) for frames in zip(*data, strict=True))
    own = [m.forecast(*rows, quantiles=0.9) for m, rows in zip(models, data, strict=True)]
    expected = together(*own).sort_values(["store", "day"], ignore_index=True)
    assert_frame_equal(merged.forecast(history, future, quantiles=0.9), expected, check_exact=True)
    steps = together(*(m.predict(rows[0]) for m, rows in zip(models, data, strict=True)))
    assert_frame_equal(merged.predict(history), steps, check_exact=True)
    assert merged.report(history).count('"actual"') == 11 + 1  # With their total.
    explained = merged.explain(history, future)
    assert explained.prediction.tolist() == expected.prediction.tolist()
    assert explained.loc[:, "level":].sum(axis=1).tolist() == pytest.approx(expected.prediction)
    with pytest.warns(shoal.ShoalWarning, match="flatter"):
        assert len(merged.evaluate(history, start="2024-03-05")["ids"]) == 11


def test_all_parts_forecast_from_one_origin_and_new_ids_too(forecasters):
    data, models, merged = forecasters
    (north, _), (south, future) = data
    new = south[south.store == "s0"].assign(store="new")
    history = together(north[north.day < "2024-03-01"], south, new)
    future = together(future, future[:3].assign(store="new"), future[:3].assign(store="unborn"))
    found = merged.forecast(history, future).set_index("store")
    assert set(found.day) == set(future.day)
    assert found.prediction.notna().all()
    for model, ids in zip(models, (["n1", "t2"], ["new", "s3"]), strict=True):
        own = model.forecast(history, future).set_index("store")
        assert_frame_equal(found.loc[ids], own.loc[ids], check_exact=True)


@pytest.mark.parametrize("options", [QUICK | {"target": "units"}, SERIES])
def test_a_column_may_be_numbers_to_one_model_and_words_to_another(options, tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, values in zip(paths, (["0", "1.5"], ["0", "fair"]), strict=True):
        rows, _ = series([path.stem], 7, 0)
        rows.assign(promo=np.take(values, rows.promo)).to_csv(path, index=False)
    models = [shoal.train(path, **options) for path in paths]
    merged = shoal.merge(models)
    own = [model.predict(path)["prediction"] for model, path in zip(models, paths, strict=True)]
    np.testing.assert_array_equal(merged.predict(paths)["prediction"], np.concatenate(own))
    np.testing.assert_array_equal(merged.predict(paths[0])["prediction"], own[0])
    assert len(merged.info()["ids"]) == 2
    paths[1].write_text(paths[1].read_text().replace("\nb,", "\na,"))
    with pytest.raises(shoal.Error, match="'promo': 'fair' is not a finite number"):
        merged.predict(paths[1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stores": ["n2", "z"]}, r"model 1 and model 2 both have 1 id \('n2'\)"),
        ({"target": "units"}, "is 'grade' in model 1 and 'units' in model 2"),
        ({"by": None}, "model 2 was trained without by"),
        ({"missing": "-1"}, "missing=, which is none in model 1"),
    ],
)
def test_what_cannot_merge_is_refused_with_its_cause(graders, change, message):
    options = {"target": "grade", "stores": ["y", "z"], **QUICK, **change}
    other = shoal.train(table(options.pop("stores")), **options)
    with pytest.raises(shoal.Error, match=message):
        shoal.merge(graders[2][0], other)


def test_days_and_weeks_do_not_merge():
    def forecaster(step):
        days = np.datetime64("2024-01-01") + step * np.arange(20)
        rows = {"id": [step] * 20, "day": days, "y": np.arange(20.0) % 3}
        return shoal.train(rows, by="id", time="day", target="y")

    with pytest.raises(shoal.Error, match=r"daily in .* and weekly"):
        shoal.merge(forecaster(1), forecaster(7))


def test_the_program_merges_files(graders, program, tmp_path):
    north, _, models, merged = graders
    for name, model in zip("ab", models, strict=True):
        model.save(tmp_path / f"{name}.shoal")
    done = program("merge", "a.shoal", "b.shoal", "-o", "a.shoal", "--json", cwd=tmp_path)
    assert json.loads(done.stdout).items() >= {"model": "a.shoal", "ids": 5, "parts": 2}.items()
    assert_frame_equal(shoal.load(tmp_path / "a.shoal").predict(north), merged.predict(north))
    again = program("merge", "a.shoal", "b.shoal", "-o", "c.shoal", status=1, cwd=tmp_path)
    assert "a.shoal and b.shoal both have 3 ids ('a0', 's1', 's3')" in again.stderr
    assert not (tmp_path / "c.shoal").exists()
    program("merge", "b.shoal", "-o", "c.shoal", status=2, cwd=tmp_path)
    program("merge", "a.shoal", "b.shoal", status=2, cwd=tmp_path)
