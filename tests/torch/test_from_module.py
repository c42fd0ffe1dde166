"""Modules become models with the same answers, and come back."""

import random

import numpy as np
import pytest

import shoal

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
from_module, to_module, Outputs = (
    getattr(shoal.torch, name) for name in ("from_module", "to_module", "Outputs")
)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Custom(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def answers(model, x):
    return np.stack(list(model.predict(x.numpy()).values()), 1)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected.detach().numpy(), rtol=0, atol=1e-5)


def assert_round_trip(module, shape, reference=None):
    for parameter in module.parameters():  # A norm's would otherwise be all alike.
        parameter.data += 0.1 * torch.randn_like(parameter)
    x = torch.randn(7, *shape)
    model = from_module(module, shape)
    assert module.training
    expected = (reference or module.eval())(x).flatten(1)
    assert_close(answers(model, x), expected)
    back = to_module(model)
    assert isinstance(back, nn.Sequential)
    assert_close(back(x).detach(), expected)
    assert_close(answers(from_module(back, shape), x), expected)
    return model


ACTIVATIONS = [nn.ReLU, nn.LeakyReLU, nn.ELU, nn.SiLU, nn.Softplus, nn.Tanh, nn.Sigmoid]
ACTIVATIONS += [lambda: nn.GELU("tanh"), lambda: nn.ReLU(inplace=True)]


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("seed", range(40))
def test_any_sequence_of_our_layers_agrees(seed):
    pick, axes = random.Random(seed).choice, seed % 3
    shape = [(5,), (3, 14), (2, 11, 9)][axes]
    module = nn.Sequential()

    def add(*makers):
        sizes = module(torch.zeros(1, *shape)).shape[1:]
        others = [pick(ACTIVATIONS), lambda: nn.Dropout(0.3), lambda: nn.LayerNorm(sizes)]
        fitting = [lambda make=make: make(sizes) for make in makers if min(sizes[1:] or [4]) > 3]
        module.append(pick(fitting * 2 + others if len(module) else fitting[:1])())

    def conv(sizes):
        window = pick([{"stride": 2}, {"padding": "same"}, {"padding": 1, "dilation": 2}])
        size = (pick([1, 2]), 3)[:axes]
        return getattr(nn, f"Conv{axes}d")(sizes[0], 3, size, bias=pick([True, False]), **window)

    def pool(_):
        return getattr(nn, f"{pick(['Max', 'Avg'])}Pool{axes}d")(*pick([[2], [3, 1, 1]]))

    for _ in range(5 if axes else 0):
        add(conv, pool)
    if axes:
        module.append(nn.Flatten())
    for _ in range(4):
        add(lambda sizes: nn.Linear(sizes[0], 6, bias=pick([True, False])))
    assert_round_trip(module, shape)


@pytest.mark.parametrize("ways", [1, 2])
@pytest.mark.parametrize(
    ("cell", "options"),
    [
        (nn.LSTM, {}),
        (nn.GRU, {"num_layers": 2, "dropout": 0.2}),
        (nn.RNN, {"nonlinearity": "relu", "bias": False}),
        (nn.RNN, {}),
    ],
)
def test_recurrent_layers_agree_however_their_outputs_are_taken(cell, options, ways):
    def cells(inputs=3):
        return cell(inputs, 4, batch_first=True, bidirectional=ways > 1, **options)

    def head(inputs=4 * ways):
        return nn.Linear(inputs, 2)

    bare = nn.Sequential(cells(), head())
    assert_round_trip(bare, (6, 3), lambda x: bare[1](Outputs(True, ways)(bare.eval()[0](x))))
    for module in [
        Custom(lambda x, a, b: b(a(x)[0][:, -1]), cells(), head()),
        Custom(lambda x, a, b: b(a(x)[0])[:, -1, :], cells(), head()),
        Custom(lambda x, a, b: b(a(x)[0].mean(1).relu()), cells(), head()),
        Custom(lambda x, a, b: b(F.elu(a(x)[0]).reshape(len(x), -1)), cells(), head(24 * ways)),
        nn.Sequential(head(3), nn.Tanh(), cells(2), Outputs(True, ways), nn.LayerNorm(4 * ways)),
        nn.Sequential(cells(), Outputs(), nn.LayerNorm((6, 4 * ways)), nn.Flatten()),
        Custom(
            lambda x, a, b, c: c(Outputs(True, ways)(b(a(x.mT).permute(0, 2, 1))).tanh()),
            *(nn.Conv1d(3, 5, 2), cells(5), head()),
        ),
    ]:
        assert_round_trip(module, (6, 3))


@pytest.mark.parametrize("cell", [nn.LSTM, nn.GRU])
def test_without_a_shape_the_rows_are_one_series(cell):
    first, second, head = cell(3, 5), cell(5, 4), nn.Linear(4, 2)
    model = from_module(nn.Sequential(first, nn.Dropout(), second, nn.ReLU(), head))
    x = torch.randn(40, 3)
    expected = head(second(first(x)[0])[0].relu())
    assert_close(answers(model, x), expected)
    assert_close(to_module(model)(x[None])[0].detach(), expected)
    stream = model.stream()
    assert_close([stream.step(row) for row in x.tolist()], expected)


def test_a_module_may_be_written_in_the_usual_ways():
    def steps_first(x, cells, head):
        zeros = torch.zeros(1, x.size(1), 4).to(x.device)
        return head(cells(x, (zeros, x.new_zeros(zeros.shape)))[1][0][-1]).squeeze(-1)

    module = Custom(steps_first, nn.LSTM(3, 4), nn.Linear(4, 1)).double()
    x = torch.randn(5, 6, 3)
    expected = module.float()(x.transpose(0, 1))[:, None]
    assert_close(answers(from_module(module, (6, 3)), x), expected)

    row = Custom(lambda x, a: a(x.unsqueeze(1))[0][:, -1], nn.GRU(3, 2, batch_first=True))
    assert_close(answers(from_module(row), x[:, 0]), row(x[:, 0]))

    def digits(x, conv, head):
        x = F.relu(F.max_pool2d(conv(x.permute(0, 3, 1, 2)), 2))
        return head(F.dropout(torch.flatten(F.adaptive_avg_pool2d(x, 1), 1), training=False))

    model = assert_round_trip(Custom(digits, nn.Conv2d(2, 3, 3), nn.Linear(3, 2)), (8, 6, 2))
    with pytest.raises(shoal.Error, match="put its axes in that order"):
        model.predict(np.zeros((1, 2, 8, 6)))


@pytest.mark.parametrize(
    ("outputs", "end", "classes"),
    [(3, nn.LogSoftmax(1), "cab"), (2, nn.Identity(), "yx"), (1, nn.Sigmoid(), "xy")],
)
def test_a_classifier_gives_probabilities(outputs, end, classes):
    module, x = nn.Sequential(nn.Linear(4, outputs), end), torch.randn(9, 4)
    expected = module(x).softmax(1) if outputs > 1 else torch.cat([1 - module(x), module(x)], 1)
    model = from_module(module, classes=list(classes))
    found = model.predict(x.numpy())
    assert_close(np.stack([found[f"p_{name}"] for name in classes], 1), expected)
    assert list(found["prediction"]) == [classes[i] for i in expected.argmax(1)]
    assert_close(to_module(model)(x).detach(), expected)


def test_classes_must_suit_the_outputs():
    with pytest.raises(shoal.UsageError, match="2 names, but the module's output has 4"):
        from_module(linear(), classes=[0, 1])
    with pytest.raises(shoal.UsageError, match="Sigmoid only right after"):
        from_module(linear(nn.Sigmoid()), classes=range(4))


@pytest.mark.parametrize("classes", [None, [0, 1]])
@pytest.mark.parametrize("shape", [(4,), (2, 2), None])
def test_the_model_saves_exports_and_trains_further(shape, classes, tmp_path):
    first = nn.Linear(4, 8) if shape == (4,) else nn.GRU(2 if shape else 4, 8, batch_first=True)
    model = from_module(nn.Sequential(first, nn.Tanh(), nn.Linear(8, 1)), shape, classes=classes)
    x = torch.randn(200, 4).numpy()
    table = {f"c{i}": x[:, i] for i in range(4)} | {"y": (x[:, 3] > 0).astype(int)}
    for name in ("m.shoal", "m.onnx", "m.h"):
        model.save(tmp_path / name)
    assert shoal.load(tmp_path / "m.shoal").predict(x) == model.predict(x)
    trained = shoal.train(table, init=model, target="y", epochs=60, lr=0.03)
    guesses = trained.predict(x)["prediction"].astype(float)
    assert ((guesses > 0.5) == table["y"]).mean() > 0.9


def linear(*layers):
    return nn.Sequential(nn.Linear(4, 4), *layers)


@pytest.mark.parametrize(
    ("module", "shape", "words"),
    [
        (linear(linear(nn.BatchNorm1d(4))), None, "the BatchNorm1d at '1.1'"),
        (nn.Sequential(nn.Embedding(3, 4)), None, "Embedding"),
        (Custom(lambda x, a: a(x), nn.BatchNorm1d(4)), 4, "BatchNorm1d at 'parts.0'.*batch_norm"),
        (linear(nn.GELU()), None, "GELU at '1'.*approximate='tanh'"),
        (linear(nn.LeakyReLU(0.2)), None, "LeakyReLU.*negative_slope=0.2"),
        (linear(nn.ELU(2)), None, "ELU.*alpha=2"),
        (linear(nn.Softplus(2)), None, "Softplus.*beta=2"),
        (linear(nn.LayerNorm(4, 1e-3)), None, "LayerNorm.*eps"),
        (linear(nn.Softmax(1)), None, r"Softmax.*classes=range\(4\)"),
        (linear(nn.Softmax(1), nn.ReLU()), None, "follows a softmax"),
        (nn.Conv1d(2, 2, 1), None, "give the shape"),
        (nn.Conv1d(2, 2, 1), (3, 5), "fails on a tensor.*check the shape"),
        (nn.Conv1d(2, 2, 1, groups=2), (2, 5), "Conv1d.*groups=2"),
        (nn.Conv1d(2, 2, 3, padding=1, padding_mode="reflect"), (2, 5), "Conv1d.*pad"),
        (nn.MaxPool1d(2, ceil_mode=True), (2, 5), "ceil_mode"),
        (nn.MaxPool1d(2, dilation=2), (2, 5), "dilation"),
        (nn.AvgPool1d(3, padding=1, count_include_pad=False), (2, 5), "count_include_pad"),
        (nn.LayerNorm(5), (2, 5), "a part of a row"),
        (nn.LSTM(2, 4, proj_size=3), None, "LSTM.*proj_size"),
        (nn.GRU(2, 4, bidirectional=True), None, "both ways"),
        (Custom(lambda x, a: a(x)[1][1][0], nn.LSTM(2, 4)), (3, 2), "one chain"),
        (Custom(lambda x, a: a(x, torch.ones(1, 2, 4))[0], nn.GRU(2, 4)), (3, 2), "from zeros"),
        (Custom(lambda x, a: x + a(x), linear()), None, "it calls add"),
        (Custom(lambda x, a: torch.cat([x, a(x)], 1), linear()), None, "one chain"),
        (Custom(lambda x, a: a(x).softmax(0), linear()), None, "softmax only"),
        (Custom(lambda x, a: (a(x), x), linear()), None, "one tensor"),
        (linear(), (0, 4), "one to three sizes"),
    ],
)
def test_what_we_lack_is_refused_by_name(module, shape, words):
    with pytest.raises(shoal.UsageError, match=words):
        from_module(module, shape)
    assert not any(part._forward_hooks or not part.training for part in module.modules())


def test_a_search_starts_from_a_module_and_steps_as_pytorch_does():
    cells = nn.LSTM(3, 5, 2, batch_first=True, dropout=0.5)
    module = nn.Sequential(cells, Outputs(), nn.Linear(5, 2)).eval()
    search = shoal.Search(3, 2, init=from_module(module), population=5)
    weights = torch.from_numpy(search.weights)
    assert torch.equal(weights[0], nn.utils.parameters_to_vector(module.parameters()))
    x = torch.randn(5, 4, 30, 3)
    outputs = np.stack([search.step(x[:, :, step]) for step in range(30)], 2)
    for candidate in range(5):
        nn.utils.vector_to_parameters(weights[candidate], module.parameters())
        assert_close(outputs[candidate], module(x[candidate]))
