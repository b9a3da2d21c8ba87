"""Failures, cancellation, rival writers and DuckDB's limits."""

import datetime
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pytest

import lakeferry
import lance
from support.lance_checks import copy_to_lance, files_under, ids

ENDLESS = "SELECT range AS id FROM range(1000000000000)"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize("exists", [False, True])
def test_an_error_leaves_everything_as_it_was(con, tmp_path, exists, prepared):
    target = tmp_path / "folder" / "table.lance"
    if exists:
        copy_to_lance(con, "SELECT 1::BIGINT AS id", target)
    before = sorted(tmp_path.rglob("*"))
    query = "SELECT CASE WHEN range < 900000 THEN range ELSE error('broken row') END AS id FROM range(1000000)"
    statement = f"COPY ({query}) TO '{target}' (FORMAT LANCE, APPEND, MAX_ROWS_PER_FILE 50000)"
    con.execute(f"PREPARE failing AS {statement}")
    with pytest.raises(duckdb.InvalidInputException, match="broken row"):
        con.execute("EXECUTE failing" if prepared else statement)
    assert sorted(tmp_path.rglob("*")) == before


def test_an_interrupt_leaves_everything_as_it_was(con, target):
    copy_to_lance(con, "SELECT 1::BIGINT AS id", target)
    before = files_under(target)
    with ThreadPoolExecutor(1) as pool:
        copy = pool.submit(copy_to_lance, con, ENDLESS, target, "APPEND")
        wait_until(lambda: len(files_under(target)) > len(before) + 1)
        con.interrupt()
        assert isinstance(copy.exception(), duckdb.InterruptException)
    assert files_under(target) == before


@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_in_python_ends_the_copy_and_leaves_the_connection_usable(target, threads):
    script = f"""
import lakeferry, os
con = lakeferry.connect(config={{'threads': {threads}}})
try:
    con.execute("COPY ({ENDLESS}) TO '{target}'")
except (KeyboardInterrupt, RuntimeError):
    print(os.path.exists('{target}'), con.sql('SELECT 42').fetchall()[0])
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        try:
            wait_until(lambda: len(files_under(target)) > 1)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b"False (42,)\n"
        finally:
            process.kill()


@pytest.mark.parametrize(("version", "transaction_files"), [("2.1", 60), ("2.2", 0)])
def test_racing_appends_all_land_also_when_they_create_the_dataset(con, target, version, transaction_files):
    start = threading.Barrier(6)

    def append(writer):
        with con.cursor() as cursor:
            start.wait()
            for batch in range(10):
                copy_to_lance(
                    cursor, f"SELECT {writer * 10 + batch} AS id", target, f"APPEND, STORAGE_VERSION '{version}'"
                )

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(6)))
    assert sorted(ids(target)) == list(range(60))
    assert lance.dataset(target).version == 60
    assert len(list(target.glob("_transactions/*"))) == transaction_files


def copy_during(con, target, options, rival):
    """Let `rival` act after our COPY has read the dataset and before it commits."""

    def row(value):
        rival()
        return value

    con.create_function("row_after_rival", row, ["BIGINT"], "BIGINT", side_effects=True)
    copy_to_lance(con, "SELECT row_after_rival(100) AS id", target, options)


RIVALS_THAT_APPEND_FOLLOWS = {
    "append": (lambda path: lance.write_dataset(pa.table({"id": [3]}), path, mode="append"), [1, 2, 3, 100]),
    "delete": (lambda path: lance.dataset(path).delete("id = 1"), [2, 100]),
    "compaction": (lambda path: lance.dataset(path).optimize.compact_files(), [1, 2, 100]),
    "index": (lambda path: lance.dataset(path).create_scalar_index("id", "BTREE"), [1, 2, 100]),
}


@pytest.mark.parametrize("name", RIVALS_THAT_APPEND_FOLLOWS)
def test_an_append_follows_a_rival(con, target, name):
    rival, expected = RIVALS_THAT_APPEND_FOLLOWS[name]
    lance.write_dataset(pa.table({"id": [1, 2]}), target, max_rows_per_file=1)
    copy_during(con, target, "APPEND", lambda: rival(target))
    assert ids(target) == expected


def clean_after_two_appends(path):
    for value in (3, 4):
        dataset = lance.write_dataset(pa.table({"id": [value]}), path, mode="append")
    dataset.cleanup_old_versions(datetime.timedelta(0))


@pytest.mark.parametrize(
    ("options", "rival", "message"),
    [
        ("APPEND", lambda path: lance.write_dataset(pa.table({"id": [7]}), path, mode="overwrite"), "replaced"),
        ("OVERWRITE", lambda path: lance.write_dataset(pa.table({"id": [7]}), path, mode="overwrite"), "replaced"),
        ("APPEND", lambda path: lance.dataset(path).add_columns({"more": "id"}), "changed the schema"),
        ("APPEND", clean_after_two_appends, "cleaned up"),
    ],
    ids=["append after overwrite", "two overwrites", "new column", "versions removed"],
)
def test_a_conflict_commits_nothing(con, target, options, rival, message):
    lance.write_dataset(pa.table({"id": [1, 2]}), target)
    after_rival = []
    with pytest.raises(duckdb.IOException, match=f"Another writer .*{message}"):
        copy_during(con, target, options, lambda: (rival(target), after_rival.extend(files_under(target))))
    assert files_under(target) == after_rival


def test_only_one_of_two_creates_wins(con, target):
    with pytest.raises(duckdb.IOException, match="already exists"):
        copy_during(con, target, "", lambda: lance.write_dataset(pa.table({"id": [7]}), target))
    assert ids(target) == [7]


def test_access_settings_apply(tmp_path):
    con = lakeferry.connect()
    con.execute(f"SET allowed_directories = ['{tmp_path}/allowed']; SET enable_external_access = false")
    copy_to_lance(con, "SELECT 1 AS id", tmp_path / "allowed" / "table.lance")
    for path in ("table.lance", "allowed/../table.lance", "allowed_not/table.lance"):
        with pytest.raises(duckdb.PermissionException):
            copy_to_lance(con, "SELECT 1 AS id", f"{tmp_path}/{path}")
    assert [path.name for path in tmp_path.iterdir()] == ["allowed"]


def test_progress_is_reported(con, target):
    con.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0")
    con.execute("CREATE TABLE numbers AS SELECT range AS id FROM range(1000000)")
    seen = set()
    with ThreadPoolExecutor(1) as pool:
        copy = pool.submit(copy_to_lance, con, "SELECT sha256(sha256(id::VARCHAR))[:4] FROM numbers", target)
        wait_until(lambda: seen.add(con.query_progress()) or copy.done())
    assert copy.result() == 1000000
    assert any(0 < percent < 100 for percent in seen)


def test_wide_tables_fit_a_small_memory_limit(con, target):
    con.execute("SET memory_limit = '256MB'")
    columns = ", ".join(f"id * {2 * n + 1000001} AS c{n}" for n in range(200))
    con.execute("CREATE TABLE numbers AS SELECT range AS id FROM range(400000)")
    copy_to_lance(con, f"SELECT {columns} FROM numbers", target)
    assert ids(target, "c1") == list(range(0, 400000 * 1000003, 1000003))


def test_memory_counts_against_the_limit(con, target):
    con.execute("SET memory_limit = '50MB'")
    with pytest.raises(duckdb.OutOfMemoryException):
        copy_to_lance(con, "SELECT repeat('x', 30000000 + range) AS huge FROM range(1)", target)
    assert not target.exists()
    assert con.sql("SELECT sum(memory_usage_bytes) FROM duckdb_memory()").fetchall()[0] == (0,)
