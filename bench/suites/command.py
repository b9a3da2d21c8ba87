"""The command

`lakeferry convert` runs as a new process, so its time includes starting Python and loading DuckDB. That fixed cost is
the first case. The floor is `COPY (FROM 'files') TO ... (FORMAT LANCE)` on a connection that is already open. For CSV
and JSON that is DuckDB's reader with its defaults, which rounds a late `1.5` among integers; the command checks every
value. The large inputs are TPC-H lineitem, repeated until that COPY takes about ten seconds. The target is in /dev/shm.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

import lakeferry
import lance
from bench import inputs
from bench.harness import Result, Workspace, race

PROGRAM = Path(sys.executable).with_name("lakeferry")


def lineitem_files(workspace: Workspace, copies: int) -> Path:
    """A folder with six files for each copy of the table."""
    originals = workspace.inputs / "lineitem-in-six"
    if not originals.exists():
        draft, whole = originals.with_suffix(".draft"), inputs.parquet_file("lineitem", workspace.inputs)
        draft.mkdir(exist_ok=True)
        for number in range(6):
            rows = duckdb.read_parquet(str(whole)).filter(f"l_orderkey // 1000001 = {number}")
            rows.write_parquet(str(draft / f"{number}.parquet"))
        draft.rename(originals)
    folder = workspace.disk / f"lineitem-{copies}"
    folder.mkdir(exist_ok=True)
    for copy in range(copies):
        for file in originals.iterdir():
            (folder / f"{copy}-{file.name}").hardlink_to(file)
    return folder


def text_files(workspace: Workspace, suffix: str, rows: int, copies: int) -> Path:
    """A glob for `copies` files, each with the table's first rows."""
    original = workspace.inputs / f"lineitem-{rows}.{suffix}"
    if not original.exists():
        draft, whole = original.with_stem("draft"), inputs.parquet_file("lineitem", workspace.inputs)
        duckdb.execute(f"COPY (FROM '{whole}' LIMIT {rows}) TO '{draft}'")
        draft.rename(original)
    for copy in range(copies):
        (workspace.disk / f"{copy}-{original.name}").hardlink_to(original)
    return workspace.disk / f"*-{original.name}"


def measure(case: str, source: Path, rows: int, target: Path) -> Result:
    with lakeferry.connect() as con:
        times = race(
            {
                "COPY": lambda: con.execute(f"COPY (FROM '{source}') TO '{target}' (FORMAT LANCE)"),
                "ours": lambda: subprocess.run([PROGRAM, "convert", source, target], check=True, capture_output=True),
            },
            rounds=4,
            reset=lambda: shutil.rmtree(target, ignore_errors=True),
        )
    assert lance.dataset(target).count_rows() == rows
    ours, floor = times["ours"], times["COPY"]
    return Result(case, ours, floor=floor, notes=f"{ours / floor - 1:+.1%}" if floor > 1 else "")


def run(workspace: Workspace) -> Iterator[Result]:
    sources = {
        "A CSV file of 100 rows": (100, lambda: text_files(workspace, "csv", 100, 1)),
        "102 Parquet files, 102M rows": (17 * 6_001_215, lambda: lineitem_files(workspace, 17) / "*.parquet"),
        "6 CSV files, 36M rows": (36_000_000, lambda: text_files(workspace, "csv", 6_000_000, 6)),
        "9 JSON files, 27M rows": (27_000_000, lambda: text_files(workspace, "json", 3_000_000, 9)),
    }
    for case, (rows, source) in sources.items():
        if workspace.wants(case):
            yield measure(case, source(), rows, workspace.memory / "command.lance")
