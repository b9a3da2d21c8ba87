"""COPY to Lance: other shapes of data and of work.

The contenders, the floor and the notes are as in the section above, all to memory-backed storage. Memory is the peak
resident size of a process that copies from Parquet files, with the same files listed ten times for the larger input.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb

import lance
from bench import inputs
from bench.harness import Result, Workspace, race
from bench.lance_peers import Contest, Source

WIDE = ", ".join(f"((hash(i, {n}) % {10 ** (1 + n % 6)})::INT) AS c{n}" for n in range(2000))
SPARSE = ", ".join(
    f"CASE WHEN hash(i, {n}) % 200 = 0 THEN {('i', 'i::VARCHAR', '[i, i]', 'i / 7')[n % 4]} END AS c{n}"
    for n in range(20)
)
DEEP = "[{'a': [[{'b': [i % 97, NULL], 'c': {'d': {'e': 'v' || i % 1000}}}], []], 'f': {'k': [i]}}, NULL]"
SKEWED = "repeat(md5(i::VARCHAR), (1 / (0.0003 + (hash(i) % 100000) / 1e5))::INT // 4) || i % 1000"

TABLES = {
    "2,000 columns, 50k rows": f"SELECT {WIDE} FROM range(50000) t(i)",
    "20 mostly NULL columns, 2M rows": f"SELECT {SPARSE} FROM range(2000000) t(i)",
    "Nested 9 levels deep, 500k rows": f"SELECT {DEEP} AS deep FROM range(500000) t(i)",
    "Strings of skewed length, 1M rows": f"SELECT {SKEWED} AS text FROM range(1000000) t(i)",
    "One row of 130 MB": "SELECT string_agg(md5(i::VARCHAR)) AS text, list(i) AS numbers FROM range(3000000) t(i)",
}
# On the events table.
QUERIES = {
    "Sorted events": "FROM input ORDER BY user_id",
    "Joined events": "FROM input JOIN (SELECT range AS n, 'bucket ' || n AS label FROM range(5000)) ON n = duration_ms",
    "Filtered events, 1 row in 50": "FROM input WHERE error IS NOT NULL",
}


def tpcds(contest: Contest, workspace: Workspace) -> Iterator[Result]:
    for table in ("store_sales", "customer"):
        if not workspace.wants(case := f"TPC-DS {table}, scale 1"):
            continue
        file = workspace.inputs / "tpcds" / f"{table}.parquet"
        if not file.exists():
            with duckdb.connect() as con:
                con.execute(f"LOAD tpcds; CALL dsdgen(sf = 1); EXPORT DATABASE '{file.parent}' (FORMAT PARQUET)")
        yield table_case(contest, case, f"FROM '{file}'")


def table_case(contest: Contest, case: str, query: str) -> Result:
    contest.execute(lambda con: con.execute(f"CREATE OR REPLACE TABLE input AS {query}"))
    return contest.run(case, Source.split(contest.ours, "FROM input", "rowid"))


def appends(contest: Contest, case: str, fragments: int, count: int) -> Result:
    original, target = contest.workspace.memory / "original", contest.workspace.memory / "target"
    query = "SELECT range AS id, 'row ' || range AS name FROM range({})"
    contest.ours.execute(f"COPY ({query.format(fragments)}) TO '{original}' (FORMAT LANCE, MAX_ROWS_PER_FILE 1)")

    def copy(con: duckdb.DuckDBPyConnection) -> None:
        for _ in range(count):
            con.execute(f"COPY ({query.format(10)}) TO '{target}' (FORMAT LANCE, MODE 'append')")

    def write_dataset() -> None:
        dataset = lance.dataset(target)
        for _ in range(count):
            dataset = lance.write_dataset(
                contest.official.sql(query.format(10)).to_arrow_table(), dataset, mode="append"
            )

    def reset() -> None:
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(original / "_versions", target / "_versions")

    contenders = {
        "ours": partial(copy, contest.ours),
        "write_dataset": write_dataset,
        "extension": partial(copy, contest.official),
    }
    times = race(contenders, 1, reset)
    for path in (original, target):
        shutil.rmtree(path)
    return Result(case, times.pop("ours"), times)


def peak_memory(file: Path, copies: int, target: Path, limit: str) -> tuple[float, int]:
    """Seconds, and MiB."""
    script = f"""
import lakeferry, re, time
con = lakeferry.connect(config={{"memory_limit": "{limit}"}})
start = time.perf_counter()
con.execute("COPY (FROM read_parquet({[str(file)] * copies})) TO '{target}'")
print(time.perf_counter() - start, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
    seconds, peak = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout.split()[-2:]
    shutil.rmtree(target)
    return float(seconds), int(peak) // 1024


def memory(workspace: Workspace) -> Iterator[Result]:
    for name, limit in (("events", "8GB"), ("events", "256MB"), ("narrow", "8GB"), ("narrow", "256MB")):
        if workspace.wants(case := f"Memory: {name} × 10 with memory_limit {limit}"):
            measure = partial(
                peak_memory,
                inputs.parquet_file(name, workspace.inputs),
                target=workspace.memory / "copy.lance",
                limit=limit,
            )
            (_, small), (seconds, large) = measure(1), measure(10)
            yield Result(case, seconds, notes=f"peak {large} MiB, {large / small:.2f}x that for a tenth of the rows")


def run(workspace: Workspace) -> Iterator[Result]:
    contest = Contest(workspace)
    yield from tpcds(contest, workspace)
    yield from (table_case(contest, case, query) for case, query in TABLES.items() if workspace.wants(case))

    if cases := list(filter(workspace.wants, [*QUERIES, "Events with lakeferry on one thread, the peers on two"])):
        contest.execute(partial(inputs.load_table, name="events", folder=workspace.inputs))
    for case in cases:
        contest.ours.execute("RESET threads" if case in QUERIES else "SET threads = 1")
        yield contest.run(case, Source(QUERIES.get(case, "FROM input")))
    contest.ours.execute("RESET threads")

    for case, fragments, count in (("1,000 tiny appends", 1, 1000), ("20 appends to 10,000 fragments", 10_000, 20)):
        if workspace.wants(case):
            yield appends(contest, case, fragments, count)
    yield from memory(workspace)
