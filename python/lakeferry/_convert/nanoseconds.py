"""DuckDB reads Parquet's timestamps with a time zone, and INT96, only to the microsecond."""

import re
import shlex
from collections.abc import Mapping, Sequence

import duckdb

from lakeferry._convert.scan import Scan
from lakeferry._errors import Error
from lakeferry._running import columns_of, execute
from lakeferry._sql import call


def refuse_cut_nanoseconds(con: duckdb.DuckDBPyConnection, scans: Sequence[Scan], types: Mapping[str, str]) -> None:
    """Except in the columns to which the user's `types` give a coarser unit."""
    coarser = {name.lower() for name, kind in types.items() if re.search("TIME|DATE", kind) and "_NS" not in kind}
    for scan in filter(_is_checked, scans):
        if "union_by_name" not in scan.options and _time_columns(con, scan).keys() <= coarser:
            continue
        files = {file.path: file for file in scan.files}
        for path, name in execute(con, f"FROM {call('lakeferry_parquet_nanoseconds', list(files))}"):
            if name.lower() not in coarser:
                flag = shlex.quote(f"{name}={_time_columns(con, scan).get(name.lower(), 'TIMESTAMPTZ')}")
                raise Error(
                    f"The column '{name}' of '{files[path]}' has nanoseconds, which DuckDB keeps only in INT64 "
                    f"timestamps without a time zone. Save it as those, or add --type {flag} to cut it to microseconds"
                )


def _time_columns(con: duckdb.DuckDBPyConnection, scan: Scan) -> dict[str, str]:
    """Types by name in lower case. Where files are united by name, this reads every footer."""
    return {name.lower(): kind for name, kind in columns_of(con, scan.sql()).items() if "TIME" in kind}


def _is_checked(scan: Scan) -> bool:
    """A file that is cut into parts is checked with the first."""
    is_first = scan.rows is None or scan.rows.start == 0
    return scan.function == "read_parquet" and is_first and "encryption_config" not in scan.options
