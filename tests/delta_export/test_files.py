"""Odd paths, shared folders, and files that DuckLake did not write."""

import shutil

import pyarrow
import pyarrow.parquet
import pytest

from support.delta_readers import Filter, assert_exported, export, features, newest
from support.lakes import literal


def add_file(ex, path, columns, options="", **writer_options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(columns), path, **writer_options)
    ex.sql(f"CALL ducklake_add_data_files('lake', 't', {literal(path)} {options})")


def test_odd_characters_in_partition_folders(ex):
    ex.sql("""CREATE TABLE t (i INT, p VARCHAR); ALTER TABLE t SET PARTITIONED BY (p);
              INSERT INTO t SELECT range, ['a b', 'c%20d', 'e/f', '', NULL, 'é+:#?*'][range % 6 + 1] FROM range(120)""")
    ex.check(filters=[Filter("p", "=", "c%20d"), Filter("p", "is null")])
    ex.sql("DELETE FROM t WHERE i < 90")
    ex.check()


def test_odd_characters_in_names_and_the_data_path(con, make_lake, tmp_path):
    make_lake(data_path=tmp_path / "it's [a] lake").attach(con)
    table = 'lake."s\'. x"."t""; --"'
    con.execute(f"""CREATE SCHEMA lake."s'. x"; CREATE TABLE {table} AS SELECT range AS "q""'.\\" FROM range(50);
                    DELETE FROM {table} WHERE rowid < 20; INSERT INTO {table} VALUES (99)""")
    assert export(con, "copy_files := true")["s'. x.t\"; --"].status == "needs_export"
    [log] = tmp_path.rglob("_delta_log")
    assert_exported(con, shutil.copytree(log.parent, tmp_path / "plain"), f"FROM {table}")


def test_renamed_table_keeps_its_log(ex):
    ex.sql("CREATE TABLE t AS FROM range(50); CALL delta_export(); ALTER TABLE t RENAME TO u")
    assert {name: outcome.status for name, outcome in export(ex.con).items()} == {"main.u": "needs_export"}
    assert newest(ex.folder(), "metaData")["name"] == "u"
    assert_exported(ex.con, ex.folder(), "FROM u")


@pytest.mark.parametrize(("exported_before", "owner", "other"), [(True, "u", "t"), (False, "t", "u")])
def test_two_tables_in_one_folder(ex, exported_before, owner, other):
    ex.sql("CREATE TABLE t AS FROM range(50)")
    if exported_before:
        ex.export()
    ex.sql("ALTER TABLE t RENAME TO u; CREATE TABLE t AS FROM range(100, 150)")
    outcome = ex.export(table=other)
    assert outcome.status == "needs_rewrite"
    assert f"main.{owner}" in outcome.message
    assert_exported(ex.con, ex.folder(), f"FROM {owner}")

    for _ in range(2):
        spare = ex.export("copy_files := true", other).message.split("'")[-2]
        assert_exported(ex.con, spare, f"FROM {other}")

    ex.sql(f"DROP TABLE {owner}")
    assert list(export(ex.con)) == [f"main.{other}"]
    assert_exported(ex.con, ex.folder(), f"FROM {other}")
    assert len(list(ex.folder().parent.rglob("_delta_log"))) == 1


def test_added_files_may_be_narrower_or_lack_columns(ex):
    ex.sql("CREATE TABLE t (a BIGINT NOT NULL, b VARCHAR)")
    add_file(
        ex,
        ex.folder() / "1.parquet",
        {"b": ["x", "y"], "a": [1, None], "extra": [0, 0]},
        ", ignore_extra_columns := true",
    )
    ex.check(filters=[Filter("a", "is null")])
    add_file(ex, ex.folder() / "2.parquet", {"a": pyarrow.array([5], "int32")}, ", allow_missing := true")
    ex.check(filters=[Filter("b", "is null"), Filter("a", "=", 5)])
    assert features(ex.folder()) == {"typeWidening"}


def test_registered_files_of_a_table_that_was_widened(any_ex):
    def register(name, columns):
        path = any_ex.folder() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
        any_ex.sql(f"CALL ducklake_register_parquet('t', {literal(path)}, allow_evolution := true)")

    filters = [Filter("i", ">", 2), Filter("f", ">", 1.0), Filter("s.n", "=", 3)]
    narrow = pyarrow.struct([("n", "int8")])
    first = {"i": pyarrow.array([1], "int16"), "f": pyarrow.array([1.1], "float32")}
    register("1.parquet", {**first, "s": pyarrow.array([{"n": 3}], narrow)})
    any_ex.check(filters=filters)
    register("2.parquet", {"i": [2**40], "f": [0.1], "s": [{"n": 2**33, "m": "new"}]})
    any_ex.check(filters=filters)
    assert features(any_ex.folder()) == {"typeWidening"}
    any_ex.check("copy_files := true", filters=filters[:2])
    any_ex.sql("ALTER TABLE t ALTER i TYPE DOUBLE")
    any_ex.check_declined("'i'", "int64", filters=filters[:2])


def test_type_names_as_other_clients_spell_them(ex):
    ex.sql("CREATE TABLE t AS SELECT (range / 4)::DECIMAL(9, 2) AS d, 'x' AS s FROM range(50)")
    ex.reattach(metadata_catalog="'metadata'")
    ex.sql("UPDATE metadata.ducklake_column SET column_type = if(column_name = 'd', 'decimal(9, 2)', 'VARCHAR')")
    ex.reattach()
    ex.check(filters=[Filter("s", "=", "x")])


def test_missing_data_file_is_named(ex):
    ex.sql("CREATE TABLE t (a BIGINT)")
    add_file(ex, ex.folder() / "gone.parquet", {"a": [1]})
    (ex.folder() / "gone.parquet").unlink()
    outcome = ex.export()
    assert outcome.status == "export_failed"
    assert "gone.parquet" in outcome.message


def test_added_files_whose_names_differ_in_case(ex):
    ex.sql("CREATE TABLE t (a BIGINT)")
    add_file(ex, ex.folder() / "1.parquet", {"A": [1]})
    ex.check()
    add_file(ex, ex.folder() / "2.parquet", {"a": [2]})
    ex.check_declined("'A'", "'a'")


def test_file_that_was_added_twice(ex):
    ex.sql("CREATE TABLE t (a BIGINT)")
    for _ in range(2):
        add_file(ex, ex.folder() / "1.parquet", {"a": [1]})
    ex.check_declined("1.parquet", "twice")


@pytest.mark.parametrize(("folder", "options"), [("t", ""), ("outside", "copy_files := true")])
def test_path_that_is_added_again_with_other_rows(ex, folder, options):
    ex.sql("SET enable_external_file_cache = false")
    for value in [1, 2]:
        ex.sql("CREATE OR REPLACE TABLE t (a BIGINT)")
        add_file(ex, ex.folder(folder) / "1.parquet", {"a": [value]})
        ex.check(options, filters=[Filter("a", "=", value)])


def test_folder_named_like_a_column_gives_it_no_value(ex):
    ex.sql("""CREATE TABLE t (d DATE, year INT); ALTER TABLE t SET PARTITIONED BY (year(d));
              INSERT INTO t SELECT '2020-01-01', range FROM range(20)""")
    ex.check(filters=[Filter("year", "=", 3)])


def test_foreign_field_ids_rule_out_column_mapping(ex):
    ex.sql("CREATE TABLE t (a INT, b INT)")
    ex.export()
    ex.sql(f"""COPY (SELECT 1 AS a, 2 AS b) TO '{ex.folder()}/1.parquet' (FIELD_IDS {{a: 2, b: 1}});
               CALL ducklake_add_data_files('lake', 't', '{ex.folder()}/1.parquet')""")
    ex.check()
    ex.sql("ALTER TABLE t RENAME a TO c")
    ex.check_declined("field id")


@pytest.mark.parametrize("metadata", [None, {"PARQUET:field_id": "2"}], ids=["no ids", "some ids"])
def test_file_without_all_ids_or_a_mapping_is_read_by_position(ex, metadata):
    ex.sql("CREATE TABLE t (a BIGINT, b BIGINT)")
    schema = pyarrow.schema([pyarrow.field("b", pyarrow.int64(), metadata=metadata), ("a", pyarrow.int64())])
    add_file(ex, ex.folder() / "1.parquet", pyarrow.table({"b": [1], "a": [2]}, schema), write_statistics=False)
    ex.sql("UPDATE __ducklake_metadata_lake.ducklake_data_file SET mapping_id = NULL")
    ex.reattach()
    assert ex.sql("FROM t") == [(1, 2)]
    if metadata:
        ex.check_declined("field id")
    else:
        ex.check()


@pytest.mark.parametrize("has_statistics", [True, False])
def test_not_null_is_not_declared_over_added_nulls(ex, has_statistics):
    ex.sql("CREATE TABLE t (a BIGINT NOT NULL); INSERT INTO t FROM range(20)")
    add_file(ex, ex.folder() / "1.parquet", {"a": [1, None]}, write_statistics=has_statistics)
    ex.check()


def test_file_outside_the_table(ex, tmp_path):
    ex.sql("CREATE TABLE t (a BIGINT)")
    add_file(ex, tmp_path / "else where" / "1.parquet", {"a": [1]})
    assert "absolute paths" in ex.check(readers=["duckdb", "datafusion"]).message
    ex.check("copy_files := true")


def test_hive_columns_become_partition_columns(ex):
    ex.sql("CREATE TABLE t (p VARCHAR, a BIGINT, n INT, d DATE)")
    for a, folder in enumerate(["p=x%2Fy/n=01/d=2020-01-02", "p=NULL/n=2/d=__HIVE_DEFAULT_PARTITION__"]):
        add_file(ex, ex.folder() / folder / "1.parquet", {"a": [a, 9]}, ", hive_partitioning := true")
    ex.sql("DELETE FROM t WHERE a = 0")
    ex.check(filters=[Filter("p", "=", "x/y"), Filter("d", "is null"), Filter("n", ">", 1)])
    assert newest(ex.folder(), "metaData")["partitionColumns"] == ["p", "n", "d"]
    ex.sql("INSERT INTO t VALUES ('z', 3, 3, NULL)")
    ex.check_declined("'p'", "Hive")


@pytest.mark.parametrize(("kind", "text"), [("VARCHAR", ""), ("DATE", "12000-01-01"), ("DATE", "infinity")])
def test_hive_value_that_the_log_cannot_hold_is_declined(ex, kind, text):
    ex.sql(f"CREATE TABLE t (p {kind}, a BIGINT)")
    add_file(ex, ex.folder() / f"p={text}" / "1.parquet", {"a": [1]}, ", hive_partitioning := true")
    ex.check_declined("'p'", "Hive")


def test_column_in_both_folder_and_file_is_declined(ex, tmp_path):
    ex.sql(f"COPY (SELECT 1 AS p, 2 AS a) TO '{tmp_path}/in' (FORMAT parquet, PARTITION_BY p, WRITE_PARTITION_COLUMNS)")
    ex.sql(f"CALL ducklake_register_parquet('t', '{tmp_path}/in')")
    ex.check_declined("'p' is both in Hive folders and in the files")


def test_encodings_that_spark_lacks_are_named_and_copied(ex):
    ex.sql("""CALL lake.set_option('parquet_version', 2); CREATE TABLE t (x DOUBLE);
              INSERT INTO t SELECT range / 7 FROM range(50)""")
    assert "Spark" in ex.check().message
    assert "copies 1" in ex.check("copy_files := true").message
