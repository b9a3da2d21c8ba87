"""The other ways to get a DuckDB query into Lance, each at its best, and the work that no way can avoid."""

import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from lance.fragment import FragmentMetadata, write_fragments

import lakeferry
import lance
from bench.harness import Result, Workspace, race

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Source:
    """A query, and the same query cut into one consecutive part per core where that is possible."""

    query: str
    parts: tuple[str, ...] = ()
    batch_rows: int = 122_880

    @staticmethod
    def split(con: duckdb.DuckDBPyConnection, query: str, position: str, batch_rows: int = 122_880) -> "Source":
        [(rows,)] = con.sql(query).count("*").fetchall()
        bounds = [rows * part // CORES for part in range(CORES + 1)]
        parts = (f"{query} WHERE {position} >= {bounds[n]} AND {position} < {bounds[n + 1]}" for n in range(CORES))
        return Source(query, tuple(parts) if rows >= CORES else (), batch_rows)


def write_dataset(
    con: duckdb.DuckDBPyConnection,
    source: Source,
    target: Path | str,
    options: dict[str, str] | None = None,
    mode: str = "create",
) -> None:
    reader = con.sql(source.query).to_arrow_reader(source.batch_rows)
    lance.write_dataset(reader, target, mode=mode, storage_options=options)


def write_fragments_per_core(
    con: duckdb.DuckDBPyConnection, source: Source, target: Path | str, options: dict[str, str] | None = None
) -> None:
    def write(query: str) -> tuple[pa.Schema, list[FragmentMetadata]]:
        with con.cursor() as cursor:
            reader = cursor.sql(query).to_arrow_reader(source.batch_rows)
            return reader.schema, write_fragments(reader, target, mode="create", storage_options=options)

    with ThreadPoolExecutor(CORES) as pool:
        parts = list(pool.map(write, source.parts))
    fragments = [fragment for _, written in parts for fragment in written]
    lance.LanceDataset.commit(target, lance.LanceOperation.Overwrite(parts[0][0], fragments), storage_options=options)


def as_blobs(contents: pa.Array) -> pa.Array:
    """Binary values as Blob v2, without the pass through Python objects that `lance.blob_array` makes."""
    blob_type = lance.blob_field("blob").type
    data, *others = blob_type.storage_type
    parts = [contents.cast(data.type), *(pa.nulls(len(contents), field.type) for field in others)]
    return pa.ExtensionArray.from_storage(blob_type, pa.StructArray.from_arrays(parts, fields=[data, *others]))


def scan_and_write_raw(con: duckdb.DuckDBPyConnection, source: Source, size: int, target: Path) -> None:
    """DuckDB reads every column, then each core writes its share of `size` bytes to a file of its own."""
    con.execute(f"EXPLAIN ANALYZE {source.query}")
    target.mkdir()
    block = memoryview(bytes(min(size, 1 << 20)))

    def write(part: int) -> None:
        with (target / str(part)).open("wb", buffering=0) as file:
            for offset in range(0, size // CORES, len(block)):
                file.write(block[: size // CORES - offset])

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(write, range(CORES)))


def sync_tree(folder: Path) -> None:
    for path in [*folder.rglob("*"), folder, folder.parent]:
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def compare_reads(ours: Path, theirs: Path) -> str:
    """Our size, scan time and take time as multiples of those of pylance's own dataset."""
    rows = lance.dataset(ours).count_rows()
    picks = np.random.default_rng(0).choice(rows, min(rows, 1000), replace=False)

    def scan(path: Path) -> None:
        for _ in lance.dataset(path).to_batches():
            pass

    def ratio(read: Callable[[Path], object], rounds: int) -> float:
        times = race({"ours": lambda: read(ours), "theirs": lambda: read(theirs)}, rounds)
        return times["ours"] / times["theirs"]

    take = ratio(lambda path: lance.dataset(path).take(picks), 7)
    return f"size {size_of(ours) / size_of(theirs):.2f}x, scan {ratio(scan, 3):.2f}x, take {take:.2f}x"


class Contest:
    """Two databases with the same input: one with lakeferry, and one with the official extension."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.ours = lakeferry.connect()
        self.official = duckdb.connect()
        self.official.execute("LOAD lance")
        self.execute(lambda con: con.execute("SET enable_progress_bar = false"))

    def execute(self, prepare: Callable[[duckdb.DuckDBPyConnection], object]) -> None:
        prepare(self.ours)
        prepare(self.official)

    def run(self, case: str, source: Source, on_disk: bool = False, rounds: int = 4) -> Result:
        folder = self.workspace.disk if on_disk else self.workspace.memory
        ours, theirs, scratch = folder / "ours", folder / "theirs", folder / "scratch"

        def copy(con: duckdb.DuckDBPyConnection, target: Path) -> None:
            con.execute(f"COPY ({source.query}) TO '{target}' (FORMAT LANCE)")

        def timed(write: Callable[[Path], None]) -> None:
            write(scratch)
            if on_disk:
                sync_tree(scratch)

        copy(self.ours, ours)
        writers: dict[str, Callable[[Path], None]] = {
            "ours": partial(copy, self.ours),
            "floor": partial(scan_and_write_raw, self.ours, source, size_of(ours)),
            "write_dataset": partial(write_dataset, self.official, source),
            "extension": partial(copy, self.official),
        }
        if source.parts:
            writers["write_fragments"] = partial(write_fragments_per_core, self.official, source)
        contenders = {name: partial(timed, write) for name, write in writers.items()}
        times = race(contenders, rounds, reset=partial(shutil.rmtree, scratch, ignore_errors=True))

        notes = ""
        if not on_disk:
            writers["write_dataset"](theirs)
            notes = compare_reads(ours, theirs)
        for path in (ours, theirs, scratch):
            shutil.rmtree(path, ignore_errors=True)
        return Result(case, ours=times.pop("ours"), floor=times.pop("floor"), peers=times, notes=notes)
