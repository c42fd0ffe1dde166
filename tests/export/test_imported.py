"""Encog's networks, converted straight from their EG files."""

import numpy as np
import pytest
from exported import plain_table


def create(trial, architecture):
    trial.model = "net.eg"
    trial.run("encog", "create", trial.model, "basic", architecture, "/seed:1")


def inputs():
    table = (plain_table() - 10) / 3
    return table.assign(y0=table.x0, y1=table.x1).drop(columns="y")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Sigmoid", "Step"),
        ("TANH", "BiPolar"),
        ("ReLU", "Elliott"),
        ("ElliottSymmetric", "SoftMax"),
        ("LOG", "SIN"),
        ("Gaussian", "SteepenedSigmoid"),
        ("BipolarSteepenedSigmoid", "ClippedLinear"),
        ("Ramp", "SmoothReLU"),
    ],
)
def test_each_activation(trial, first, second):
    create(trial, f"3:B->{first}->6:B->LINEAR->5->{second}->4:B->SIGMOID->2")
    trial.compare(inputs())


def test_a_net_of_one_layer(trial):
    create(trial, "3->TANH->2")
    trial.compare(inputs())
    for form in (trial.graph(), trial.header()):
        assert np.isnan(form.run(inputs().assign(x1=np.nan))[0]).all()


def test_a_small_spread_on_a_large_offset_survives(trial):
    create(trial, "3:B->TANH->4:B->LINEAR->2")
    text = (trial.folder / trial.model).read_text()
    head, rest = text.split("weights=")
    weights = np.array(rest.splitlines()[0].split(","), dtype=float)
    first_layer = weights[-16:].reshape(4, 4)
    first_layer[:, 3] -= 1e7 * first_layer[:, 0]
    line = ",".join(map(str, weights))
    (trial.folder / trial.model).write_text(f"{head}weights={line}\n" + rest.split("\n", 1)[1])
    trial.compare(inputs().assign(x0=inputs().x0 + 1e7))


def test_what_only_encog_has_is_refused(trial):
    create(trial, "3:B->Competitive->2")
    assert "competitive" in trial.refusal("net.onnx")
    create(trial, "3:B->TANH->2:B->LINEAR->1")
    elman = {
        "hasContext": "t",
        "contextTargetOffset": "0,8,0",
        "contextTargetSize": "0,2,0",
        "layerContextCount": "0,0,2",
        "layerCounts": "1,3,6",
        "output": "0,0,0,1,0,0,0,1,0,0",
        "weightIndex": "0,3,15",
        "weights": ",".join(["0.1"] * 15),
    }
    lines = [line.partition("=") for line in (trial.folder / trial.model).read_text().splitlines()]
    edited = [key + sign + elman.get(key, value) for key, sign, value in lines]
    (trial.folder / trial.model).write_text("\n".join(edited) + "\n")
    assert "context units" in trial.refusal("net.h")
