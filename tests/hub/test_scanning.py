"""Rows, and how much is fetched for them."""

import random
import threading
from datetime import datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lance
from support.hub_data import exported, parquet, shard

ROWS, GROUP, FILES = 24_000, 1000, 3
MODES = [
    "",
    ", read_ahead_bytes := 0",
    ", read_ahead_bytes := 1, max_read_parallelism := 3",
    ", max_read_parallelism := 1",
]


@pytest.fixture(scope="module")
def wide():
    """An id and nine columns of random bytes."""
    generator = random.Random(0)
    columns = {f"c{number}": [generator.randbytes(30) for _ in range(ROWS)] for number in range(9)}
    table = pa.table({"id": range(ROWS), **columns})
    return exported(
        *(parquet(table.slice(start, ROWS // FILES), row_group_size=GROUP) for start in range(0, ROWS, ROWS // FILES))
    )


@pytest.fixture
def fetched_share(con, hub, wide):
    """Run a query on the wide dataset, and return its rows and the share of the bytes that it fetched."""
    hub.add("o/d", export=wide)

    def query(sql):
        hub.forget_requests()
        return con.execute(sql).fetchall(), hub.downloaded() / sum(map(len, wide.values()))

    return query


@pytest.fixture(scope="module")
def nested():
    def row(number):
        return {
            "id": number,
            "text": None if number % 7 == 0 else f"row number {number}" * (number % 4),
            "label": f"a rather long label {number % 3}",
            "image": {"bytes": b"%20d" % number, "path": None} if number % 5 else None,
            "turns": [{"role": "user", "tokens": list(range(number % 3))}] * (number % 4),
            "price": Decimal(number) / 4,
            "time": datetime(2020, 1, 1 + number % 28),
        }

    table = pa.Table.from_pylist([row(number) for number in range(16_000)])
    options = {"row_group_size": 5000, "data_page_size": 4096}
    return exported(parquet(table[:11_000], **options), parquet(table[:0]), parquet(table[11_000:], **options))


@pytest.mark.parametrize("mode", MODES)
def test_queries_give_what_read_parquet_gives(con, hub, nested, tmp_path, mode):
    hub.add("o/d", export=nested)
    for number, content in enumerate(nested.values()):
        (tmp_path / f"{number}.parquet").write_bytes(content)
    con.execute("SET threads = 4")
    for query in [
        "FROM {}",
        "SELECT time, image.bytes, id FROM {}",
        "SELECT turns FROM {} WHERE id BETWEEN 4990 AND 11010 AND label LIKE '%2' AND text IS NOT NULL",
        "SELECT count(*) FROM {}",
        "SELECT count(*) FROM {} WHERE id IN (3, 12000) OR price > 3999",
        "SELECT id FROM {} LIMIT 10 OFFSET 10995",
        "SELECT id FROM {} WHERE id % 5000 = 1 LIMIT 3",
        "SELECT unnest(turns) FROM {} WHERE hash(id, text) % 3000 = 1 LIMIT 4",
        "SELECT text FROM {} ORDER BY id DESC LIMIT 3",
        "SELECT text FROM {} JOIN (VALUES (2), (15001)) picked(id) USING (id) ORDER BY id",
        "WITH t AS (FROM {}) SELECT (SELECT count(*) FROM (FROM t LIMIT 5)), (SELECT sum(id) FROM t)",
        "WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT id + 1 FROM {} JOIN r ON id = n WHERE n < 3) FROM r",
    ]:
        ours = con.execute(query.format(f"read_huggingface('o/d'{mode})")).to_arrow_table()
        assert ours.equals(con.execute(query.format(f"read_parquet('{tmp_path}/*.parquet')")).to_arrow_table()), query


def test_one_small_column_fetches_under_a_fifth(fetched_share):
    rows, share = fetched_share("SELECT id FROM read_huggingface('o/d')")
    assert rows == [(number,) for number in range(ROWS)]
    assert share < 0.05


def test_filters_limits_and_counts_fetch_little(fetched_share):
    rows, share = fetched_share("FROM read_huggingface('o/d') WHERE id = 12345")
    assert (len(rows), rows[0][0]) == (1, 12345)
    assert share < 2 * GROUP / ROWS

    rows, share = fetched_share(f"FROM read_huggingface('o/d') LIMIT {GROUP + 1}")
    assert len(rows) == GROUP + 1
    assert share < 2.5 * GROUP / ROWS

    rows, share = fetched_share("SELECT count(*) FROM read_huggingface('o/d')")
    assert rows == [(ROWS,)]
    assert share < 0.02


@pytest.mark.parametrize(
    ("options", "peak"), [("", 8), (", max_read_parallelism := 3", 3), (", read_ahead_bytes := 0", 1)]
)
def test_concurrent_requests(con, hub, fetched_share, options, peak):
    con.execute("SET threads = 1")
    gate = threading.Barrier(peak)

    def hold_the_first_wave(request):
        if request.origin == "cdn" and any(request is early for early in hub.sent_to("cdn")[1 : 1 + peak]):
            gate.wait(30)

    hub.intercept, hub.latency = hold_the_first_wave, 0.005
    assert fetched_share(f"SELECT sum(id) FROM read_huggingface('o/d'{options})")[0] == [(sum(range(ROWS)),)]
    assert hub.peak_downloads == peak


def test_without_order_a_slow_file_holds_up_nothing(con, hub):
    hub.add("o/d", export=exported(shard(*range(500)), shard(*range(500, 1000))))
    con.execute("SET threads = 1; SET lance_conversion_storage_io_timeout_ms = 3600000")
    released, seen = threading.Event(), []

    def stall_the_first_file(request):
        if request.origin == "cdn":
            seen.append(request.path)
            if len(seen) > 1 and request.path == seen[0]:
                released.wait(30)

    hub.intercept = stall_the_first_file
    try:
        source = "read_huggingface('o/d', preserve_insertion_order := false)"
        # Under a bare LIMIT, only the first file would be fetched.
        rows = con.execute(f"FROM {source} SEMI JOIN range(0, 1000, 4) wanted(id) USING (id) LIMIT 1").fetchall()
        assert rows == [(500,)]
    finally:
        released.set()


def test_a_large_split_streams_through_a_small_memory_limit(con, hub):
    text = parquet({"text": [f"{number:01000}" for number in range(40_000)]}, row_group_size=20_000)
    hub.add("o/d", export=exported(*[text] * 12))
    con.execute("SET memory_limit = '120MB'; SET threads = 4")
    reader = con.execute("FROM read_huggingface('o/d')").to_arrow_reader(5000)
    assert sum(batch.num_rows for batch in reader) == 12 * 40_000


def test_files_may_order_their_columns_differently(con, hub):
    files = [{"a": [1], "b": ["x"]}, {"b": ["y"], "a": [2]}, {"a": [3], "b": pa.nulls(1)}]
    hub.add("o/d", export=exported(*map(parquet, files)))
    assert con.execute("FROM read_huggingface('o/d') WHERE a > 0").fetchall() == [(1, "x"), (2, "y"), (3, None)]


def test_later_files_give_the_types_that_the_first_lacks(con, hub):
    empty = {"text": None, "tags": [], "point": {"x": 1, "note": None}, "never": None}
    rows = [empty, empty | {"text": "a"}, empty | {"tags": [1.5], "point": {"note": "b", "x": 2}}, empty]
    hub.add("o/d", export=exported(*(parquet(pa.Table.from_pylist([row])) for row in rows)))
    assert con.sql("FROM read_huggingface('o/d')").to_arrow_table().to_pylist() == rows
    for condition, count in [("text = 'a'", 1), ("text IS NULL", 3), ("point.note = 'b'", 1)]:
        assert con.sql(f"SELECT count(*) FROM read_huggingface('o/d') WHERE {condition}").fetchall() == [(count,)]


def test_a_column_without_a_type_costs_a_bounded_number_of_footers(con, hub):
    empty = parquet({"text": pa.nulls(1)})
    hub.add("o/d", export=exported(empty, parquet({"text": ["unseen"]}), *[empty] * 198))
    con.execute("DESCRIBE FROM read_huggingface('o/d')")
    assert len({request.path for request in hub.sent_to("hub") if "/resolve/" in request.path}) == 65
    with pytest.raises(duckdb.InvalidInputException, match=r"but VARCHAR in .*0001\.parquet"):
        con.execute("FROM read_huggingface('o/d')").fetchall()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (parquet({"id": [1.5]}), r'"id" is BIGINT in the first file of the split, but DOUBLE in .*0001\.parquet'),
        (parquet({"other": [1]}), "but missing in"),
        (parquet({"id": [1], "extra": [1]}), '"extra" of .* is missing in the first file'),
        (shard(1)[:-1], r"0001\.parquet"),
    ],
    ids=["type", "missing", "extra", "cut off"],
)
def test_a_file_that_does_not_fit_is_an_error(hub, ids, second, message):
    hub.add("o/d", export=exported(shard(0), second))
    with pytest.raises(duckdb.InvalidInputException, match=message):
        ids()


@pytest.mark.parametrize("read_ahead_bytes", [0, 1])
def test_progress_is_reported(con, hub, ids, read_ahead_bytes):
    hub.add("o/d", export=exported(parquet({"id": range(150)}, row_group_size=1)))
    con.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0")
    con.execute("SET threads = 1")
    seen = []
    hub.intercept = lambda request: seen.append(con.query_progress())
    ids(f"read_ahead_bytes := {read_ahead_bytes}", "ORDER BY id")
    assert any(0 < percent < 100 for percent in seen)


@pytest.mark.parametrize("mode", MODES)
def test_copy_to_lance(con, hub, nested, tmp_path, mode):
    hub.add("o/d", export=nested)
    con.execute("SET threads = 4")
    con.execute(f"COPY (FROM read_huggingface('o/d'{mode})) TO '{tmp_path}/d.lance' (FORMAT LANCE)")
    expected = [row for content in nested.values() for row in pq.read_table(pa.BufferReader(content)).to_pylist()]
    assert lance.dataset(tmp_path / "d.lance").to_table().to_pylist() == expected


def test_a_filter_finds_nan_beyond_the_bounds_of_a_row_group(con, hub):
    nan = float("nan")
    hub.add("o/d", {"a.parquet": parquet({"id": [1, 2], "x": [1.0, nan], "s": [{"y": 1.0}, {"y": nan}]})})
    for condition in ["x > 5", "x = 'nan'::DOUBLE", "x <> 1", "s.y > 5"]:
        assert con.execute(f"SELECT id FROM read_huggingface('o/d') WHERE {condition}").fetchall() == [(2,)], condition
