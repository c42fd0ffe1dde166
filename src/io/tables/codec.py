"""Reads workbooks with calamine, and reads and writes Parquet with Apache Arrow, for the library.

The library holds this text, and runs it in a process of its own (codec_process.h). Each side sends
messages: a length as eight bytes, then so many bytes. A negative length marks the text of an error,
which follows the file's name in the library's message; a null character in it comes before advice
that names an option. A request is the name of a function in REQUESTS, followed by the messages that
the function receives.
"""

import array
import collections
import csv
import datetime
import html
import importlib
import io
import itertools
import json
import os
import re
import shutil
import sys
import uuid
import zipfile
from collections.abc import Iterator
from typing import Any

if sys.platform != "win32":
    import resource

    MEMORY_LIMITS = resource.getrlimit(resource.RLIMIT_DATA)

INPUT = sys.stdin.buffer
OUTPUT = os.fdopen(os.dup(1), "wb")
BATCH_CELLS = 1 << 22


class RefusalError(Exception):
    """Its text is for the user as it stands."""


class WithoutPandas:
    """pyarrow imports pandas if it finds it, which takes longer than reading most files."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def receive() -> bytes:
    size = INPUT.read(8)
    if not size:
        sys.exit()
    return INPUT.read(int.from_bytes(size, "little"))


def receive_text() -> str:
    return receive().decode(errors="replace")


def send(data: Any, sign: int = 1) -> None:
    view = memoryview(str(data).encode(errors="replace") if isinstance(data, str | int) else data)
    OUTPUT.write((sign * view.nbytes).to_bytes(8, "little", signed=True))
    OUTPUT.write(view)
    OUTPUT.flush()


def load(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RefusalError(
            f"needs the Python package {package}, which cannot be loaded ({error}); "
            f"run {sys.executable} -m pip install {package}"
        ) from error


def limit_memory(most: int | None) -> None:
    """Only Linux holds a process to such a limit. None lifts it."""
    if sys.platform == "linux":
        soft, hard = MEMORY_LIMITS
        if most is not None:
            soft = most if soft == resource.RLIM_INFINITY else min(most, soft)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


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


def load_arrow() -> tuple[Any, Any, Any]:
    pa, pc, pq = (load(f"pyarrow{part}", "pyarrow") for part in ("", ".compute", ".parquet"))
    return pa, pc, pq


def kind_of(pa: Any, held: Any) -> str:
    """One of the kinds that parquet_reader.cpp names, or else Arrow's name for the type."""
    name, types = str(held), pa.types
    if types.is_floating(held) or types.is_duration(held) or types.is_null(held):
        return "real"
    if types.is_integer(held) or types.is_decimal(held):
        return "exact"
    if name in ("string", "large_string", "string_view"):
        return "characters"
    if name in ("binary", "large_binary", "binary_view"):
        return "bytes"
    is_plain = types.is_temporal(held) or types.is_boolean(held) or types.is_dictionary(held)
    return "labels" if is_plain or name == "extension<arrow.uuid>" else name


def field_kind(pa: Any, field: Any, pandas: dict[str, Any]) -> str:
    """Also knows extension types that pyarrow does not, and gives as their storage type."""
    metadata, kind = field.metadata or {}, kind_of(pa, field.type)
    extension = metadata.get(b"ARROW:extension:name", b"").decode(errors="replace")
    if pa.types.is_integer(field.type):
        if extension == "pandas.period":
            return f"period[{json.loads(metadata[b'ARROW:extension:metadata'])['freq']}]"
        if (dtype := str(pandas.get(field.name))).startswith("period["):
            return dtype
    return f"extension<{extension}>" if extension and kind in ("real", "exact") else kind


def values_of(column: Any, width: int, extra: int = 0) -> Any:
    return column.buffers()[1].slice(column.offset * width, (len(column) + extra) * width)


def send_numbers(pa: Any, pc: Any, column: Any) -> None:
    if pa.types.is_duration(column.type):
        in_a_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        column = pc.divide(column.cast("int64").cast("double", safe=False), in_a_second)
    elif pa.types.is_decimal(column.type):
        column = column.cast("string")  # The direct cast can miss the nearest double.
    send(values_of(column.cast("double", safe=False).fill_null(float("nan")), 8))


def spell_zoned(pa: Any, pc: Any, moments: Any) -> Any:
    """As Arrow would, but with Python's time zones, since on Windows Arrow has none of its own."""
    held = moments.type
    plain = moments.cast(pa.timestamp(held.unit))
    seconds = plain.cast(pa.timestamp("s"), safe=False).cast("int64")
    # Offsets change on a quarter of an hour. Python's dates end with the year 9999.
    bounded = pc.min_element_wise(pc.max_element_wise(seconds, -(2**35)), 2**37)
    floored = pc.floor_temporal(bounded.cast(pa.timestamp("s")), 15, "minute")
    quarters = floored.dictionary_encode()
    zoned = quarters.dictionary.cast(pa.timestamp("s", held.tz)).to_pylist()
    minutes = [int(each.utcoffset().total_seconds() / 60) for each in zoned]
    signs = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}{abs(m) % 60:02}" for m in minutes]
    ends = pa.array(["Z"] * len(signs) if held.tz == "UTC" else signs, "string")
    offsets = pa.array([60 * m for m in minutes], pa.duration("s"))
    local = pc.add(plain, offsets.take(quarters.indices)).cast("string")
    return pc.binary_join_element_wise(local, ends.take(quarters.indices), "")


def spell_values(pa: Any, pc: Any, values: Any) -> Any:
    held = values.type
    if pa.types.is_boolean(held):
        return pc.if_else(values, "True", "False")
    if pa.types.is_fixed_size_binary(held):
        return pa.array([str(uuid.UUID(bytes=each)) for each in values.to_pylist()], "string")
    is_moment = pa.types.is_timestamp(held)
    if is_moment and held.tz and sys.platform == "win32":
        values = spell_zoned(pa, pc, values)
    texts = values.cast("large_string")
    texts.validate(full=True)
    if is_moment or pa.types.is_time(held):
        texts = pc.replace_substring_regex(texts, r"(\.\d*[1-9])0*|\.0+", r"\1")
    if is_moment and held.tz:
        return pc.replace_substring_regex(texts, r"([+-]\d\d)(\d\d)$", r"\1:\2")
    return pc.replace_substring(texts, " 00:00:00", "") if is_moment else texts


def send_text(pa: Any, pc: Any, column: Any) -> None:
    """Each row's code, or -1 for null; then where each code's text starts; then the texts."""
    column = getattr(column, "storage", column)
    if not pa.types.is_dictionary(column.type):
        column = column.dictionary_encode()
    texts = spell_values(pa, pc, column.dictionary).cast("large_string")
    send(values_of(column.indices.cast("int32").fill_null(-1), 4))
    send(values_of(texts, 8, 1) if len(texts) else bytes(8))
    send(texts.buffers()[2] or b"")


def parquet_columns(schema: Any) -> list[tuple[str, Any]]:
    """Each column's name, and its field or range. An index of pandas comes first, as in CSV."""
    indexes = json.loads((schema.metadata or {}).get(b"pandas", "{}")).get("index_columns", [])
    columns: list[tuple[str, Any]] = []
    for index in indexes:
        if isinstance(index, dict):
            if index["name"] is not None and index["name"] not in schema.names:
                columns.append((str(index["name"]), index))
        elif index in schema.names:
            name = "" if index.startswith("__index_level_") else index
            columns.append((name, schema.field(index)))
    return columns + [(field.name, field) for field in schema if field.name not in indexes]


def read_parquet() -> None:
    """Describes the columns, receives a letter for how to send each, and sends them in batches."""
    path, content, memory = os.fsdecode(receive()), receive(), int(receive())
    pa, pc, pq = load_arrow()
    send("")
    limit_memory(memory)
    source = pa.OSFile(os.fsencode(path)) if path else pa.BufferReader(content)
    options = {"coerce_int96_timestamp_unit": "us", "page_checksum_verification": True}
    file = pq.ParquetFile(source, **options)
    groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    sizes: dict[str, int] = {}
    has_deltas = set()
    for chunk in (group.column(i) for group in groups for i in range(group.num_columns)):
        name = chunk.path_in_schema
        sizes[name] = sizes.get(name, 0) + chunk.total_uncompressed_size
        if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
            has_deltas.add(name)
    columns = parquet_columns(file.schema_arrow)
    rows = sum(group.num_rows for group in groups)
    send(rows)
    send(len(columns))
    described = (file.schema_arrow.pandas_metadata or {}).get("columns", [])
    dtypes = {column.get("field_name"): column.get("numpy_type") for column in described}
    for name, field in columns:
        send(name)
        send("exact" if isinstance(field, dict) else field_kind(pa, field, dtypes))
        send(sizes.get(name, 0))

    chosen = [(c[1], how) for c, how in zip(columns, receive_text(), strict=True) if how != "-"]
    fields = [field for field, _ in chosen if not isinstance(field, dict)]
    # Arrow then keeps a repeated text once, but it cannot do so for its delta encodings.
    texts = {f.name for f in fields if kind_of(pa, f.type) in ("characters", "bytes")} - has_deltas
    file = pq.ParquetFile(source, read_dictionary=list(texts), pre_buffer=False, **options)
    size = max(1024, BATCH_CELLS // (len(chosen) + 3))
    done = 0
    for batch in file.iter_batches(size, columns=[f.name for f in fields], use_threads=False):
        if batch.num_rows == 0:
            continue
        send(batch.num_rows)
        for field, how in chosen:
            if isinstance(field, dict):
                start, step = field["start"] + done * field["step"], field["step"]
                column = pa.array(range(start, start + batch.num_rows * step, step))
            else:
                column = batch.column(field.name)
            (send_numbers if how == "n" else send_text)(pa, pc, column)
        done += batch.num_rows
    if done != rows:
        raise ValueError(f"it declares {rows} rows but holds {done}")
    send(0)


def narrow(pa: Any, pc: Any, texts: Any, use: str) -> Any:
    """The texts as the first type that holds all of them: integers for a time, dates, moments."""
    offsets = set(pc.utf8_slice_codeunits(texts.drop_null(), -6).unique().to_pylist())
    offset = offsets.pop() if len(offsets) == 1 else "Z"
    zone = offset if offset[0] in "+-" and offset != "+00:00" else "UTC"
    types = [pa.int64()] if use == "time" else []
    for held in [*types, pa.date32(), pa.timestamp("us"), pa.timestamp("us", zone)]:
        try:
            return texts.cast(held)
        except pa.ArrowInvalid:
            continue
    return texts


def write_parquet() -> None:
    """Receives columns, laid out as read_parquet sends them, and sends the file's bytes."""
    pa, pc, pq = load_arrow()
    send("")
    compression, rows, count = receive_text(), int(receive()), int(receive())

    def receive_array(held: Any, length: int, buffers: list[bytes]) -> Any:
        return pa.Array.from_buffers(held, length, [None, *map(pa.py_buffer, buffers)])

    columns = {}
    for _ in range(count):
        name, use = receive_text(), receive_text()
        if use in ("real", "whole"):
            column = receive_array(pa.float64(), rows, [receive()])
            column = pc.if_else(pc.is_nan(column), None, column)
            columns[name] = column.cast("int64") if use == "whole" else column
            continue
        codes, starts = receive_array(pa.int32(), rows, [receive()]), receive()
        texts = receive_array(pa.large_string(), len(starts) // 8 - 1, [starts, receive()])
        texts = pc.if_else(pc.equal(texts, ""), None, texts)
        if use != "text" and texts.null_count < len(texts):
            texts = narrow(pa, pc, texts, use)
        columns[name] = texts.take(codes)
    file = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), file, compression=compression, write_page_checksum=True)
    send(file.getvalue())


REQUESTS = {
    "read_sheet": (read_sheet, "workbook"),
    "read_parquet": (read_parquet, "Parquet file"),
    "write_parquet": (write_parquet, ""),
}


def explain(error: BaseException, kind: str) -> str:
    cause = str(error).strip().partition("\n")[0]
    if isinstance(error, RefusalError):
        return cause
    cause = cause.replace("\0", "")
    if isinstance(error, TypeError | AttributeError):
        return (
            f"needs newer packages ({cause}); "
            f"run {sys.executable} -m pip install --upgrade pyarrow python-calamine openpyxl"
        )
    if not kind:
        return f"cannot be written as Parquet ({cause or type(error).__name__})"
    if "encrypt" in cause.lower() or "decrypt" in cause.lower():
        return "is encrypted; save a copy that is not"
    return f"is a {kind} that is damaged or cut off ({cause}); copy or save it again"


def main() -> None:
    os.dup2(2, 1)  # What a package prints must not pass for a message.
    # Each of these would reserve memory, or take time, for nothing.
    os.environ.update(OPENBLAS_NUM_THREADS="1", ARROW_DEFAULT_MEMORY_POOL="system")
    sys.meta_path.insert(0, WithoutPandas())
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while True:
        serve, kind = REQUESTS[receive_text()]
        try:
            serve()
        except BaseException as error:  # A panic in calamine is no Exception.
            # Running out of memory can also end the process, so the library explains that.
            if not isinstance(error, MemoryError | SystemExit) and "Cell limit" not in str(error):
                send(explain(error, kind), -1)
            return
        limit_memory(None)


if __name__ == "__main__":
    main()
