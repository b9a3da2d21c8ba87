"""The Python functions."""

import datetime
import decimal
import shutil
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import lakeferry
import lance
from lakeferry import _connection
from support.command import rows_of
from support.lance_checks import fragment_rows

DATA = {"id": [1, 2], "name": ["it's", None]}
QUERY = "FROM (VALUES (1, 'it''s'), (2, NULL)) t(id, name)"
SOURCES = {
    "sql": lambda con: f"{QUERY} -- comment",
    "relation": lambda con: con.sql(QUERY),
    "relation without the extension": lambda con: duckdb.sql(QUERY),
    "pandas": lambda con: pd.DataFrame(DATA),
    "polars": lambda con: pl.DataFrame(DATA),
    "lazy polars": lambda con: pl.LazyFrame(DATA),
    "arrow table": lambda con: pa.table(DATA),
    "arrow batch": lambda con: pa.record_batch(DATA),
    "arrow reader": lambda con: pa.table(DATA).to_reader(),
}


@pytest.mark.parametrize("passes_connection", [False, True])
@pytest.mark.parametrize("kind", SOURCES)
def test_write_lance_takes_every_kind_of_source(con, kind, passes_connection):
    assert lakeferry.write_lance(SOURCES[kind](con), Path("t.lance"), con=con if passes_connection else None) == 2
    assert rows_of("t.lance") == pa.table(DATA).to_pylist()
    assert con.sql("SHOW TABLES").fetchall() == duckdb.sql("SHOW TABLES").fetchall() == []


MOMENT = datetime.datetime(2024, 1, 2, 3, 4, 5, 6)
COLUMNS = {
    "text": ["a long text, beyond twelve bytes", None],
    "number": [0.5, None],
    "bytes": [b"\xff", None],
    "list": [["a", None], None],
    "struct": [{"x": 2**40, "y": "z"}, None],
    "day": [MOMENT.date(), None],
    "time": [MOMENT.time(), None],
    "moment": [MOMENT, None],
    "instant": [MOMENT.replace(tzinfo=datetime.timezone.utc), None],
    "span": [datetime.timedelta(seconds=90), None],
    "money": [decimal.Decimal("1.50"), None],
    "nothing": [None, None],
}
FRAMES = {
    "pandas": lambda: pd.DataFrame(
        {**COLUMNS, "kind": pd.Categorical(["it's", None], ["z", "it's"]), "id": [uuid.UUID(int=1), None], 7: [1, 2]},
        index=[5, 6],
    ),
    "pandas beyond Arrow": lambda: pd.DataFrame({"mixed": [1, "a"], "huge": [2**70, 1]}),
    "polars": lambda: pl.DataFrame({**COLUMNS, "kind": pl.Series(["a", None], dtype=pl.Categorical)}),
    "arrow": lambda: pa.concat_tables([pa.table(COLUMNS)] * 2).slice(1),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_is_written_as_duckdb_scans_it(con, kind):
    con.register("frame", FRAMES[kind]())
    lakeferry.write_lance("FROM frame", "scanned.lance", con=con, blob_storage="binary")
    lakeferry.write_lance(FRAMES[kind](), "t.lance", blob_storage="binary")
    assert rows_of("t.lance") == rows_of("scanned.lance")
    assert lance.dataset("t.lance").schema == lance.dataset("scanned.lance").schema


@pytest.mark.parametrize("has_dictionary", [False, True])
@pytest.mark.parametrize("make", [pa.table, pl.from_arrow], ids=["arrow", "polars"])
def test_a_long_frame_keeps_its_rows_in_order(con, make, has_dictionary):
    table = con.sql(f"""
        SELECT i, CASE WHEN i % 3 > 0 THEN 'more than twelve ' || i END AS text, nullif(i % 5, 1) = 2 AS flag,
            CASE WHEN i % 7 > 0 THEN [{{'n': nullif(n, 1), 's': [i::VARCHAR]}} FOR n IN range(i % 4)] END AS lists,
            {{'pair': [i, -i]::INT[2], 'odd': nullif(i % 2, 0)}} AS inner,
            chr(97 + i::INT % 3){"::ENUM('a', 'b', 'c')" * has_dictionary} AS kind
        FROM range({140_000 if has_dictionary else 20_000}) _(i)""").to_arrow_table()
    lakeferry.write_lance(make(table.slice(3)), "t.lance")
    plain = table.schema.set(5, pa.field("kind", pa.string()))
    assert lance.dataset("t.lance").to_table().cast(plain).equals(table.slice(3).cast(plain))


def test_a_relation_is_written_within_its_transaction(con):
    for number, connection in enumerate([con, duckdb.connect()]):
        connection.execute("BEGIN; CREATE TABLE t AS FROM range(3)")
        assert lakeferry.write_lance(connection.table("t"), f"{number}.lance") == 3
        assert connection.execute("COMMIT; SHOW TABLES").fetchall() == [("t",)]


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame])
def test_python_objects_are_not_written_as_their_addresses(frame):
    with pytest.raises(lakeferry.Error, match="'thing' holds Python objects"):
        lakeferry.write_lance(frame({"n": [1], "thing": [object()]}), "t.lance")


FROM_ARROW = {
    "table": pa.table,
    "reader": pa.Table.to_reader,
    "dataset": ds.dataset,
    "scanner": lambda table: ds.dataset(table).scanner(),
    "polars": pl.from_arrow,
    "lazy polars": lambda table: pl.from_arrow(table).lazy(),
    "pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype if table["t"].type.num_fields else None),
}
INSTANT = pa.timestamp("ns", "UTC")


@pytest.mark.parametrize("source", FROM_ARROW)
@pytest.mark.parametrize(
    ("kind", "nest"),
    [
        (INSTANT, int),
        (pa.duration("ns"), int),
        (pa.list_(pa.struct({"at": INSTANT})), lambda n: [None, {"at": n}]),
        (pa.map_(pa.string(), INSTANT), lambda n: [("at", n)]),
    ],
    ids=["instant", "duration", "list", "map"],
)
def test_nanoseconds_are_not_cut(source, kind, nest):
    finer, whole = (FROM_ARROW[source](pa.table({"t": pa.array([None, nest(n)], kind)})) for n in (1001, 1000))
    # The refusal of a stream arises within DuckDB, which passes on only its text.
    is_stream = source in ("reader", "dataset", "scanner")
    with pytest.raises(duckdb.InvalidInputException if is_stream else lakeferry.Error, match="'t' has nanoseconds"):
        lakeferry.write_lance(finer, "t.lance")
    assert lakeferry.write_lance(whole, "t.lance") == 2


def test_a_period_is_not_written_as_its_ordinal():
    with pytest.raises(duckdb.NotImplementedException, match="period"):
        lakeferry.write_lance(pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M")}), "t.lance")


def test_write_lance_sees_the_transaction_and_passes_options(con):
    con.execute("BEGIN; CREATE TEMP TABLE t AS FROM range(5)")
    lakeferry.write_lance("FROM t", "t.lance", con=con, max_rows_per_file=3, column_compression={"range": "zstd"})
    dataset = lance.dataset("t.lance")
    assert fragment_rows(dataset) == [3, 2]
    assert dataset.schema.field(0).metadata == {b"lance-encoding:compression": b"zstd"}


def test_option_names_stay_names():
    with pytest.raises(duckdb.BinderException, match=r"Unknown option APPEND\); --"):
        lakeferry.write_lance("SELECT 1", "t.lance", **{"append); --": True})


def test_progress_rises_and_an_exception_from_it_cancels(con):
    seen = []

    def watch(progress):
        seen.append(progress)
        if len({each.rows for each in seen}) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lakeferry.write_lance("SELECT hash(range) FROM range(100_000_000_000)", "t.lance", con=con, on_progress=watch)
    assert 0 < seen[0].rows < seen[-1].rows
    assert not Path("t.lance").exists()
    assert con.sql("SELECT running FROM lance_copies()").fetchall() == [(False,)]


def test_load_explains_a_connection_that_refuses_unsigned_extensions():
    with pytest.raises(lakeferry.Error, match="allow_unsigned_extensions': True"):
        lakeferry.load(duckdb.connect())


def test_load_explains_a_version_mismatch(monkeypatch):
    other = Path(shutil.copy(lakeferry.extension_path(), Path.cwd()))
    content = bytearray(other.read_bytes())
    content[_connection._VERSION_FIELD] = b"v1.4.0".ljust(32, b"\0")
    other.write_bytes(content)
    monkeypatch.setattr(_connection, "extension_path", lambda: str(other))
    with pytest.raises(lakeferry.Error, match=rf"is DuckDB v{duckdb.__version__}.*pip install duckdb==1\.4\.0"):
        lakeferry.connect()


def test_frames_are_written_from_several_threads_at_once():
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda n: lakeferry.write_lance(pa.table({"n": [n] * n}), f"{n}.lance"), range(1, 13)))
    assert counts == list(range(1, 13))
    assert all(rows_of(f"{n}.lance") == [{"n": n}] * n for n in counts)


def test_a_process_forked_after_a_write_can_write_and_exit():
    script = """
import os, lakeferry, pyarrow
lakeferry.write_lance(pyarrow.table({"n": [1]}), "parent.lance")
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
else:
    lakeferry.write_lance(pyarrow.table({"n": [2]}), "child.lance")"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    assert rows_of("child.lance") == [{"n": 2}]
