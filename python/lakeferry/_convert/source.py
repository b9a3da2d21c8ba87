"""Turn files into the reader calls and the one query that give their rows."""

import codecs
import contextlib
import itertools
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import duckdb

from lakeferry._convert.csv_files import csv_scans
from lakeferry._convert.files import HUGGING_FACE, TEXT_FORMATS, File, is_url
from lakeferry._convert.json_files import json_scans
from lakeferry._convert.numbers import have_one_schema, runs_of_like_numbers, unite_numbers
from lakeferry._convert.scan import Reading, Scan, cast, union
from lakeferry._errors import Error
from lakeferry._sql import literal, star

# Finding the types in all rows takes several times as long as a conversion, on one thread.
_UNSAMPLED_BYTES = 4 << 20
_FLAGS = """Flags that may help:
  --type COLUMN=VARCHAR, --null-padding, --quote or --encoding, for rows that do not fit
  --query 'SELECT * RENAME ("a.b" AS a_b) FROM source', for other names
  -o NAME=VALUE, for any option of DuckDB's reader. CSV with mixed line ends needs -o strict_mode=false"""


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
    if not files:
        raise Error("The files are empty, so there are no columns to write")
    formats = {file.format for file in files}
    own_options = _share_options(con, formats, reading) if len(formats) > 1 else dict.fromkeys(formats, reading)
    scans = []
    for (format, compression), run in itertools.groupby(files, key=lambda file: (file.format, file.unseen_compression)):
        own = own_options[format]
        if compression:
            own = replace(own, options={"compression": compression, **own.options})
        scans += _scans_of(con, format, tuple(run), own, scratch)
    return unite_numbers(con, scans, reading.types)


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


def _scans_of(
    con: duckdb.DuckDBPyConnection, format: str, files: tuple[File, ...], reading: Reading, scratch: Path | None
) -> list[Scan]:
    if format in TEXT_FORMATS:
        if not any(is_url(file.path) or file.is_compressed for file in files):
            options = dict(reading.options)
            encoding = options.pop("encoding", None)
            files = tuple(_in_utf8(file, encoding, scratch) for file in files)
            reading = replace(reading, options=options)
        return (csv_scans if format == "csv" else json_scans)(con, files, reading)
    if format == HUGGING_FACE:
        return [Scan("read_huggingface", (file,), reading.options, whole=True) for file in files]
    # Uniting by name reads every footer again whenever a statement is bound.
    if format == "parquet" and len(files) > 1 and not have_one_schema(con, files):
        options = {"union_by_name": True, **reading.options}
        return [Scan("read_parquet", run, options) for run in runs_of_like_numbers(con, files)]
    return [Scan(f"read_{format}", files, reading.options)]


def _in_utf8(file: File, encoding: str | None, scratch: Path | None) -> File:
    """DuckDB's JSON reader knows only UTF-8, and its CSV reader few encodings more."""
    original = Path(file.path)
    with original.open("rb") as start:
        encoding = encoding or json.detect_encoding(start.read(4))
    try:
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            return file
        if scratch is None:
            raise Error(f"'{file}' is {encoding} text, and a conversion on Ray needs UTF-8. Leave out --ray")
        # Under its whole path, which may name partitions.
        copy = Path(tempfile.mkdtemp(dir=scratch), *(part for part in original.parts[1:] if part != ".."))
        copy.parent.mkdir(parents=True, exist_ok=True)
        with original.open(encoding=encoding, newline="") as text, copy.open("w", encoding="utf-8", newline="") as out:
            shutil.copyfileobj(text, out)
    except (LookupError, UnicodeError) as error:
        raise Error(f"Cannot read '{file}' as {encoding}: {error}. Name its character set with --encoding") from error
    return replace(file, path=str(copy))
