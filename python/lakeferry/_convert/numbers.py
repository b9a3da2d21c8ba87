"""Unite a column that holds exact numbers in some files and floats in others. DuckDB would round the exact ones."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import duckdb

from lakeferry._convert.files import File
from lakeferry._convert.scan import Scan
from lakeferry._running import columns_of, execute
from lakeferry._sql import call, identifier, literal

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
    united = []
    for scan, own in zip(scans, columns, strict=True):
        replacements = dict(scan.replacements)
        for name, kind in own.items():
            if name.lower() in mixed:
                value = replacements.get(name, identifier(name))
                replacements[name] = _converted(name, value, kind, wanted.get(name.lower()))
        united.append(replace(scan, replacements=replacements))
    return united


def _is_exact(kind: str) -> bool:
    return kind.endswith(("INT", "INTEGER")) or (kind.startswith("DECIMAL") and kind.endswith(")"))


def _converted(name: str, value: str, kind: str, wanted: str | None) -> str:
    if wanted or not _is_exact(kind):
        return f"CAST({value} AS {wanted})" if wanted else value
    problem = literal(
        f"The column '{name}' holds floats in some files, and in others a number that a float would round: "
    )
    remedy = literal(f". Choose a type with --type, such as '{name}={kind}' or '{name}=VARCHAR'")
    is_rounded = f"TRY_CAST(CAST({value} AS DOUBLE) AS {kind}) IS DISTINCT FROM {value}"
    return f"CASE WHEN {is_rounded} THEN error({problem} || {value} || {remedy}) ELSE CAST({value} AS DOUBLE) END"
