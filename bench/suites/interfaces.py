"""Every feature through SQL, Python and the command

Each feature runs on a small input and on one ten times as large, and writes to /dev/shm. The lakeferry column is SQL on
an open connection. The notes give the Python function on such a connection, the command as a new process, and how
much longer each takes on the large input. The table's rows are the mixed events of COPY to Lance, read from Parquet.

The last cases give `write_lance` and pylance's `write_dataset` the same object. There `write_lance` is given no
connection.
"""

import contextlib
import gzip
import itertools
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import duckdb
import polars as pl
import pyarrow.parquet as pq

import lakeferry
import lance
from bench import inputs
from bench.harness import Result, Workspace, race
from bench.report import duration
from bench.suites import delta_export, lance_blobs, register
from bench.suites.command import PROGRAM
from bench.web_pages import Web
from tests.support.hub import run_hub

SCALES = (1, 10)
EVENT_ROWS = 200_000
FRAME_ROWS = (1000, 200_000, 2_000_000)


@dataclass(frozen=True)
class Task:
    """One job in its three spellings. `init` runs first, untimed except in the command, and after `prepare`."""

    size: str
    sql: str
    python: Callable[[duckdb.DuckDBPyConnection], object]
    command: Sequence[object]
    init: str = ""
    prepare: Callable[[], object] = lambda: None


class Tasks:
    """Makes each feature's task at a scale. Whatever they write goes below `output`."""

    def __init__(self, workspace: Workspace, stack: contextlib.ExitStack) -> None:
        self.workspace, self.stack = workspace, stack
        self.output = workspace.memory / "output"
        self.target = self.output / "t.lance"

    def first_rows(self, name: str, rows: int) -> Path:
        path = self.workspace.disk / f"{name}-{rows}.parquet"
        if not path.exists():
            duckdb.read_parquet(str(inputs.parquet_file(name, self.workspace.inputs))).limit(rows).to_parquet(str(path))
        return path

    def copy(self, size: str, query: str, source: Sequence[object], init: str = "", **columns: str) -> Task:
        options = "".join(f", {option} ({column})" for option, column in columns.items())
        flags = [f"--{option.replace('_', '-')}={column}" for option, column in columns.items()]
        return Task(
            size,
            f"COPY ({query}) TO '{self.target}' (FORMAT LANCE{options})",
            lambda con: lakeferry.write_lance(query, self.target, con=con, **columns),
            ["convert", *source, self.target, *flags],
            init,
        )

    def events(self, scale: int, **columns: str) -> Task:
        path = self.first_rows("events", rows := EVENT_ROWS * scale)
        return self.copy(f"{rows:,} rows", f"FROM '{path}'", [path], **columns)

    def vectors(self, scale: int) -> Task:
        path, kind = self.first_rows("embeddings", rows := 5000 * scale), f"FLOAT[{inputs.EMBEDDING_SIZE}]"
        query = f"SELECT id, vector::{kind} AS vector FROM '{path}'"
        return self.copy(f"{rows:,} rows", query, [path, f"--type=vector={kind}"], vector_index_columns="vector")

    def blobs(self, scale: int) -> Task:
        lance_blobs.make_files(folder := self.workspace.memory / "blobs", count := 200 * scale, 100 << 10)
        query = f"SELECT file FROM glob('{folder}/*')"
        return self.copy(f"{count:,} files", query, ["--query", query], blob_columns="file")

    def warc(self, scale: int) -> Task:
        records = b"".join(map(gzip.compress, itertools.islice(Web().crawl(), 150)))
        (path := self.workspace.disk / "crawl.warc.gz").write_bytes(records * 10 * scale)
        return self.copy(f"{1500 * scale:,} records", f"FROM read_warc('{path}')", [path])

    def huggingface(self, scale: int) -> Task:
        hub, content = self.stack.enter_context(run_hub()), self.first_rows("events", EVENT_ROWS).read_bytes()
        names = [f"train/{number:04}.parquet" for number in range(scale)]
        hub.add("bench/events", dict.fromkeys(names, content), {f"default/{name}": content for name in names})
        others = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING_FACE_"))}
        environment = {**others, "HF_ENDPOINT": hub.urls["hub"], "HF_HOME": str(self.workspace.disk)}
        self.stack.enter_context(mock.patch.dict(os.environ, environment, clear=True))
        init = f"SET huggingface_viewer_endpoint = '{hub.urls['viewer']}'"
        query = "FROM read_huggingface('bench/events')"
        return self.copy(f"{EVENT_ROWS * scale:,} rows", query, ["hf://datasets/bench/events"], init)

    def register(self, scale: int) -> Task:
        if not (folder := self.workspace.inputs / "register").exists():
            register.write_inputs(folder)
        files = f"{folder}/0/{'00[01]' if scale == 1 else ''}*.parquet"
        return Task(
            f"{200 * scale:,} files",
            f"CALL ducklake_register_parquet('lake.t', ['{files}'])",
            lambda con: lakeferry.register_parquet(con, "lake.t", files),
            ["register", "lake", "t", files],
            f"ATTACH 'ducklake:{self.output}/catalog.ducklake' AS lake",
        )

    def delta_export(self, scale: int) -> Task:
        lake = delta_export.generate(self.workspace.inputs, 1, files := 5000 * scale)
        options = f"DATA_PATH '{self.output}/data', OVERRIDE_DATA_PATH true"
        return Task(
            f"{files:,} files",
            "CALL delta_export()",
            lakeferry.delta_export,
            ["delta-export", "lake"],
            f"ATTACH 'ducklake:{self.output}/catalog.ducklake' AS lake ({options})",
            partial(shutil.copy, lake / "catalog.ducklake", self.output),
        )

    def inspect(self, scale: int) -> Task:
        dataset, fragments = self.workspace.memory / f"inspected-{scale}.lance", 1000 * scale
        lakeferry.write_lance(f"FROM '{self.first_rows('events', 10 * fragments)}'", dataset, max_rows_per_file=10)
        return Task(
            f"{fragments:,} fragments",
            f"SELECT rows, columns, indexes, len(versions) FROM lance_inspect('{dataset}')",
            lambda con: lakeferry.inspect(dataset, con=con),
            ["inspect", dataset],
        )

    def by_feature(self) -> dict[str, Callable[[int], Task]]:
        return {
            "COPY": self.events,
            "Blobs": self.blobs,
            "B-tree index": partial(self.events, scalar_index_columns="user_id"),
            "Bitmap index": partial(self.events, bitmap_index_columns="country"),
            "Zone map": partial(self.events, zonemap_index_columns="happened_at"),
            "Bloom filter": partial(self.events, bloom_filter_index_columns="session"),
            "Text index": partial(self.events, text_index_columns="url"),
            "Vector index": self.vectors,
            "read_warc": self.warc,
            "read_huggingface": self.huggingface,
            "Register": self.register,
            "delta_export": self.delta_export,
            "Inspect": self.inspect,
        }

    def clear(self) -> None:
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()


def time_task(task: Task, tasks: Tasks) -> dict[str, float]:
    (init := tasks.workspace.disk / "init.sql").write_text(task.init)
    command = [PROGRAM, *map(str, task.command), "--init", init]
    connections: list[duckdb.DuckDBPyConnection] = []

    def reset(connects: bool) -> None:
        while connections:
            connections.pop().close()
        tasks.clear()
        task.prepare()
        if connects:
            connections.append(lakeferry.connect())
            connections[0].execute(f"SET enable_progress_bar = false; {task.init}")

    in_process = {
        "SQL": lambda: connections[0].execute(task.sql).fetchall(),
        "Python": lambda: task.python(connections[0]),
    }
    as_process = {"command": partial(subprocess.run, command, check=True, capture_output=True)}
    return race(in_process, 2, partial(reset, connects=True)) | race(as_process, 2, partial(reset, connects=False))


def measure_feature(feature: str, make: Callable[[int], Task], tasks: Tasks) -> Iterator[Result]:
    small: dict[str, float] = {}
    for task in map(make, SCALES):
        times = time_task(task, tasks)
        notes = f"Python {duration(times['Python'])}, command {duration(times['command'])}"
        growth = ", ".join(f"{times[name] / small[name]:.1f}x" for name in small)
        yield Result(f"{feature}, {task.size}", times["SQL"], notes=f"{notes}; {growth}" if small else notes)
        small = times


# Each reads a Parquet file into the object. A relation is given anew for each run, as reading uses it up.
SOURCES: dict[str, Callable[[Path], Callable[[], Any]]] = {
    "pandas": lambda path: itertools.repeat(pq.read_table(path).to_pandas()).__next__,
    "Polars": lambda path: itertools.repeat(pl.read_parquet(path)).__next__,
    "Arrow": lambda path: itertools.repeat(pq.read_table(path)).__next__,
    "a relation": lambda path: partial(lakeferry.connect().read_parquet, str(path)),
    "a relation without the extension": lambda path: partial(duckdb.connect().read_parquet, str(path)),
}


def measure_source(kind: str, rows: int, tasks: Tasks) -> Result:
    source = SOURCES[kind](tasks.first_rows("events", rows))

    def write_dataset() -> None:
        data = source()
        lance.write_dataset(data.to_arrow_reader() if isinstance(data, duckdb.DuckDBPyRelation) else data, tasks.target)

    contenders = {"write_dataset": write_dataset, "ours": lambda: lakeferry.write_lance(source(), tasks.target)}
    times = race(contenders, max(2, min(20, 1_000_000 // rows)), tasks.clear)
    assert lance.dataset(tasks.target).count_rows() == rows
    return Result(f"write_lance from {kind}, {rows:,} rows", times.pop("ours"), times)


def run(workspace: Workspace) -> Iterator[Result]:
    with contextlib.ExitStack() as stack:
        tasks = Tasks(workspace, stack)
        for feature, make in tasks.by_feature().items():
            if workspace.wants(feature):
                yield from measure_feature(feature, make, tasks)
        for kind, rows in itertools.product(SOURCES, FRAME_ROWS):
            if workspace.wants(f"write_lance from {kind}"):
                yield measure_source(kind, rows, tasks)
