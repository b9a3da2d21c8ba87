"""Lakes whose files lie on MinIO, Azurite, or a file system that Python lends to DuckDB."""

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from support.delta_readers import assert_exported, export

FILL = """CREATE TABLE lake.t (i INT, p VARCHAR); ALTER TABLE lake.t SET PARTITIONED BY (p);
          INSERT INTO lake.t SELECT range, 'a b' || range % 2 FROM range(100); DELETE FROM lake.t WHERE i < 40"""


@pytest.fixture(params=["s3", "azure"])
def bucket(request, con, make_lake):
    bucket = request.getfixturevalue(request.param)
    make_lake(data_path=bucket.url("lake/")).attach(con)
    con.execute(FILL)
    return bucket


def check(con, bucket, options=""):
    outcome = export(con, options)["main.t"]
    assert outcome.status == "needs_export", outcome
    folder = bucket.url("lake/main/t")
    assert_exported(con, folder, "FROM lake.t", readers=["polars"], storage_options=bucket.storage_options)
    return outcome


def log_names(bucket):
    return sorted(key.rpartition("/")[2].lstrip("0") for key in bucket.list("lake/main/t/_delta_log/"))


def test_export_change_copy_and_drop(con, bucket):
    check(con, bucket)
    assert check(con, bucket).message == "Unchanged at version 0"
    con.execute("DELETE FROM lake.t WHERE i = 50; ALTER TABLE lake.t ADD d INT DEFAULT 7")
    check(con, bucket, "copy_files := true")
    con.execute("DROP TABLE lake.t")
    assert export(con)["main.t"].status == "removed_dropped"
    assert {key.rpartition(".")[2] for key in bucket.list("lake/")} == {"parquet"}


def test_orphan_cleanup_cannot_leave_a_dangling_hint(con, bucket):
    check(con, bucket, "last_checkpoint := true")
    assert log_names(bucket) == [".checkpoint.parquet", ".json", "_last_checkpoint"]
    check(con, bucket)
    con.execute("CALL ducklake_delete_orphaned_files('lake', cleanup_all => true)")
    assert log_names(bucket) == [".json"]
    assert check(con, bucket).message == "Unchanged at version 0"
    con.execute("INSERT INTO lake.t VALUES (200, 'c')")
    check(con, bucket)
    assert log_names(bucket) == [".json", "1.checkpoint.parquet", "1.json"]


def test_unfinished_uploads_are_aborted(con, make_lake, s3):
    make_lake(data_path=s3.url("lake/")).attach(con)
    con.execute(FILL)
    lost, pending, ducklakes = (f"lake/main/t/{name}" for name in ["_lakeferry/0-a.rows", "_lakeferry/1-a.rows", "a"])
    for key in (lost, pending, ducklakes):
        s3.client.create_multipart_upload(Bucket=s3.name, Key=key)
    check(con, s3, "copy_files := true")
    assert sorted(s3.unfinished_uploads()) == [pending, ducklakes]
    con.execute("DROP TABLE lake.t; CALL delta_export()")
    assert s3.unfinished_uploads() == [ducklakes]


def test_file_system_without_a_conditional_put(con, make_lake, tmp_path):
    files = MemoryFileSystem()
    con.register_filesystem(files)
    make_lake(data_path=f"memory://{tmp_path.name}/").attach(con)
    con.execute(FILL)
    for number, options in enumerate(["", "copy_files := true"]):
        assert export(con, options)["main.t"].message.startswith(f"Committed version {number}")
        assert export(con, options)["main.t"].message == f"Unchanged at version {number}"
        files.get(f"/{tmp_path.name}/main/t", str(tmp_path / str(number)), recursive=True)
        assert_exported(con, tmp_path / str(number), "FROM lake.t")


class OutrunFileSystem(MemoryFileSystem):
    """A rival always makes a folder just before we do."""

    def mkdir(self, path, *_, **__):
        super().mkdir(path, create_parents=False)
        raise FileExistsError(path)


def test_a_folder_that_a_rival_has_just_made_is_no_error(con, make_lake, tmp_path):
    con.register_filesystem(MemoryFileSystem())
    make_lake(data_path=f"memory://{tmp_path.name}/").attach(con)
    con.execute(FILL)
    con.unregister_filesystem("memory")
    con.register_filesystem(OutrunFileSystem())
    assert export(con, "copy_files := true")["main.t"].message.startswith("Committed version 0")


class InterruptedFileSystem(MemoryFileSystem):
    """Runs each action that is `pending` once, just before its operation meets a path with its ending."""

    cachable = False

    def __init__(self):
        super().__init__()
        self.pending = {}

    def interrupt(self, operation, path):
        for key in list(self.pending):
            if key[0] == operation and path.rstrip("/").endswith(key[1]):
                self.pending.pop(key)()

    def _open(self, path, *arguments, **options):
        self.interrupt("open", path)
        return super()._open(path, *arguments, **options)

    def ls(self, path, *arguments, **options):
        self.interrupt("list", path)
        return super().ls(path, *arguments, **options)

    def rm(self, path, *arguments, **options):
        self.interrupt("delete", path)
        return super().rm(path, *arguments, **options)


@pytest.fixture
def files(con, make_lake, tmp_path):
    files = InterruptedFileSystem()
    con.register_filesystem(files)
    make_lake(data_path=f"memory://{tmp_path.name}/").attach(con)
    con.execute(f"SET threads = 1; {FILL}")
    return files


def check_copy(con, files, tmp_path):
    assert not files.pending
    files.get(f"/{tmp_path.name}/main/t", str(tmp_path / "copy"), recursive=True)
    assert_exported(con, tmp_path / "copy", "FROM lake.t")


def test_a_table_whose_files_are_cleaned_up_during_its_export_is_tried_again(con, files, tmp_path):
    maintenance = """CALL ducklake_rewrite_data_files('lake', 't', delete_threshold => 0);
                     CALL ducklake_expire_snapshots('lake', older_than => now());
                     CALL ducklake_cleanup_old_files('lake', cleanup_all => true)"""
    files.pending["open", "-delete.parquet"] = lambda: con.cursor().execute(maintenance)
    assert export(con)["main.t"].message == "Committed version 0: files added 2, removed 0"
    assert not files.glob(f"/{tmp_path.name}/**/*-delete.parquet")
    check_copy(con, files, tmp_path)


@pytest.mark.parametrize(
    "moment", [("list", "main/t"), ("delete", ".bin"), ("delete", "1.json"), ("delete", "0.json")], ids=" ".join
)
def test_a_namesake_is_exported_while_a_dropped_tables_log_is_removed(con, files, tmp_path, moment):
    con.execute("CALL delta_export(); DELETE FROM lake.t WHERE i < 60; CALL delta_export(); DROP TABLE lake.t")
    files.pending[moment] = lambda: con.cursor().execute(f"{FILL}; CALL delta_export()")
    export(con)
    check_copy(con, files, tmp_path)


def test_a_namesake_outlives_the_slower_of_two_removals(con, files, tmp_path):
    con.execute("CALL delta_export(); DROP TABLE lake.t")
    files.pending["delete", "0.json"] = lambda: con.cursor().execute(
        f"CALL delta_export(); {FILL}; CALL delta_export()"
    )
    export(con)
    check_copy(con, files, tmp_path)


def test_a_commit_on_top_of_a_log_that_was_removed_starts_it_anew(con, files, tmp_path):
    con.execute(f"CALL delta_export(); DROP TABLE lake.t; {FILL}")

    def remove_and_export():
        files.rm(f"/{tmp_path.name}/main/t/_delta_log", recursive=True)
        export(con.cursor())

    files.pending["open", "-delete.parquet"] = remove_and_export
    assert export(con)["main.t"].message.startswith("Committed version 0")
    check_copy(con, files, tmp_path)
