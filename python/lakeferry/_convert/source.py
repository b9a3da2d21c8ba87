"""Turn files into the reader calls and the one query that give their rows."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import duckdb

from lakeferry._convert.csv_files import csv_scans
from lakeferry._convert.files import HUGGING_FACE, TEXT_FORMATS, File, is_url
from lakeferry._convert.json_files import json_scans
from lakeferry._convert.numbers import have_one_schema, runs_of_like_numbers, unite_numbers
from lakeferry._convert.scan import Reading, Scan, cast, union
from lakeferry._convert.text_files import can_open, in_utf8, is_marked_array
from lakeferry._errors import Error
from lakeferry._running import columns_of, execute
from lakeferry._sql import identifier, literal, star

# Finding the types in all rows takes several times as long as a conversion, on one thread.
_UNSAMPLED_BYTES = 4 << 20
_FLAGS = """Flags that may help:
  --type COLUMN=VARCHAR, --null-padding, --quote or --encoding, for rows that do not fit
  --query 'SELECT * RENAME ("a.b" AS a_b) FROM source', for other names
  -o NAME=VALUE, for any option of DuckDB's reader. CSV with mixed line ends needs -o strict_mode=false,
    very long rows -o max_line_size=BYTES, and in JSON -o maximum_object_size=BYTES"""


@contextlib.contextmanager
def naming_flags(files: Sequence[File]) -> Iterator[None]:
    """DuckDB's advice on CSV and JSON is in terms of SQL, and ends in a list of all its settings."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.NotImplementedException) as error:
        if not any(file.format in TEXT_FORMATS for file in files):
            raise
        raise Error(f"{cause_of(error)}\n{_FLAGS}") from error


def cause_of(error: duckdb.Error) -> str:
    advice, _, settings = str(error).partition("\n  file = ")
    file = f"In '{settings.splitlines()[0]}': " if settings else ""
    return file + "\n".join(line[:400] for line in advice.partition("\nLINE 1: ")[0].strip().splitlines())


def is_worth_sampling(files: Sequence[File], reading: Reading) -> bool:
    size = sum(file.size for file in files if file.format in TEXT_FORMATS)
    return size > _UNSAMPLED_BYTES and str(reading.options.get("sample_size")) != "-1"


def plan_scans(
    con: duckdb.DuckDBPyConnection, files: Sequence[File], reading: Reading, scratch: Path | None
) -> list[Scan]:
    """Text that is not UTF-8 is copied to `scratch`, and refused without one."""
    files = [file for file in files if file.size > 0 or file.format not in TEXT_FORMATS or is_url(file.path)]
    formats = {file.format for file in files}
    readings = _share_options(con, formats, reading) if len(formats) > 1 else dict.fromkeys(formats, reading)
    prepared = (_prepared(file, readings[file.format], scratch) for file in files)
    scans = []
    # DuckDB reads no partitions from files whose folders have different keys.
    for (format, own, _), run in itertools.groupby(prepared, key=lambda pair: (pair[0].format, pair[1], pair[0].keys)):
        scans += _scans_of(con, format, tuple(file for file, _ in run), own)
    if not scans:
        raise Error("The files are empty, so there are no columns to write")
    return unite_numbers(con, [_keeping_own_columns(con, scan) for scan in scans], reading.types)


def _prepared(file: File, reading: Reading, scratch: Path | None) -> tuple[File, Reading]:
    """The file to read, and how."""
    options = dict(reading.options)
    if can_open(file) and "compression" not in options:
        file = in_utf8(file, options.pop("encoding", None), scratch)
    # DuckDB knows a compression only by a suffix in lower case at the very end.
    if file.compression and not file.path.endswith((".gz", ".zst")):
        options.setdefault("compression", file.compression)
    if is_marked_array(file):
        options.setdefault("format", "array")
    return file, replace(reading, options=options)


def _keeping_own_columns(con: duckdb.DuckDBPyConnection, scan: Scan) -> Scan:
    """DuckDB would put the value of a folder `key=value` in the place of the files' own column of that name."""
    file = scan.files[0]
    if not file.keys or "hive_partitioning" in scan.options or "hive_types" in scan.options:
        return scan
    plain = replace(scan, options={**scan.options, "hive_partitioning": False})
    own = file.keys & {name.lower() for name in columns_of(con, plain.sql())}
    if own == file.keys:
        return plain
    for name in own:
        column = f"SELECT {identifier(name)} AS value FROM"
        pairs = f"({column} ({plain.sql()})) own POSITIONAL JOIN ({column} ({scan.sql()})) folder"
        differ = "own.value IS DISTINCT FROM cast_to_type(folder.value, own.value)"
        if execute(con, f"SELECT 1 FROM {pairs} WHERE coalesce(TRY({differ}), true) LIMIT 1"):
            raise Error(
                f"The files like '{file}' have a column '{name}' that differs from their folders of that name. "
                "Add -o hive_partitioning=false for the files' values, or -o hive_partitioning=true for the folders'"
            )
    return scan


def query_of(scans: Sequence[Scan], reading: Reading) -> str:
    return f"SELECT {star({name: cast(name, kind) for name, kind in reading.types.items()})} FROM ({union(scans)})"


def _share_options(con: duckdb.DuckDBPyConnection, formats: set[str], reading: Reading) -> dict[str, Reading]:
    """Each reader gets the options that it knows. One that none knows goes to all, so that it is refused."""
    known = {}
    for format in formats if reading.options else ():
        names = f"SELECT unnest(parameters) FROM duckdb_functions() WHERE function_name = {literal(f'read_{format}')}"
        known[format] = {name for (name,) in con.execute(names).fetchall()}
    takers = {name: {each for each in formats if name in known[each]} or formats for name in reading.options}
    return {
        format: replace(reading, options={name: reading.options[name] for name in takers if format in takers[name]})
        for format in formats
    }


def _scans_of(con: duckdb.DuckDBPyConnection, format: str, files: tuple[File, ...], reading: Reading) -> list[Scan]:
    if format in TEXT_FORMATS:
        return (csv_scans if format == "csv" else json_scans)(con, files, reading)
    if format == HUGGING_FACE:
        return [Scan("read_huggingface", (file,), reading.options, whole=True) for file in files]
    # Uniting by name reads every footer again whenever a statement is bound.
    if format == "parquet" and len(files) > 1 and not have_one_schema(con, files):
        options = {"union_by_name": True, **reading.options}
        return [Scan("read_parquet", run, options) for run in runs_of_like_numbers(con, files)]
    return [Scan(f"read_{format}", files, reading.options)]
