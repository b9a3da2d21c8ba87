"""Read JSON files with the columns that DuckDB finds in them."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import duckdb
from duckdb.sqltypes import BIGINT, VARCHAR, DuckDBPyType

from lakeferry._convert.doubts import ISO_DATE, first_values, raise_doubts
from lakeferry._convert.files import File
from lakeferry._convert.json_types import NESTED, nulls_where_unseen, retyped
from lakeferry._convert.scan import FORMAT_OPTIONS, SAMPLE_FILES, SAMPLE_ROWS, Reading, Scan, cast, exact_cast
from lakeferry._convert.text_files import can_open
from lakeferry._errors import Error
from lakeferry._running import columns_of, execute
from lakeferry._sql import call, identifier, literal

# DuckDB would take the version `1-2-3` for a date in the year 1, and respell a hash as a UUID.
_AS_TEXT = dict.fromkeys(("date", "time", "timestamp", "timestamp with time zone", "uuid"), VARCHAR)
# It also makes a HUGEINT of any key that holds both 1 and -1.
_AS_BIGINT = {"hugeint": BIGINT}
_OPTIONS_OF_DETECTION = {
    "sample_size",
    "maximum_sample_files",
    "maximum_depth",
    "field_appearance_threshold",
    "map_inference_threshold",
    *FORMAT_OPTIONS.values(),
}
_OPTIONS_OF_PARSING = {"format", "compression", "maximum_object_size", "ignore_errors"}
_OPTIONS_OF_CHECKED_SCAN = {*_OPTIONS_OF_PARSING, "filename", "hive_partitioning", "hive_types"} - {"ignore_errors"}


def json_scans(con: duckdb.DuckDBPyConnection, files: Sequence[File], reading: Reading) -> list[Scan]:
    if reading.samples:
        sample = {"sample_size": SAMPLE_ROWS // min(len(files), SAMPLE_FILES), "maximum_sample_files": SAMPLE_FILES}
        detecting = {**sample, **reading.options}
    else:
        detecting = {**reading.options, "sample_size": -1, "maximum_sample_files": -1}
    keys_only = {**detecting, "hive_partitioning": False, "filename": None}
    detected = columns_of(con, f"FROM {call('read_json', [file.pattern for file in files], **keys_only)}")
    if list(detected) == ["json"]:
        if not execute(con, f"SELECT 1 FROM ({_documents(files, reading).sql()}) LIMIT 1"):
            return []
        _check_single_column(files, detected["json"], reading)
    as_text = {name: retyped(con.sqltype(kind), _AS_TEXT) for name, kind in detected.items()}
    if reading.samples:
        if not (text := _checked_scan(con, files, as_text, reading)):
            return json_scans(con, files, replace(reading, samples=False))
    else:
        _check_all_rows(con, files, as_text, reading)
        if "columns" in reading.options or _has_invented_names(detected):
            return [Scan("read_json", tuple(files), detecting, whole=True)]
        text = _plain_scan(con, files, as_text, reading)

    values = first_values(con, text)
    dates = {
        name: expression
        for name, kind in detected.items()
        if kind in FORMAT_OPTIONS and name not in reading.types
        if (expression := _date_expression(name, kind, values[name], reading))
    }
    raise_doubts(con, text, values, {name: str(kind) for name, kind in as_text.items() if name not in dates}, reading)
    return [replace(text, replacements={**text.replacements, **dates})]


def _documents(files: Sequence[File], reading: Reading) -> Scan:
    options = {name: value for name, value in reading.options.items() if name in _OPTIONS_OF_PARSING}
    return Scan("lakeferry_read_json", tuple(files), {**options, "hive_partitioning": False})


def _check_single_column(files: Sequence[File], kind: str, reading: Reading) -> None:
    if kind.startswith("MAP") and "records" not in reading.options:
        raise Error(
            f"The objects in '{files[0]}' have very many or rare keys. Say how to read them:\n"
            "  -o map_inference_threshold=-1 -o field_appearance_threshold=0, for a column each\n"
            "  -o records=false, for one column of maps"
        )
    # In a file that we can open, a byte-order mark has been dealt with.
    is_lists = kind.endswith(")[]") and not all(map(can_open, files))
    if is_lists and not {"format", "records"} & set(reading.options):
        raise Error(
            f"Each row of '{files[0]}' would be a whole list of objects. Say how to read it:\n"
            "  -o format=array, for one array after a byte-order mark\n"
            "  -o records=false, for one column of lists"
        )


def _check_all_rows(
    con: duckdb.DuckDBPyConnection, files: Sequence[File], columns: Mapping[str, DuckDBPyType], reading: Reading
) -> None:
    """`read_json` accepts an array that breaks off after a comma, and rounds nested integers beside floats."""
    scan = _documents(files, reading)
    anything = con.sqltype("JSON")
    nested = {
        name: retyped(kind, {"hugeint": anything, "ubigint": anything})
        for name, kind in columns.items()
        if kind.id in NESTED and "DOUBLE" in str(kind) and name not in reading.types
    }
    if nested and _can_check(columns, reading):
        scan = replace(scan, json_type=str(duckdb.struct_type(dict.fromkeys(columns, anything) | nested)))
    execute(con, f"SELECT count(*) FROM ({scan.sql()})")


def _plain_scan(
    con: duckdb.DuckDBPyConnection, files: Sequence[File], columns: Mapping[str, DuckDBPyType], reading: Reading
) -> Scan:
    """For columns that were found in all rows. Even so, a DOUBLE may stand for an integer that it would round."""
    found = {name: kind for name, kind in columns.items() if name not in reading.types}
    doubles = {name: exact_cast(name, "DOUBLE") for name, kind in found.items() if kind.id == "double"}
    types = {name: reading.types.get(name, "VARCHAR" if name in doubles else str(columns[name])) for name in columns}
    wide = Scan("read_json", tuple(files), {**reading.options, "columns": types}, doubles)
    return replace(wide, options={**reading.options, "columns": types | _narrowed(con, wide, found)})


def _checked_scan(
    con: duckdb.DuckDBPyConnection, files: Sequence[File], columns: Mapping[str, DuckDBPyType], reading: Reading
) -> Scan | None:
    """Given columns, `read_json` drops other keys and rounds 1.5. This scan stops instead. None if it cannot serve."""
    options = {name: value for name, value in reading.options.items() if name not in _OPTIONS_OF_DETECTION}
    # A cast would not spell a nested value as JSON.
    is_recast = any(
        columns[name].id in NESTED and kind[-1] != "]" for name, kind in reading.types.items() if name in columns
    )
    if is_recast or not _can_check(columns, reading):
        return None
    documents = Scan("lakeferry_read_json", tuple(files), options)
    if {name.lower() for name in columns_of(con, documents.sql())} & {name.lower() for name in columns}:
        return None
    final = {name: retyped(kind, _AS_BIGINT) for name, kind in columns.items()}
    seen = _structure(con, documents) if any("JSON" in str(kind) for kind in final.values()) else {}
    checked = nulls_where_unseen(duckdb.struct_type(final), seen)
    casts = {name: cast(name, str(final[name])) for name, kind in checked.children if str(kind) != str(final[name])}
    return replace(documents, json_type=str(checked), replacements=casts)


def _structure(con: duckdb.DuckDBPyConnection, documents: Scan) -> object:
    """Of the first documents, as `json_structure` gives it."""
    files = documents.files[:SAMPLE_FILES]
    scans = (replace(documents, function="read_json_objects", files=(file,)) for file in files)
    first = " UNION ALL ".join(f"(SELECT json FROM ({scan.sql()}) LIMIT {SAMPLE_ROWS // len(files)})" for scan in scans)
    return json.loads(execute(con, f"SELECT json_group_structure(json) FROM ({first})")[0][0] or "null")


def _can_check(names: Collection[str], reading: Reading) -> bool:
    """Whether `lakeferry_read_json` would find the same values as `read_json`."""
    return set(reading.options) <= _OPTIONS_OF_DETECTION | _OPTIONS_OF_CHECKED_SCAN and not _has_invented_names(names)


def _has_invented_names(names: Collection[str]) -> bool:
    """DuckDB names rows that are no objects `json`, an empty key `C0`, and the second of `id` and `ID` `ID_1`."""
    lower = {name.lower() for name in names}
    numbered = (re.fullmatch(r"(.*)_\d+", name) for name in lower)
    is_renamed = any(match and match[1] in lower for match in numbered)
    return is_renamed or list(names) == ["json"] or any(re.fullmatch(r"C\d+", name) for name in names)


def _narrowed(con: duckdb.DuckDBPyConnection, text: Scan, columns: Mapping[str, DuckDBPyType]) -> dict[str, str]:
    """The columns whose HUGEINTs all fit a BIGINT, with that type."""
    narrow = {name: retyped(kind, _AS_BIGINT) for name, kind in columns.items()}
    narrow = {name: kind for name, kind in narrow.items() if kind != columns[name]}
    if not narrow:
        return {}
    checks = (
        f"bool_and(TRY_CAST({identifier(name)} AS {kind}) IS NOT DISTINCT FROM {identifier(name)})"
        for name, kind in narrow.items()
    )
    [fit] = execute(con, f"SELECT {', '.join(checks)} FROM ({text.sql()})")
    return {name: str(kind) for (name, kind), fits in zip(narrow.items(), fit, strict=True) if fits}


def _date_expression(name: str, kind: str, values: Sequence[str], reading: Reading) -> str | None:
    """Only ISO 8601 and the user's own format are certain. Other spellings stay text."""
    if all(re.match(ISO_DATE, value) for value in values):
        return exact_cast(name, kind)
    if format := reading.options.get(FORMAT_OPTIONS[kind]):
        return f"strptime({identifier(name)}, {literal(format)})::{kind}"
    return None
