"""Cut a conversion into parts that are written one by one, or on many machines, and committed together."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import duckdb

from lakeferry._convert.files import File
from lakeferry._convert.nanoseconds import refuse_cut_nanoseconds
from lakeferry._convert.scan import Scan, cast, union, with_fraction
from lakeferry._options import copy_statement
from lakeferry._running import OnProgress, Progress, columns_of, execute, execute_copy
from lakeferry._sql import call, identifier

# Opening a file costs about as much as reading this much of it.
_LEAST_FILE_BYTES = 256 << 10


@dataclass(frozen=True)
class Part:
    number: int
    scans: tuple[Scan, ...]
    size: int


@dataclass(frozen=True)
class PartWriter:
    """All that the parts of a job share."""

    target: str
    job: str
    columns: Mapping[str, str]
    given_types: Mapping[str, str]
    options: Mapping[str, object]

    def write(self, con: duckdb.DuckDBPyConnection, part: Part, on_progress: OnProgress | None = None) -> int:
        """Write the part with the columns of the whole, and return its number of rows."""
        refuse_cut_nanoseconds(con, part.scans, self.given_types)
        rows = union(part.scans)
        present = {name.lower() for name in columns_of(con, rows)}
        columns = ", ".join(
            f"{cast(name, kind) if name.lower() in present else f'NULL::{kind}'} AS {identifier(name)}"
            for name, kind in self.columns.items()
        )
        options = {**self.options, "job": self.job, "part": part.number}
        statement = copy_statement(f"SELECT {columns} FROM ({rows})", self.target, options)
        return execute_copy(con, statement, with_fraction(con, part.scans, on_progress), commits=False)


class Tally:
    """Reports the progress of parts as that of the whole."""

    def __init__(self, parts: Sequence[Part], saved: Mapping[int, int], on_progress: OnProgress | None) -> None:
        self._on_progress = on_progress
        self._total = sum(part.size for part in parts) or 1
        self._size = sum(part.size for part in parts if part.number in saved)
        self._rows = self._reused_rows = sum(saved.values())
        self._report(0, 0)

    def add(self, part: Part, rows: int) -> None:
        self._rows += rows
        self._size += part.size
        self._report(0, 0)

    def within(self, part: Part) -> OnProgress | None:
        return self._on_progress and (lambda inner: self._report(inner.rows, part.size * (inner.fraction or 0)))

    def _report(self, more_rows: int, more_size: float) -> None:
        if self._on_progress:
            self._on_progress(
                Progress(self._rows + more_rows, (self._size + more_size) / self._total, self._reused_rows)
            )


def weight(file: File) -> int:
    return max(file.size, _LEAST_FILE_BYTES)


def split(con: duckdb.DuckDBPyConnection, scans: Sequence[Scan], part_size: int) -> list[Part]:
    """Parts of about `part_size` bytes of input, in row order. The same files and size always give the same parts."""
    groups: list[list[tuple[int, Scan, int]]] = []
    filled = part_size
    for index, scan in enumerate(scans):
        for piece, size in _pieces(con, scan, part_size):
            if filled + size / 2 > part_size or not groups:
                groups.append([])
                filled = 0
            groups[-1].append((index, piece, size))
            filled += size
    return [Part(number, _joined(group), sum(size for *_, size in group)) for number, group in enumerate(groups)]


def _pieces(con: duckdb.DuckDBPyConnection, scan: Scan, part_size: int) -> Iterator[tuple[Scan, int]]:
    if scan.whole:
        yield scan, sum(map(weight, scan.files))
        return
    for file in scan.files:
        alone = replace(scan, files=(file,))
        is_large = file.format == "parquet" and file.size > 1.5 * part_size
        # A column of that name would hide the row numbers.
        if is_large and "file_row_number" not in map(str.lower, columns_of(con, alone.sql())):
            yield from ((replace(alone, rows=rows), size) for rows, size in _row_ranges(con, file, part_size))
        else:
            yield alone, weight(file)


def _row_ranges(con: duckdb.DuckDBPyConnection, file: File, part_size: int) -> Iterator[tuple[range, int]]:
    row_groups = f"""SELECT any_value(row_group_num_rows), sum(total_compressed_size)
        FROM {call("parquet_metadata", file.pattern)} GROUP BY row_group_id ORDER BY row_group_id"""
    start = stop = size = 0
    for rows, group_size in execute(con, row_groups):
        if size >= part_size:
            yield range(start, stop), size
            start, size = stop, 0
        stop, size = stop + rows, size + group_size
    yield range(start, stop), size


def _joined(pieces: Sequence[tuple[int, Scan, int]]) -> tuple[Scan, ...]:
    """Whole files of one reader call become one call again."""
    runs = itertools.groupby(pieces, key=lambda piece: (piece[0], piece[1].rows and (piece[1].files, piece[1].rows)))
    scans = ([scan for _, scan, _ in run] for _, run in runs)
    return tuple(replace(run[0], files=tuple(file for scan in run for file in scan.files)) for run in scans)
