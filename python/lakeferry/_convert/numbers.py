"""Unite a column that holds exact numbers in some files and floats in others. DuckDB would round the exact ones."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import duckdb

from lakeferry._convert.files import File
from lakeferry._convert.scan import Scan, union, unless
from lakeferry._running import columns_of, execute
from lakeferry._sql import call, identifier

_FLOATS = ("FLOAT", "DOUBLE")


def have_one_schema(con: duckdb.DuckDBPyConnection, files: Sequence[File]) -> bool:
    """Of Parquet files."""
    fields = f"SELECT file_name, struct_pack(*COLUMNS(* EXCLUDE (file_name))) AS field FROM {_schemas(files)}"
    schemas = f"SELECT list(field ORDER BY field.column_id) AS schema FROM ({fields}) GROUP BY file_name"
    return bool(execute(con, f"SELECT count(DISTINCT schema) = 1 FROM ({schemas})")[0][0])


def _schemas(files: Sequence[File]) -> str:
    return call("parquet_schema", [file.pattern for file in files])


def runs_of_like_numbers(con: duckdb.DuckDBPyConnection, files: Sequence[File]) -> list[tuple[File, ...]]:
    """Cut Parquet files into runs within which no such column changes its kind."""
    kinds = f"""
        SELECT file_name, list((name, is_float) ORDER BY name) FROM (
            SELECT file_name, lower(name) AS name, type IN {_FLOATS} AS is_float
            FROM {_schemas(files)} WHERE type IS NOT NULL
            WINDOW same AS (PARTITION BY lower(name))
            QUALIFY bool_or(is_float) OVER same AND NOT bool_and(is_float) OVER same)
        GROUP BY file_name"""
    by_path: dict[str, object] = dict(execute(con, kinds))
    return [tuple(run) for _, run in itertools.groupby(files, key=lambda file: by_path.get(file.path))]


def unite_numbers(con: duckdb.DuckDBPyConnection, scans: Sequence[Scan], types: Mapping[str, str]) -> list[Scan]:
    """Such a column gets the type that the user gave it, or else DOUBLE as long as that changes no value."""
    columns = [columns_of(con, scan.sql()) if len(scans) > 1 else {} for scan in scans]
    floats = {name.lower() for each in columns for name, kind in each.items() if kind in _FLOATS}
    exact = {name.lower() for each in columns for name, kind in each.items() if _is_exact(kind)}
    mixed = floats & exact
    wanted = {name.lower(): kind for name, kind in types.items()}
    nested = _united_nested_floats(con, scans, columns)
    united = []
    for scan, own in zip(scans, columns, strict=True):
        replacements = dict(scan.replacements)
        for name, kind in own.items():
            key, value = name.lower(), replacements.get(name, identifier(name))
            if key in wanted and (key in mixed or key in nested):
                replacements[name] = f"CAST({value} AS {wanted[key]})"
            elif key in mixed and _is_exact(kind):
                replacements[name] = f"CAST({_checked(name, value, kind, 'DOUBLE')} AS DOUBLE)"
            elif nested.get(key, kind) != kind and re.search("INT|DECIMAL", kind):
                replacements[name] = _checked(name, value, kind, nested[key])
        united.append(replace(scan, replacements=replacements))
    return united


def _united_nested_floats(
    con: duckdb.DuckDBPyConnection, scans: Sequence[Scan], columns: Sequence[Mapping[str, str]]
) -> dict[str, str]:
    """The types that lists, structs and maps with floats in them get, by name in lower case."""
    united = columns_of(con, union(scans)) if any(each != columns[0] for each in columns) else {}
    return {name.lower(): kind for name, kind in united.items() if re.search(r"(FLOAT|DOUBLE)[\[,)]", kind)}


def _is_exact(kind: str) -> bool:
    return kind.endswith(("INT", "INTEGER")) or (kind.startswith("DECIMAL") and kind.endswith(")"))


def _checked(name: str, value: str, kind: str, united: str) -> str:
    """`value`, or an error if the type `united` would change it."""
    return unless(
        f"TRY_CAST(CAST({value} AS {united}) AS {kind}) IS DISTINCT FROM {value}",
        value,
        f"The column '{name}' holds floats in some files, and in others a number that a float would round: ",
        f". Choose a type with --type, such as '{name}={kind}' or '{name}=VARCHAR'",
    )
