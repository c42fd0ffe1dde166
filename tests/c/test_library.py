"""The built library, as a C compiler, the linker and another Arrow library see it."""

import ctypes
import json
import re
import subprocess

import pyarrow as pa


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_it_exports_the_public_headers_and_nothing_else(root, build):
    lines = output("nm", "-DC", "--defined-only", build / "libshoal.so").splitlines()
    symbols = [line.split(maxsplit=2)[2] for line in lines]
    in_c = {symbol for symbol in symbols if symbol.startswith("shoal_")}
    declared = re.findall(r"\b(shoal_\w+)\(", (root / "include/shoal/shoal.h").read_text())
    assert in_c == set(declared)

    headers = "".join(path.read_text() for path in (root / "include/shoal").rglob("*.h"))
    public = set(re.findall(r"\w+", re.sub(r"//.*", "", headers)))
    for symbol in set(symbols) - in_c:
        # The name that comes last before any arguments.
        name = re.sub(r"\[abi:\w+\]|<.*>", "", symbol.split("(")[0]).split()[-1]
        assert name.startswith("shoal::"), symbol
        assert set(re.findall(r"\w+", name)) <= public, symbol


def test_a_row_is_predicted_from_c99_with_no_allocation(root, build, tmp_path):
    flags = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{root}/include")
    library = (f"-L{build}", f"-Wl,-rpath,{build}", "-lshoal")
    output("cc", *flags, root / "bench/latency.c", *library, "-o", tmp_path / "latency")
    counts = json.loads(output(tmp_path / "latency", "10"))
    assert counts["allocations_before"] > 0
    assert counts["allocations"] == 0


def test_pyarrow_reads_a_table(build):
    library = ctypes.CDLL(str(build / "libshoal.so"))
    expected = pa.table(
        {"é": pa.array(["a", None, "bc"] * 3, pa.large_string()), "n": [None, 1.5, 2] * 3}
    )
    stream, table = (ctypes.c_void_p * 5)(), ctypes.c_void_p()
    expected.to_reader()._export_to_c(ctypes.addressof(stream))
    assert library.shoal_table_from_arrow(stream, ctypes.byref(table)) == 0
    assert library.shoal_table_to_arrow(table, stream) == 0
    library.shoal_table_free(table)
    found = pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()
    found.validate(full=True)
    assert found.equals(expected)
