"""Workbooks as openpyxl, XlsxWriter and pandas write them."""

import os
import re
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter


def workbook(name="book.xlsx", hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def test_each_kind_of_cell(read):
    header = ["id", "day", "moment", "clock", "span", "flag", "unit\nprice"]
    drifted = datetime(2023, 1, 1, 2, 59, 59, 997000)
    rows = [
        ["007", date(2023, 1, 31), drifted, time(18, 30), timedelta(hours=30), True, 1.234],
        ['Kö,"ln', None, datetime(2023, 1, 1, 4, 0, 0, 250000), None, None, False, "#N/A"],
    ]
    assert read(workbook("named.csv", Sales=[header, *rows])) == [
        "id,day,moment,clock,span,flag,unit price",
        "007,2023-01-31,2023-01-01 03:00:00,18:30:00,108000,True,1.234",
        '"Kö,""ln",,2023-01-01 04:00:00.250000,,,False,',
    ]


@pytest.mark.parametrize("options", [{}, {"date_1904": True, "constant_memory": True}])
def test_date_systems_inline_strings_and_the_results_of_formulas(read, options):
    with xlsxwriter.Workbook("book.xlsx", options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "t", "y"])
        sheet.write_formula(1, 0, '="a"&"b"', None, "ab")
        sheet.write_datetime(1, 1, date(2024, 2, 29), book.add_format({"num_format": "d mmm yy"}))
        sheet.write_formula(1, 2, "=1/8", book.add_format({"num_format": '0.0 "days"'}), 0.125)
    assert read("book.xlsx") == ["id,t,y", "ab,2024-02-29,0.125"]


def test_titles_margins_and_totals_are_left_out_as_in_csv(read):
    rows = [[None, f"s{i}", i + 0.5] for i in range(6)]
    book = workbook(S=[[], [None, "Sales"], [], [None, "id", "y"], *rows, [None, "Total", 18]])
    assert read(book) == ["id,y", *(f"s{i},{i}.5" for i in range(6))]
    assert read(book, "--header", "4", "--decimal", ",", "--sep", ";") == read(book)


def test_a_number_keeps_its_value_whatever_mark_the_text_has(read, refusal):
    rows = [["0,5", 1.125, 2.25, "a"], ["1,5", 2.125, "1,75", 0.5], ["2,5", -1.5e-7, 3.125, "b"]]
    book = workbook(S=[["x", "y", "z", "id"], *rows])
    expected = ["x,y,z,id", "0.5,1.125,2.25,a", "1.5,2.125,1.75,0.5", "2.5,-1.5e-07,3.125,b"]
    assert read(book) == read(book, "--decimal", ",") == expected
    assert read(workbook(S=[["id", "y"], ["a12e-0003-4f", 1]]))[1] == "a12e-0003-4f,1"
    book = workbook(S=[["x", 400.5], ["a", 1.125], ["b", "1,750"]])
    assert "set --decimal" in refusal(book, "--header", "1")
    assert read(book, "--header=1", "--decimal=,", "--features=400.5") == ["400.5", "1.125", "1.75"]


def test_a_number_keeps_its_value_beside_a_file_with_words_in_its_column(read):
    Path("d").mkdir()
    workbook("d/a.xlsx", S=[["x", "y"], [1, 1.125]])
    pd.DataFrame({"x": [2], "y": [2.125]}).to_parquet("d/b.parquet")
    Path("d/c.csv").write_text("x;y\n3;-\n4;None\n")
    assert read("d", "--decimal", ",") == ["x,y", "1,1.125", "2,2.125", "3,", "4,"]


def test_a_unit_in_a_number_format_makes_no_date(read):
    codes = ["0.00 USD", "#,##0 SEK", "0.0 m/s", "DKK 0", "yyyy-mm-dd 00:00", "mm:ss.000"]
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, "abcdef")
        for i, value in enumerate([100.123456789, -3.25, 60, 45000, 45000, 0.5]):
            sheet.write(1, i, value, book.add_format({"num_format": codes[i]}))
    assert read("book.xlsx")[1] == "100.123456789,-3.25,60,45000,2023-03-15,12:00:00"


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_formula_with_no_result_is_refused_where_it_matters(read, refusal, program, engine):
    def book(**columns):
        pd.DataFrame(columns).to_excel("book.xlsx", engine=engine, index=False, startcol=1)
        return "book.xlsx"

    error = refusal(book(x=[1, 2, 3], y=[5, "=B3*2", 7]))
    assert "row 3, column 'y': a formula has no saved result" in error
    assert read("book.xlsx", "--ignore", "y") == ["x", "1", "2", "3"]
    assert "no saved result" in refusal(book(x=["=1", "=2"], y=["=3", "=4"]))
    book(x=[1, 2, "=SUM(B2:B3)"], y=[5, 6, "=SUM(C2:C3)"])
    assert "row 4 is not read as data" in program("convert", "book.xlsx", "a.csv").stderr
    assert read("book.xlsx") == ["x,y", "1,5", "2,6"]


def test_a_formula_that_was_calculated_may_give_nothing_or_zero(read):
    with zipfile.ZipFile(workbook(S=[["x", "y", "z"], [1, '=""', "=0"]])) as old:
        parts = {name: old.read(name).decode() for name in old.namelist()}
    with zipfile.ZipFile("saved.xlsx", "w") as new:
        for name, text in parts.items():
            saved = re.sub(r"<f>0</f><v ?(/>|></v>)", "<f>0</f><v>0</v>", text)
            new.writestr(name, saved.replace('fullCalcOnLoad="1"', ""))
    assert read("saved.xlsx") == ["x,y,z", "1,,0"]


def test_notes_beside_the_table_are_left_out(read, program):
    rows = [[None, None, i, i * i, None, None, None, None] for i in range(6)]
    rows[1][0], rows[2][7], rows[3][7], rows[4][5] = "left", "check this", 12.5, 9
    book = workbook(S=[["Title"], [None, None, "x", "y", None, "rare"], *rows])
    assert read(book, "--ignore", "column3")[::5] == ["x,y,rare", "4,16,9"]
    assert "3 cells beside the table left out, from A4" in program("convert", book, "a.csv").stderr


def test_a_merged_id_counts_in_each_of_its_rows(read):
    rows = pd.DataFrame({"id": list("aabb"), "t": [1, 2, 1, 2], "y": [5, 6, 7, 8]})
    rows.set_index(["id", "t"]).to_excel("book.xlsx", engine="openpyxl")
    assert read("book.xlsx") == ["id,t,y", "a,1,5", "a,2,6", "b,1,7", "b,2,8"]


def test_an_error_cell_is_named_with_its_row(program):
    rows = [[i, "#DIV/0!" if i == 7 else i / 2] for i in range(30)]
    book = workbook(Sales=[["Report"], [], ["x", "y"], *rows])
    error = program("train", book, "--target", "y", "-o", "m.shoal", status=1).stderr
    assert "sheet 'Sales' of book.xlsx, row 11, column 'y': '#DIV/0!'" in error


def test_choosing_a_sheet(read, refusal):
    first, second = [["a"], [1]], [["b"], [2]]
    assert read(workbook(hidden=["Old"], Empty=[], Old=first, New=second)) == ["b", "2"]
    book = workbook(**{"2": first, "Later on": second})
    assert "sheets '2', 'Later on'; choose one with --sheet" in refusal(book)
    assert read(book, "--sheet", "later on") == ["b", "2"]
    assert read(book, "--sheet", "2") == ["a", "1"]  # A name comes before a number.
    assert read(workbook(A=first, B=second), "--sheet", "2") == ["b", "2"]
    assert "has no sheet '3'; its sheets are 'A', 'B'" in refusal(book, "--sheet", "3")
    assert "no visible sheet with data" in refusal(workbook(Empty=[]))


def test_a_sheet_is_for_one_jobs_workbooks(program):
    rows = [["t", "price", "y"], *([t, t % 3, t % 7] for t in range(40))]
    book = workbook(Notes=[["hello"]], Sales=rows)
    Path("rows.csv").write_text("".join(f"{a},{b},{c}\n" for a, b, c in rows))
    Path("future.csv").write_text("t,price\n40,1\n")
    options = ["--time", "t", "--target", "y", "--known", "price", "--epochs", "1", "-o", "m.shoal"]
    program("train", book, "--sheet", "Sales", *options)
    ahead = ["--future", "future.csv"]
    forecast = program("forecast", "m.shoal", book, "--sheet", "Sales", *ahead).stdout
    assert forecast == program("forecast", "m.shoal", "rows.csv", *ahead).stdout
    program("train", "rows.csv", "--init", "m.shoal", "--epochs", "1", "-o", "more.shoal")
    refused = program("forecast", "m.shoal", "rows.csv", "--sheet", "Sales", *ahead, status=2)
    assert "no input is one" in refused.stderr
    piped = program("train", "-", "--sheet", "Sales", *options, input="t,y\n1,2\n", status=2)
    assert "no input is one" in piped.stderr


def test_through_a_pipe_and_in_an_archive(read):
    book = workbook(S=[["a"], [1]])
    with Path(book).open("rb") as file:
        assert read("-", stdin=file) == ["a", "1"]
    with zipfile.ZipFile("books.zip", "w") as archive:
        archive.write(book)
    assert read("books.zip", "--sheet", "S") == ["a", "1"]


def test_damage_and_passwords(refusal):
    whole = Path(workbook(S=[["a"], [1]])).read_bytes()
    Path("cut.xlsx").write_bytes(whole[:-40])
    assert "cut.xlsx is damaged or cut off" in refusal("cut.xlsx")
    with zipfile.ZipFile("book.xlsx") as old, zipfile.ZipFile("torn.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name)[: -60 if "sheet1" in name else None])
    assert "torn.xlsx is a workbook that is damaged or cut off" in refusal("torn.xlsx")
    # An encrypted workbook is a compound file with a stream of this name.
    start = bytes.fromhex("d0cf11e0a1b11ae1").ljust(512, b"\0")
    Path("locked.xlsx").write_bytes(start + "EncryptedPackage".encode("utf-16-le"))
    assert "protected by a password" in refusal("locked.xlsx")


def test_bombs(refusal):
    for corner in ("XFD1048576", "BZ1000000"):
        book = openpyxl.Workbook()
        book.active["A1"] = book.active[corner] = 1
        book.save("sparse.xlsx")
        assert "more memory than the limit of 512" in refusal("sparse.xlsx")
    with zipfile.ZipFile(workbook(S=[["a"], [1]]), "a") as archive:
        archive.writestr("xl/sharedStrings2.xml", "")
        archive.filelist[-1].file_size = 1 << 30
    assert "book.xlsx unpacks to 1" in refusal("book.xlsx")


def test_without_the_library_the_remedy_is_named(program, tmp_path):
    book = workbook(S=[["a"], [1]])
    absent = os.environ | {"SHOAL_PYTHON": str(tmp_path / "python")}
    error = program("convert", book, "a.csv", env=absent, status=1).stderr
    assert "book.xlsx needs Python 3.10 or later with the packages" in error
    Path("python").write_text('#!/bin/sh\nexec python3 -I -S "$@"\n')
    Path("python").chmod(0o755)
    error = program("convert", book, "a.csv", env=absent, status=1).stderr
    assert "-m pip install python-calamine" in error
