"""A conversion's input, as calls of DuckDB's readers."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import duckdb

from lakeferry._convert.files import HUGGING_FACE, File
from lakeferry._running import OnProgress, select_value
from lakeferry._sql import Sql, call, identifier, literal, star

SAMPLE_ROWS = 20_480  # In all, from at most so many files.
SAMPLE_FILES = 4
FORMAT_OPTIONS = {"DATE": "dateformat", "TIMESTAMP": "timestampformat"}


@dataclass(frozen=True)
class Reading:
    """What the user asked of the readers. `options` have DuckDB's names, and `types` its own spelling of types.

    If it `samples`, the types of CSV and JSON come from their first rows, and a later row that these types would change
    raises a `duckdb.ConversionException`.
    """

    options: Mapping[str, Any]
    types: Mapping[str, str]
    keep_text: bool
    samples: bool = False


@dataclass(frozen=True)
class Scan:
    """One call of a reader. Unless it is `whole`, the same call on some of its files gives just their rows."""

    function: str
    files: tuple[File, ...]
    options: Mapping[str, Any]
    replacements: Mapping[str, str] = field(default_factory=dict)  # Expressions for some columns.
    rows: range | None = None  # Of a single Parquet file.
    json_type: str | None = None  # Of the documents that `lakeferry_read_json` gives.
    whole: bool = False

    def sql(self) -> str:
        first = self.files[0]
        paths = first.path if first.format == HUGGING_FACE else [file.pattern for file in self.files]
        like = [Sql(f"NULL::{self.json_type}")] if self.json_type else []
        source = call(self.function, paths, *like, **self.options)
        if self.json_type:
            source = f"(SELECT json.*, * EXCLUDE (json) FROM {source})"
        query = f"SELECT {star(self.replacements)} FROM {source}"
        if self.rows is None:
            return query
        return f"{query} WHERE file_row_number >= {self.rows.start} AND file_row_number < {self.rows.stop}"


def union(scans: Sequence[Scan]) -> str:
    return " UNION ALL BY NAME ".join(scan.sql() for scan in scans)


def with_fraction(
    con: duckdb.DuckDBPyConnection, scans: Sequence[Scan], on_progress: OnProgress | None
) -> OnProgress | None:
    """DuckDB reports no progress through more than 100 files. Those of Parquet can be asked for their rows instead."""
    if on_progress is None or any(scan.function != "read_parquet" for scan in scans):
        return on_progress

    @functools.cache
    def total() -> int:
        return int(select_value(con.cursor(), f"count(*) FROM ({union(scans)})"))

    return lambda progress: on_progress(replace(progress, fraction=progress.fraction or progress.rows / total()))


def cast(column: str, kind: str) -> str:
    return f"CAST({identifier(column)} AS {kind})"


def exact_cast(column: str, kind: str, text: str | None = None) -> str:
    """Stops where `cast` would round 1.5, or cut 007 or a date's time. `text` stands in for the column's value."""
    return f"lakeferry_cast({text or cast(column, 'VARCHAR')}, NULL::{kind}, {literal(column)})"


def unless(fault: str, value: str, before: str, after: str) -> str:
    """`value`, or where the condition `fault` holds, an error that shows it between two texts."""
    message = f"{literal(before)} || left(CAST({value} AS VARCHAR), 80) || {literal(after)}"
    return f"CASE WHEN {fault} THEN error({message}) ELSE {value} END"
