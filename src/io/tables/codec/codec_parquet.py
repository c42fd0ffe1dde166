"""Reads and writes Parquet with Apache Arrow."""

import json
import os
import sys
import uuid
from typing import Any

from codec_protocol import limit_memory, load, receive, receive_text, send

BATCH_CELLS = 1 << 22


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
