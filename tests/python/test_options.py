"""Every option is used or refused, and messages name options as Python does."""

import re

import numpy as np
import pandas as pd
import pytest

import shoal

SERIES = {"target": "units", "time": "week", "by": "store", "horizon": 4, "epochs": 1}


@pytest.fixture(scope="module")
def forecaster(weekly):
    return shoal.Forecaster(**SERIES).fit(weekly)


def message_of(call, *arguments, **options):
    with pytest.raises(shoal.Error) as caught:
        call(*arguments, **options)
    return str(caught.value)


def test_each_call_refuses_each_option_that_the_manual_does_not_give_it(root, forecaster):
    page = (root / "docs/reference/options.md").read_text()
    rows = re.findall(r"^\| `--([\w-]+) ?(\S*)` .*\| ([a-z ]+) \|$", page, re.MULTILINE)
    assert len(rows) > 60
    model, absent = forecaster.model_, "absent.csv"
    calls = [
        ("train", lambda **given: shoal.train(absent, **given)),
        ("backtest", lambda **given: shoal.backtest(absent, **given)),
        ("predict", lambda **given: model.predict(absent, **given)),
        ("forecast", lambda **given: model.forecast(absent, **given)),
        ("forecast", forecaster.forecast),
        ("eval", lambda **given: forecaster.evaluate(absent, **given)),
        ("align", lambda **given: model.align(absent, **given)),
        ("info", model.info),
        ("report", model.report),
        ("report", lambda **given: model.report(absent, **given)),
        ("convert", lambda **given: shoal.convert(absent, "absent.npy", **given)),
        ("id missing decimal date-format", model.stream),
        (
            "net optimizer population lr set seed init threads device",
            lambda **given: shoal.Search(1, 1, **given),
        ),
    ]
    # Some are those that trained the model.
    values = SERIES | {
        "task": "regression",
        "transform": "log",
        "channels": "last",
        "tokens": "chars",
        "gaps": "zero",
        "pooling": "blend",
        "quantiles": 0.9,
        "class-weight": "balanced",
        "threshold": 0.2,
        "effort": "low",
        "sep": ";",
        "encoding": "cp1252",
        "decimal": ",",
        "date-format": "dmy",
        "loss": "mae",
        "point": "mean",
        "optimizer": "sgd",
        "schedule": "cosine",
        "dropout": 0.1,
        "validate": 0.1,
        "set": "beta1=0.5",
        "sweep": "lr=0.1",
        "device": "cpu",
        "precision": "fast",
        "events": "events.csv",
    }
    for name, value, commands in rows:
        keyword = "async_" if name == "async" else name.replace("-", "_")
        for takes, call in calls:
            if takes not in commands.split() and (" " not in takes or name not in takes.split()):
                given = {keyword: values.get(name, 3) if value else True}
                assert f"takes no {keyword}=" in message_of(call, **given)


def test_options_on_files_are_for_files(forecaster, weekly, tmp_path):
    for given in (
        {"sep": ";"},
        {"encoding": "cp1251"},
        {"sheet": 2},
        {"header": 2},
        {"decimal": ","},
    ):
        words = f"{next(iter(given))}= is for reading a text file"
        assert words in message_of(shoal.train, weekly, **SERIES, **given)
        assert words in message_of(forecaster.forecast, **given)
        assert words in message_of(
            shoal.Regressor(options=given).fit, weekly[["price"]], weekly.units
        )

    # A forecaster keeps them for its files, and takes a frame all the same.
    weekly.to_csv(tmp_path / "rows.txt", sep="~", index=False)
    own = shoal.Forecaster(**SERIES, sep="~").fit(tmp_path / "rows.txt")
    expected = forecaster.forecast().prediction
    for history in (None, tmp_path / "rows.txt", weekly):
        np.testing.assert_array_equal(own.forecast(history)["prediction"], expected)
    for data in (tmp_path / "rows.txt", weekly):
        assert len(own.backtest(data, folds=1).forecasts["prediction"]) == 8


def test_options_on_what_the_program_prints_are_used_or_refused(forecaster, tmp_path):
    assert "json=True needs a file" in message_of(forecaster.forecast, json=True)
    assert "prints nothing" in message_of(forecaster.forecast, output="-")
    forecaster.forecast(json=True, output=tmp_path / "next.json")
    assert (tmp_path / "next.json").read_text().startswith('{"rows":8')


def test_only_the_beam_search_takes_its_options():
    scores = np.zeros((3, 1, 2))
    assert "for the beam search" in message_of(shoal.ctc.greedy, scores, width=3)
    assert "for the beam search" in message_of(shoal.ctc.align, scores, [[1]], blank_threshold=0.9)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"target": None}, "say which column to predict with target=, or give labels=FILE"),
        ({"max_time": -1}, "max_time: expected a number above 0, not '-1'"),
        ({"optimizer": "rprop", "batch": 8}, 'optimizer="rprop" takes no batch=, which is for'),
        (
            {"sweep": {"lr": [1, 2]}, "validate": 0},
            "with validate=0 there are none; give validate=0.15",
        ),
        ({"sweep": {"lr": [1, 2]}, "lr": 3}, 'lr= and sweep="lr=..." both set it'),
        ({"bptt": 3}, 'with time= and lags="all"'),
        ({"resume": True}, "so resume=True needs output= with a file's name"),
        (
            {"output": "m.onnx"},
            "train cannot write m.onnx; train first, then save the model as m.onnx",
        ),
        ({"device": "tpu"}, "or one that shoal.devices() lists"),
    ],
)
def test_an_error_names_options_as_python_does(options, expected, shops):
    assert expected in message_of(shoal.train, shops, **{"target": "units"} | options)


def test_so_do_warnings_and_summaries(shops):
    rows = shops.assign(units=shops.index % 3)
    with pytest.warns(shoal.ShoalWarning, match='add task="classification"'):
        model = shoal.train(rows, target="units", ignore="day", weight_decay=0.5, epochs=1)
    assert model.summary["warnings"] == model.summary.warnings
    assert re.search(r"day +left out +it is in ignore=\n", str(model.summary))
    assert 'trained with epochs=1 ignore="day" target="units" weight_decay=0.5\n' in str(
        model.info()
    )


@pytest.mark.parametrize("name", ["--by", "-o", "it's' --gaps zero (--time", "shoal info"])
def test_the_users_own_text_stays_as_it_is(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame({name: [name, "b"] * 20, "x": np.arange(40) % 7, "y": np.arange(40) / 3})
    rows.to_csv(name, index=False)
    assert message_of(shoal.train, name, target="y", by="z") == (
        f"{name} has no column 'z' for by=; its columns are '{name}', 'x', 'y'"
    )
    model = shoal.train(name, target="y", by=[name], epochs=1)
    assert f'trained with by="{name}" epochs=1' in str(model.info())
    assert re.search(f"^ +{re.escape(name)} +id +text$", str(model.summary), re.MULTILINE)
    with pytest.warns(shoal.ShoalWarning) as seen:
        report = model.evaluate(rows.replace("b", f"b {name}"))
    assert f"the id 'b {name}' (train with init= to add ids)" in str(seen[0].message)
    assert report["warnings"] == [str(seen[0].message)]
    assert "\u2063" not in f"{dict(model.summary)} {model.report()}".replace("\\u2063", "\u2063")
