"""Convert files to a Lance dataset: in one COPY, or in parts that can be resumed and spread over Ray."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from lakeferry._connection import given_or_new
from lakeferry._convert.attempt import Attempt, Conversion
from lakeferry._convert.cluster import Cluster, Workers
from lakeferry._convert.compression import refusing_cut_off_files
from lakeferry._convert.files import TEXT_FORMATS, File, absolute, find_files, format_of
from lakeferry._convert.job import Job, find_unfinished, fingerprint, is_committed
from lakeferry._convert.parts import weight
from lakeferry._convert.scan import Reading
from lakeferry._convert.source import cause_of, is_worth_sampling, naming_flags
from lakeferry._errors import Error, log
from lakeferry._options import ByteSize, CopyOptions, copy_statement
from lakeferry._running import OnProgress, execute_copy, run_script, select_value
from lakeferry._sql import StrPath, as_list, call, literal

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Conversion", "convert"]

_MIB = 1 << 20


def convert(
    sources: StrPath | Sequence[StrPath],
    target: StrPath,
    *,
    query: str | None = None,
    format: str | None = None,
    reader_options: Mapping[str, Any] | None = None,
    types: Mapping[str, str] | None = None,
    keep_text: bool = False,
    init: str | None = None,
    resume: bool = False,
    part_size: ByteSize | None = None,
    ray: bool = False,
    ray_address: str | None = None,
    threads: int | None = None,
    memory_limit: str | None = None,
    con: duckdb.DuckDBPyConnection | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[CopyOptions],
) -> Conversion:
    """Write the rows of files, folders, globs or URLs to the dataset `target` in one version, as `lakeferry convert`.

    A `query` sees the sources, if there are any, as the table `source`. `init` is SQL that runs first, also in each Ray
    task, where `threads` and `memory_limit` then hold. `options` are those of COPY, in lower case.
    """
    paths = as_list(sources)
    ray = ray or ray_address is not None
    obstacle = _obstacle_to_parts(query, options)
    _check_request(paths, os.fspath(target), query, obstacle if ray or resume else None)
    target = absolute(os.fspath(target))
    with given_or_new(con) as con, contextlib.ExitStack() as stack:
        _set_up(con, init, {} if ray else {"threads": threads, "memory_limit": memory_limit})
        files = find_files(con, paths, format)
        stack.enter_context(refusing_cut_off_files(con, files))
        if query is not None and not paths:
            return Conversion(execute_copy(con, copy_statement(query, target, options), on_progress), files=0)

        kinds = {name: str(con.sqltype(kind)) for name, kind in (types or {}).items()}
        reading = Reading(reader_options or {}, kinds, keep_text)
        zone = select_value(con, "current_setting('TimeZone')")
        inputs = fingerprint(files, reading, query, sorted(options.items()), zone)
        if resume and is_committed(con, target, inputs):
            return Conversion(0, len(files), parts=0, already_committed=True)
        job = find_unfinished(con, target, inputs) if resume else None

        scratch = None if ray else Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lakeferry-")))
        workers = Workers(f"SET TimeZone = {literal(zone)};\n{init or ''}", threads or 1, memory_limit)
        cluster = Cluster(stack, ray_address, workers) if ray else None
        if job is None:
            size = _part_size(con, part_size, files, cluster)
            job = Job.new(target, inputs, size, is_worth_sampling(files, reading))
        attempt = Attempt(con, job, files, reading, query, options, scratch, cluster, not obstacle, resume, on_progress)
        stack.enter_context(naming_flags(files))
        try:
            return attempt.run()
        except duckdb.ConversionException as error:
            if not job.samples:
                raise
            log.warning("Starting again, with types from all rows. %s", cause_of(error).partition("\n")[0])
            return replace(attempt, job=Job.new(target, inputs, job.part_size, samples=False)).run()


def _obstacle_to_parts(query: str | None, options: CopyOptions) -> str | None:
    """What needs to see all rows at once, if anything does."""
    if query is not None:
        return "--query"
    return next((f"--{name.replace('_', '-')}" for name in ("sample_rows", "sample_seed") if name in options), None)


def _check_request(paths: Sequence[str], target: str, query: str | None, obstacle: str | None) -> None:
    if not paths and query is None:
        raise Error("Name at least one source before the target, or give a --query")
    if not target or "" in paths:
        raise Error("A source or the target is an empty string")
    if format_of(target):
        raise Error(f"The target comes last, and '{target}' looks like a source. Add one such as data.lance")
    if obstacle:
        raise Error(f"{obstacle} needs all rows at once, so it cannot be combined with --ray or --resume")


def _set_up(con: duckdb.DuckDBPyConnection, init: str | None, limits: Mapping[str, object]) -> None:
    for name, value in limits.items():
        if value is not None:
            con.execute(f"SET {name} = {literal(value)}")
    if init:
        run_script(con, init)


def _part_size(
    con: duckdb.DuckDBPyConnection,
    wanted: ByteSize | None,
    files: Sequence[File],
    cluster: Cluster | None,
) -> int:
    if wanted is not None:
        text = f"{wanted}B" if str(wanted).isdigit() else wanted
        return max(int(select_value(con, call("parse_formatted_bytes", text))), 1)
    if cluster:
        return min(max(sum(map(weight, files)) // (4 * cluster.cpus()), 32 * _MIB), 1024 * _MIB)
    # Threads idle at the end of a part, and a query has to look into the index segments of each.
    threads = int(select_value(con, "current_setting('threads')"))
    # A byte of plain text holds about a quarter as much as a compressed one.
    is_plain = all(file.format in TEXT_FORMATS and not file.compression for file in files)
    return threads * (4096 if is_plain else 1024) * _MIB
