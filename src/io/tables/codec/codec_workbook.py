"""Reads a sheet of a workbook with calamine, and sends its table as CSV."""

import array
import collections
import csv
import datetime
import html
import io
import itertools
import re
import shutil
import zipfile
from collections.abc import Iterator
from typing import Any

from codec_protocol import RefusalError, limit_memory, load, receive, receive_text, send


def load_sheet(calamine: Any, book: Any, name: str) -> tuple[Any, list[Any]]:
    """The sheet, and the corners of its merged cells."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def choose_sheet(calamine: Any, book: Any, wanted: str) -> tuple[Any, list[Any]]:
    names = book.sheet_names
    if wanted:
        named = [name for name in names if name.casefold() == wanted.casefold()]
        if named:
            return load_sheet(calamine, book, named[0])
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return load_sheet(calamine, book, names[int(wanted) - 1])
        raise RefusalError(f"has no sheet {wanted!r}; its sheets are {str(names)[1:-1]}")

    filled, last = [], None
    for about in book.sheets_metadata:
        is_table = about.typ == calamine.SheetTypeEnum.WorkSheet
        if is_table and about.visible == calamine.SheetVisibleEnum.Visible:
            sheet, merged = load_sheet(calamine, book, about.name)
            if sheet.start is not None:
                filled.append(about.name)
                last = sheet, merged
    advice = "\0; choose one with --sheet"
    if len(filled) > 1:
        raise RefusalError(f"has data in the sheets {str(filled)[1:-1]}{advice}")
    if last is None:
        raise RefusalError(f"has no visible sheet with data among {str(names)[1:-1]}{advice}")
    return last


def has_unit_like_a_date(code: str) -> bool:
    """Whether it is a format of numbers with letters that those of dates have, as in 0.00 USD."""
    bare = re.sub(r'"[^"]*"|\[[^]]*]|[\\_*].', "", code).partition(";")[0].lower()
    has_digits = re.search(r"[0#?]|general", bare) and not re.search(r"yy|:|\bs+[.,]0", bare)
    return bool(has_digits and re.search("[dmyhs]", bare))


def without_units(source: bytes) -> bytes:
    """An .xlsx file without such formats, whose numbers calamine would turn into dates."""

    def plain(found: re.Match[bytes]) -> bytes:
        code = html.unescape(found[2].decode(errors="replace"))
        return b'formatCode="0"' if has_unit_like_a_date(code) else found[0]

    old, name, copy = zipfile.ZipFile(io.BytesIO(source)), "xl/styles.xml", io.BytesIO()
    styles = old.read(name) if name in old.namelist() else b""
    changed = re.sub(rb"""formatCode=(["'])(.*?)\1""", plain, styles)
    if changed == styles:
        return source
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        new.writestr(name, changed)
        for part in set(old.namelist()) - {name}:
            with old.open(part) as reader, new.open(part, "w", force_zip64=True) as writer:
                shutil.copyfileobj(reader, writer)
    return copy.getvalue()


def has_pattern(archive: zipfile.ZipFile, start: str, pattern: bytes) -> bool:
    """Whether a part whose name has that start holds the pattern, which matches few bytes."""
    for name in archive.namelist():
        if name.startswith(start):
            with archive.open(name) as part:
                text = b""
                while more := part.read(1 << 20):
                    if re.search(pattern, text := text[-64:] + more):
                        return True
    return False


def formula_cells(source: bytes, name: str) -> Iterator[tuple[int, int]]:
    """Each formula's row and column from 0, if no spreadsheet program has calculated the file.

    calamine does not show formulas. openpyxl does, but is slow, so it reads only such files.
    """
    archive = zipfile.ZipFile(io.BytesIO(source))
    is_marked = has_pattern(archive, "xl/workbook.xml", rb'fullCalcOnLoad="[1t]')
    formula = rb"</f>|</\w+:f>" if is_marked else rb"</f>\s*</c>"
    if not has_pattern(archive, "xl/worksheets/", formula):
        return
    book = load("openpyxl", "openpyxl").load_workbook(io.BytesIO(source), read_only=True)
    sheet = book[name]
    sheet.reset_dimensions()  # Some writers declare too few rows.
    for cell in itertools.chain.from_iterable(sheet.iter_rows()):
        if cell.data_type == "f":
            yield cell.row - 1, cell.column - 1


def lacking_results(sheet: Any, formulas: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """The empty ones, and those with XlsxWriter's 0 in a column that has no other result."""
    columns = {column for _, column in formulas}
    with_results, zeros, saved = set(), set(), set()
    for number, row in enumerate(sheet_rows(sheet, []) if formulas else ()):
        for column in columns:
            place, at = (number, column), column - sheet.start[1]
            if place not in formulas or not 0 <= at < len(row) or row[at] == "":
                continue
            saved.add(place)
            if row[at] in (0, datetime.time(), datetime.timedelta()):
                zeros.add(place)
            else:
                with_results.add(column)
    return (formulas - saved) | {place for place in zeros if place[1] not in with_results}


def cell_name(row: int, column: int) -> str:
    """Such as B3, from numbers that count from 0."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def find_table(sheet: Any) -> tuple[list[int], list[str]]:
    """The table's columns, as places in a row of sheet_rows(), and the names of cells beside it.

    Empty columns divide a sheet into blocks. The table is the block with the most cells, and each
    other that has a cell in its header.
    """
    filled: list[array.array[int]] = [array.array("i") for _ in range(sheet.width)]
    for number, row in enumerate(sheet_rows(sheet, [])):
        if not (empty := row.count("")):
            return list(range(sheet.width)), []
        for column, cell in enumerate(row if empty < len(row) else ()):
            if cell != "":
                filled[column].append(number)
    runs = itertools.groupby(range(sheet.width), lambda column: bool(filled[column]))
    blocks = [list(columns) for has_cells, columns in runs if has_cells]
    if len(blocks) < 2:
        return list(range(sheet.width)), []
    main = max(blocks, key=lambda block: sum(len(filled[column]) for column in block))
    counts = collections.Counter(row for column in main for row in filled[column])
    # The header lies between the first row that is half as full as any, and the first as full.
    most = max(counts.values())
    top = min(row for row, count in counts.items() if 2 * count > most)
    bottom = min(row for row, count in counts.items() if count == most)
    kept: set[int] = set()
    beside: set[int] = set()
    for block in blocks:
        has_header = any(top <= row <= bottom for column in block for row in filled[column])
        (kept if has_header else beside).update(block)
    notes = sorted((row, column) for column in beside for row in filled[column] if row >= top)
    columns = [column for column in range(min(kept), max(kept) + 1) if column not in beside]
    return columns, [cell_name(row, column + sheet.start[1]) for row, column in notes]


def spell_cell(cell: Any) -> str:
    """As a CSV file has it, on one line, so that lines count as the sheet's rows do."""
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) < 1e18:
            return str(int(cell))
        # With no decimal mark, as workbook.cpp explains.
        digits, _, exponent = repr(cell).partition("e")
        whole, point, fraction = digits.partition(".")
        return (
            f"{whole}{fraction}e{int(exponent or 0) - len(fraction):+05}" if point else repr(cell)
        )
    if isinstance(cell, str):
        return " ".join(cell.splitlines())
    if isinstance(cell, datetime.datetime):
        # Times that were filled in by adding an hour drift by a few milliseconds.
        near = cell + datetime.timedelta(milliseconds=5)
        return str(near.replace(microsecond=0) if near.microsecond < 10_000 else cell)
    if isinstance(cell, datetime.timedelta):
        return spell_cell(cell.total_seconds())
    return str(getattr(cell, "value", cell))  # An error's value is its text, such as #N/A.


def sheet_rows(sheet: Any, merged: list[Any]) -> Iterator[list[Any]]:
    """From row 1 and the first column in use. A merged cell counts in each row that it spans."""
    if sheet.start is None:
        return
    starting: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in merged:
        if bottom > top and 0 <= left - sheet.start[1] < sheet.width:
            starting.setdefault(top, []).append((left - sheet.start[1], bottom))
    spanning: dict[int, tuple[Any, int]] = {}
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True)):
        for column, (cell, bottom) in spanning.items():
            if number <= bottom:
                row[column] = cell
        for column, bottom in starting.get(number, ()):
            spanning[column] = row[column], bottom
        yield row


def read_sheet() -> None:
    """Sends the sheet's name; how many cells lie beside its table, and the first; the line and the
    field of each formula that has no result; the table as CSV in pieces; and an empty message."""
    source, wanted, memory = receive(), receive_text(), int(receive())
    calamine = load("python_calamine", "python-calamine")
    send("")
    limit_memory(memory)
    is_zip = source.startswith(b"PK")
    source = without_units(source) if is_zip else source
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(source))
    except calamine.CalamineError as error:
        # calamine tries each format in turn, and does not say that one was encrypted.
        if "EncryptedPackage".encode("utf-16-le") in source or "password" in str(error):
            raise RefusalError("is protected by a password; save a copy without one") from error
        raise
    sheet, merged = choose_sheet(calamine, book, wanted)
    send(sheet.name)
    columns, notes = find_table(sheet)
    send(len(notes))
    send(notes[0] if notes else "")
    fields = {column + sheet.start[1]: field for field, column in enumerate(columns)}
    formulas = formula_cells(source, sheet.name) if is_zip else ()
    lacking = lacking_results(sheet, {place for place in formulas if place[1] in fields})
    send(array.array("q", (n for row, at in sorted(lacking) for n in (row + 1, fields[at]))))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for number, row in enumerate(sheet_rows(sheet, merged)):
        for column in columns if lacking else ():
            if (number, column + sheet.start[1]) in lacking:
                row[column] = ""
        writer.writerow([spell_cell(row[column]) for column in columns])
        if text.tell() > 1 << 20:
            send(text.getvalue())
            text.seek(0)
            text.truncate()
    if text.tell():
        send(text.getvalue())
    send("")
