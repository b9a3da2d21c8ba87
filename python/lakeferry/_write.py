"""Write one query or table in memory as a Lance dataset."""

from __future__ import annotations

import contextlib
import os
from typing import TYPE_CHECKING, Any

import duckdb

from lakeferry._connection import connect, given_or_new, load, quick_connection
from lakeferry._convert.files import is_url
from lakeferry._frames import scannable
from lakeferry._options import CopyOptions, copy_statement
from lakeferry._running import FRAME, OnProgress, execute_copy
from lakeferry._sql import StrPath, star

if TYPE_CHECKING:
    from typing_extensions import Unpack


def write_lance(
    source: str | duckdb.DuckDBPyRelation | Any,
    target: StrPath,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[CopyOptions],
) -> int:
    """Write `source` to the dataset `target` in one version, and return the number of rows.

    `source` is SQL text, a DuckDB relation, or a pandas, Polars or Arrow object. Pass `con` for its tables, secrets and
    settings. `options` are those of COPY, in lower case.
    """
    if isinstance(source, str):
        with given_or_new(con) as con:
            return execute_copy(con, copy_statement(source, target, options), on_progress)
    if isinstance(source, duckdb.DuckDBPyRelation) and _has_extension(source):
        return _copy_on_own_connection(source, target, options)
    frame, replacements = scannable(source)

    def statement(table: str) -> str:
        return copy_statement(f"SELECT {star(replacements)} FROM {table}", target, options)

    if con is None:
        stays_local = not is_url(os.fspath(target)) and "blob_columns" not in options
        with quick_connection() if stays_local else connect() as own:
            return execute_copy(own, statement(FRAME), on_progress, frame=frame)
    # A view takes longer, but the caller's connection may refuse to read variables.
    load(con)
    con.register(view := _new_view_name(), frame)
    try:
        return execute_copy(con, statement(view), on_progress)
    finally:
        with contextlib.suppress(duckdb.TransactionException):
            con.unregister(view)


def _new_view_name() -> str:
    return f"lakeferry_source_{os.urandom(16).hex()}"


def _has_extension(relation: duckdb.DuckDBPyRelation) -> bool:
    try:
        relation.project("lakeferry_cast('1', NULL::BIGINT, '')")
    except duckdb.CatalogException:
        return False
    return True


def _copy_on_own_connection(relation: duckdb.DuckDBPyRelation, target: StrPath, options: CopyOptions) -> int:
    """A relation does not give its connection away, but runs statements on it, in which it is a view."""
    view = _new_view_name()
    counting = relation.query(view, "SELECT rows FROM lance_copies() WHERE connection_id = current_connection_id()")
    try:
        relation.query(view, copy_statement(f"FROM {view}", target, options))
        return int(counting.fetchall()[0][0])
    finally:
        with contextlib.suppress(duckdb.TransactionException):
            counting.query(view, f"DROP VIEW {view}")
