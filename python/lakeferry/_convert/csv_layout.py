"""Ask DuckDB's sniffer how each CSV file is laid out, and stop where its answer would cost rows."""

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import duckdb

from lakeferry._convert.compression import check_compression
from lakeferry._convert.doubts import unclear_header
from lakeferry._convert.files import File
from lakeferry._convert.scan import FORMAT_OPTIONS, SAMPLE_FILES, SAMPLE_ROWS, Reading, Scan
from lakeferry._errors import Error, log
from lakeferry._running import execute, select_records
from lakeferry._sql import call, literal

_HEADER_BYTES = 1 << 17
_PEEK_BYTES = 4 << 20
_MAX_TITLE_LINES = 6
_ONLY_FOR_SNIFFING = ("sample_size", "all_varchar", "auto_type_candidates", "names", "normalize_names", "types")
_ONLY_FOR_READING = ("filename", "hive_partitioning", "hive_types", "hive_types_autocast")
_RAGGED = "--null-padding fills short rows with NULL, --skip N drops title lines, and --delimiter and --quote set those"


@dataclass(frozen=True)
class Layout:
    dialect: Mapping[str, Any]
    columns: tuple[tuple[str, str], ...]

    def scan(self, files: tuple[File, ...], types: Mapping[str, str], casts: Mapping[str, str]) -> Scan:
        return Scan("read_csv", files, {**self.dialect, "auto_detect": False, "columns": types}, casts)

    def text_scan(self, files: tuple[File, ...]) -> Scan:
        return self.scan(files, {name: "VARCHAR" for name, _ in self.columns}, {})

    def start_scan(self, files: tuple[File, ...]) -> Scan:
        """A `text_scan` for the first rows."""
        return replace(self, dialect=_peeking(self.dialect)).text_scan(files)

    def has_own_format(self, kind: str) -> bool:
        """Whether values of this type are dates that are not spelled as in ISO 8601."""
        return kind in FORMAT_OPTIONS and self.dialect.get(FORMAT_OPTIONS[kind]) not in (None, "%Y-%m-%d")


def _peeking(options: Mapping[str, Any]) -> Mapping[str, Any]:
    """DuckDB would fetch and decompress 32 MB before it looks at a row."""
    return options if {"max_line_size", "maximum_line_size"} & set(options) else {"buffer_size": _PEEK_BYTES, **options}


def find_layouts(con: duckdb.DuckDBPyConnection, files: Sequence[File], reading: Reading) -> list[Layout]:
    """That of a file with nothing but blank lines has no columns."""
    # A line that starts with '#' is a row unless the user says otherwise.
    options = {"comment": "", **reading.options}
    if reading.samples:
        return _sampled_layouts(con, files, options)
    return _for_each(con, files, lambda con, file: _layout_of(con, file, {**options, "sample_size": -1}))


def _for_each(
    con: duckdb.DuckDBPyConnection, files: Sequence[File], find: Callable[[duckdb.DuckDBPyConnection, File], Layout]
) -> list[Layout]:
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda file: find(con.cursor(), file), files))


def _sampled_layouts(con: duckdb.DuckDBPyConnection, files: Sequence[File], options: Mapping[str, Any]) -> list[Layout]:
    """Sniffing costs as much as converting 5 MB. So if a few files are alike, others need only have their header."""
    samples = files[:: -(len(files) // -SAMPLE_FILES)]
    options = {"sample_size": SAMPLE_ROWS // len(samples), **options}
    found = dict(zip(samples, _for_each(con, samples, lambda con, file: _layout_of(con, file, options)), strict=True))
    first = found[files[0]]
    guesses_dates = any(first.has_own_format(kind) and name not in options for kind, name in FORMAT_OPTIONS.items())
    is_shared = not guesses_dates and first.dialect.get("skip") == 0 and all(each == first for each in found.values())

    def find(con: duckdb.DuckDBPyConnection, file: File) -> Layout:
        if file in found:
            return found[file]
        return first if is_shared and _starts_with_header(con, file, first) else _layout_of(con, file, options)

    return _for_each(con, files, find)


def _starts_with_header(con: duckdb.DuckDBPyConnection, file: File, layout: Layout) -> bool:
    dialect = {**layout.dialect, "header": False, "buffer_size": _HEADER_BYTES, "parallel": False}
    with contextlib.suppress(duckdb.InvalidInputException, duckdb.BinderException):
        for row in con.execute(f"{replace(layout, dialect=dialect).text_scan((file,)).sql()} LIMIT 1").fetchall():
            return all(value == name for value, (name, _) in zip(row, layout.columns, strict=False))
    return False


def _sniff(con: duckdb.DuckDBPyConnection, file: File, options: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if name not in _ONLY_FOR_READING}
    [found] = select_records(con, call("sniff_csv", file.pattern, **_peeking(given)))
    found["names"] = [column["name"] for column in found["Columns"]]
    return {name: None if value == "(empty)" else value for name, value in found.items()}


def _layout(found: Mapping[str, Any], options: Mapping[str, Any]) -> Layout:
    # A quote or an escaped one may first appear after the sniffed rows.
    quote = options.get("quote", found["Quote"] or '"')
    dialect = {
        "delim": found["Delimiter"],
        "quote": quote,
        "escape": found["Escape"] or quote,
        "skip": found["SkipRows"],
        "header": found["HasHeader"],
        "dateformat": found["DateFormat"],
        "timestampformat": found["TimestampFormat"],
    }
    dialect |= {name: value for name, value in options.items() if name not in _ONLY_FOR_SNIFFING}
    return Layout(dialect, tuple((column["name"], column["type"]) for column in found["Columns"]))


def _layout_of(con: duckdb.DuckDBPyConnection, file: File, options: Mapping[str, Any]) -> Layout:
    try:
        found = _sniff(con, file, options)
    except duckdb.InvalidInputException:
        _raise_first_bad_line(con, file, options)
        raise
    if found["names"] == ["column0"] and not _first_lines(con, file, options, 1, "trim(line) <> ''"):
        return Layout({}, ())
    # When no delimiter suits every row, the sniffer settles for one that is in none.
    if len(found["names"]) == 1 and "delim" not in options:
        _raise_first_bad_line(con, file, options)
    if found["SkipRows"] and "skip" not in options:
        _check_skipped_lines(con, file, found, options)
    if found["HasHeader"] and not {"skip", "header"} & set(options) and _lacks_names(found):
        named = (n for n in range(1, _MAX_TITLE_LINES) if not _lacks_names(_sniff(con, file, {**options, "skip": n})))
        raise Error(
            f"The first line of '{file}' names few of the columns, as a title would. "
            f"Add --skip {next(named, 'N')} to start at the header, or --header if it is the header"
        )
    if not found["HasHeader"] and not {"header", "names"} & set(options):
        _check_for_unnamed_index(con, file, _layout(found, options))
    if found["Quote"] == "'" and "quote" not in options:
        raise Error(
            f"'{file}' has values between apostrophes. Add --quote \"'\" if those enclose values, "
            "or --quote '\"' if they are part of them"
        )
    if options.get("thousands"):
        found["Columns"] = _with_grouped_numbers(con, file, found, options)
    return _layout(found, options)


def _with_grouped_numbers(
    con: duckdb.DuckDBPyConnection, file: File, found: Mapping[str, Any], options: Mapping[str, Any]
) -> list[dict[str, str]]:
    """Past its first rows the sniffer forgets the option `thousands`, and takes such numbers for text."""
    early = {column["name"]: column["type"] for column in _sniff(con, file, {**options, "sample_size": 1})["Columns"]}
    has_fractions = [False] * len(found["Columns"])
    if options["sample_size"] == -1:
        search = f"bool_or(contains(COLUMNS(*)::VARCHAR, {literal(options.get('decimal_separator', '.'))}))"
        has_fractions = list(
            execute(con, f"SELECT {search} FROM ({_layout(found, options).text_scan((file,)).sql()})")[0]
        )
    columns = []
    for column, has_fraction in zip(found["Columns"], has_fractions, strict=False):
        kind = early.get(column["name"])
        columns.append(
            {**column, "type": "DOUBLE" if has_fraction else kind} if kind in ("BIGINT", "DOUBLE") else column
        )
    return columns


def _check_for_unnamed_index(con: duckdb.DuckDBPyConnection, file: File, layout: Layout) -> None:
    """pandas and R give the first column no name. Above columns of text, the sniffer takes that for a row."""
    rows = execute(con, f"{layout.start_scan((file,)).sql()} LIMIT 2")
    if len(rows) == 2 and len(rows[0]) > 1 and rows[0][0] is None and None not in (*rows[0][1:], rows[1][0]):
        raise unclear_header(file, layout.dialect["delim"].join(value or "" for value in rows[0]))


def _first_lines(
    con: duckdb.DuckDBPyConnection, file: File, options: Mapping[str, Any], count: int, condition: str = "true"
) -> list[str]:
    lines = {"auto_detect": False, "columns": {"line": "VARCHAR"}, "delim": "\x01", "quote": "", "escape": ""}
    given = {name: options.get(name) for name in ("encoding", "compression", "max_line_size")}
    reader = call("read_csv", file.pattern, **lines, header=False, strict_mode=False, **given)
    return [line or "" for (line,) in execute(con, f"SELECT line FROM {reader} WHERE {condition} LIMIT {count}")]


def check_backslashes(con: duckdb.DuckDBPyConnection, file: File, layout: Layout) -> None:
    r"""Where a backslash escapes quotes, DuckDB also drops it from \n or C:\new. MySQL's NULL is never in quotes."""
    if "\\" in str(layout.dialect.get("nullstr", "")):
        raise Error(
            f"'{file}' escapes quotes with a backslash, which DuckDB then allows in --null only if it is less strict. "
            r"Add -o 'escape=\' -o strict_mode=false"
        )
    quote, delimiter = (re.escape(layout.dialect[name]) for name in ("quote", "delim"))
    known = literal(rf"\\(\\|{quote}|N{delimiter}|N?$)")
    for line in _first_lines(con, file, layout.dialect, 1, rf"contains(regexp_replace(line, {known}, '', 'g'), '\')"):
        raise Error(
            f"'{file}' escapes quotes with a backslash, but has one before another character too: {line[:80]}\n"
            r"Save it with doubled quotes, or add -o 'escape=\' to read \n between quotes as n"
        )


def _lacks_names(found: Mapping[str, Any]) -> bool:
    unnamed = [bool(re.fullmatch(rf"column0*{at}", name)) for at, name in enumerate(found["names"])]
    return sum(unnamed) > len(unnamed) / 2 or unnamed == [False, True]


def _raise_first_bad_line(con: duckdb.DuckDBPyConnection, file: File, options: Mapping[str, Any]) -> None:
    """The sniffer does not say which line it stumbled over. The reader does, given the layout of the other lines."""
    found = _sniff(con, file, {**options, "ignore_errors": True})
    text = _layout(found, options).text_scan((file,))
    try:
        con.execute(f"SELECT count(COLUMNS(*)) FROM ({text.sql()})")
    except duckdb.InvalidInputException as error:
        check_compression(con, [file])
        cause = str(error).partition("\nPossible ")[0].strip()
        raise Error(f"Cannot read '{file}': {cause}\n{_RAGGED}. --encoding names a character set") from error


def _check_skipped_lines(
    con: duckdb.DuckDBPyConnection, file: File, found: Mapping[str, Any], options: Mapping[str, Any]
) -> None:
    """The sniffer drops every line before the widest one. Those are titles only if a real header follows them."""
    count = found["SkipRows"]
    titles = [line[:80] for line in _first_lines(con, file, options, min(count, 1000)) if line.strip()]
    has_typed_column = any(column["type"] != "VARCHAR" for column in found["Columns"])
    if titles and not (found["HasHeader"] and has_typed_column and count <= _MAX_TITLE_LINES):
        raise Error(
            f"Line {count + 1} of '{file}' has more columns than those before it, such as {titles[0]!r}. "
            f"Add --skip {count} if those are titles, --null-padding if they are rows, or the right --delimiter"
        )
    if titles:
        log.warning("Skipped the title of '%s': %s", file, " / ".join(titles))
