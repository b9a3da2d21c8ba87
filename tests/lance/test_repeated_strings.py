"""Strings that repeat are copied once and then by number. Every reader of a block must still see each row."""

import pytest

from support.lance_checks import round_trip

ROWS = 70_000
FEW = "['', 'a', 'twelve bytes', 'thirteen byte', repeat('é', 128)][1 + (hash(i) % 5)::INT]"
COLUMNS = {
    "few": FEW,
    "short": "'v' || hash(i) % 7",
    "constant": "'the same long text in every row'",
    "nulls": "CASE WHEN hash(i, 1) % 3 > 0 THEN 'v' || hash(i) % 300 END",
    "near_the_limit": "(hash(i) % (500 + i // 2048))::VARCHAR",
    "distinct_chunks": "CASE WHEN i // 2048 % 5 = 3 THEN i::VARCHAR ELSE 'x' END",
    "new_in_each_chunk": "(i // 5)::VARCHAR",
    "one_too_long": "CASE WHEN i = 9000 THEN repeat('y', 5000) ELSE 'y' END",
    "listed": "['t' || hash(i, n) % 9 FOR n IN range((hash(i) % 6)::INT)]",
    "nested": f"CASE WHEN hash(i, 2) % 4 > 0 THEN {{'kind': {FEW}, 'raw': ('b' || i % 3)::BLOB}} END",
    "enumerated": "['x', 'y'][1 + i % 2]::ENUM('x', 'y')",
}
TABLE = f"SELECT i, {', '.join(f'{sql} AS {name}' for name, sql in COLUMNS.items())} FROM range({ROWS}) t(i)"
NAMES = "SELECT n, {'name': md5(n::VARCHAR)} AS side FROM range(20) t(n)"


@pytest.mark.parametrize(
    "options",
    [
        "",
        "max_rows_per_file 3001",
        "COLUMN_COMPRESSION {'few': 'none', 'short': 'zstd'}, COLUMN_STRUCTURAL_ENCODING {'nulls': 'fullzip'}",
    ],
)
def test_from_dictionaries_of_a_parquet_file(con, target, tmp_path, options):
    con.execute(f"COPY ({TABLE}) TO '{tmp_path}/in.parquet' (ROW_GROUP_SIZE 20480)")
    round_trip(con, f"FROM '{tmp_path}/in.parquet'", target, options)


@pytest.mark.parametrize(
    "query",
    [
        TABLE,
        f"FROM ({TABLE}) WHERE hash(i, 3) % 100 < 1 + i // 700",
        f"FROM ({TABLE}) JOIN ({NAMES}) ON i % 23 = n ORDER BY i",
    ],
    ids=["computed", "filtered", "joined"],
)
def test_from_a_query(con, target, query):
    round_trip(con, query, target)


def test_file_version_2_0(con, target):
    round_trip(con, f"SELECT * EXCLUDE (nested) FROM ({TABLE})", target, "STORAGE_VERSION '2.0'")


def test_an_indexed_column(con, target):
    dataset = round_trip(con, TABLE, target, "SCALAR_INDEX_COLUMNS (short)")
    [(expected,)] = con.execute(f"SELECT count(*) FROM ({TABLE}) WHERE short = 'v3'").fetchall()
    assert "ScalarIndexQuery" in dataset.scanner(filter="short = 'v3'").explain_plan()
    assert dataset.count_rows("short = 'v3'") == expected
