"""COPY to Lance.

Row order is kept. The source is an in-memory table unless stated; `bench/inputs.py` defines each. The peers are pylance
on DuckDB's Arrow stream, as one `write_dataset` and as one `write_fragments` per core, and the official `lance`
extension. The floor is DuckDB's scan alone plus a plain write of as many bytes as ours. On disk, every contender's
files are synced within its time. The notes give our files' size, and pylance's time to scan them and to open them and
take 1,000 random rows, each as a multiple of the same for the files of `write_dataset`.
"""

from collections.abc import Iterator
from functools import partial

from bench import inputs
from bench.harness import Result, Workspace
from bench.lance_peers import Contest, Source

TITLES = {
    "lineitem": "TPC-H lineitem, 6M rows",
    "events": "Mixed events, 4M rows",
    "nested": "Nested lists and structs, 3M rows",
    "embeddings": "Embeddings, 490k × 384 floats",
    "text": "Long real text",
    "narrow": "200 narrow columns, 1M rows",
}
# Wide rows stream best in batches that stay in the cache.
BATCH_ROWS = {"embeddings": 8192, "text": 8192}


def run(workspace: Workspace) -> Iterator[Result]:
    contest = Contest(workspace)
    for name, title in TITLES.items():
        cases = [case for case in (f"{title}, to memory", f"{title}, to disk") if workspace.wants(case)]
        if cases:
            contest.execute(partial(inputs.load_table, name=name, folder=workspace.inputs))
            source = Source.split(contest.ours, "FROM input", "rowid", BATCH_ROWS.get(name, 122_880))
            yield from (contest.run(case, source, on_disk=case.endswith("disk")) for case in cases)

    query = f"FROM '{inputs.parquet_file('lineitem', workspace.inputs)}'"
    if workspace.wants(case := "TPC-H lineitem from Parquet, to memory"):
        yield contest.run(case, Source.split(contest.ours, query, "file_row_number"))

    contest.execute(lambda con: con.execute(f"CREATE OR REPLACE TABLE input AS {query} LIMIT 1000"))
    for case in filter(workspace.wants, ("1,000 rows of lineitem, to memory", "1,000 rows of lineitem, to disk")):
        yield contest.run(case, Source("FROM input"), on_disk=case.endswith("disk"), rounds=30)
