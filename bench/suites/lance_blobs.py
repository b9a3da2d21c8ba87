"""COPY to Lance with blobs.

Files of random bytes in a folder in memory become a Blob v2 column in another. pylance gets the same thresholds, and
either ingests the paths itself or is given the bytes by DuckDB's `read_blob`. The floor is `cp -r` of the same files.
The last case starts from a BLOB column of a table in memory.
"""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

import lakeferry
import lance
from bench.harness import Result, Workspace, race
from bench.lance_peers import as_blobs

KIB = 1 << 10
MIB = 1 << 20
SCHEMA = pa.schema([lance.blob_field("content", inline_size_threshold=2 * MIB, dedicated_size_threshold=16 * MIB)])
FILES = {
    "2,000 files of 100 KiB": (2000, 100 * KIB),
    "4 files of 64 MiB": (4, 64 * MIB),
    "1 file of 256 MiB": (1, 256 * MIB),
}
COLUMN_CASE = "2,000 BLOB values of 100 KiB"


def make_files(folder: Path, count: int, size: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    random = np.random.default_rng(0)
    for number in range(count):
        (folder / str(number)).write_bytes(random.bytes(size))


def ingest_paths(folder: Path, target: Path) -> None:
    uris = lance.blob_array([f"file://{path}" for path in folder.iterdir()])
    lance.write_dataset(pa.table([uris], schema=SCHEMA), target, external_blob_mode="ingest")


def write_bytes(con: duckdb.DuckDBPyConnection, query: str, target: Path) -> None:
    batches = (pa.record_batch([as_blobs(batch[0])], schema=SCHEMA) for batch in con.sql(query).to_arrow_reader(256))
    lance.write_dataset(pa.RecordBatchReader.from_batches(SCHEMA, batches), target)


def run(workspace: Workspace) -> Iterator[Result]:
    files, target = workspace.memory / "files", workspace.memory / "target"
    read_files = f"SELECT content FROM read_blob('{files}/*')"
    con = lakeferry.connect()

    def measure(case: str, copy: str, peers: dict[str, Callable[[], object]]) -> Result:
        contenders: dict[str, Callable[[], object]] = {
            "ours": partial(con.execute, copy),
            "floor": partial(subprocess.run, ["cp", "-r", files, target], check=True),
        }
        times = race(contenders | peers, rounds=4, reset=partial(shutil.rmtree, target, ignore_errors=True))
        return Result(case, ours=times.pop("ours"), floor=times.pop("floor"), peers=times)

    for case in filter(workspace.wants, FILES):
        make_files(files, *FILES[case])
        peers: dict[str, Callable[[], object]] = {"pylance, paths": partial(ingest_paths, files, target)}
        if FILES[case][1] < MIB:
            peers["pylance, bytes"] = partial(write_bytes, con, read_files, target)
        paths = f"SELECT file AS content FROM glob('{files}/*')"
        yield measure(case, f"COPY ({paths}) TO '{target}' (FORMAT LANCE, BLOB_COLUMNS (content))", peers)

    if workspace.wants(COLUMN_CASE):
        make_files(files, 2000, 100 * KIB)
        con.execute(f"CREATE TABLE input AS {read_files}")
        peers = {"pylance, bytes": partial(write_bytes, con, "FROM input", target)}
        yield measure(COLUMN_CASE, f"COPY input TO '{target}' (FORMAT LANCE)", peers)
