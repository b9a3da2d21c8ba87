"""The life of a log: versions, checkpoints, other writers, maintenance and removal."""

import json
import os
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor

import deltalake
import pyarrow
import pytest

from support.delta_readers import assert_exported, commits, export, files_under, newest


def checkpoints(ex):
    return sorted(int(path.name[:20]) for path in ex.folder().glob("_delta_log/*.checkpoint.parquet"))


def hint(ex):
    return json.loads((ex.folder() / "_delta_log/_last_checkpoint").read_text())


def append(ex):
    ex.sql("INSERT INTO t SELECT range + (SELECT count(*) FROM t) FROM range(20)")


@pytest.fixture
def exported(ex):
    ex.sql("CREATE TABLE t AS SELECT range AS i FROM range(50); DELETE FROM t WHERE i % 3 = 0; CALL delta_export()")
    return ex


def test_checkpoints_come_first_and_then_at_intervals(exported):
    assert (checkpoints(exported), hint(exported)) == ([0], {"version": 0, "size": 3})
    for _ in range(21):
        append(exported)
        exported.export()
    assert (checkpoints(exported), hint(exported)) == ([10, 20], {"version": 20, "size": 23})
    assert [next(iter(action)) for action in commits(exported.folder())[-1]] == ["commitInfo", "add"]
    assert deltalake.DeltaTable(exported.folder(), version=5).version() == 5
    for version in range(20):
        (exported.folder() / f"_delta_log/{version:020}.json").unlink()
    assert_exported(exported.con, exported.folder(), "FROM t", readers=["duckdb", "polars"])


def test_what_killed_exports_leave_is_removed(exported):
    log = exported.folder() / "_delta_log"
    [vectors] = exported.folder().glob("deletion_vector_*")
    old = [log / f".{uuid.uuid4()}.tmp", log / f".{7:020}.checkpoint"]
    running = log / f".{uuid.uuid4()}.tmp"
    # The id of a file of vectors ends in the version that it was written for, lowest byte first.
    lost, pending = (
        exported.folder() / f"deletion_vector_{str(uuid.uuid4())[:24]}{version:02x}{0:010}.bin" for version in (1, 11)
    )
    for path in [*old, running, lost, pending]:
        path.touch()
    for path in [*old, *log.glob(f".{0:020}.*")]:
        os.utime(path, (0, 0))
    exported.sql("DELETE FROM t WHERE i % 5 = 0")
    exported.check()
    assert not any(path.exists() for path in old)
    for _ in range(9):
        append(exported)
        exported.export()
    assert [path.exists() for path in (lost, running, pending, vectors)] == [False, True, True, True]
    exported.check()


def test_recreated_table_continues_the_log_under_a_new_id(exported):
    old_id = newest(exported.folder(), "metaData")["id"]
    exported.sql("DROP TABLE t; CREATE TABLE t AS SELECT 'x' AS s FROM range(20)")
    exported.check()
    assert len(commits(exported.folder())) == 2
    [(uuid,)] = exported.sql("SELECT table_uuid::VARCHAR FROM ducklake_table_info('lake')")
    assert old_id != uuid == newest(exported.folder(), "metaData")["id"]


def test_maintenance_leaves_the_export_readable(exported):
    exported.sql(
        "INSERT INTO t FROM range(100, 150); DELETE FROM t WHERE i > 120; CALL delta_export(copy_files := true)"
    )
    ours = set(files_under(exported.folder()))
    for path in ours:
        os.utime(path, (0, 0))
    exported.sql("CALL ducklake_delete_orphaned_files('lake', cleanup_all => true); CHECKPOINT")
    assert set(files_under(exported.folder())) >= ours
    assert_exported(exported.con, exported.folder(), "FROM t")


def test_default_vacuum_deletes_nothing(exported):
    exported.export("copy_files := true")
    for path in files_under(exported.folder()):
        os.utime(path, (0, 0))
    assert deltalake.DeltaTable(exported.folder()).vacuum(dry_run=False, full=True) == []
    assert len(exported.sql("FROM t")) == 33


def test_commits_that_change_nothing_are_built_upon(exported):
    exported.export("copy_files := true")
    exported.sql("INSERT INTO t FROM t; CALL ducklake_rewrite_data_files('lake', delete_threshold => 0)")
    exported.export()
    deltalake.DeltaTable(exported.folder()).vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert newest(exported.folder(), "commitInfo")["operation"] == "VACUUM END"
    assert exported.check().message == "Unchanged at version 4"
    append(exported)
    assert exported.check().message.startswith("Committed version 5")


def test_a_log_that_ends_in_a_vacuum_is_removed_with_its_table(exported):
    log = exported.folder() / "_delta_log"
    (log / f"{1:020}.json").write_text('{"commitInfo":{"operation":"VACUUM START"}}\n')
    (log / f"{1:020}.crc").write_text("{}")
    exported.sql("DROP TABLE t")
    assert exported.export().status == "removed_dropped"
    assert not log.exists()


def test_another_writers_cleanup_keeps_every_commit(exported):
    for _ in range(10):
        append(exported)
        exported.export()
    for path in files_under(exported.folder()):
        os.utime(path, (10**9, 10**9))
    deltalake.DeltaTable(exported.folder()).cleanup_metadata()
    assert len(commits(exported.folder())) == 11


def test_the_highest_column_id_never_goes_down(ex):
    ex.sql('CREATE TABLE t AS SELECT 1 AS "a b", 2 AS c FROM range(20); CALL delta_export(); ALTER TABLE t DROP c')
    ex.check()
    assert newest(ex.folder(), "metaData")["configuration"]["delta.columnMapping.maxColumnId"] == "2"


def test_block_writers(ex):
    ex.sql("CREATE TABLE t AS SELECT range AS i FROM range(50)")
    ex.check("block_writers := true")
    with pytest.raises(deltalake.exceptions.DeltaError, match="duckLakeReadOnly"):
        deltalake.write_deltalake(ex.folder(), pyarrow.table({"i": [1]}), mode="append")


def test_hint_follows_the_option_and_never_dangles(exported):
    path = exported.folder() / "_delta_log/_last_checkpoint"
    exported.check("last_checkpoint := false")
    assert not path.exists()
    exported.check()
    assert hint(exported) == {"version": 0, "size": 3}
    (exported.folder() / f"_delta_log/{0:020}.checkpoint.parquet").unlink()
    exported.check()
    assert not path.exists()
    append(exported)
    exported.check()
    assert checkpoints(exported) == [1]


def test_checkpoint_that_lost_its_target_is_replaced(exported):
    (exported.folder() / f"_delta_log/{0:020}.checkpoint.parquet").resolve().unlink()
    exported.check()
    assert hint(exported)["version"] == 1


def test_foreign_commit_is_declined_and_never_removed(ex):
    ex.sql("CREATE TABLE t AS SELECT range AS i FROM range(50); CALL delta_export()")
    deltalake.write_deltalake(ex.folder(), pyarrow.table({"i": [99]}), mode="append")
    append(ex)
    written = files_under(ex.folder())
    outcome = ex.export()
    assert outcome.status == "needs_rewrite"
    assert "another Delta writer" in outcome.message
    ex.sql("DROP TABLE t")
    assert export(ex.con) == {}
    assert files_under(ex.folder()) == written


def test_another_lake_in_the_same_folder_is_left_alone(exported, make_lake):
    make_lake(data_path=exported.lake.data_path).attach(exported.con, "other")
    exported.sql("USE other")
    assert export(exported.con) == {}
    exported.sql("CREATE TABLE t (s VARCHAR)")
    assert "another lake" in exported.export().message
    assert len(commits(exported.folder())) == 1


def test_damaged_commit_is_named(exported):
    path = exported.folder() / f"_delta_log/{1:020}.json"
    path.write_text('{"commitInfo": {"engineInfo": "DuckLake-Del')
    outcome = exported.export()
    assert outcome.status == "export_failed"
    assert str(path) in outcome.message


@pytest.mark.parametrize("expire", [False, True])
def test_dropped_table_loses_its_log_but_not_its_data(exported, expire):
    exported.sql("""CREATE SCHEMA s; CREATE TABLE s.u AS FROM range(50); DELETE FROM s.u WHERE range < 20;
                    CALL delta_export(schemas := ['s'], copy_files := true); DROP TABLE t; DROP SCHEMA s CASCADE;
                    CREATE TABLE kept (i INT)""")
    if expire:
        exported.sql("CALL ducklake_expire_snapshots('lake', older_than => now())")
    data = exported.folder().parent.parent
    parquet = set(data.glob("*/*/*.parquet"))
    assert list(export(exported.con, "tables := ['kept']")) == ["main.kept"]
    assert list(export(exported.con, "schemas := ['main']")) == ["main.kept", "main.t"]
    assert export(exported.con)["s.u"].status == "removed_dropped"
    assert list(export(exported.con)) == ["main.kept"]
    assert set(data.glob("*/[tu]/*")) == parquet


def test_table_from_a_later_snapshot_is_not_taken_for_dropped(exported):
    exported.reattach(snapshot_version=0)
    assert export(exported.con) == {}
    assert commits(exported.folder())


def write_community_log(ex, version, lists_files_in_json):
    """A log in the shape of the community extension's. Its first releases listed files only in the checkpoint."""
    [(schema_uuid,)] = ex.sql("SELECT schema_uuid::VARCHAR FROM __ducklake_metadata_lake.ducklake_schema")
    schema = {"type": "struct", "fields": [{"name": "i", "type": "long", "nullable": True, "metadata": {}}]}
    table = {"id": "old", "format": {"provider": "parquet"}, "schemaString": json.dumps(schema), "partitionColumns": []}
    actions = [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}, {"metaData": table}]
    files = [{"add": {"path": path.name, "size": path.stat().st_size}} for path in ex.folder().glob("*.parquet")]
    parameters = {"duckLakeSchemaUuid": schema_uuid} if lists_files_in_json else {"duckLakeSnapshotId": str(version)}
    info = {"commitInfo": {"engineInfo": "DuckLake-Delta-Exporter/1.0.0", "operationParameters": parameters}}

    log = ex.folder() / "_delta_log"
    log.mkdir()
    lines = [*actions, *files, info] if lists_files_in_json else [info, *actions]
    (log / f"{version:020}.json").write_text("\n".join(map(json.dumps, lines)))
    rows = pyarrow.Table.from_struct_array(pyarrow.array(actions + files))
    pyarrow.parquet.write_table(rows, log / f"{version:020}.checkpoint.parquet")
    (log / "_last_checkpoint").write_text(json.dumps({"version": version, "size": len(rows)}))


@pytest.mark.parametrize(("version", "lists_files_in_json"), [(0, True), (2, False)])
def test_log_of_the_community_extension_is_continued(ex, version, lists_files_in_json):
    ex.sql("CREATE TABLE t AS SELECT range AS i FROM range(50); INSERT INTO t FROM range(50, 100)")
    write_community_log(ex, version, lists_files_in_json)
    replaced = min(ex.folder().glob("*.parquet")).name
    ex.sql("DELETE FROM t WHERE i < 50; INSERT INTO t FROM range(100, 150)")
    ex.check()
    assert hint(ex)["version"] == version + 1
    assert newest(ex.folder(), "remove")["path"] == replaced
    ex.sql("CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)")
    assert ex.check().message == f"Unchanged at version {version + 1}"


def test_log_survives_a_plain_copy_of_the_folder(exported, tmp_path):
    assert_exported(exported.con, shutil.copytree(exported.folder(), tmp_path / "copy"), "FROM t")


@pytest.mark.parametrize("options", ["", "copy_files := true"])
def test_exports_race_each_other_and_a_writer(exported, options):
    def keep_exporting():
        with exported.con.cursor() as cursor:
            results = [export(cursor, options)["main.t"] for _ in range(12)]
            return [result.message for result in results if result.status != "needs_export"]

    with ThreadPoolExecutor(4) as pool:
        exporters = [pool.submit(keep_exporting) for _ in range(4)]
        for step in range(6):
            exported.sql(f"INSERT INTO t FROM range(100, 200); DELETE FROM t WHERE i % 7 = {step}")
    assert [exporter.result() for exporter in exporters] == [[]] * 4
    exported.check(options)
    infos = [commit[0]["commitInfo"]["operationParameters"] for commit in commits(exported.folder())]
    snapshots = [int(info["duckLakeSnapshotId"]) for info in infos]
    assert snapshots == sorted(snapshots)
