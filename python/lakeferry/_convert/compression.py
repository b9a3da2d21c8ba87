"""DuckDB's readers stop without a word where a compressed file was cut off."""

import contextlib
from collections.abc import Sequence

import duckdb

from lakeferry._convert.files import File
from lakeferry._running import execute, select_value, settings
from lakeferry._sql import call


def refusing_cut_off_files(
    con: duckdb.DuckDBPyConnection, files: Sequence[File]
) -> contextlib.AbstractContextManager[None]:
    if select_value(con, "current_setting('lock_configuration')"):
        check_compression(con, files)
        return contextlib.nullcontext()
    return settings(con, lakeferry_strict_decompression=True)


def check_compression(con: duckdb.DuckDBPyConnection, files: Sequence[File]) -> None:
    """Decompress the files, and do nothing else with them."""
    if paths := [file.path for file in files if file.compression]:
        execute(con, f"FROM {call('lakeferry_check_compression', paths)}")
