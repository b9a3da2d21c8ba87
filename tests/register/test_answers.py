"""Queries are right afterwards, above all those that statistics answer."""

import datetime
import decimal
import random

import duckdb
import pyarrow as pa
import pytest

from support.lakes import literal
from support.public_files import public_files
from support.registering import (
    METADATA,
    assert_answers_like,
    assert_same_rows,
    columns,
    register,
    rows,
    run_all_maintenance,
    stock_client,
    value,
)

NAN = float("nan")
ALL_TYPES = """
    SELECT i % 2 = 0 AS bool, i::TINYINT AS i8, (i * 2)::UTINYINT AS u8, -i::SMALLINT AS i16, i::USMALLINT AS u16,
        i::INTEGER AS i32, (4000000000 + i)::UINTEGER AS u32, i AS i64, (18000000000000000000 + i)::UBIGINT AS u64,
        (i / 10)::FLOAT AS f32, i / 10 AS f64, (i / 4 - 3)::DECIMAL(4, 2) AS d4, (i - 9)::DECIMAL(38, 9) AS d38,
        DATE '1999-12-25' + i::INTEGER AS day, TIME '01:02:03.456' + to_minutes(i) AS time,
        TIMESTAMP '2020-01-01 01:02:03.456789' + to_days(i) AS ts, make_timestamp_ns(i * 1001) AS ns,
        TIMESTAMPTZ '2020-01-01 00:00:00+02' + to_hours(i) AS tz, to_days(i) AS span, 'é''' || i AS text,
        nullif(i, 3)::VARCHAR::BLOB AS blob, md5(i::VARCHAR)::UUID AS uuid, json_object('k', i) AS json,
        [i, NULL] AS list, {{'x': i, 'y': {{'z': [i::VARCHAR]}}}} AS struct, MAP {{i: {{'v': i}}}} AS map
    FROM range({}, {}) AS numbers(i)
"""


@pytest.mark.parametrize("path", public_files("parquet/*.parquet"), ids=lambda path: path.stem)
def test_public_files_read_as_read_parquet_reads_them(con, lake, path):
    register(con, path)
    source = f"FROM read_parquet({literal(path)})"
    assert columns(con).keys() == columns(con, f"({source})").keys()
    assert_same_rows(con, "FROM lake.t", source)
    if path.stem == "fixed_length_decimal_legacy":
        # Its minimum is wrong. The catalog ignores it, but DuckDB's reader skips the row group for any client.
        assert value(con, "SELECT min(value) FROM lake.t") == 1
        assert_same_rows(con, "FROM lake.t WHERE value < 2", f"{source} WHERE value < 2")
    else:
        some = "#1, #10, #17" if path.stem.startswith("delta_") else "*"  # Their many columns are alike.
        assert_answers_like(con, f"SELECT {some} {source}", f"(SELECT {some} FROM lake.t)")


def test_every_type(con, lake, write, folder):
    con.execute("SET TimeZone = 'Asia/Kolkata'")
    register(con, [write(f"{start}.parquet", ALL_TYPES.format(start, start + 10)) for start in (0, 10)])
    assert_answers_like(con, ALL_TYPES.format(0, 20))


def test_the_catalog_equals_what_ducklake_writes(con, any_lake, write):
    """The same rows go into one table by INSERT and into another as registered files."""
    queries = [f"SELECT * EXCLUDE (bool, blob, span) FROM ({ALL_TYPES.format(n, n + 20)})" for n in (0, 20)]
    con.execute(f"CREATE TABLE lake.stock AS {queries[0]}; INSERT INTO lake.stock {queries[1]}")
    for number, query in enumerate(queries):
        register(con, write(f"{number}.parquet", query))
    for table, compared in {
        "ducklake_column": "* EXCLUDE (table_id, begin_snapshot)",
        "ducklake_table_stats": "record_count, next_row_id",
        "ducklake_data_file": "end_snapshot, path_is_relative, file_format, record_count, row_id_start, partition_id",
        "ducklake_table_column_stats": "* EXCLUDE table_id",
        "ducklake_file_column_stats": "* EXCLUDE (table_id, data_file_id)",
    }.items():
        stock, ours = (rows(con, f"SELECT {compared} FROM {METADATA}.{table} WHERE table_id = {n}") for n in (1, 2))
        assert ours == stock, table


def test_ducklake_keeps_working_on_the_table(con, any_lake, write):
    files = [write(f"{start}.parquet", ALL_TYPES.format(start, start + 10)) for start in (0, 10, 20)]
    first = register(con, files[0]).snapshot
    register(con, files[1:])
    with stock_client(con, any_lake) as stock:
        stock.execute(f"CREATE TABLE plain AS {ALL_TYPES.format(0, 30)}")
        for table in ("plain", "lake.t"):
            stock.execute(f"INSERT INTO {table} {ALL_TYPES.format(30, 32)}")
            stock.execute(f"UPDATE {table} SET text = 'new' WHERE i64 = 5; DELETE FROM {table} WHERE i64 = 6")
        assert_same_rows(stock, "FROM lake.t", "FROM plain")
        assert_same_rows(stock, f"FROM lake.t AT (VERSION => {first})", ALL_TYPES.format(0, 10))
        changes = f"SELECT count(*) FROM lake.table_changes('t', {first + 1}, {first + 1}) WHERE change_type = 'insert'"
        assert value(stock, changes) == 20
        run_all_maintenance(stock)
        assert_same_rows(stock, "FROM lake.t", "FROM plain")


def test_a_missing_column_counts_as_null(con, any_lake, write):
    register(con, write("1.parquet", "SELECT 1 AS a, 2 AS b"))
    register(con, write("2.parquet", "SELECT 3 AS a"), allow_missing=True)
    assert rows(con, "SELECT a FROM lake.t WHERE b IS NULL") == [(3,)]
    assert value(con, "SELECT count(b) FROM lake.t") == 1


@pytest.mark.parametrize("then", ["register", "insert", "insert many", "rewrite"])
def test_a_file_without_statistics(con, lake, write, then):
    register(con, write("bare.parquet", {"a": [1000, None], "s": ["z", "y"]}, write_statistics=False))
    count = 100 if then in ("insert many", "rewrite") else 2
    small = f"SELECT range AS a, 'b' AS s FROM range({count})"
    if then == "register":
        register(con, write("small.parquet", small))
    else:
        con.execute(f"INSERT INTO lake.t {small}")
    if then == "rewrite":
        con.execute("DELETE FROM lake.t WHERE a < 99; CALL ducklake_rewrite_data_files('lake')")
        con.execute("INSERT INTO lake.t SELECT range, 'b' FROM range(99)")
    assert_answers_like(con, f"{small} UNION ALL VALUES (1000, 'z'), (NULL, 'y')")


def test_values_after_a_column_of_nulls(con, lake, write):
    register(con, write("nulls.parquet", "SELECT NULL::INTEGER AS a"))
    con.execute("INSERT INTO lake.t VALUES (5)")
    register(con, write("values.parquet", "SELECT 9 AS a"))
    assert_answers_like(con, "VALUES (NULL), (5), (9)")


@pytest.mark.parametrize("kind", ["INTEGER", "DOUBLE"])
def test_values_after_a_missing_column_and_a_rewrite(con, lake, write, kind):
    con.execute(f"CREATE TABLE lake.t AS SELECT range AS a, (range + 100)::{kind} AS b FROM range(20)")
    register(con, write("without.parquet", "SELECT 50::BIGINT AS a"), allow_missing=True)
    con.execute("DELETE FROM lake.t WHERE a = 0; CALL ducklake_rewrite_data_files('lake', delete_threshold := 0)")
    con.execute("INSERT INTO lake.t SELECT 60, 1 FROM range(20)")
    assert rows(con, "SELECT a FROM lake.t WHERE b = (SELECT max(b) FROM lake.t)") == [(19,)]


def test_a_float_default_is_found_after_its_column_widens(con, any_lake, write):
    con.execute("CREATE TABLE lake.t (a INTEGER); ALTER TABLE lake.t ADD f FLOAT DEFAULT 0.1")
    register(con, write("without.parquet", "SELECT 1 AS a"), allow_missing=True)
    register(con, write("wide.parquet", "SELECT 2 AS a, 5::DOUBLE AS f"), allow_evolution=True)
    assert_answers_like(con, "VALUES (1, 0.1::DOUBLE), (2, 5)")


def test_bounds_of_booleans_are_numbers(con, any_lake, write):
    register(con, write("both.parquet", {"a": [True, False]}))
    for table in ["ducklake_file_column_stats", "ducklake_table_column_stats"]:
        assert rows(con, f"SELECT min_value, max_value FROM {METADATA}.{table}") == [("0", "1")]
    assert_answers_like(con, "VALUES (true), (false)")


@pytest.mark.parametrize("kind", [pa.float64(), pa.float32(), pa.float16()], ids=str)
def test_nan_is_found(con, lake, write, kind):
    floats = [pa.array(numbers).cast(kind) for numbers in ([1.0, NAN], [2.0, 3.0])]
    register(
        con,
        [write(f"{n}.parquet", {"a": a, "s": pa.StructArray.from_arrays([a], ["x"])}) for n, a in enumerate(floats)],
    )
    for condition, count in [("a = 'nan'", 1), ("a > 5", 1), ("a <> 1", 3), ("a < 2", 1), ("s.x = 'nan'", 1)]:
        assert value(con, f"SELECT count(*) FROM lake.t WHERE {condition}") == count, condition
    assert value(con, "SELECT a::VARCHAR FROM (FROM lake.t ORDER BY a DESC LIMIT 1)") == "nan"
    assert con.execute("DELETE FROM lake.t WHERE a = 'nan'").fetchall() == [(1,)]


def test_nan_that_duckdb_wrote_is_found_by_any_client(con, lake, write):
    register(con, write("plain.parquet", "SELECT 2::DOUBLE AS a"))
    register(con, write("nan.parquet", "SELECT unnest([1, 'nan'::DOUBLE]) AS a"))
    with stock_client(con, lake) as stock:
        stock.execute("INSERT INTO lake.t VALUES (3)")
        assert_answers_like(stock, "SELECT unnest([1, 2, 3, 'nan'::DOUBLE])")


def test_text_bounds_that_the_catalog_cannot_hold(con, any_lake, write):
    texts = ["a\0b", "b", "z" * 5000]
    register(con, [write(f"{number}.parquet", {"s": [text]}) for number, text in enumerate(texts)])
    con.execute("INSERT INTO lake.t VALUES ('m')")
    for text in texts[1:]:
        assert con.execute("SELECT count(*) FROM lake.t WHERE s = ?", [text]).fetchall() == [(1,)]
    assert value(con, "SELECT count(*) FROM lake.t WHERE s < 'b'") == 1


def test_filters_skip_files(con, lake, write):
    register(con, [write(f"{start}.parquet", {"a": list(range(start, start + 10))}) for start in range(0, 50, 10)])
    [(_, plan)] = con.sql("EXPLAIN ANALYZE FROM lake.t WHERE a = 25").fetchall()
    assert "Total Files Read: 1" in plan


@pytest.mark.parametrize("seed", range(3))
def test_random_files_with_many_row_groups(con, lake, write, folder, seed):
    chance = random.Random(seed)
    makers = {
        "i": lambda: chance.randint(-(2**40), 2**40),
        "f": lambda: chance.choice([NAN, float("inf"), chance.uniform(-9, 9), chance.uniform(-9, 9)]),
        "s": lambda: chance.choice(["", "é", "\U0001f600", "a" * 300]) + str(chance.randint(0, 99)),
        "d": lambda: decimal.Decimal(chance.randint(100, 999) * chance.choice([1, -1])) / 100,
        "t": lambda: datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=chance.randint(0, 9999)),
    }
    for number in range(5):
        nulls = chance.choice([0, 0.5, 0.9])
        content = {
            name: [make()] + [None if chance.random() < nulls else make() for _ in range(9)]
            for name, make in makers.items()
            if number == 0 or chance.random() < 0.8
        }
        options = {"write_statistics": chance.random() < 0.85, "use_deprecated_int96_timestamps": seed == 0}
        register(con, write(f"{number}.parquet", content, row_group_size=3, **options), allow_evolution=True)
    assert_answers_like(con, f"FROM read_parquet('{folder}/*', union_by_name := true)")


@pytest.mark.parametrize(
    ("content", "options", "call"),
    [
        ({"k": [1, 2], "a": [1, None], "l": [[1], []]}, {}, {}),
        ({"k": [1, 2], "a": [1, None], "l": [[1], []]}, {"write_statistics": False}, {}),
        ({"k": [1, 2], "a": [1, 2], "l": [[1], None]}, {}, {}),
        ({"k": [1], "l": [[1]]}, {}, {"allow_missing": True}),
        ({"k": [1], "a": [1]}, {}, {"allow_missing": True}),
    ],
)
def test_nulls_are_refused_in_not_null_columns(con, lake, write, content, options, call):
    con.execute("CREATE TABLE lake.t (k BIGINT, a BIGINT NOT NULL, l BIGINT[] NOT NULL)")
    good = write("good.parquet", {"k": [None, 1], "a": [1, 2], "l": [[], [None, 1]]}, **options)
    with pytest.raises(duckdb.InvalidInputException, match=r"is NOT NULL.*\n.*bad.parquet$"):
        register(con, [good, write("bad.parquet", content, **options)], **call)
    assert register(con, good).rows == 2


def test_a_relative_path_outlives_the_working_directory(con, lake, write, folder, monkeypatch):
    for name, options in [("linked", {}), ("owned", {"take_ownership": True})]:
        write(f"{name}.parquet", f"SELECT '{name}' AS a")
        monkeypatch.chdir(folder)
        register(con, f"{name}.parquet", **options)
    monkeypatch.chdir("/")
    assert rows(con) == [("linked",), ("owned",)]


def test_variants_and_geometries(con, lake, write):
    query = "SELECT {0} AS k, {{'x': {0}}}::VARIANT AS v, 'POINT({0} 2)'::GEOMETRY AS g"
    register(con, [write(f"{number}.parquet", query.format(number)) for number in (1, 2)])
    con.execute(f"INSERT INTO lake.t {query.format(3)}")
    for _ in range(2):
        assert rows(con, "SELECT k, v.x::INTEGER, g::VARCHAR FROM lake.t WHERE g IS NOT NULL AND v IS NOT NULL") == [
            (number, number, f"POINT ({number} 2)") for number in (1, 2, 3)
        ]
        run_all_maintenance(con)
