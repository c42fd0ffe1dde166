"""The files themselves: their names, their text, their sizes and how they compile."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from exported import CC, STRICT, Graph, plain_table, series_table

HOSTILE = [
    '*/ #error "out" /*',
    "back\\",
    "two\nlines",
    "tri??/",
    "naïve 数 \u202e",
    "a-b",
    "a_b",
    "@_net $_NUMBERS {0} %s",
    "numbers",
    "long" * 1500,
]
COMPILERS = [name for name in (CC, "clang", "aarch64-linux-gnu-gcc") if shutil.which(name)]
EVERY_PART = (
    "--time t --horizon 0 --lags 6 --target kind --features x0,x1,x2,colour,day --transform "
    "x0=diff --transform x1=log --ensemble 2 --net conv:4:2:softplus,maxpool:2,layernorm,bilstm:5"
)


def rich_table():
    table = series_table()
    return table.assign(
        x1=table.x1 + 20,
        x2=table.x2.mask(table.t % 9 == 0),
        kind=np.where(table.y > 0, "up", "down"),
        colour=["red", "green", "blue"] * 40,
        week=[f"w{t % 15}" for t in table.t],
        day=np.datetime64("2020-01-01") + table.t.to_numpy() * 7 % 50,
    )


def run(folder, *command):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("net", ["--net 32 --lr 0.02", ""])
def test_names_stay_text(trial, net):
    table = plain_table(len(HOSTILE), 200)
    table.columns = [*HOSTILE, "y"]
    table["level */"] = HOSTILE * 20
    table["class */"] = HOSTILE[3:] * 28 + HOSTILE[:4]
    table["id"] = HOSTILE[0]
    trial.train(table, f"--by id --ignore y --epochs 30 {net}", "--target", "class */")
    trial.compare(table, more=("--id", HOSTILE[0]))
    graph = Graph(trial.folder / "model.onnx")
    assert graph.metadata["id"] == HOSTILE[0]
    assert graph.lists["numbers"] == HOSTILE
    assert len(set(graph.run(table)[1].flat)) > 3
    assert (trial.folder / "model.h").read_bytes().isascii()
    run(trial.folder, CC, *STRICT, "-xc++", "-std=c++11", "-fsyntax-only", "driver.c")


def test_a_fleets_headers_go_into_one_program(trial):
    ids = ["a-b", "a_b", "A_b", "../up", "é"]
    table = plain_table(rows=200).assign(shop=ids * 40)
    table.loc[199, "shop"] = "too few"
    trial.train(table, "--by shop --target y --net 3")
    done = trial.run("convert", trial.model, "9 nets.h", "--json")
    assert "no file, for 'too few'" in done.stderr
    files = json.loads(done.stdout)["files"]
    assert sorted(files) == sorted(path.name for path in trial.folder.glob("*.h"))

    texts = [(trial.folder / name).read_text() for name in files]
    prefixes = [re.search(r"int (\w+)_predict", text)[1] for text in texts]
    includes = "".join(f'#include "{name}"\n' for name in files) * 2
    calls = "".join(f"  {prefix}_predict(x, 0, y++);\n" for prefix in prefixes)
    function = "void {}(double *y) {{\n  const double x[] = {{9, 10, 11}};\n{}}}\n"
    (trial.folder / "one.c").write_text(includes + function.format("one", calls))
    (trial.folder / "two.c").write_text(
        f"{includes}#include <stdio.h>\nvoid one(double *y);\n{function.format('two', calls)}"
        "int main(void) {\n  double y[10];\n  one(y);\n  two(y + 5);\n"
        '  for (int i = 0; i < 10; ++i) printf("%.9g\\n", y[i]);\n}\n'
    )
    run(trial.folder, CC, *STRICT, "-std=c99", "one.c", "two.c", "-o", "both")
    rows = table[:5].assign(x0=9, x1=10, x2=11, shop=sorted(ids))
    expected = trial.columns("predict", rows).prediction.tolist()
    assert len(set(expected)) == 5
    found = list(map(float, run(trial.folder, "./both").split()))
    assert found == pytest.approx(expected * 2, abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        "--target y --features x0,x1 --net none",
        "--target kind --features x0,colour --net 200,100:gelu",
        "--sequence take --target z --features x0,x1 --net conv:4:3,gru:9,mingru:4,rnn:3,latch:2",
        "--target y --features x0 --net " + ",".join(["2:softplus,layernorm,4:linear"] * 12),
        EVERY_PART,
        "--target y --features x0,x1,x2,colour,day,week",
        "--target kind --features x0,colour,week --effort high",
    ],
)
def test_a_header_keeps_to_its_stated_sizes(trial, options):
    trial.train(rich_table(), f"{options} --epochs 1")
    claims = json.loads(trial.run("convert", trial.model, "m.h", "--json").stdout)
    summary = trial.run("convert", trial.model, "m.h").stdout
    text = (trial.folder / "m.h").read_text()
    for key in ("state_bytes", "stack_bytes", "ram_bytes", "data_bytes", "flash_bytes"):
        assert f"#define M_{key.upper()} {claims[key]}\n" in text
    for key in ("ram_bytes", "flash_bytes"):
        assert f"at most {claims[key]} bytes" in summary
        assert f"at most {claims[key]} bytes" in text
    assert claims["ram_bytes"] == claims["state_bytes"] + claims["stack_bytes"]

    # Taking their addresses keeps each function whole.
    public = set(re.findall(r"inline .*\b(m_(?:predict|step|reset|label))\(", text))
    source = '#include "m.h"\ntypedef void (*any)(void);\n'
    source += "".join(f"any get_{name}(void) {{ return (any){name}; }}\n" for name in public)
    if claims["state_bytes"]:
        source += "typedef char exact[sizeof(m_state) == M_STATE_BYTES ? 1 : -1];\n"
    tables = re.findall(r"^static const .* (\w+)\[", text, re.MULTILINE)
    source += f"typedef char data[sizeof {' + sizeof '.join(tables)} == M_DATA_BYTES ? 1 : -1];\n"
    (trial.folder / "m.c").write_text(source)
    for compiler in COMPILERS:
        flags = [*STRICT, "-Os", "-ffreestanding", "-fno-stack-protector", "-fstack-usage", "-c"]
        run(trial.folder, compiler, *flags, "-std=c99", "m.c")
        assert run(trial.folder, "nm", "--undefined-only", "m.o") == ""
        flash, *in_ram = map(int, run(trial.folder, "size", "m.o").split()[6:9])
        frames = [line.split("\t") for line in (trial.folder / "m.su").read_text().splitlines()]
        # No chain of calls is deeper than five, and the last may use x86-64's red zone.
        stack = sum(sorted(int(size) for _, size, _ in frames)[-5:]) + 128
        print(compiler, claims["flash_bytes"] - claims["data_bytes"], flash - claims["data_bytes"])
        print(compiler, claims["stack_bytes"], stack)
        assert in_ram == [0, 0]
        assert claims["flash_bytes"] - flash < 8192
        assert claims["data_bytes"] < flash <= claims["flash_bytes"]
        assert claims["stack_bytes"] - 1024 < stack <= claims["stack_bytes"]
        run(trial.folder, compiler, *STRICT, "-xc++", "-fsyntax-only", "m.c")


def test_a_header_refuses_flags_that_lose_nan(trial):
    trial.train(plain_table(), "--target y --epochs 1 --net 3")
    trial.header()
    command = [CC, "-ffast-math", "-fsyntax-only", trial.folder / "driver.c"]
    assert (
        "NaN marks" in subprocess.run(command, capture_output=True, text=True, check=False).stderr
    )


@pytest.mark.parametrize("name", ["model.onnx", "model.H"])
def test_train_points_to_convert(trial, name):
    message = trial.run("train", "absent.csv", "--target", "y", "-o", name, status=2).stderr
    assert f"shoal convert model.shoal {name}" in message
    assert list(trial.folder.iterdir()) == []


def test_a_fleet_is_written_whole_or_not_at_all(trial):
    trial.train(
        plain_table().assign(shop=["a", "b"] * 60), "--by shop --target y --epochs 1 --net 3"
    )
    (trial.folder / "model.b.onnx").mkdir()
    assert "model.b.onnx" in trial.refusal("model.onnx")
    assert "no id 'c'" in trial.refusal("model.onnx", "--id", "c")
