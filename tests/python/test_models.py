import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open

import shoal
from shoal import _native


@pytest.fixture(scope="module")
def model(shops):
    return shoal.train(shops, by="shop", target="units", net=["8:tanh"], epochs=5)


def test_the_signatures_are_the_headers(root):
    header = re.sub(r"/\*.*?\*/", "", (root / "include/shoal/shoal.h").read_text(), flags=re.S)
    letters = {"int64_t": "l", "int32_t": "i", "shoal_type": "i", "shoal_monitor": "p"}
    declared = {
        name: "".join(
            "p" if "*" in one else letters[one.split()[0]] for one in arguments.split(",")
        )
        for name, arguments in re.findall(r"shoal_status shoal_(\w+)\(([^)]*)\)", header)
    }
    assert _native.SIGNATURES.items() <= declared.items()


def test_the_package_has_what_it_lists(program):
    assert all(getattr(shoal, name) for name in shoal.__all__)
    assert program("--version").stdout == f"shoal {shoal.__version__}\n"
    assert not hasattr(shoal, "Input")


def test_safetensors_opens_a_model_whose_weights_are_as_documented(tmp_path):
    rows = np.random.default_rng(0).normal(3, 2, (50, 3))
    fitted = shoal.train(rows, target="x2", net="4:tanh", epochs=5)
    fitted.save(tmp_path / "m.shoal")
    with safe_open(tmp_path / "m.shoal", "numpy") as file:
        assert file.metadata()["format_version"] == "2"
        assert json.loads(file.metadata()["schema"])["targets"][0]["name"] == "x2"
        weights = file.get_tensor("groups.ensembles.members.weights")
        first, bias, last, end = np.split(weights, [8, 12, 16])
        centre, spread = (
            np.concatenate(
                [file.get_tensor(f"groups.table.{of}_scales.{part}") for of in ("input", "target")]
            )
            for part in ("center", "spread")
        )
    hidden = np.tanh((rows - centre)[:, :2] / spread[:2] @ first.reshape(4, 2).T + bias)
    expected = (hidden @ last + end) * spread[2] + centre[2]
    np.testing.assert_allclose(fitted.predict(rows)["prediction"], expected, atol=1e-5)


def test_safetensors_opens_every_kept_model(root):
    paths = list((root / "tests/fixtures").glob("format*/*.shoal"))
    assert len(paths) >= 8
    for path in paths:
        with safe_open(path, "numpy") as file:
            names = file.keys()
            assert sum(file.get_tensor(name).nbytes for name in names) > 0


def test_a_pickle_holds_the_file_and_is_checked(model, shops, tmp_path):
    model.save(tmp_path / "m.shoal")
    file, pickled = (tmp_path / "m.shoal").read_bytes(), pickle.dumps(model)
    assert file in pickled
    assert pickle.loads(pickled).predict(shops).equals(model.predict(shops))
    with pytest.raises(shoal.Error, match="checksum"):
        pickle.loads(pickled.replace(file, file[:-1] + bytes([file[-1] ^ 1])))


def test_a_model_in_memory_starts_a_job_as_its_file_does(model, shops, tmp_path):
    model.save(tmp_path / "m.shoal")
    found, expected = (shoal.train(shops, init=start) for start in (model, tmp_path / "m.shoal"))
    assert found.predict(shops).equals(expected.predict(shops))
    assert found.evaluate(shops)["scores"][0]["rmse"] < model.evaluate(shops)["scores"][0]["rmse"]


def test_reports_are_text_and_keys(model, shops):
    errors = model.predict(shops).prediction - shops.units
    report = model.evaluate(shops)
    assert report["scores"][0]["rmse"] == pytest.approx(np.sqrt((errors**2).mean()))
    assert "RMSE" in str(report).upper()
    assert [one["id"] for one in model.info()["ids"]] == ["007", "NA"]
    assert model.report().startswith("<!")
    assert model.summary["data"]["rows"] == 300


def test_a_stream_follows_predict_and_can_be_put_back():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=90), "shift": random.choice(["a", "b"], 90)})
    frame = frame.assign(y=frame.x.cumsum(), t=range(90))
    model = shoal.train(frame, target="y", time="t", horizon=0, lags="all", net="gru:6", epochs=3)
    stream = model.stream()
    assert (stream.inputs, stream.outputs) == (["x", "shift"], ["prediction"])
    expected = model.predict(frame).prediction
    early = [stream.step(row)[0] for row in frame[:40].to_dict("records")]
    other = model.stream()
    other.restore(pickle.loads(pickle.dumps(stream.state())))
    with pytest.raises(shoal.UsageError, match="takes 2 values"):
        other.step([1.0])
    late = [other.step(row)[0] for row in frame[["x", "shift"]][40:].itertuples(index=False)]
    np.testing.assert_allclose(early + late, expected, atol=1e-4)
    stream.reset()
    assert stream.step(frame.iloc[0])[0] == early[0]
    with pytest.warns(shoal.ShoalWarning, match="'shift' had a value that was rare") as seen:
        stream.step([0, "c"])
        stream.step([0, "c"])
    assert [warning.filename for warning in seen] == [__file__]


@pytest.mark.parametrize(
    "net", ["none", "1:elu", "5:gelu,dropout:0.5,17:silu", "128:softplus,40:sigmoid", "9,layernorm"]
)
def test_a_stream_of_dense_nets_has_predicts_own_bits(net):
    rows = np.random.default_rng(0).normal(size=(40, 9))
    model = shoal.train(rows, target=["x7", "x8"], net=net, ensemble=2, epochs=3)
    stream = model.stream()
    expected = np.column_stack(list(model.predict(rows).values()))
    # A table keeps 11 digits, and a float has 7.
    np.testing.assert_allclose([stream.step(row[:7]) for row in rows], expected, 1e-9, 1e-9)


def test_ask_and_tell_learn_xor():
    rows, truth = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    search = shoal.Search(2, 1, net="4:tanh", optimizer="cmaes")
    with pytest.raises(shoal.UsageError, match="call ask"):
        search.forward(rows)
    while search.generations < 300 and search.best_loss > 1e-4:
        count = search.ask()
        outputs = search.forward(rows)
        np.testing.assert_allclose(
            search.forward_each(np.stack([rows] * count)), outputs, atol=1e-6
        )
        search.tell(((outputs[..., 0] - truth) ** 2).mean(axis=1))
    np.testing.assert_allclose(search.best_model().predict(rows)["prediction"], truth, atol=0.03)
    search.ask()
    with pytest.raises(shoal.UsageError, match=r"\(rows, 2\), not \(2, 4\)"):
        search.forward(rows.T)


def test_files_convert(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(2))
    assert shoal.convert(tmp_path / "a.npy", tmp_path / "a.csv")["rows"] == 2
    assert (tmp_path / "a.csv").read_text() == "x0,x1\n1,0\n0,1\n"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"epocs": 3}, "unknown option 'epocs'"),
        ({"epochs": 2.5}, "^epochs: expected"),
        ({"lr": float("nan")}, "'lr' cannot take nan"),
        ({"report": False}, "'report' takes FILE, not false"),
        ({"net": object()}, "'net' cannot take"),
        ({"net": {"a": 1}}, "'net' cannot take"),
    ],
)
def test_bad_options_are_named(options, words, shops):
    with pytest.raises(shoal.UsageError, match=words):
        shoal.train(shops, target="units", **options)


def test_a_forecaster_plots_only_the_rows_that_it_is_given():
    frame = pd.DataFrame({"t": range(90), "y": (20 + np.sin(np.arange(90))).round(2)})
    frame.loc[88, "y"] = 20.4321
    model = shoal.train(frame, target="y", time="t", horizon=2, epochs=2)
    assert "20.432" in model.report(frame)
    assert "20.432" not in model.report()
