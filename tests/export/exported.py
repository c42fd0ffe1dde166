"""Runs a model's exported forms on a table, and compares their answers with the program's."""

import ctypes
import json
import os
import subprocess

import numpy as np
import onnx
import onnxruntime
import pandas as pd

TOLERANCE = 1e-5
CC = os.environ.get("CC", "cc")
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]

DRIVER = """
#include "model.h"
long answers_of_a_row(void) { return MODEL_ANSWERS; }
long run(long rows, const double *numbers, const char *const *categories, double *answers) {
  long whole = 0;
#if MODEL_STATE_BYTES
  model_state state;
  model_reset(&state);
#define model_predict(...) model_step(&state, __VA_ARGS__)
#endif
  for (; rows > 0; --rows, numbers += MODEL_NUMBERS, categories += MODEL_CATEGORIES) {
    whole += model_predict(numbers, categories, answers);
    answers += MODEL_ANSWERS;
  }
  return whole;
}
#ifdef CLASSES
const char *label(const double *answers, long target) { return model_label(answers, target); }
#endif
"""


def inputs_of(table, lists):
    """The arrays `numbers` and `categories`, as a file's lists of names ask for them."""
    numbers = table[lists.get("numbers", [])].copy()
    for name in lists.get("dates", []):
        numbers[name] = (pd.to_datetime(numbers[name]) - pd.Timestamp(0)) / pd.Timedelta(days=1)
    categories = table[lists.get("categories", [])].fillna("").astype(str)
    return np.ascontiguousarray(numbers, dtype=float), categories.to_numpy(dtype=object)


class Graph:
    def __init__(self, path):
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.runtime = onnxruntime.InferenceSession(path, options)
        self.metadata = self.runtime.get_modelmeta().custom_metadata_map
        self.lists = {key: json.loads(text) for key, text in self.metadata.items() if key != "id"}

    def feed(self, **arrays):
        given = {one.name: arrays[one.name] for one in self.runtime.get_inputs()}
        names = [one.name for one in self.runtime.get_outputs()]
        return dict(zip(names, self.runtime.run(names, given), strict=True))

    def run(self, table):
        """The answers, and the labels if there are classes."""
        numbers, categories = inputs_of(table, self.lists)
        outputs = self.feed(numbers=numbers, categories=categories)
        if "probabilities" in outputs:
            return outputs["probabilities"], outputs["prediction"]
        return next(iter(outputs.values())), None


class Header:
    """model.h, linked with no library at all."""

    def __init__(self, folder, lists):
        self.lists = lists
        (folder / "driver.c").write_text(DRIVER)
        # A path that has been loaded would not be read again.
        library = folder / f"driver{len(list(folder.glob('*.so')))}.so"
        flags = ["-std=c99", "-ffreestanding", "-nostdlib", "-fno-stack-protector", "-fPIC"]
        flags += ["-shared", "-Wl,--no-undefined", *["-DCLASSES"] * ("probabilities" in lists)]
        subprocess.run([CC, *STRICT, *flags, folder / "driver.c", "-o", library], check=True)
        self.library = ctypes.CDLL(library)

    def feed(self, numbers, categories):
        texts = (ctypes.c_char_p * categories.size)(*[x.encode() or None for x in categories.flat])
        answers = np.zeros((len(numbers), self.library.answers_of_a_row()))
        whole = self.library.run(ctypes.c_long(len(numbers)), numbers.ctypes, texts, answers.ctypes)
        assert whole == np.isfinite(answers).all(axis=1).sum()
        return answers

    def run(self, table):
        answers = self.feed(*inputs_of(table, self.lists))
        if "probabilities" not in self.lists:
            return answers, None
        label = self.library.label
        label.restype = ctypes.c_char_p
        targets = [ctypes.c_long(t) for t in range(len(self.lists["targets"]))]
        return answers, np.array([[label(a.ctypes, t).decode() for t in targets] for a in answers])


def assert_close(found, expected, scale=1.0, what=""):
    assert found.shape == expected.shape, what
    assert (np.isnan(found) == np.isnan(expected)).all(), what
    error = np.nanmax(np.abs(found - expected) / scale)
    print(f"error {error:.2e} {what}")
    assert error < TOLERANCE, what


class Trial:
    """A folder with a table and a model."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.model = "model.shoal"

    def run(self, *words, **keywords):
        return self.program(*words, cwd=self.folder, **keywords)

    def train(self, table, options, *more):
        """Briefly, but far enough to move every weight from its start."""
        table.to_csv(self.folder / "train.csv", index=False)
        words = options.split()
        usual = {"--epochs": "4", "--threads": "1", "--device": "cpu"}
        words += [word for pair in usual.items() if pair[0] not in words for word in pair]
        self.run("train", "train.csv", *words, *more, "-o", self.model)

    def columns(self, command, table, *more):
        table.to_csv(self.folder / "new.csv", index=False)
        done = self.run(command, self.model, "new.csv", "--json", "--device", "cpu", *more)
        return pd.DataFrame(json.loads(done.stdout)["columns"])

    def graph(self, *more):
        self.run("convert", self.model, "model.onnx", *more)
        return Graph(self.folder / "model.onnx")

    def header(self, *more):
        done = self.run("convert", self.model, "model.h", "--json", *more)
        return Header(self.folder, json.loads(done.stdout))

    def refusal(self, name, *more, status=1):
        before = set(self.folder.iterdir())
        message = self.run("convert", self.model, name, *more, status=status).stderr
        assert set(self.folder.iterdir()) == before
        return message

    def compare(self, table, answer=lambda form, table: form.run(table), header=True, more=()):
        """`answer` gives a form's answers and labels for each row that predict has."""
        expected = self.columns("predict", table, *more)
        predictions = expected.filter(regex="^prediction")
        for form in [self.graph(*more), *([self.header(*more)] if header else [])]:
            answers, labels = answer(form, table)
            if labels is None:
                values = predictions.to_numpy(dtype=float)
                # The answers' own spread, which is seldom more than the target's.
                scale = np.maximum(predictions.astype(float).std().to_numpy(), 1e-9)
                scale = np.fmax(
                    scale, table.reindex(columns=form.lists["targets"]).std().to_numpy()
                )
            else:
                values = expected[form.lists["probabilities"]].to_numpy(dtype=float)
                scale = 1
                assert (labels == predictions.fillna("").to_numpy()).all()
            assert np.nanmax(values) > np.nanmin(values)
            assert_close(answers, values, scale, type(form).__name__)


def by_sequence(form, table):
    """Each row gets the answer at the end of its sequence."""
    ends = [form.run(rows) for _, rows in table.groupby("take", sort=False)]
    lengths = table.groupby("take", sort=False).size()
    answers = np.repeat([own[-1] for own, _ in ends], lengths, axis=0)
    if ends[0][1] is None:
        return answers, None
    return answers, np.repeat([own[-1] for _, own in ends], lengths, axis=0)


def plain_table(columns=3, rows=120, seed=0):
    """Numbers `x0`, ... with a target `y`."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)).round(4)
    table = pd.DataFrame(3 * x + 10, columns=[f"x{i}" for i in range(columns)])
    return table.assign(y=np.sin(x[:, 0]) + x[:, -1] * x[:, 1] / 2)


def mixed_table(seed, rows=300):
    """Each kind of column. A `seed` above 0 gives new dates and another constant."""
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


def series_table(rows=120, seed=0):
    """Steps `t`, in sequences `take` of 1 to 15 rows that each have one `z`."""
    table = plain_table(rows=rows, seed=seed)
    table["t"] = np.arange(rows)
    table["take"] = np.repeat(np.arange(1, rows), np.arange(1, rows))[:rows]
    table["z"] = table.groupby("take")["y"].transform("mean")
    return table
