"""Every layer and activation gives what predict does."""

import itertools
import random

import numpy as np
import pytest
from exported import assert_close, by_sequence, plain_table, series_table

ACTIVATIONS = ["linear", "relu", "leaky-relu", "elu", "gelu", "silu", "softplus", "tanh", "sigmoid"]
CELLS = ["rnn:3", "rnn:3:relu", "lstm:4", "gru:3", "mingru:4", "latch:3"]
WINDOW = "--time t --horizon 0 --lags 12 --target y --features x0,x1,x2"
SERIES = "--time t --horizon 0 --lags all --target y --features x0,x1,x2"
SEQUENCE = "--sequence take --target z --features x0,x1,x2"


def check(trial, options, net, ensemble=1):
    columns = np.prod(list(map(int, options.split()[1].split("x")))) if "--shape" in options else 0
    tables = [
        plain_table(columns, 60, seed) if columns else series_table(seed=seed) for seed in (0, 1)
    ]
    # A latch would otherwise start with its gates all but shut.
    memory = ("--set", "memory=2") if "latch" in net else ()
    trial.train(tables[0], f"{options} --net {net} --lr 0.02 --ensemble {ensemble}", *memory)
    if options != SEQUENCE:
        return trial.compare(tables[1])
    looks_ahead = "bi" in net or "same" in net
    trial.compare(tables[1], by_sequence, header=not looks_ahead)
    assert not looks_ahead or "convert to .onnx" in trial.refusal("model.h")


@pytest.mark.parametrize(
    "net",
    [
        "none",
        "8,dropout:0.2,layernorm:gelu,5,layernorm",
        *(",".join(f"6:{name}" for name in ACTIVATIONS[first::3]) for first in range(3)),
    ],
)
def test_dense_layers(trial, net):
    check(trial, "--target y --features x0,x1,x2", net)


@pytest.mark.parametrize("options", [WINDOW, SERIES, SEQUENCE])
@pytest.mark.parametrize("net", [",".join(CELLS[first::-3]) for first in range(3, 6)])
def test_recurrent_layers(trial, options, net):
    check(trial, options, net, ensemble=2)


@pytest.mark.parametrize("options", [WINDOW, SEQUENCE])
@pytest.mark.parametrize("cell", CELLS)
def test_bidirectional_layers(trial, options, cell):
    check(trial, options, f"bi{cell},bi{cell}")


@pytest.mark.parametrize(
    ("options", "net"),
    [
        ("--shape 7x6", "conv:3:3x2:stride=2x1:padding=1x2,maxpool:3:stride=2:padding=1"),
        ("--shape 2x7x6", "conv:3:2:dilation=2x3:padding=same,avgpool:2:padding=same,layernorm"),
        ("--shape 7x6x3", "layernorm,maxpool:2x3:stride=1:padding=same,conv:2:3,avgpool:all"),
        ("--shape 2x11 --channels first", "lstm:3,conv:4:3:stride=2:padding=2,maxpool:all"),
        ("--shape 11x2 --channels last", "avgpool:3:stride=1:padding=1,5:tanh,gru:3"),
        (SERIES, "conv:4:3:dilation=2,layernorm,gru:3,conv:3:2,4"),
        (SEQUENCE, "conv:4:4:padding=same,lstm:3,layernorm,4"),
    ],
)
def test_convolutions_and_pools(trial, options, net):
    check(trial, options + " --target y" * ("--shape" in options), net)


def random_net(draw, options):
    """The layers along the input come first, and leave some of it."""
    image = "--shape" in options and "--channels" not in options
    keeps_steps = options in (SERIES, SEQUENCE)

    def size(*choices):
        return "x".join(str(draw.choice(choices)) for _ in range(1 + image))

    def conv():
        padding = ["", "", ":padding=same"][: 1 if options == SERIES else 3]
        text = f"conv:{draw.randint(1, 5)}:{size(1, 2, 3)}:{draw.choice(ACTIVATIONS)}"
        if keeps_steps:
            return f"{text}:dilation={size(1, 2, 3)}{draw.choice(padding)}"
        padding = draw.choice(["same", size(2, 3)])
        return f"{text}:stride={size(1, 2)}:dilation={size(1, 2)}:padding={padding}"

    def pool():
        kind = draw.choice(["max", "avg"])
        return f"{kind}pool:{size(2, 3)}:stride={size(1, 2)}:padding={draw.choice(['same', 1])}"

    def cells():
        return draw.choice(["", "bi"][: 1 if options == SERIES else 2]) + draw.choice(CELLS)

    def anywhere():
        return draw.choice(["dropout:0.1", f"layernorm:{draw.choice(ACTIVATIONS)}"])

    along = [conv, anywhere] + [pool] * (not keeps_steps) + [cells] * (not image)
    layers = [draw.choice(along)() for _ in range(draw.randint(1, 3))] + [cells()] * keeps_steps
    layers += [
        f"{draw.randint(1, 9)}:{draw.choice(ACTIVATIONS)}" for _ in range(draw.randint(0, 2))
    ]
    return ",".join(layers)


@pytest.mark.parametrize("seed", range(18))
def test_random_nets(trial, seed):
    shapes = ["6x5", "5x6x2", "3x9 --channels first"]
    options = [WINDOW, SERIES, SEQUENCE, *(f"--shape {shape} --target y" for shape in shapes)]
    net = random_net(random.Random(seed), options[seed % 6])
    print(net)
    check(trial, options[seed % 6], net, ensemble=1 + seed % 5 // 4)


def spelled(log_probabilities, alphabet):
    """The best path's tokens, each with its mean probability."""
    steps = zip(
        log_probabilities.argmax(axis=1), np.exp(log_probabilities.max(axis=1)), strict=True
    )
    runs = [(best, [p for _, p in run]) for best, run in itertools.groupby(steps, lambda x: x[0])]
    return [(alphabet[best], np.mean(shares)) for best, shares in runs if best > 0]


def recordings(folder):
    """Each token is a pulse in one of three features."""
    draw = np.random.default_rng(0)
    frames, texts = [], []
    for i in range(40):
        tokens = draw.integers(0, 3, 3)
        pulses = np.repeat(np.eye(4)[[x for token in tokens for x in (token, 3)]], 4, axis=0)
        frames.append((50 + pulses + draw.normal(size=pulses.shape) / 9)[i % 3 :].astype("f4"))
        texts.append("".join("a\\é"[token] for token in tokens))
        np.save(folder / f"{i}.npy", frames[-1])
    return frames, plain_table(rows=40).assign(path=[f"{i}.npy" for i in range(40)], text=texts)


@pytest.mark.parametrize(("net", "stack"), [("conv:6:2,gru:8", 1), ("bilstm:6", 3)])
def test_ctc_gives_the_steps_that_align_reads(trial, net, stack):
    frames, table = recordings(trial.folder)
    options = f"--task ctc --features path --target text --net {net} --stack {stack}"
    trial.train(table, f"{options} --epochs 30 --lr 0.05 --validate 0")
    expected = trial.columns("align", table[["path"]])
    graph = trial.graph()
    forms = {"Graph": lambda own: graph.feed(frames=own)["log_probabilities"]}
    if stack == 1:
        header = trial.header()
        forms["Header"] = lambda own: header.feed(own.astype(float), np.empty(0))
    for name, run in forms.items():
        tokens = [token for own in frames for token in spelled(run(own), graph.lists["alphabet"])]
        assert len(tokens) > 50
        assert [token for token, _ in tokens] == expected.token.tolist()
        assert_close(np.array([p for _, p in tokens]), expected.probability.to_numpy(), what=name)


def test_a_class_for_a_whole_recording(trial):
    frames, table = recordings(trial.folder)
    trial.train(table.assign(text=table.text.str[0]), "--features path --target text --stack 2")
    graph = trial.graph()
    found = np.vstack([graph.feed(frames=own)["probabilities"] for own in frames])
    expected = trial.columns("predict", table)[graph.lists["probabilities"]].to_numpy()
    assert_close(found, expected, what="Graph")


def test_an_ensemble_that_spells_is_refused(trial):
    table = recordings(trial.folder)[1]
    trial.train(table, "--task ctc --features path --target text --net gru:2 --ensemble 2")
    assert "without --ensemble" in trial.refusal("model.onnx")


def test_sound_is_refused(trial, root):
    table = plain_table(rows=12).assign(path=root / "tests/fixtures/audio/exact.wav")
    trial.train(table, "--features path --target y --net gru:2 --epochs 1")
    for name in ("model.onnx", "model.h"):
        assert ".npy matrices" in trial.refusal(name)
