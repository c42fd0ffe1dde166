"""Parquet files as pyarrow, pandas and Polars write them, and those that shoal writes."""

import io
import os
import sys
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

OPTIONS = ["--by", "id", "--time", "t", "--target", "y", "--horizon", "2", "--epochs", "1"]


def parquet(columns, name="a.parquet", **options):
    pq.write_table(pa.table(columns), name, **options)
    return name


def sales(times):
    rows = pd.DataFrame({"id": np.repeat(["007", "2020-01-01"], len(times)), "t": [*times] * 2})
    return rows.assign(y=(np.arange(len(rows)) % 7 * 1.1).round(1))


def test_each_type_gives_what_csv_would(read):
    moments = [datetime(2023, 3, 26), datetime(2023, 3, 26, 1, 0, 0, 500000), None]
    zoned = pa.array(moments, pa.timestamp("ns", "UTC"))
    cases = {
        "float": ([0.1, float("nan"), None], ["0.1", "", ""]),
        "int8": (pa.array([-1, None, 2], pa.int8()), ["-1", "", "2"]),
        "long": ([2**62 + 1, None, 1], [str(2**62 + 1), "", "1"]),
        "decimal": ([Decimal("19.99"), Decimal("-0.07"), None], ["19.99", "-0.07", ""]),
        "bool": ([True, False, None], ["True", "False", ""]),
        "null": ([None] * 3, [""] * 3),
        "code": (["007", None, "12"], ["007", "", "12"]),
        "digits": (["1.50", "NA", "2"], ["1.5", "", "2"]),
        "category": (pa.array(["1.50", "2", None]).dictionary_encode(), ["1.50", "2", ""]),
        "date": ([date(1969, 12, 31), None, date(2024, 2, 29)], ["1969-12-31", "", "2024-02-29"]),
        "moment": (moments, ["2023-03-26", "2023-03-26 01:00:00.5", ""]),
        "utc": (zoned, ["2023-03-26 00:00:00Z", "2023-03-26 01:00:00.5Z", ""]),
        "local": (
            zoned.cast(pa.timestamp("ns", "Europe/Berlin")),
            ["2023-03-26 01:00:00+01:00", "2023-03-26 03:00:00.5+02:00", ""],
        ),
        "clock": ([time(18), None, time(0, 0, 10)], ["18:00:00", "", "00:00:10"]),
        "span": ([timedelta(seconds=1.5), None, timedelta(1)], ["1.5", "", "86400"]),
        "uuid": (pa.array([bytes(16)] * 3, pa.uuid()), [str(uuid.UUID(int=0))] * 3),
    }
    name = parquet({k: v[0] for k, v in cases.items()}, "named.csv", row_group_size=2)
    columns = zip(*(line.split(",") for line in read(name)), strict=True)
    assert {head: cells for head, *cells in columns} == {k: v[1] for k, v in cases.items()}


def test_each_compression_encoding_and_writer_in_one_folder(read):
    Path("parts").mkdir()
    rows = {"id": ["a"], "y": [1.5]}
    for codec in ("none", "snappy", "gzip", "zstd"):
        parquet(rows, f"parts/{codec}.parquet", compression=codec)
    deltas = {"use_dictionary": False, "column_encoding": {"id": "DELTA_BYTE_ARRAY"}}
    parquet(rows, "parts/000000_0", data_page_version="2.0", **deltas)
    pl.DataFrame(rows).write_parquet("parts/polars.parquet")
    pl.DataFrame(rows).clear().write_parquet("parts/empty.parquet")
    Path("parts/_SUCCESS").touch()
    assert read("parts") == ["id,y"] + ["a,1.5"] * 6


def test_an_index_of_pandas_is_read_as_from_its_csv(read):
    rows = pd.DataFrame({"y": [1.5, 2.5]})
    for index, lines in [
        (pd.RangeIndex(2), ["y", "1.5", "2.5"]),
        (pd.RangeIndex(5, 9, 2, name="t"), ["t,y", "5,1.5", "7,2.5"]),
        (pd.Index([9, 1]), ["column1,y", "9,1.5", "1,2.5"]),
        (pd.Index(["a", "b"], name="id"), ["id,y", "a,1.5", "b,2.5"]),
    ]:
        rows.set_axis(index).to_parquet("a.parquet")
        assert read("a.parquet") == lines


def test_a_partitioned_folder_keeps_its_columns(read):
    rows = pa.table({"y": [1, 2, 3], "shop": ["a/b c", None, "a/b c"], "year": [2020, 2020, 2021]})
    pq.write_to_dataset(rows, "data", partition_cols=["year", "shop"])
    assert read("data") == ["y,year,shop", "2,2020,", "1,2020,a/b c", "3,2021,a/b c"]


def test_only_the_columns_in_use_are_decoded(program):
    columns = {"x": range(30), "y": np.arange(30) / 4, "tags": [[1]] * 30, "note": ["abcdef"] * 30}
    name = parquet(columns, compression="none", write_page_checksum=True)
    Path(name).write_bytes(Path(name).read_bytes().replace(b"abcdef", b"abcdeg", 1))

    def train(*options, status=0):
        options += ("--target", "y", "--epochs", "1", "-o", "m.shoal")
        return program("train", name, *options, status=status).stderr

    assert "tags" not in train("--features", "x")
    assert "'tags' holds neither numbers nor text" in train("--ignore", "note")
    assert "save it, or its parts, as plain" in train("--features", "tags", status=1)
    assert "a.parquet is a Parquet file that is damaged" in train(status=1)


def test_a_bad_number_is_named_with_its_row_and_marks_are_missing(program, read):
    name = parquet({"x": [1.0, -999.0, float("inf")] + [2.0] * 20, "y": np.arange(23) / 4})
    error = program("train", name, "--target", "y", "-o", "m.shoal", status=1).stderr
    assert "a.parquet, row 3, column 'x': 'inf'" in error
    assert read(name, "--missing=-999,inf")[1:4] == ["1,0", ",0.25", ",0.5"]


def test_damage_and_encryption(refusal):
    whole = Path(parquet({"y": range(100)})).read_bytes()
    Path("cut.parquet").write_bytes(whole[:-10])
    assert "cut.parquet is a Parquet file that is damaged or cut off" in refusal("cut.parquet")
    # A file whose footer is encrypted has this mark at both ends.
    Path("locked.parquet").write_bytes(whole.replace(b"PAR1", b"PARE"))
    assert "locked.parquet is encrypted" in refusal("locked.parquet")


def test_a_bomb_is_refused_from_its_description(refusal):
    nulls = pa.table({"y": pa.nulls(1 << 22)})
    with pq.ParquetWriter("a.parquet", nulls.schema, compression="zstd") as writer:
        for _ in range(12):
            writer.write_table(nulls)
    assert "a.parquet unpacks to 288" in refusal("a.parquet")


def test_a_mix_of_formats_gives_the_forecast_of_one_csv_file(program):
    rows = sales(pd.date_range("2023-01-01", periods=60, freq="h"))
    rows.to_csv("all.csv", index=False)
    rows[:30].to_parquet("a.parquet", compression="zstd")
    rows[30:70].to_excel("b.xlsx", index=False)
    rows[70:].iloc[:, ::-1].to_csv("c.zip", index=False, sep=";", decimal=",")
    forecasts = []
    for files in (["all.csv"], ["a.parquet", "b.xlsx", "c.zip"]):
        program("train", *files, *OPTIONS, "-o", "m.shoal")
        printed = program("forecast", "m.shoal", *files).stdout
        forecasts.append(
            pd.read_csv(io.StringIO(printed), parse_dates=["t"], date_format="ISO8601")
        )
    pd.testing.assert_frame_equal(*forecasts)


@pytest.mark.parametrize(
    ("times", "held"),
    [
        (pd.date_range("2023-01-01", periods=40).date, "date32[day]"),
        (pd.date_range("2023-01-01", periods=47, freq="h"), "timestamp[us]"),
        (
            pd.date_range("2023-01-01", periods=40, freq="h", tz="+05:30"),
            "timestamp[us, tz=+05:30]",
        ),
        (range(40), "int64"),
        (pd.period_range("2020-01", periods=40, freq="M"), "large_string"),
    ],
)
def test_a_forecast_has_typed_times_text_ids_and_the_numbers_of_csv(program, times, held):
    sales(times).to_csv("a.csv", index=False)
    program("train", "a.csv", *OPTIONS, "-o", "m.shoal")
    printed = io.StringIO(program("forecast", "m.shoal", "a.csv").stdout)
    expected = pd.read_csv(printed, dtype=str)
    program("forecast", "m.shoal", "a.csv", "-o", "next.parquet")
    table = pq.read_table("next.parquet")
    assert list(map(str, table.schema.types)) == ["large_string", held, "double"]
    assert table["id"].to_pylist() == list(expected.id)
    assert table["t"].to_pylist() == pa.array(expected.t).cast(table["t"].type).to_pylist()
    assert table["prediction"].to_pylist() == list(map(float, expected.prediction))


def test_a_backtest_has_dates_for_its_cutoffs(program):
    sales(pd.date_range("2023-01-01", periods=60).date).to_csv("a.csv", index=False)
    program("backtest", "a.csv", *OPTIONS, "--json", "-o", "folds.zstd.parquet")
    file = pq.ParquetFile("folds.zstd.parquet")
    assert file.schema_arrow.field("cutoff").type == pa.date32()
    assert file.metadata.row_group(0).column(0).compression == "ZSTD"


def test_convert_keeps_every_digit_code_and_gap(program):
    Path("a.csv").write_text("id,t,n,x,mixed\n007,2023-01-31,1,0.30000000000000004,1\n8,,,,x\n")
    program("convert", "a.csv", "a.parquet")
    table = pl.read_parquet("a.parquet")
    assert table.dtypes == [pl.String, pl.Date, pl.Int64, pl.Float64, pl.String]
    first = ("007", date(2023, 1, 31), 1, 0.1 + 0.2, "1")
    assert table.rows() == [first, ("8", None, None, None, "x")]


def test_without_the_library_nothing_is_begun_or_replaced(program):
    Path("a.parquet").write_text("old")
    absent = os.environ | {"SHOAL_PYTHON": "false"}
    done = program("backtest", "absent.csv", *OPTIONS, "-o", "a.parquet", env=absent, status=1)
    assert "a.parquet needs Python 3.10 or later with the packages pyarrow" in done.stderr
    assert Path("a.parquet").read_text() == "old"


def test_another_python_serves_and_imports_nothing_from_the_working_folder(program, read):
    Path("json.py").write_text("raise SystemExit")
    named = os.environ | {"SHOAL_PYTHON": sys.executable}  # It has NumPy and pandas too.
    program("convert", parquet({"id": ["a"], "y": [1]}), "b.parquet", env=named)
    assert read("b.parquet", env=named) == ["id,y", "a,1"]


@pytest.mark.filterwarnings("ignore:.*(BDay|PeriodDtype):FutureWarning")
def test_a_period_is_the_time_at_which_it_starts(read):
    names = ["Y", "Y-JUN", "Q", "Q-JAN", "M", "2M", "W", "W-WED", "B", "D", "h", "15min", "s", "ms"]
    moments = pd.DatetimeIndex(["2023-01-04 05:15:07.250", "1969-03-31", None])
    periods = pd.DataFrame({name: moments.to_period(name) for name in names})
    periods.assign(row=[1, 2, 3]).to_parquet("periods.parquet")
    header, *rows = (line.split(",") for line in read("periods.parquet"))
    for name, *cells in list(zip(header, *rows, strict=True))[:-1]:
        assert [pd.Timestamp(cell) for cell in cells] == list(periods[name].dt.start_time), name


def test_an_unknown_extension_type_of_numbers_is_left_out(read):
    money = pa.field("money", pa.int64(), metadata={"ARROW:extension:name": "my.cents"})
    pq.write_table(pa.table({"x": [1]}).append_column(money, [[250]]), "rows.parquet")
    assert read("rows.parquet") == ["x", "1"]
