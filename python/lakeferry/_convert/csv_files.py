"""Read CSV files as DuckDB's sniffer describes them, with every choice written out so that it is made only once."""

import itertools
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

import duckdb

from lakeferry._convert.csv_layout import Layout, check_backslashes, find_layouts
from lakeferry._convert.doubts import NANOSECONDS, first_values, raise_doubts, raise_doubts_on_layout
from lakeferry._convert.files import File
from lakeferry._convert.scan import Reading, Scan, cast, exact_cast, unless
from lakeferry._errors import Error, log
from lakeferry._running import execute
from lakeferry._sql import identifier, literal

_ALIASES = {"sep": "delim", "separator": "delim", "date_format": "dateformat", "timestamp_format": "timestampformat"}
_WIDER_TYPES = {frozenset({"BIGINT", "DOUBLE"}): "DOUBLE", frozenset({"DATE", "TIMESTAMP"}): "TIMESTAMP"}


def csv_scans(con: duckdb.DuckDBPyConnection, files: Sequence[File], reading: Reading) -> list[Scan]:
    options = {_ALIASES.get(name, name): value for name, value in reading.options.items()}
    if "columns" in options or "auto_detect" in options:
        return [Scan("read_csv", tuple(files), options, whole=True)]
    if options.get("ignore_errors"):
        log.warning("ignore_errors drops the rows that cannot be read")
    reading = replace(reading, options=options)
    runs = itertools.groupby(zip(find_layouts(con, files, reading), files, strict=True), key=lambda pair: pair[0])
    groups = [(layout, tuple(file for _, file in run)) for layout, run in runs if layout.columns]
    _check_headers_agree(groups, reading)
    found = _types_by_group(con, groups)
    united = _unite(found)
    scans = []
    for (layout, group), own in zip(groups, found, strict=True):
        types = {}
        for name, _ in layout.columns:
            final = united.get(name.lower(), "VARCHAR")
            types[name] = reading.types.get(name) or (final if final == "VARCHAR" else own.get(name.lower(), final))
        scans.append(_checked_scan(con, layout, group, types, reading))
    return scans


def _check_headers_agree(groups: Sequence[tuple[Layout, tuple[File, ...]]], reading: Reading) -> None:
    """The pieces of a file that was split would get columns of their own."""
    by_header = {layout.dialect["header"]: (layout, files[0]) for layout, files in reversed(groups)}
    if len(by_header) > 1 and "names" not in reading.options:
        (layout, named), (_, bare) = by_header[True], by_header[False]
        names = shlex.quote("names=" + json.dumps([name for name, _ in layout.columns], ensure_ascii=False))
        raise Error(
            f"'{named}' starts with a header, but '{bare}' seems to have none. Add --header if all files have one, "
            f"or -o {names} if all have these columns"
        )


def _checked_scan(
    con: duckdb.DuckDBPyConnection, layout: Layout, files: tuple[File, ...], types: dict[str, str], reading: Reading
) -> Scan:
    if layout.dialect["escape"] == "\\" and "escape" not in reading.options:
        for file in files:
            check_backslashes(con, file, layout)
    if not reading.options.get("all_varchar"):
        text = layout.text_scan(files)
        values = first_values(con, layout.start_scan(files))
        raise_doubts_on_layout(text, values, types, reading)
        raise_doubts(con, text, values, types, reading)
    guessed = [] if reading.options.get("ignore_errors") else [name for name in types if name not in reading.types]
    casts = {name: expression for name in guessed if (expression := _exact_cast(layout, name, types[name]))}
    if layout.dialect["delim"] == "\t" and "quote" not in reading.options:
        casts |= {name: _within_one_row(name, len(types)) for name, kind in types.items() if kind == "VARCHAR"}
    return layout.scan(files, types | dict.fromkeys(casts, "VARCHAR"), casts)


def _within_one_row(name: str, columns: int) -> str:
    """Many TSV files know no quotes, so two of those in their text would make one row of all between them."""
    text = cast(name, "VARCHAR")
    return unless(
        f"contains({text}, chr(10)) AND len(split({text}, chr(9))) >= {max(columns, 2)}",
        identifier(name),
        f"Quotes in the column '{name}' enclose what looks like several rows: ",
        "\nAdd --quote '' if they are part of the text, or --quote '\"' if that is one value",
    )


def _types_by_group(
    con: duckdb.DuckDBPyConnection, groups: Sequence[tuple[Layout, tuple[File, ...]]]
) -> list[dict[str, str]]:
    """By name in lower case. The sniffer calls an empty column VARCHAR, which must not outvote other files."""
    found = [{name.lower(): kind for name, kind in layout.columns} for layout, _ in groups]
    typed = {name for types in found for name, kind in types.items() if kind != "VARCHAR"}
    for (layout, files), types in zip(groups, found, strict=True):
        for name in [name for name, kind in types.items() if kind == "VARCHAR" and name in typed]:
            if not execute(con, f"{layout.text_scan(files).sql()} WHERE {identifier(name)} IS NOT NULL LIMIT 1"):
                del types[name]
    return found


def _unite(found: Sequence[Mapping[str, str]]) -> dict[str, str]:
    united: dict[str, str] = {}
    for name, kind in itertools.chain.from_iterable(types.items() for types in found):
        kinds = frozenset({kind, united.get(name, kind)})
        united[name] = kind if len(kinds) == 1 else _WIDER_TYPES.get(kinds, "VARCHAR")
    return united


def _exact_cast(layout: Layout, name: str, kind: str) -> str | None:
    """None where DuckDB's reader is exact by itself."""
    if kind in ("DATE", "TIME", "TIMESTAMP"):
        return None if layout.has_own_format(kind) else exact_cast(name, kind)
    text = cast(name, "VARCHAR")
    if kind == "TIMESTAMP WITH TIME ZONE" and not layout.has_own_format("TIMESTAMP"):
        is_finer = f"regexp_matches({text}, {literal(NANOSECONDS)})"
        checked = unless(is_finer, text, f"The column '{name}' holds '", "', which is finer than microseconds")
        return f"CAST({checked} AS {kind})"
    if kind not in ("BIGINT", "DOUBLE"):
        return None
    if thousands := layout.dialect.get("thousands"):
        text = f"replace({text}, {literal(thousands)}, '')"
    if kind == "DOUBLE" and layout.dialect.get("decimal_separator") == ",":
        text = f"CASE WHEN contains({text}, '.') THEN {text} || ' with a point' ELSE replace({text}, ',', '.') END"
    return exact_cast(name, kind, text)
