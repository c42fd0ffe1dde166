"""What the Java and C# bindings must both do.

A test makes files in its folder and runs a check of Checks.java or Checks.cs there. That asserts
what only its language can see, and tells the rest in told.json, to be compared with the program's
output. It runs in a locale with a decimal comma.
"""

import csv
import io
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

SIZE = 'größe "cm", a\\b'
SHOP_COLUMNS = ["店", "week", SIZE, "kind", "units"]


def run(*command, succeeds=True, stdin=None, **variables):
    """Of the variables that lead to the library, the command has only those given."""
    environment = os.environ | {"LC_ALL": "C.UTF-8", "SHOAL_LIBRARY": "", "LD_LIBRARY_PATH": ""}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        command,
        env=environment,
        stdin=stdin,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done


def write(name, header, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def numbers(text):
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)


def rounded(text):
    report = json.loads(text, parse_float=lambda number: round(float(number), 6))
    return report | {"warnings": list(map(with_flags, report["warnings"]))}


def with_flags(message):
    """As the program would name the options."""
    message = re.sub(r'[Ss]et\("([a-z-]+)", "?([^")]+)"?\)', r"--\1 \2", message)
    return re.sub(r'"([a-z-]+)"', r"--\1", message)


def assert_close(told, expected):
    assert np.shape(told) == np.shape(expected)
    assert_allclose(told, expected, rtol=1e-6, atol=1e-6)


def assert_prediction(told, key, printed):
    expected = json.loads(printed.stdout)
    columns = json.loads(told[key])
    assert list(columns) == list(expected["columns"])
    for name, values in expected["columns"].items():
        assert columns[name] == (values if isinstance(values[0], str) else pytest.approx(values))
    assert list(map(with_flags, told[f"{key} warnings"])) == expected["warnings"]


def shops(weeks):
    random = np.random.default_rng(0)
    for shop in ("007", "北🐟"):
        for week in weeks:
            size = round(random.uniform(1, 2), 2)
            yield [shop, week, size, ("thé", "milk", "")[week % 3], round(40 - 9.7 * size, 2)]


class Contract:
    """A subclass gives `calls`, `project`, `setter`, and a fixture `launch(main class)`."""

    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch, program):
        monkeypatch.chdir(tmp_path)
        x = np.random.default_rng(0).uniform(-1, 1, (40, 2)).round(3)
        y = np.column_stack([x[:, 0] - x[:, 1], x[:, 0] * x[:, 1]]).round(3)
        write("x.csv", ["x0", "x1"], x)
        write("y.csv", ["y0", "y1"], y)
        write("data.csv", ["x0", "x1", "y0", "y1"], np.hstack([x, y]))
        np.save("x.npy", x)
        program("convert", "data.csv", "data.egb", "--target", "y0,y1")
        program("encog", "create", "net.eg", "basic", "2:B->TANH->4:B->LINEAR->2")

    @pytest.fixture
    def check(self, launch, build):
        def told(name, stdin=None):
            done = run(*launch("Checks"), name, stdin=stdin, SHOAL_LIBRARY=build / "libshoal.so")
            assert done.stdout + done.stderr == ""
            return json.loads(Path("told.json").read_bytes())

        return told

    def test_options_are_json_in_any_locale(self, check):
        assert check("options") == {
            "text": '"\\\n\x01é🐟',
            "numbers": [1234567, -(2**40), 0.1, 1.5e-7, 1e21],
            "flags": [True, False],
            "map": {"lr": [0.5, 2]},
            "twice": 2,
        }

    def test_a_table_gives_the_programs_model_answers_and_warnings(self, check, program):
        write("shops.csv", SHOP_COLUMNS, [*shops(range(40)), ["tiny", 0, "", "thé", 3]])
        unseen = [["007", 0, 1.5, "thé", 9], ["007", 1, "", "new", 8], ["007", 2, 2, "", 7]]
        write("unseen.csv", SHOP_COLUMNS, [*unseen, ["北🐟", 0, 1, "milk", 6]])
        told = check("tables")

        features = '"{}",kind'.format(SIZE.replace('"', '""'))
        options = "--target units --by 店 --net 6,4 --lr 0.0125 --set beta1=0.75 --epochs 5 --json"
        printed = program(
            "train", "shops.csv", "--features", features, *options.split(), "-o", "m.shoal"
        )
        trained = json.loads(printed.stdout)
        assert json.loads(told["train"])["ids"] == trained["ids"]
        assert list(map(with_flags, told["train warnings"])) == trained["warnings"] != []

        def as_table(*words):
            printed = program(*words)
            text = printed.stdout.replace("unseen.csv", "the table")
            printed.stdout = re.sub(r"at line (\d+)", lambda at: f"at row {int(at[1]) - 2}", text)
            return printed

        assert_prediction(told, "predict", as_table("predict", "m.shoal", "unseen.csv", "--json"))
        scores = json.loads(as_table("eval", "m.shoal", "unseen.csv", "--json").stdout)
        assert json.loads(told["eval"]) == scores
        assert told["eval warnings"] == scores["warnings"] != []
        assert told["eval text"] == program("eval", "m.shoal", "unseen.csv").stdout
        assert told["info"] == program("info", "modèle🐟.shoal", "--json").stdout

        assert told["step names"] == [[SIZE, "kind"], ["prediction"]]
        assert_close(np.ravel(told["steps"]), json.loads(told["predict"])["prediction"][:3])
        assert any("'new'" in warning for warning in told["step warnings"])

    def test_forecasts_are_the_programs(self, check, program):
        past, future = list(shops(range(40))), [row[:3] for row in shops(range(40, 43))]
        write("shops.csv", SHOP_COLUMNS, past)
        write("future.csv", SHOP_COLUMNS[:3], future)
        write("both.csv", SHOP_COLUMNS, past + [[*row, "", ""] for row in future])
        known = '"{}"'.format(SIZE.replace('"', '""'))
        options = "--target units --by 店 --time week --horizon 3 --ignore kind --epochs 5"
        program("train", "shops.csv", "--known", known, *options.split(), "-o", "forecaster.shoal")
        told = check("forecasts")
        words = "forecast forecaster.shoal shops.csv --future future.csv --quantiles 0.1,0.9 --json"
        assert_prediction(told, "forecast", program(*words.split()))
        assert_close(told["values"], np.c_[json.loads(told["forecast"])["prediction"]])
        words = "explain forecaster.shoal shops.csv --future future.csv --json"
        assert_prediction(told, "explain", program(*words.split()))

    def test_backtests_are_the_programs(self, check, program):
        write("shops.csv", SHOP_COLUMNS, shops(range(40)))
        told = check("backtests")
        options = (
            "--target units --by 店 --time week --horizon 3 --features units --epochs 2 --folds 2"
        )
        printed = program("backtest", "shops.csv", *options.split(), "--json", "-o", "all.csv")
        assert json.loads(told["report"])["scores"] == json.loads(printed.stdout)["scores"]
        rows = csv.DictReader(Path("all.csv").read_text().splitlines())
        assert_close(told["predictions"], [float(row["prediction"]) for row in rows])

    def test_a_search_lowers_a_loss_and_remembers_episodes(self, check, program):
        told = check("searches")
        errors = numbers(program("predict", "best.shoal", "x.csv").stdout)
        errors -= numbers(Path("y.csv").read_text())
        assert np.linalg.norm(errors, axis=1).mean() == pytest.approx(told["loss"], rel=1e-4)
        assert told["loss"] < 0.25
        # One episode began again and the other went on, as the two steps of a series do.
        assert_close(told["steps"], told["series"])
        assert_close(told["first"], np.array(told["series"])[:, [0, 0]])
        assert not np.allclose(told["first"], told["series"])

    def test_arrays_train_as_an_egb_file_does(self, check, program):
        told = check("arrays")
        program("train", "data.egb", "--epochs", 5, "-o", "new.shoal")
        expected = numbers(program("predict", "new.shoal", "x.csv").stdout)
        assert_close(told["new"], expected)
        assert_close(told["npy"], expected)
        scores = program("eval", "new.shoal", "data.egb", "--json").stdout
        assert rounded(told["eval"]) == rounded(scores)
        program("train", "data.egb", "--init", "net.eg", "--epochs", 5, "-o", "expected.eg")
        assert Path("further.eg").read_text() == Path("expected.eg").read_text()

    def test_answers_are_encogs_own(self, check):
        fixtures = Path(os.environ.get("SHOAL_TEST_DATA", "")) / "encog/fixtures"
        if not fixtures.is_dir():
            pytest.skip("SHOAL_TEST_DATA names no folder that holds encog/fixtures")
        names = "deep large softmax_output elman_state jordan dotnet_large_crlf c_trained_xor"
        networks = [str(fixtures / name) for name in names.split()]
        Path("networks.txt").write_text("\n".join(networks))
        told = check("encog")
        for network in networks:
            expected = numbers(Path(f"{network}.out.csv").read_text())
            assert_allclose(told[network], [expected, expected], atol=1e-5)

    def test_a_bad_file_is_an_exception_and_the_process_goes_on(self, check, program):
        write("bäd.csv", ["x", "y"], [*([i, i / 7] for i in range(50)), [1, 2, 3]])
        for bad, good in {"bad.egb": "data.egb", "bad.npy": "x.npy", "bad.eg": "net.eg"}.items():
            whole = Path(good).read_bytes()
            Path(bad).write_bytes(whole[: len(whole) // 2 + 1])
        told = check("refusals")
        for key, words in {
            "csv": "train bäd.csv --target y -o m.shoal",
            "egb": "train bad.egb --init net.eg -o m.shoal",
            "npy": "predict net.eg bad.npy",
            "eg": "info bad.eg",
            "absent": "eval net.eg absent.csv",
        }.items():
            status, message = told[key]
            assert (
                f"error: {with_flags(message)}\n" in program(*words.split(), status=status).stderr
            )
        assert told["usage"][0] == told["unused"][0] == told["spelled"][0] == 2
        assert told["usage"][1].startswith('"threads": expected a whole number')
        assert told["unused"][1].startswith('predict takes no "max-time", which is for train')
        assert told["spelled"][1].startswith(
            f'{self.setter}("optimizer", "rprop") takes no "batch"'
        )
        assert_close(told["after"], numbers(program("predict", "net.eg", "x.csv").stdout))

    def test_a_job_that_is_stopped_keeps_its_best(self, check):
        trickle = "while yes 0.5,1.5 | head -n 8000; do sleep 0.02; done"
        with subprocess.Popen(trickle, shell=True, stdout=subprocess.PIPE) as endless:
            told = check("stopping", stdin=endless.stdout)
        assert json.loads(told["monitor"])["interrupted"]
        training, share, seconds, rows, nets_done, nets, epoch, loss, warnings = told["progress"]
        assert (training, nets_done, nets, warnings) == (True, 0, 1, [])
        assert 0 < share < seconds
        assert rows >= 40
        assert epoch >= 2
        assert 1e-9 < loss < 100
        assert [score["target"] for score in json.loads(told["cancelled"])["scores"]] == [
            "y0",
            "y1",
        ]
        assert told["reading"] == [5, "interrupted while reading /dev/stdin"]

    def test_closing_is_safe_at_any_time(self, check, program):
        told = check("closing")
        write("row.csv", ["x0", "x1"], [[0.5, -0.25]])
        assert_close([told["outlived"]], numbers(program("predict", "net.eg", "row.csv").stdout))
        program("info", "further.eg")

    def test_a_model_that_is_never_closed_is_freed(self, check, program):
        program("train", "data.egb", "--net", "700,700", "--epochs", 1, "-o", "large.shoal")
        resident = check("forgetting")["resident"]
        leak_of_all = len(resident) * Path("large.shoal").stat().st_size / 1024
        assert resident[-1] - resident[0] < leak_of_all / 2

    def test_a_service_stays_flat(self, check, program):
        program("train", "data.egb", "--net", "8", "--epochs", 5, "-o", "model.shoal")
        Path("calls.txt").write_text(str(self.calls))
        told = check("service")
        assert_close(told["answers"], numbers(program("predict", "model.shoal", "x.csv").stdout))
        (threads, kilobytes), (later_threads, later_kilobytes) = told["samples"]
        assert later_threads <= threads
        # The smallest block that a call could leak.
        assert (later_kilobytes - kilobytes) * 1024 < 32 * self.calls

    def test_the_example_trains_an_encog_network(self, launch, build, program):
        example = launch("TrainEncog")
        run(*example, "net.eg", "trained.eg", "data.egb", LD_LIBRARY_PATH=build)
        program("train", "data.egb", "--init", "net.eg", "--epochs", 200, "-o", "expected.eg")
        assert Path("trained.eg").read_text() == Path("expected.eg").read_text()

        program("encog", "create", "xor.eg", "basic", "2:B->TANH->6:B->LINEAR->1")
        run(*example, "xor.eg", "trained.eg", LD_LIBRARY_PATH=build)
        write("xor.csv", ["x0", "x1"], [[0, 0], [1, 0], [0, 1], [1, 1]])
        answers = numbers(program("predict", "trained.eg", "xor.csv").stdout)
        assert_allclose(answers.ravel(), [0, 1, 1, 0], atol=0.01)

    def test_a_wrong_shoal_library_is_named_and_no_other_is_taken(self, launch, build, tmp_path):
        wrong = tmp_path / "absent.so"
        command = (*launch("TrainEncog"), "net.eg", "trained.eg", "data.egb")
        done = run(*command, succeeds=False, SHOAL_LIBRARY=wrong, LD_LIBRARY_PATH=build)
        assert str(wrong) in done.stderr

    def test_the_project_has_the_librarys_version(self, root, program):
        version = re.search(r"<version>(.*)<", (root / self.project).read_text(), re.IGNORECASE)[1]
        assert version in program("--version").stdout.split()
