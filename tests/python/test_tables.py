"""Rows from memory are read as the same rows in a CSV file would be."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet
import pytest

import shoal
from shoal._inputs import Input
from shoal._results import result_for


def cells(data):
    """What the library holds of `data`."""
    table = result_for(Input(data).handle, Input({}))
    return {name: [None if c != c else c for c in table[name].tolist()] for name in table}


def reader_of(table):
    """A stream that only Arrow's C interface can read, of batches with offsets."""
    return pa.RecordBatchReader.from_batches(table.schema, table.to_batches(max_chunksize=2))


NOON = datetime.datetime(1969, 12, 31, 12, 0, 1, 500000)
LONG = "more than twelve bytes: é"
ARROW_CASES = [
    *((kind, [1, 100], [1, 100]) for kind in ("int8", "uint8", "int16", "uint16", "uint32")),
    *((kind, [-5, 2**31 - 1], [-5, 2**31 - 1]) for kind in ("int32", "int64")),
    ("uint64", [3, 2**63], [3, 2**63]),
    *((kind, [-1.5, 1024], [-1.5, 1024]) for kind in ("float16", "float32", "float64")),
    ("bool", [True, False], [1, 0]),
    ("null", [None, None], [None, None]),
    *((kind, ["007", LONG], ["007", LONG]) for kind in ("string", "large_string", "string_view")),
    *(
        (kind, [decimal.Decimal("-1.25"), decimal.Decimal("1234567.5")], [-1.25, 1234567.5])
        for kind in (pa.decimal32(9, 2), pa.decimal64(12, 2), pa.decimal128(20, 2))
    ),
    (pa.decimal256(50, 2), [decimal.Decimal("-0.25"), decimal.Decimal(2**80)], [-0.25, 2**80]),
    *((kind, [NOON.date()] * 2, ["1969-12-31"] * 2) for kind in ("date32", "date64")),
    *(
        (pa.timestamp(unit), [NOON, NOON.min.replace(2024)], [str(NOON)[:21], "2024-01-01"])
        for unit in ("ms", "us", "ns")
    ),
    (
        pa.timestamp("s", "UTC"),
        [0, 86399],
        ["1970-01-01 00:00:00+00:00", "1970-01-01 23:59:59+00:00"],
    ),
    (  # The hour that comes twice.
        pa.timestamp("ms", "Europe/Berlin"),
        [1_729_989_000_000, 1_729_992_600_000],
        ["2024-10-27 02:30:00+02:00", "2024-10-27 02:30:00+01:00"],
    ),
    (  # Before 1970, and after the last change that tzdata lists.
        pa.timestamp("us", "America/St_Johns"),
        [-1, 2_540_289_600_000_000],
        ["1969-12-31 20:29:59.999999-03:30", "2050-07-01 09:30:00-02:30"],
    ),
    (
        pa.timestamp("s", "-03:30"),
        [0, 86400],
        ["1969-12-31 20:30:00-03:30", "1970-01-01 20:30:00-03:30"],
    ),
    *((kind, [NOON.time()] * 2, ["12:00:01.5"] * 2) for kind in ("time32[ms]", "time64[ns]")),
    (pa.duration("ms"), [1500, -250], [1.5, -0.25]),
    (pa.dictionary(pa.int8(), pa.string()), ["b", "a"], ["b", "a"]),
    (pa.dictionary(pa.uint32(), pa.int64()), [5, 2**60 + 1], ["5", str(2**60 + 1)]),
]


@pytest.mark.parametrize(("kind", "values", "expected"), ARROW_CASES, ids=str)
def test_each_of_arrows_types_is_read(kind, values, expected):
    pattern = [0, 1, None, 1, 0, None, None, 0, 1, 1, None]
    column = pa.array([None if i is None else values[i] for i in pattern], kind)
    table = pa.table({"c": column}).slice(1)
    assert cells(reader_of(table))["c"] == [None if i is None else expected[i] for i in pattern[1:]]


def in_runs(values, ends, kind="int32"):
    """The children of the result have offsets of their own."""
    ends = pa.array([0, *ends], kind).slice(1)
    return pa.RunEndEncodedArray.from_arrays(ends, pa.concat_arrays([values[:1], values]).slice(1))


@pytest.mark.parametrize(("kind", "values", "expected"), ARROW_CASES, ids=str)
def test_each_of_arrows_types_is_read_in_runs(kind, values, expected):
    column = pa.array([values[0], None, values[1], values[0]], kind)
    plain = [expected[0]] * 3 + [None] * 2 + [expected[1]] + [expected[0]] * 4
    for ends in ("int16", "int32", "int64"):
        table = pa.table({"c": in_runs(column, [3, 5, 6, 10], ends)})
        assert cells(table)["c"] == plain
        assert cells(reader_of(table.slice(1, 7)))["c"] == plain[1:8]


def test_a_dictionary_may_hold_runs():
    values = in_runs(pa.array(["a", None, "b"]), [2, 3, 5]).slice(1)
    column = pa.DictionaryArray.from_arrays(pa.array([1, 3, None, 0, 1, 2], "int8"), values)
    assert cells(reader_of(pa.table({"c": column}).slice(1)))["c"] == ["b", None, "a", None, "b"]


def wide(ids, kind):
    if isinstance(kind, pa.DataType):
        return pa.array([None if one is None else decimal.Decimal(one) for one in ids], kind)
    return pl.Series([None if one is None else str(one) for one in ids]).cast(kind)


@pytest.mark.parametrize(
    ("kind", "ids"),
    [
        (pl.Int128, [-(2**127), -(2**64), -1, 2**64, 2**127 - 2, 2**127 - 1]),
        (pl.UInt128, [0, 2**40 + 1, 2**127, 2**128 - 2, 2**128 - 1]),
        (pl.Decimal(38, 0), [7, 10**37, 10**37 + 1]),
        (pa.decimal128(38, 2), [-(10**30) - 1, 5, 2**53, 2**53 + 1]),
        (pa.decimal256(76, 0), [-(10**75) - 1, 10**75, 10**75 + 1]),
    ],
    ids=str,
)
def test_wide_ids_keep_every_digit(kind, ids):
    make = pa.table if isinstance(kind, pa.DataType) else pl.DataFrame
    assert cells(make({"c": wide([ids[0], None, *ids], kind)})[1:])["c"] == [None, *map(float, ids)]
    steps = np.arange(20 * len(ids)) // len(ids)
    data = make({"id": wide(ids * 20, kind), "t": steps, "y": steps % 4 + 0.5})
    model = shoal.train(data, by="id", time="t", target="y", epochs=1)
    assert {one["id"] for one in model.info()["ids"]} == set(map(str, ids))
    found = model.forecast(data)
    assert (found["id"].type if make is pa.table else found["id"].dtype) == kind
    assert sorted(decimal.Decimal(str(one)) for one in found["id"]) == ids


def test_ids_and_times_in_runs_are_forecast(weekly):
    plain = pa.table(weekly.sort_values("week").assign(store=lambda rows: rows.store.astype(str)))
    table = pa.table(
        {name: pyarrow.compute.run_end_encode(plain[name]) for name in plain.column_names}
    )
    options = {"target": "units", "time": "week", "by": "store", "epochs": 1}
    model = shoal.train(table, **options)
    assert model.forecast(table).equals(shoal.train(plain, **options).forecast(plain))
    assert model.predict(table).to_pydict() == model.predict(plain).to_pydict()
    found, expected = (
        model.forecast(t.to_pandas(types_mapper=pd.ArrowDtype)) for t in (table, plain)
    )
    assert found.equals(expected)


@pytest.mark.parametrize("zone", ["Mars/Olympus", "/usr/share/zoneinfo/CET", "../zoneinfo/CET"])
def test_a_zone_that_the_system_lacks_is_refused(zone):
    with pytest.raises(shoal.Error, match=r"column 'when' has times in the zone .* tzdata"):
        cells(reader_of(pa.table({"when": pa.array([0], pa.timestamp("s", zone))})))


def test_an_empty_list_of_marks_leaves_none(shops):
    model = shoal.train(
        shops, target="shop", features="units", missing=[], task="classification", epochs=1
    )
    assert model.stream().outputs == ["p_007", "p_NA"]


def test_what_arrow_cannot_give_is_named():
    table = pa.table(
        {
            "x": np.arange(20.0) % 7,
            "y": np.arange(20.0),
            "tags": [["a"]] * 20,
        }
    )
    with pytest.warns(shoal.ShoalWarning) as seen:
        shoal.train(reader_of(table), target="y", epochs=1)
    told = " ".join(str(warning.message) for warning in seen)
    assert "'tags' is left out" in told

    def batches():
        yield table.to_batches()[0]
        raise OSError("the disk is gone")

    with pytest.raises(shoal.Error, match="the disk is gone"):
        shoal.train(pa.RecordBatchReader.from_batches(table.schema, batches()), target="y")


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.array([1, None], "Int64"), [1, None]),
        (pd.array([1, 2], "UInt8"), [1, 2]),
        (pd.array([True, None], "boolean"), [1, None]),
        (pd.array([0.5, None], "Float32"), [0.5, None]),
        (pd.array([0.5, None], "float64[pyarrow]"), [0.5, None]),
        (pd.array(["a", None], "string"), ["a", None]),
        (pd.array([NOON, None], "timestamp[ms][pyarrow]"), ["1969-12-31 12:00:01.5", None]),
        (pd.array([NOON.date(), None], "date32[pyarrow]"), ["1969-12-31", None]),
        (pd.Categorical([3, None]), ["3", None]),
        (pd.PeriodIndex(["2024Q2", None], freq="Q"), ["2024-04-01", None]),
        (pd.to_timedelta(["1min", None]), [60, None]),
        (pd.DatetimeIndex(["2024-07-01", None], tz="CET"), ["2024-07-01 00:00:00+02:00", None]),
        (np.array([decimal.Decimal("1.5"), None]), [1.5, None]),
        (np.array([NOON.date(), np.nan]), ["1969-12-31", None]),
        (np.array([7, "x"], object), ["7", "x"]),
    ],
    ids=lambda value: str(getattr(value, "dtype", "")),
)
def test_each_of_pandas_types_is_read(column, expected):
    assert cells(pd.DataFrame({"c": column}))["c"] == expected


def test_lists_and_masks_keep_their_missing_values():
    data = {
        "text": ["a", None, np.nan],
        "numbers": [1, None, 2.5],
        "masked": np.ma.array([1, 2, 3], mask=[0, 1, 0]),
    }
    assert cells(data) == {
        "text": ["a", None, None],
        "numbers": [1, None, 2.5],
        "masked": [1, None, 3],
    }
    assert cells([[1, "a"], [2, "b"]]) == {"x0": [1, 2], "x1": ["a", "b"]}
    assert cells(np.array([(1, "a")], [("n", int), ("t", "U1")])) == {"n": [1], "t": ["a"]}


def parquet(frame, folder):
    pyarrow.parquet.write_table(pa.table(frame), folder / "rows.parquet")
    return folder / "rows.parquet"


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame, _: frame,
        lambda frame, _: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame, _: frame.astype({"shop": "category", "shelf": "category"}),
        lambda frame, _: frame.set_index("shop"),
        lambda frame, _: {name: frame[name].to_numpy() for name in frame},
        lambda frame, _: pl.from_pandas(frame),
        lambda frame, _: pl.from_pandas(frame).cast({"shelf": pl.Categorical}).lazy(),
        lambda frame, _: reader_of(pa.table(frame)),
        parquet,
    ],
)
def test_every_kind_of_table_trains_the_programs_own_file(convert, shops, program, tmp_path):
    shops.to_csv(tmp_path / "shops.csv", index=False)
    words = ("--by", "shop", "--target", "units", "--epochs", "3", "--decimal", ".")
    program("train", "shops.csv", *words, "-o", "m.shoal", cwd=tmp_path)
    expected = shoal.load(tmp_path / "m.shoal").predict(tmp_path / "shops.csv")["prediction"]
    model = shoal.train(convert(shops, tmp_path), by="shop", target="units", epochs=3)
    result = model.predict(convert(shops, tmp_path))
    np.testing.assert_array_equal(np.asarray(result["prediction"]), expected)
    assert np.asarray(result["shop"]).tolist() == shops.shop.tolist()


@pytest.mark.filterwarnings("ignore:.*left out for a missing target")
@pytest.mark.parametrize("kind", ["f8", "f4", "f2", "u1", "i4", "i8", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_an_array_trains_as_its_file_does(kind, order, tmp_path):
    array = np.random.default_rng(0).integers(0, 99, (50, 4)).astype(kind, order=order)
    np.save(tmp_path / "rows.npy", array)
    for data, name in ((array, "a.shoal"), (tmp_path / "rows.npy", "b.shoal")):
        shoal.train(data, target="x3", epochs=2, missing=[5]).save(tmp_path / name)
    assert (tmp_path / "a.shoal").read_bytes() == (tmp_path / "b.shoal").read_bytes()


@pytest.mark.parametrize("mark", [-999.9, 1e20])
def test_a_mark_among_numbers_is_missing(shops, mark):
    marked = shops.fillna({"price": mark})
    options = {"target": "units", "features": "price", "epochs": 2}
    expected = shoal.train(shops, **options).predict(shops).prediction
    for frame in (marked, marked.astype({"price": "float32"})):
        model = shoal.train(frame, missing=mark, **options)
        np.testing.assert_allclose(model.predict(frame).prediction, expected, atol=1e-4)
        streamed = [model.stream().step([price])[0] for price in frame.price.to_numpy()]
        np.testing.assert_allclose(streamed, expected, atol=1e-4)


@pytest.mark.parametrize(("kind", "mark"), [("f4", -999.9), ("f4", 1e20), ("f8", 1e308)])
def test_a_mark_in_an_array_is_missing(kind, mark):
    array = np.random.default_rng(0).normal(size=(50, 3)).astype(kind)
    array[::7, 0] = np.nan
    marked = np.nan_to_num(array, nan=mark)
    expected = shoal.train(array, target="x2", epochs=2).predict(array)["prediction"]
    found = shoal.train(marked, target="x2", epochs=2, missing=mark).predict(marked)["prediction"]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("convert", [dict, pd.DataFrame, pl.DataFrame])
def test_long_ids_stay_apart(convert):
    ids = np.repeat([5, 2**40, 2**40 + 1, 2**62, 2**62 + 1], 20)
    data = convert({"id": ids, "x": np.arange(100.0) % 7, "y": ids % 2})
    model = shoal.train(data, by="id", target="y", task="regression", epochs=1)
    assert {int(one["id"]) for one in model.info()["ids"]} == set(ids)
    assert list(model.predict(data)["id"]) == list(ids)


def test_numbers_that_came_as_text_are_not_dropped_in_silence(shops):
    with pytest.warns(shoal.ShoalWarning, match="'price' holds numbers as text"):
        shoal.train(shops.astype({"price": str}), target="units", epochs=1)


def test_a_name_may_hold_a_comma_and_a_result_keeps_the_index(shops):
    frame = shops.rename(columns={"units": 'Units, "net"'}).set_axis(shops.index[::-1])
    result = shoal.train(frame, target='Units, "net"', epochs=1).predict(frame)
    assert result.index.equals(frame.index)


def test_a_column_of_no_use_is_left_out(shops):
    with pytest.warns(shoal.ShoalWarning) as seen:
        shoal.train(shops.assign(a=1j, b=b"\xff", c=[[1]] * 300), target="units", epochs=1)
    assert [str(warning.message)[:22] for warning in seen] == [
        f"column '{name}' is left out" for name in "abc"
    ]


def test_a_list_of_paths_or_a_folder_is_one_table(shops, tmp_path):
    (tmp_path / "parts").mkdir()
    paths = [tmp_path / "parts/a.csv", str(tmp_path / "parts/b.csv"), tmp_path / "all.csv"]
    for path, rows in zip(paths, (shops[:100], shops[100:], shops), strict=True):
        rows.to_csv(path, index=False)
    options = {"target": "units", "epochs": 1}
    expected = shoal.train(paths[2], **options).predict(paths[2])
    for data in (paths[:2], tmp_path / "parts"):
        assert shoal.train(data, **options).predict(data) == expected
    with pytest.raises(shoal.UsageError, match="list of paths is empty"):
        shoal.train([], **options)


def test_the_unnamed_index_in_a_parquet_file_is_no_feature(shops, tmp_path):
    shops.sample(frac=1).to_parquet(tmp_path / "rows.parquet")
    model = shoal.train(tmp_path / "rows.parquet", target="units", epochs=1)
    assert model.stream().inputs == ["shop", "price", "shelf", "day"]


def test_a_parquet_file_gives_an_arrow_table_of_its_types(tmp_path):
    rows = pa.table({"id": [7] * 30, "t": pd.date_range("2023-01-01", periods=30), "y": range(30)})
    forecaster = shoal.Forecaster(by="id", time="t", target="y", epochs=1)
    ahead = forecaster.fit(parquet(rows, tmp_path)).forecast()
    assert ahead.select(["id", "t"]).to_pylist() == [{"id": 7, "t": pd.Timestamp("2023-01-31")}]


def test_periods_in_arrow_are_their_starts_and_other_extension_types_are_left_out():
    months = pd.PeriodIndex(["2023-01", None], freq="M")
    table = pa.table(pd.DataFrame({"t": months, "kind": pd.Categorical(months)}))
    money = pa.field("money", pa.int64(), metadata={"ARROW:extension:name": "my.cents"})
    read = cells(reader_of(table.append_column(money, [[1, 2]])))
    assert read == {"t": ["2023-01-01", None], "kind": ["2023-01-01", None]}


@pytest.mark.parametrize("convert", [pa.table, pl.from_pandas])
def test_a_forecast_continues_the_periods_of_an_arrow_frame(convert):
    rows = pd.DataFrame({"t": pd.period_range("2020-01", periods=36, freq="M"), "y": range(36)})
    ahead = shoal.Forecaster(time="t", target="y", epochs=1).fit(convert(rows)).forecast()
    assert np.asarray(ahead["t"]).tolist() == ["2023-01-01"]


def test_a_record_batch_serves_an_estimator_as_a_table_does():
    batch = pa.record_batch({"tags": [[1]] * 20, "g": ["a", "b"] * 10, "x": range(20)})
    with pytest.warns(UserWarning, match="'tags' is left out"):
        fitted = shoal.Regressor(epochs=1).fit(batch, np.arange(20.0))
    assert fitted.model_.stream().inputs == ["g", "x"]


def test_refusals_of_names_and_sheets(shops, tmp_path):
    model = shoal.train(shops, target="units", epochs=1, validate=0, patience=0)
    for name in ("m.parquet", "m.CSV", "m.json", "m.csv.gz"):
        with pytest.raises(shoal.UsageError, match="names another kind of file"):
            model.save(tmp_path / name)
        assert not (tmp_path / name).exists()
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("a --sheet", "b"):
            shops[:2].to_excel(book, sheet_name=name)
    with pytest.raises(shoal.Error, match="'a --sheet', 'b'; choose one with sheet="):
        shoal.train(tmp_path / "book.xlsx", target="units")


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas])
def test_booleans_serve_a_model_of_words_and_one_of_numbers(convert, tmp_path):
    frame = pd.DataFrame({"on": np.arange(99) % 3 == 0}).eval("y = on * 10.5")
    files = [tmp_path / f"{number}.csv" for number in range(3)]
    for file, spell in zip(files, (str.title, str.upper, str.lower), strict=True):
        frame.assign(on=frame.on.astype(str).map(spell)).to_csv(file, index=False)
    for data in (*files, frame.astype(float), convert(frame)):
        model = shoal.train(data, target="y", net="none")
        for rows in (*files, convert(frame), convert(frame.astype({"on": str}))):
            np.testing.assert_allclose(model.predict(rows)["prediction"], frame.y, atol=0.3)
        assert model.stream().step([True])[0] == pytest.approx(10.5, abs=0.3)
    fleet = shoal.train(convert(frame.assign(x=np.arange(99) % 7)), target="y", by="on", epochs=1)
    assert fleet.stream(id=True).inputs == ["x"]


def test_truths_are_ones_and_zeros_wherever_numbers_are_needed(program, tmp_path):
    (tmp_path / "rows.csv").write_text("on,y\ntrue,1\nFALSE,2\nNA,3\nTrue,4\n")
    program("convert", "rows.csv", "rows.npy", cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "rows.npy")[:, 0], [1, 0, np.nan, 1])

    rows = np.arange(60.0)[:, None] % 2
    answers = []
    for pair in ("0\n1\n", "false\ntrue\n"):
        (tmp_path / "labels.csv").write_text("y\n" + pair * 30)
        model = shoal.train(rows, labels=tmp_path / "labels.csv", task="regression", net="none")
        answers.append(model.predict(rows)["prediction"])
    np.testing.assert_array_equal(*answers)
    np.testing.assert_array_equal(np.round(answers[1]), rows[:, 0])

    for count in (1, 100_000):  # In the first block of the file, and in a later one.
        (tmp_path / "late.csv").write_text("x0\n" + "true\n" * count + "7\n")
        with pytest.raises(shoal.Error, match=r"line \d+, column 'x0'"):
            model.predict(tmp_path / "late.csv")


def test_ids_are_found_whatever_other_rows_come(shops):
    noon = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300) % 2 * 12, "h")
    frame = shops.assign(prediction=noon)
    model = shoal.train(frame, target="units", by="prediction", epochs=1)
    for rows in (frame[::2], pl.from_pandas(frame[::2]), frame.astype({"prediction": "category"})):
        result = model.predict(rows)
        assert list(result.columns) == ["prediction_", "prediction"]
        assert np.isfinite(result["prediction"].to_numpy()).all()


@pytest.mark.parametrize("convert", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("classes", [[3, -1], [True, False], ["07", "7"]])
def test_classes_come_back_as_they_went_in(convert, classes):
    data = convert({"x": np.arange(60.0) % 2, "y": classes * 30})
    found = shoal.train(data, target="y", task="classification", net="none").predict(data)
    assert list(found["prediction"]) == classes * 30


def test_a_stream_takes_the_cells_that_a_table_does():
    steps = np.arange(60) % 3
    frame = pd.DataFrame({"wait": pd.to_timedelta(steps, "s"), "code": 2**60 + steps, "y": steps})
    model = shoal.train(frame, target="y", task="regression", categorical="code", epochs=5)
    for wait in (frame.wait[2], frame.wait.to_numpy()[2]):
        found = model.stream().step([wait, frame.code[2]])[0]
        assert found == pytest.approx(model.predict(frame).prediction[2])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"x": [1, 2], "y": [1]}, "'y' has 1 row, but the table has 2"),
        ({"x": [1, np.inf] * 9, "y": range(18)}, "row 1, column 'x'"),
        ({"x": ["a\0b"], "y": [1]}, "NUL"),
        ({"x": [[1]], "y": [1]}, "one axis"),
        ({1: [1], "1": [1]}, "already has a column '1'"),
        ({"y": [1], "y ": [1]}, "already has a column 'y'"),
        ([{"y": 1}], "not a list of dicts"),
        (pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"]), "already has a column 'x'"),
        (pd.DataFrame({"x": [], "y": []}), "no rows"),
        (np.empty((0, 3)), "empty"),
        (None, "data is a path"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_bad_tables_are_refused(data, words):
    with pytest.raises(shoal.Error, match=words):
        shoal.train(data, target="y")
