"""Nothing in DuckLake deletes a registered file, unless it was handed over."""

import contextlib
import re
import sqlite3
from pathlib import Path

import duckdb
import pytest

from support.lakes import CATALOGS
from support.proxy import Proxy
from support.registering import register, rows, run_all_maintenance, stock_client

ALL_ROWS = [(number,) for number in range(4)]


@pytest.fixture
def files(write):
    return [write(f"{number}.parquet", f"SELECT {number} AS a") for number in range(4)]


def try_to_lose_files(con):
    con.execute("DELETE FROM lake.t WHERE a = 0; UPDATE lake.t SET a = 9 WHERE a = 1")
    con.execute("CALL lake.set_option('delete_older_than', '0 seconds'); CHECKPOINT lake")
    run_all_maintenance(con)
    assert rows(con) == [(2,), (3,), (9,)]
    con.execute("DROP TABLE lake.t")
    run_all_maintenance(con)


def upload(bucket, files, prefix="in/"):
    for file in files:
        bucket.write(prefix + file.name, file.read_bytes())
    return sorted(prefix + file.name for file in files)


@pytest.mark.parametrize("kind", CATALOGS)
@pytest.mark.parametrize("inside", ["", "data", "data/main/t"], ids=["outside", "in data path", "in table folder"])
def test_local_files_survive_any_client(con, make_lake, write, folder, kind, inside):
    lake = make_lake(kind, folder / "data").attach(con)
    files = [write(Path(inside, f"{number}.parquet"), f"SELECT {number} AS a") for number in range(4)]
    contents = {file: file.read_bytes() for file in files}
    register(con, files)
    assert {file for file in folder.rglob("*.parquet") if not file.is_symlink()} == set(files)
    with stock_client(con, lake) as stock:
        assert rows(stock, "SELECT table_name FROM duckdb_tables() WHERE database_name = 'lake'") == [("t",)]
        try_to_lose_files(stock)
    assert {file: file.read_bytes() for file in folder.rglob("*.parquet")} == contents


def test_a_data_path_under_another_spelling(con, make_lake, files, folder, tmp_path, monkeypatch):
    (tmp_path / "alias").symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    lake = make_lake(data_path="alias/").attach(con)
    register(con, files)
    with stock_client(con, lake) as stock:
        try_to_lose_files(stock)
    assert all(file.exists() for file in files)


def test_deleting_all_rows_in_a_transaction(con, lake, files):
    register(con, files)
    con.execute("BEGIN; DELETE FROM lake.t; ROLLBACK")
    assert rows(con) == ALL_ROWS
    con.execute("BEGIN; DELETE FROM lake.t; COMMIT")
    run_all_maintenance(con)
    assert all(file.exists() for file in files)


@pytest.mark.parametrize("data_path", ["../data", ".", "main/t/../.."])
def test_files_that_were_handed_over_are_deleted(con, make_lake, files, folder, data_path):
    (folder / "main/t").mkdir(parents=True)
    make_lake(data_path=f"{folder}/{data_path}").attach(con)
    register(con, files, take_ownership=True)
    con.execute("CALL ducklake_delete_orphaned_files('lake', cleanup_all := true)")
    assert rows(con) == ALL_ROWS
    run_all_maintenance(con)
    assert rows(con) == ALL_ROWS
    assert not any(file.exists() for file in files)


def test_no_table_owns_a_file_that_another_reads(con, lake, files):
    register(con, files[0])
    register(con, files[1], take_ownership=True)
    with pytest.raises(duckdb.InvalidInputException, match="Another table reads the file"):
        register(con, files[0], "lake.other", take_ownership=True)
    with pytest.raises(duckdb.InvalidInputException, match="DuckLake owns the file"):
        register(con, files[1], "lake.other")


@pytest.mark.parametrize("store", ["s3", "azure"])
@pytest.mark.parametrize("kind", CATALOGS)
def test_objects_survive(con, make_lake, files, request, store, kind):
    """PostgreSQL protects them from any client, the other catalogs where lakeferry is loaded."""
    bucket = request.getfixturevalue(store)
    keys = upload(bucket, files)
    lake = make_lake(kind).attach(con)
    assert register(con, [bucket.url(keys[0]), bucket.url("in/1*"), bucket.url("in")])[:2] == (4, 2)
    with stock_client(con, lake, bucket) if kind == "postgres" else contextlib.nullcontext(con) as client:
        try_to_lose_files(client)
    assert sorted(bucket.list()) == keys
    assert not list(Path(lake.data_path).rglob("*.parquet"))


def test_the_manuals_trigger_protects_objects_from_any_client_of_a_sqlite_catalog(con, make_lake, files, s3):
    keys = upload(s3, files)
    lake = make_lake("sqlite").attach(con)
    register(con, s3.url("in"))
    manual = (Path(__file__).parents[2] / "docs/register-parquet.md").read_text()
    [script] = re.findall(r"```sql\n([^`]*CREATE TRIGGER[^`]*)```", manual)
    with contextlib.closing(sqlite3.connect(lake.catalog.removeprefix("sqlite:"))) as catalog:
        catalog.executescript(script)
    with stock_client(con, lake, s3) as stock:
        try_to_lose_files(stock)
    assert sorted(s3.list()) == keys


def test_objects_under_the_data_path_survive(con, make_lake, files, s3):
    keys = upload(s3, files, "lake/main/t/")
    lake = make_lake(data_path=s3.url("lake/")).attach(con)
    register(con, s3.url("lake/"))
    try_to_lose_files(con)
    with stock_client(con, lake, s3) as stock:
        run_all_maintenance(stock)
    assert sorted(s3.list()) == keys


def test_objects_survive_a_cleanup_inside_the_expiring_transaction(con, lake, files, s3):
    keys = upload(s3, files)
    register(con, s3.url("in/"))
    con.execute("""DROP TABLE lake.t; BEGIN;
        CALL ducklake_expire_snapshots('lake', older_than := now() + INTERVAL 1 DAY);
        SELECT count(*) FROM ducklake_cleanup_old_files('lake', cleanup_all := true); COMMIT""")
    assert sorted(s3.list()) == keys


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
def test_objects_that_were_handed_over_are_deleted(con, make_lake, files, s3, kind):
    keys = upload(s3, files)
    make_lake(kind).attach(con)
    register(con, s3.url(keys[0]))
    register(con, s3.url("in/"), take_ownership=True)
    run_all_maintenance(con)
    assert (s3.list(), rows(con)) == (keys[:1], ALL_ROWS)


@pytest.mark.parametrize("kind", CATALOGS)
def test_local_files_survive_in_a_lake_on_a_bucket(con, make_lake, files, s3, kind):
    lake = make_lake(kind, s3.url("lake/")).attach(con)
    register(con, files)
    with stock_client(con, lake, s3) as stock:
        try_to_lose_files(stock)
    assert all(file.exists() for file in files)


def test_objects_are_known_under_every_scheme(con, lake, files, s3, azure):
    for bucket, file, other_scheme in [(s3, files[0], "s3a"), (azure, files[1], "azure")]:
        [key] = upload(bucket, [file], "k=1/")
        register(con, bucket.url(key))
        assert register(con, f"{other_scheme}://{bucket.name}/{key}")[:2] == (0, 1)
        bucket.write(key, files[3].read_bytes())
        with pytest.raises(duckdb.InvalidInputException, match="has changed"):
            register(con, bucket.url(key))


def test_each_footer_takes_one_request(con, lake, files, s3):
    upload(s3, files)
    with Proxy(s3.port) as proxy:
        s3.through(proxy.port).authorize(con)
        register(con, s3.url("in/*.parquet"))
    reads = [request for request in proxy.requests if request.target.endswith(".parquet")]
    assert [request.method for request in reads] == ["GET"] * len(files)


def test_credentials_in_a_url_reach_neither_the_catalog_nor_the_error(con, lake, s3):
    with pytest.raises(duckdb.InvalidInputException, match="CREATE SECRET") as failure:
        register(con, s3.url("a.parquet?s3_secret_access_key=hush/hush"))
    assert "hush" not in str(failure.value)
