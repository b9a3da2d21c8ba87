"""Hand tables in memory to DuckDB in the form that it scans fastest: as a bare Arrow stream of short batches."""

import contextlib
import functools
import importlib
import importlib.util
import sys
from typing import Any

import duckdb

from lakeferry._errors import Error
from lakeferry._sql import identifier, literal

# Each thread takes a batch at a time, and what it makes of one waits in memory until those before it are done.
_BATCH_ROWS = 16_384
# DuckDB reads a column's whole dictionary again for each batch.
_BATCH_ROWS_WITH_DICTIONARY = 131_072


def scannable(source: Any) -> tuple[object, dict[str, str]]:
    """Return what DuckDB can scan once, and expressions for the columns whose type that has changed."""
    if isinstance(source, duckdb.DuckDBPyRelation):
        rows = source.select("*")  # Reading uses a relation up.
        return (rows.to_arrow_reader(_BATCH_ROWS) if _pyarrow() else rows).__arrow_c_stream__(), {}
    if _is(source, "pyarrow", "Table"):
        return _arrow_stream(source), {}
    if _is(source, "pyarrow", "RecordBatch"):
        return _arrow_stream(_pyarrow().Table.from_batches([source])), {}
    if _is(source, "pyarrow", "RecordBatchReader") and any(map(_is_cut, source.schema.types)):
        return _checked_as_read(source), {}
    if _is(source, "pyarrow.dataset", "Dataset") and any(map(_is_cut, source.schema.types)):
        return scannable(source.scanner())
    if _is(source, "pyarrow.dataset", "Scanner") and any(map(_is_cut, source.projected_schema.types)):
        return scannable(source.to_reader())
    if _is(source, "polars", "LazyFrame"):
        return _polars_stream(source.collect()), {}
    if _is(source, "polars", "DataFrame"):
        return _polars_stream(source), {}
    if _is(source, "pandas", "DataFrame") and _pyarrow() and (table := _as_arrow(source)) is not None:
        return _arrow_stream(table), _enums(source) if _has_dictionary(table) else {}
    return source, {}


def _is(source: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


@functools.cache
def _pyarrow() -> Any:
    return importlib.util.find_spec("pyarrow") and importlib.import_module("pyarrow")


def _has_dictionary(table: Any) -> bool:
    return any(map(_pyarrow().types.is_dictionary, table.schema.types))


def _is_cut(kind: Any) -> bool:
    """DuckDB cuts durations, and timestamps with a time zone, to microseconds. They may be nested in `kind`."""
    if kind.num_fields:
        return any(_is_cut(kind.field(at).type) for at in range(kind.num_fields))
    return getattr(kind, "unit", None) == "ns" and bool(_pyarrow().types.is_duration(kind) or getattr(kind, "tz", None))


def _loses_nanoseconds(values: Any) -> bool:
    arrow, kind = _pyarrow(), values.type
    if not _is_cut(kind):
        return False
    if arrow.types.is_struct(kind):
        return any(map(_loses_nanoseconds, values.flatten()))
    if kind.num_fields:
        lists = values.cast(arrow.list_(kind.field(0))) if arrow.types.is_map(kind) else values
        return _loses_nanoseconds(importlib.import_module("pyarrow.compute").list_flatten(lists))
    try:
        values.cast(arrow.int64()).cast(arrow.duration("ns")).cast(arrow.duration("us"))
    except arrow.ArrowInvalid:
        return True
    return False


def _checked(rows: Any) -> Any:
    """`rows` is an Arrow table or batch."""
    for at, kind in enumerate(rows.schema.types):
        if _is_cut(kind) and _loses_nanoseconds(rows.column(at)):
            raise Error(
                f"The column '{rows.schema.names[at]}' has nanoseconds, which DuckDB keeps only in timestamps "
                "without a time zone. Round it to microseconds, or convert it to such timestamps or to integers"
            )
    return rows


def _checked_as_read(reader: Any) -> object:
    return reader.from_batches(reader.schema, map(_checked, reader))


def _arrow_stream(table: Any) -> object:
    _checked(table)
    if len(table) > _BATCH_ROWS:
        table = table.to_reader(_BATCH_ROWS_WITH_DICTIONARY if _has_dictionary(table) else _BATCH_ROWS)
    return table.__arrow_c_stream__()


def _polars_stream(frame: Any) -> object:
    """Polars itself gives one batch, and the addresses of Python objects. It has types that pyarrow lacks."""
    polars, kinds = sys.modules["polars"], frame.dtypes
    if polars.Object in map(type, kinds):
        name = frame.select(polars.col(polars.Object)).columns[0]
        raise Error(f"The column '{name}' holds Python objects. Convert it with map_elements, or drop it")
    has_nanoseconds = any("time_unit='ns'" in repr(kind) for kind in kinds)
    if (len(frame) > _BATCH_ROWS or has_nanoseconds) and _pyarrow():
        with contextlib.suppress(_pyarrow().ArrowException):
            return _arrow_stream(frame.to_arrow(compat_level=polars.CompatLevel.newest()))
    return frame.__arrow_c_stream__()


def _as_arrow(frame: Any) -> Any:
    """DuckDB's own scan makes a Python object of each string. It remains for frames that Arrow cannot express."""
    arrow = _pyarrow()
    try:
        columns = [arrow.array(column, from_pandas=True) for _, column in frame.items()]
    except (arrow.ArrowException, ValueError, TypeError, OverflowError):
        return None
    # A period would pass for the integer that stores it.
    is_opaque = any(isinstance(column.type, arrow.ExtensionType) for column in columns)
    return None if is_opaque or not frame.columns.is_unique else arrow.table(columns, list(map(str, frame.columns)))


def _enums(frame: Any) -> dict[str, str]:
    """DuckDB reads Arrow's dictionaries as plain text."""
    categories = {str(name): list(kind.categories) for name, kind in frame.dtypes.items() if kind == "category"}
    return {
        name: f"{identifier(name)}::ENUM({', '.join(map(literal, values))})"
        for name, values in categories.items()
        if values and all(isinstance(value, str) for value in values)
    }
