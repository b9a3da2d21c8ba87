"""Write the files of a job, with the types that it calls for: in one COPY, or in parts."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from lakeferry._convert.cluster import Cluster
from lakeferry._convert.files import File
from lakeferry._convert.job import Job, mention_unfinished
from lakeferry._convert.nanoseconds import refuse_cut_nanoseconds
from lakeferry._convert.parts import Part, PartWriter, Tally, split
from lakeferry._convert.scan import Reading, Scan, with_fraction
from lakeferry._convert.source import plan_scans, query_of
from lakeferry._errors import log
from lakeferry._options import copy_statement
from lakeferry._running import OnProgress, columns_of, execute_copy
from lakeferry._sql import subquery


@dataclass(frozen=True)
class Conversion:
    """`rows` includes those of the `parts_reused`, which an earlier run had written."""

    rows: int
    files: int
    parts: int = 1
    parts_reused: int = 0
    already_committed: bool = False


@dataclass(frozen=True)
class Attempt:
    con: duckdb.DuckDBPyConnection
    job: Job
    files: Sequence[File]
    reading: Reading
    query: str | None
    options: Mapping[str, object]
    scratch: Path | None
    cluster: Cluster | None
    may_split: bool
    resumes: bool
    on_progress: OnProgress | None

    def run(self) -> Conversion:
        scans = plan_scans(self.con, self.files, replace(self.reading, samples=self.job.samples), self.scratch)
        parts = split(self.con, scans, self.job.part_size) if self.may_split else []
        saved = self.job.saved_rows(self.con) if self.resumes else {}
        if len(parts) <= 1 and not self.cluster and not saved:
            return Conversion(self._write_at_once(scans), len(self.files))
        if not self.resumes:
            mention_unfinished(self.con, self.job.target)
        with self._discarding_on_failure():
            self._write_parts(scans, parts, saved)
            return Conversion(self.job.commit(self.con, len(parts)), len(self.files), len(parts), len(saved))

    def _write_at_once(self, scans: Sequence[Scan]) -> int:
        refuse_cut_nanoseconds(self.con, scans, self.reading.types)
        rows, on_progress = query_of(scans, self.reading), self.on_progress
        if self.query:
            rows = f"WITH source AS NOT MATERIALIZED ({rows}) FROM {subquery(self.query)}"
        else:
            on_progress = with_fraction(self.con, scans, on_progress)
        statement = copy_statement(rows, self.job.target, {**self.options, "job": self.job.name})
        return execute_copy(self.con, statement, on_progress)

    def _write_parts(self, scans: Sequence[Scan], parts: Sequence[Part], saved: Mapping[int, int]) -> None:
        columns = columns_of(self.con, query_of(scans, self.reading))
        writer = PartWriter(self.job.target, self.job.name, columns, self.reading.types, self.options)
        tally = Tally(parts, saved, self.on_progress)
        missing = [part for part in parts if part.number not in saved]
        if self.cluster:
            self.cluster.write(writer, missing, tally.add)
        else:
            for part in missing:
                tally.add(part, writer.write(self.con, part, tally.within(part)))

    @contextlib.contextmanager
    def _discarding_on_failure(self) -> Iterator[None]:
        """Finished parts stay when the user has asked to resume, or when the same command may yet succeed."""
        try:
            yield
        except BaseException as error:
            has_wrong_types = self.job.samples and isinstance(error, duckdb.ConversionException)
            with contextlib.suppress(duckdb.Error):
                if has_wrong_types or not (self.resumes or isinstance(error, duckdb.IOException)):
                    self.job.discard(self.con)
                elif count := len(self.job.saved_rows(self.con)):
                    log.warning("The %d finished parts stay in the target, and --resume continues after them", count)
            raise
