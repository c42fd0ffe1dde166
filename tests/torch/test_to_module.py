"""Trained models become modules with the same answers, and take weights back."""

import io

import numpy as np
import pytest

import shoal

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
from_module, to_module = shoal.torch.from_module, shoal.torch.to_module


def sales(seed, rows=400):
    random = np.random.default_rng(seed)
    table = {
        "price": random.lognormal(3, 0.5, rows).round(2),
        "shop": random.choice(list("abcdefghijklmnopqrst"), rows),
        "size": random.choice(np.arange(30) / 10, rows),
        "day": np.datetime64("2020-01-01") + random.integers(0, 900, rows),
        "year": random.normal(2000, 3, rows),
    }
    effect = np.sin(table["size"] * 50) + np.sin([ord(shop) for shop in table["shop"]])
    table["units"] = np.exp(effect / 2 + (table["price"] > 20)) + random.random(rows)
    table["grade"] = np.array(["low", "mid", "high"])[np.digitize(table["units"], [1.5, 3])]
    table["price"][::9], table["year"][::7], table["shop"][::11] = np.nan, -99, ""
    return table


def numbers(result):
    return np.stack([column for column in result.values() if column.dtype.kind == "f"], 1)


def assert_same(found, expected):
    np.testing.assert_allclose(found.detach().numpy(), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "units"},
        {"target": "grade"},
        {"target": "units", "net": "8:gelu,layernorm", "ensemble": 2, "loss": "poisson"},
        {"target": "units", "net": "4", "transform": {"price": "log", "units": "log1p"}},
    ],
)
def test_a_table_model_answers_in_the_targets_units(options):
    features = ["price", "shop", "size", "day", "year"]
    model = shoal.train(sales(0), features=features, missing=["-99"], epochs=5, **options)
    new = sales(1, 60)
    new["price"][1], new["shop"][2], new["size"][3] = 1e6, "z", 1.234
    module = to_module(model)
    x = module.tensor(new).requires_grad_()
    expected = numbers(model.predict(new))
    assert_same(module(x), expected)
    np.testing.assert_allclose(module(x.detach().float()).detach(), expected, atol=1e-3)
    module(x)[:, 0].sum().backward()
    assert x.grad.isfinite().all()
    assert x.grad[:, 0].any()


def test_a_dense_net_on_images_still_takes_images():
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.LayerNorm(16), torch.nn.Linear(16, 2))
    x = torch.randn(7, 1, 4, 4)
    assert_same(to_module(from_module(module, (1, 4, 4)))(x), module(x).detach().numpy())


def test_the_time_of_day_needs_doubles():
    times = np.datetime64("2024-01-01T00:00") + 137 * np.arange(100)
    table = {"when": times, "y": np.sin(np.arange(100))}
    model = shoal.train(table, target="y", net="3", epochs=1)
    module = to_module(model)
    assert_same(module(module.tensor(table)), numbers(model.predict(table)))
    with pytest.raises(shoal.UsageError, match="must be float64"):
        module(module.tensor(table).float())


def test_a_module_trained_in_pytorch_goes_back_into_its_model():
    table = sales(0, 200) | {"id": np.repeat(["a", "b"], 100)}
    model = shoal.train(table, target="units", by="id", ignore="grade", net="8", epochs=2)
    with pytest.raises(shoal.UsageError, match="pick one with id="):
        to_module(model)
    file = io.BytesIO()
    torch.save(to_module(model, id="b"), file)
    module = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
    x = module.tensor(table)[100:]
    module(x).square().mean().backward()
    torch.optim.SGD(module.parameters(), 0.01).step()
    before, after = (one.predict(table)["prediction"] for one in (model, from_module(module)))
    np.testing.assert_array_equal(after[:100], before[:100])
    assert np.abs(after - before).max() > 0.01
    assert_same(module(x)[:, 0], after[100:])

    module.encoder.center += 1
    with pytest.raises(shoal.UsageError, match="layers or scales have changed"):
        from_module(module)


@pytest.mark.parametrize(
    ("options", "window"),
    [
        ({"shape": "4x3", "net": "conv:2:2:padding=same:stride=2,maxpool:2:padding=same"}, None),
        ({"sequence": "s", "net": "conv:3:2,conv:3:3:padding=same,layernorm,bigru:3"}, 6),
        ({"time": "t", "horizon": 0, "lags": 6, "net": "5,lstm:3,conv:2:3"}, 6),
        ({"time": "t", "horizon": 0, "lags": "all", "net": "conv:3:3:dilation=2,rnn:3"}, 120),
    ],
)
def test_images_sequences_and_series_are_given_whole(options, window):
    x = np.random.default_rng(0).normal(5, 2, (120, 12))
    table = {f"x{i}": x[:, i] for i in range(12)}
    extra = {"s": np.arange(120) // 6, "t": np.arange(120), "y": x[::6, 0].repeat(6)}
    model = shoal.train(table | extra, target="y", features=list(table), epochs=2, **options)
    expected = model.predict(table | extra)["prediction"]
    module = to_module(model)
    found = module(torch.from_numpy(x).reshape((-1, window, 12) if window else (-1, 4, 3)))
    assert_same(found.flatten(), expected[5::6] if window == 6 else expected)
    assert from_module(module).predict(table | extra) == model.predict(table | extra)
    with pytest.raises(shoal.UsageError, match="takes the shape"):
        module(torch.zeros(2, 3, 4))


def test_what_cannot_be_a_module_is_refused():
    table = {"t": np.arange(60), "x": np.cos(np.arange(60)), "y": np.sin(np.arange(60))}
    series = {"target": "y", "time": "t", "epochs": 1}
    for options, words in [
        ({"net": "2"}, "a forecaster"),
        ({"horizon": 0, "net": "mingru:2"}, "no layer like mingru"),
        ({"horizon": 0, "net": "2", "transform": {"x": "diff"}}, "'x' is taken as its change"),
    ]:
        with pytest.raises(shoal.Error, match=words):
            to_module(shoal.train(table, **series, **options))
    with pytest.raises(shoal.Error, match="a blend"):
        from_module(to_module(shoal.train(table, target="y", epochs=1)))
