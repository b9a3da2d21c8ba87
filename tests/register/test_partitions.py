"""Hive folders, and tables that DuckLake partitions."""

import duckdb
import pytest

from support.registering import METADATA, assert_answers_like, columns, register, rows, run_all_maintenance, value

OWNERSHIP = pytest.mark.parametrize("owned", [False, True], ids=["linked", "owned"])


@OWNERSHIP
@pytest.mark.parametrize("in_file", [False, True])
def test_folders_become_columns(con, lake, folder, owned, in_file):
    query = """SELECT a, n::BIGINT AS n, day::DATE AS day, "the place" FROM (VALUES (1, 10, '2020-01-01', 'a/b=c %'),
        (2, 9, '2020-01-02', 'é'), (3, NULL, NULL, NULL), (4, 10, '2020-01-01', '')) v(a, n, day, "the place")"""
    con.execute(f"""COPY ({query}) TO '{folder}'
        (FORMAT parquet, PARTITION_BY (n, day, "the place"), WRITE_PARTITION_COLUMNS {in_file})""")
    assert register(con, folder, take_ownership=owned)[:4] == (4, 0, 4, 0)
    assert columns(con) == columns(con, f"({query})")
    for _ in range(2):
        assert_answers_like(
            con, f"SELECT {', '.join(f'{chr(34)}{name}{chr(34)}' for name in columns(con))} FROM ({query})"
        )
        run_all_maintenance(con)


def test_the_folder_outranks_the_file_as_in_read_parquet(con, lake, write):
    file = write("K=2/a.parquet", "SELECT 1 AS k")
    register(con, file)
    register(con, file, "lake.plain", hive_partitioning=False)
    assert (rows(con, "FROM lake.t WHERE k = 2"), rows(con, "FROM lake.plain")) == ([(2,)], [(1,)])


def test_folders_that_the_table_lacks(con, lake, write):
    con.execute("CREATE TABLE lake.t (a INTEGER, month INTEGER)")
    register(con, write("batch=x/month=01/a.parquet", "SELECT 1 AS a"))
    assert register(con, write("batch=y/month=02/a.parquet", "SELECT 2 AS a"), allow_evolution=True).columns == 1
    assert rows(con) == [(1, 1, None), (2, 2, "y")]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("INTEGER", "x"),
        ("INTEGER", "1.5"),
        ("DATE", "2020-01-01%2012%3A00%3A00"),
        ("TIMESTAMP_S", "2020-01-01%2012%3A00%3A00.7"),
    ],
)
def test_a_folder_that_is_no_value_of_the_column(con, lake, write, kind, text):
    con.execute(f"CREATE TABLE lake.t (a INTEGER, k {kind})")
    with pytest.raises(duckdb.InvalidInputException, match=f"'k={text}' is no value of column 'k'"):
        register(con, write(f"k={text}/a.parquet", "SELECT 1 AS a"))


def test_a_data_path_that_hides_the_folder(con, make_lake, write, tmp_path):
    make_lake(data_path=tmp_path / "k=1/data").attach(con)
    with pytest.raises(duckdb.InvalidInputException, match="outer folder hides it"):
        register(con, write("k=2/a.parquet", "SELECT 1 AS a"))


@OWNERSHIP
def test_compaction_of_one_partition_from_many_folders(con, any_lake, write, owned):
    con.execute("CREATE TABLE lake.t (a BIGINT, k VARCHAR, more INTEGER); ALTER TABLE lake.t SET PARTITIONED BY (k)")
    files = [
        write("one/k=x y/a.parquet", "SELECT 1 AS a, 0 AS more"),
        write("two/K=x%20y/a.parquet", "SELECT 2 AS a, 'x y' AS k, 0 AS more"),
        write("plain.parquet", "SELECT 3 AS a, 'x y' AS k, 0 AS more"),
        write("more=1/k=x y/a.parquet", "SELECT 4 AS a"),
        write("spans.parquet", "SELECT 5 AS a, unnest(['x y', 'z']) AS k, 0 AS more"),
    ]
    register(con, files, take_ownership=owned)
    own = "SELECT range, 'x y', 0 FROM range(10, 60)"
    con.execute(f"INSERT INTO lake.t {own}")
    partitioned = value(con, f"SELECT count(partition_id) FROM {METADATA}.ducklake_data_file")
    assert partitioned == (1 if owned else 4)
    run_all_maintenance(con)
    registered = "VALUES (1, 'x y', 0), (2, 'x y', 0), (3, 'x y', 0), (4, 'x y', 1), (5, 'x y', 0), (5, 'z', 0)"
    assert_answers_like(con, f"{own} UNION ALL {registered}")
    assert value(con, "SELECT count(*) FROM ducklake_list_files('lake', 't')") == 2


@pytest.mark.parametrize("folders", [True, False])
def test_time_partitions_come_from_the_rows(con, lake, write, folders):
    con.execute("CREATE TABLE lake.t (t TIMESTAMP); ALTER TABLE lake.t SET PARTITIONED BY (year(t), month(t))")
    con.execute(f"CALL lake.set_option('hive_file_pattern', {folders})")
    march = "SELECT TIMESTAMP '2021-03-01' + to_hours(range) AS t FROM range(50)"
    two_marches = "SELECT unnest([TIMESTAMP '2021-03-01', TIMESTAMP '2022-03-01']) AS t"
    files = [write("year=1999/month=1/a.parquet", march), write("b.parquet", two_marches)]
    assert register(con, files, allow_evolution=True).columns == 0
    values = f"SELECT partition_key_index, partition_value FROM {METADATA}.ducklake_file_partition_value"
    assert rows(con, values) == [(0, "2021"), (1, "3")]
    con.execute(f"INSERT INTO lake.t {march}")
    run_all_maintenance(con)
    assert_answers_like(con, f"{march} UNION ALL {march} UNION ALL {two_marches}")
    assert value(con, "SELECT count(*) FROM ducklake_list_files('lake', 't')") == 2


@OWNERSHIP
def test_buckets_come_from_the_rows(con, lake, write, owned):
    con.execute("CREATE TABLE lake.t (a BIGINT); ALTER TABLE lake.t SET PARTITIONED BY (bucket(4, a))")
    one_bucket = "SELECT range AS a FROM range(100) WHERE (murmur3_32(range) & 2147483647) % 4 = 1"
    files = [write("bucket=999/a.parquet", one_bucket), write("bucket=0/b.parquet", "SELECT 777 AS a")]
    register(con, [*files, write("c.parquet", one_bucket)], take_ownership=owned)
    with pytest.raises(duckdb.InvalidInputException, match=r"bucket\(4\) of 'a'.*\n.*mixed.parquet"):
        register(con, write("bucket=1/mixed.parquet", "SELECT range AS a FROM range(100)"))
    for _ in range(2):
        assert_answers_like(con, f"{one_bucket} UNION ALL {one_bucket} UNION ALL SELECT 777")
        run_all_maintenance(con)
