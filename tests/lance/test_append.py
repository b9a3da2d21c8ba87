"""APPEND to datasets that pylance wrote."""

import datetime
import decimal
import json
import uuid

import duckdb
import pyarrow as pa
import pytest

import lance
from support.lance_checks import assert_reads_back, copy_to_lance, files_under, ids

ROWS = """
SELECT range AS id, 'name ' || range AS name, CASE WHEN range % 3 > 0 THEN ['t' || range % 4, NULL] END AS tags,
       {{'x': range / 2, 'flags': [range % 2 = 0]}} AS point, [range, 1]::FLOAT[2] AS vector,
       (range / 4)::DECIMAL(9,2) AS price, 'kind ' || nullif(range % 5, 0) AS kind
FROM range({}, {})"""


def create(con, target, query, **options):
    return lance.write_dataset(con.sql(query).to_arrow_table(), target, **options)


@pytest.mark.parametrize("countdown_names", [True, False])
@pytest.mark.parametrize("version", ["2.0", "2.1", "2.2"])
def test_every_file_version_and_manifest_naming(con, target, version, countdown_names):
    create(con, target, ROWS.format(0, 100), data_storage_version=version, enable_v2_manifest_paths=countdown_names)
    copy_to_lance(con, ROWS.format(100, 9000), target, "APPEND")
    dataset = assert_reads_back(con, target, ROWS.format(0, 9000))
    assert (dataset.version, dataset.data_storage_version) == (2, version)
    assert ("_versions/2.manifest" in files_under(target)) != countdown_names


def test_many_pages_in_file_version_2_0(con, target):
    con.execute("SET memory_limit = '60MB'")
    copy_to_lance(con, ROWS.format(0, 150_000), target, "STORAGE_VERSION '2.0'")
    con.execute("RESET memory_limit")
    assert_reads_back(con, target, ROWS.format(0, 150_000))


@pytest.mark.parametrize("stable_row_ids", [False, True])
def test_indexes_deletions_and_settings_survive(con, target, stable_row_ids):
    dataset = create(con, target, ROWS.format(0, 300), max_rows_per_file=100, enable_stable_row_ids=stable_row_ids)
    dataset.create_scalar_index("id", "BTREE")
    dataset.delete("id < 10 OR id >= 200")
    dataset.update_config({"team": "search"})
    dataset.update_schema_metadata({"origin": "test"})
    copy_to_lance(con, ROWS.format(300, 400), target, "APPEND, MAX_ROWS_PER_FILE 60")

    dataset = lance.dataset(target)
    assert ids(target) == [*range(10, 200), *range(300, 400)]
    assert [fragment.fragment_id for fragment in dataset.get_fragments()] == [0, 1, 3, 4]
    assert (dataset.config()["team"], dataset.schema.metadata) == ("search", {b"origin": b"test"})
    assert "ScalarIndexQuery" in dataset.scanner(filter="id IN (5, 50, 350)").explain_plan()
    assert sorted(dataset.to_table(filter="id IN (5, 50, 350)")["id"].to_pylist()) == [50, 350]
    assert isinstance(dataset.read_transaction(6).operation, lance.LanceOperation.Append)
    if stable_row_ids:
        dataset.optimize.compact_files()
        table = lance.dataset(target).to_table(columns=["id", "_row_created_at_version"], with_row_id=True)
        assert table["_rowid"] == table["id"].cast(pa.uint64())
        assert table.filter(pa.compute.field("id") >= 300)["_row_created_at_version"].unique().to_pylist() == [6]
        assert sorted(lance.dataset(target).to_table(filter="id IN (50, 350)")["id"].to_pylist()) == [50, 350]

    copy_to_lance(con, "SELECT 1 AS id", target, "OVERWRITE")
    dataset = lance.dataset(target)
    assert (ids(target), dataset.describe_indices(), dataset.config()["team"]) == ([1], [], "search")
    assert isinstance(dataset.read_transaction(dataset.version).operation, lance.LanceOperation.Overwrite)


def test_an_evolved_schema_and_columns_in_another_order_and_case(con, target):
    dataset = create(con, target, "SELECT 1 AS dropped, 1 AS id, {'a': 1, 'b': 'one'} AS old")
    dataset.drop_columns(["dropped"])
    dataset.add_columns({"added": "'x'"})
    dataset.alter_columns({"path": "old", "name": "pair"}, {"path": "id", "data_type": pa.int64()})
    copy_to_lance(con, "SELECT 'y' AS ADDED, {'B': 'two', 'a': 2} AS pair, 2 AS Id", target, "APPEND")
    assert lance.dataset(target).to_table().to_pylist() == [
        {"id": 1, "pair": {"a": 1, "b": "one"}, "added": "x"},
        {"id": 2, "pair": {"a": 2, "b": "two"}, "added": "y"},
    ]


MOMENT = datetime.datetime(2020, 1, 2, 3, 4, 5)
ADAPTED = {
    "large_string": (pa.large_string(), "'text'", "text"),
    "large_binary": (pa.large_binary(), "'ab'::BLOB", b"ab"),
    "large_list": (pa.large_list(pa.int64()), "[1, NULL]", [1, None]),
    "vector": (pa.list_(pa.float32(), 2), "[0.5, 1.5]::FLOAT[]", [0.5, 1.5]),
    "vector_of_literals": (pa.list_(pa.float64(), 2), "[0.1, 2]::DECIMAL(3,1)[]", [0.1, 2.0]),
    "half_vector": (pa.list_(pa.float16(), 2), "[0.5, -2]::FLOAT[]", [0.5, -2.0]),
    "wider_integer": (pa.int64(), "4000000000::UINTEGER", 4000000000),
    "wider_float": (pa.float64(), "0.25::FLOAT", 0.25),
    "wider_decimal": (pa.decimal128(30, 5), "-1.5", decimal.Decimal("-1.5")),
    "decimal256": (pa.decimal256(50, 2), "-7", decimal.Decimal(-7)),
    "finer_timestamp": (pa.timestamp("ns"), f"TIMESTAMP '{MOMENT}'", MOMENT),
    "zoned": (pa.timestamp("s", "Asia/Tokyo"), f"TIMESTAMPTZ '{MOMENT}Z'", MOMENT.replace(tzinfo=datetime.UTC)),
    "date64": (pa.date64(), "DATE '2020-01-02'", MOMENT.date()),
    "time32": (pa.time32("s"), "TIME '03:04:05'", MOMENT.time()),
    "duration": (pa.duration("ms"), "INTERVAL '1 day 2 seconds'", datetime.timedelta(1, 2)),
    "dictionary": (pa.dictionary(pa.int8(), pa.string()), "'label'", "label"),
    "enum_to_string": (pa.string(), "'b'::ENUM('a', 'b')", "b"),
    "enum_to_dictionary": (pa.dictionary(pa.int32(), pa.string()), "'b'::ENUM('a', 'b')", "b"),
    "uuid": (pa.uuid(), f"'{uuid.UUID(int=2**127 + 5)}'::UUID", uuid.UUID(int=2**127 + 5)),
    "fixed_binary": (pa.binary(3), "'abc'::BLOB", b"abc"),
    "bare_null": (pa.list_(pa.struct({"a": pa.string()})), "NULL", None),
    "null_type": (pa.null(), "NULL::INT", None),
}


@pytest.mark.parametrize("version", ["2.0", "2.2"])
def test_types_adapt_where_nothing_is_lost(con, target, version):
    schema = pa.schema({name: kind for name, (kind, _, _) in ADAPTED.items()})
    lance.write_dataset(schema.empty_table(), target, data_storage_version=version)
    columns = ", ".join(f'CASE WHEN range % 2 = 0 THEN {sql} END AS "{name}"' for name, (_, sql, _) in ADAPTED.items())
    query = f"SELECT {columns} FROM range(300)"
    copy_to_lance(con, query.replace("CASE WHEN range % 2 = 0 THEN NULL END", "NULL"), target, "APPEND")
    rows = lance.dataset(target).to_table().to_pylist()
    assert rows == [{name: value for name, (_, _, value) in ADAPTED.items()}, dict.fromkeys(ADAPTED)] * 150


def test_json_columns_can_be_filtered(con, target):
    lance.write_dataset(pa.table({"doc": pa.array(['{"n": 0}'], pa.json_())}), target)
    documents = [{"n": 7, "é": [1.5, -2, None, True, {"b": "x", "a": 2**63}]}, [], "text", 3]
    con.execute("CREATE TABLE docs AS SELECT unnest(?)::JSON AS doc", [[json.dumps(doc) for doc in documents]])
    copy_to_lance(con, "FROM docs", target, "APPEND")
    dataset = lance.dataset(target)
    assert [json.loads(doc) for doc in dataset.to_table()["doc"].to_pylist()] == [{"n": 0}, *documents]
    assert dataset.count_rows("json_get_int(doc, 'n') = 7") == 1


def test_json_that_repeats_a_key_is_refused(con, target):
    lance.write_dataset(pa.table({"doc": pa.array(["{}"], pa.json_())}), target)
    copy_to_lance(con, r"""SELECT '{"a:\":": "\\", "b": {"a": ":"}}' AS doc""", target, "APPEND")
    with pytest.raises(duckdb.InvalidInputException, match=r"'doc'.*repeats a key"):
        copy_to_lance(con, """SELECT '[{"a": 1, "a": 2}]' AS doc""", target, "APPEND")
    assert lance.dataset(target).count_rows() == 2


def test_every_difference_is_listed(con, target):
    create(con, target, "SELECT 1 AS id, 'a' AS name, {'x': 1} AS point, [1, 2]::FLOAT[2] AS vector, 1 AS absent")
    query = "SELECT 1::BIGINT AS id, 2 AS name, {'y': 1} AS point, [1, 2, 3]::FLOAT[3] AS vector, 1 AS extra"
    with pytest.raises(duckdb.InvalidInputException) as error:
        copy_to_lance(con, query, target, "APPEND")
    assert [line.strip() for line in str(error.value).splitlines()[1:8]] == [
        "'id' is BIGINT in the query but int32 in the dataset",
        "'name' is INTEGER in the query but string in the dataset",
        "'point.y' is not in the dataset",
        "'point.x' is missing from the query",
        "'vector' is FLOAT[3] in the query but fixed_size_list:float:2 in the dataset",
        "'extra' is not in the dataset",
        "'absent' is missing from the query",
    ]


@pytest.mark.parametrize("version", ["2.0", "2.2"])
@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        (pa.field("c", pa.int64(), nullable=False), "nullif(range, 150)", "'c'.*NOT NULL"),
        (pa.field("c", pa.list_(pa.field("item", pa.int64(), nullable=False))), "[nullif(range, 150)]", "NOT NULL"),
        (pa.field("c", pa.list_(pa.float32(), 2)), "range(2 + range // 150)::FLOAT[]", "vectors of 2 values.*has 3"),
        (pa.field("c", pa.float16()), "0.1::FLOAT", r"0\.1\d*, which does not fit the type halffloat"),
        (pa.field("c", pa.duration("s")), "INTERVAL 1 MONTH", "does not fit"),
        (pa.field("c", pa.binary(3)), "'ab'::BLOB", "does not fit"),
        (pa.field("c", pa.dictionary(pa.int8(), pa.string())), "range::VARCHAR", "more distinct values"),
    ],
    ids=["null", "null item", "vector length", "half float", "months", "binary length", "dictionary keys"],
)
def test_values_that_do_not_fit_commit_nothing(con, target, field, value, message, version):
    lance.write_dataset(pa.schema([field]).empty_table(), target, data_storage_version=version)
    before = files_under(target)
    with pytest.raises(duckdb.InvalidInputException, match=message):
        copy_to_lance(con, f"SELECT {value} AS c FROM range(200)", target, "APPEND")
    assert files_under(target) == before


def test_required_fields_under_a_null_struct(con, target):
    kind = pa.struct([pa.field("x", pa.int64(), nullable=False), pa.field("l", pa.list_(pa.int64()), nullable=False)])
    lance.write_dataset(pa.schema({"s": kind}).empty_table(), target)
    copy_to_lance(
        con, "SELECT CASE WHEN range = 1 THEN {'x': range, 'l': [range]} END s FROM range(3)", target, "APPEND"
    )
    assert ids(target, "s") == [None, {"x": 1, "l": [1]}, None]


def test_file_version_2_0_refuses_a_null_struct(con, target):
    with pytest.raises(duckdb.InvalidInputException, match=r"2\.0 cannot store a NULL struct"):
        copy_to_lance(con, "SELECT NULL::STRUCT(a INT) AS s", target, "STORAGE_VERSION '2.0'")


def rewrite_manifest(target, old, new):
    [manifest] = (target / "_versions").glob("*.manifest")
    content = manifest.read_bytes()
    assert content.count(old) == 1
    manifest.write_bytes(content.replace(old, new))


@pytest.mark.parametrize("mode", ["APPEND", "OVERWRITE"])
def test_unknown_feature_flags_are_refused(con, target, mode):
    create(con, target, "SELECT 1 AS id", enable_stable_row_ids=True)
    # Fields 9 and 10 are the reader and writer flags.
    rewrite_manifest(target, b"\x48\x02\x50\x02", b"\x48\x02\x50\x42")
    with pytest.raises(duckdb.NotImplementedException, match="feature flags 0x40"):
        copy_to_lance(con, "SELECT 2 AS id", target, mode)


def test_an_unstable_file_version_is_refused(con, target):
    create(con, target, "SELECT 1 AS id")
    rewrite_manifest(target, b"lance\x12\x032.2", b"lance\x12\x032.3")
    with pytest.raises(duckdb.NotImplementedException, match=r"file version 2\.3"):
        copy_to_lance(con, "SELECT 2 AS id", target, "APPEND")


def test_a_damaged_manifest_is_named(con, target):
    create(con, target, "SELECT 1 AS id")
    rewrite_manifest(target, b"LANC", b"")
    with pytest.raises(duckdb.InvalidInputException, match=r"\.manifest' is damaged"):
        copy_to_lance(con, "SELECT 2 AS id", target, "APPEND")
