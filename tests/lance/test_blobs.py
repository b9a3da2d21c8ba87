import functools
import http.server
import random
import runpy
import subprocess
import sys
import threading
import time
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

import lakeferry
import lance
from support.lance_checks import copy_to_lance, data_files, files_under
from support.proxy import Proxy

MIB = 1 << 20
INLINE, PACKED, DEDICATED, EXTERNAL = range(4)
SMALL_LIMITS = "BLOB_INLINE_SIZE_THRESHOLD 100, BLOB_DEDICATED_SIZE_THRESHOLD 1000"
SMALL_SIZES = [0, None, 1, 100, 101, 1000, 1001, 7, None, 0, 5000, 500]


def contents(sizes):
    return [None if size is None else random.Random(n).randbytes(size) for n, size in enumerate(sizes)]


def load(con, blobs):
    con.register("source", pa.table({"id": range(len(blobs)), "b": pa.array(blobs, pa.large_binary())}))


def load_paths(con, folder, blobs):
    folder.mkdir(exist_ok=True)
    paths = [None if blob is None else folder / f"{n} é#%41.bin" for n, blob in enumerate(blobs)]
    for path, blob in zip(paths, blobs, strict=True):
        if path:
            path.write_bytes(blob)
    con.register("source", pa.table({"id": range(len(blobs)), "b": [path and str(path) for path in paths]}))


def kinds(dataset, column="b"):
    return [blob and blob["kind"] for blob in dataset.to_table(columns=[column])[column].to_pylist()]


def assert_blobs(dataset, expected, column="b"):
    """Check both ways to read them."""
    assert dataset.to_table(columns=[column], blob_handling="all_binary")[column].to_pylist() == expected
    present = [row for row, blob in enumerate(expected) if blob is not None]
    assert [file.readall() for file in dataset.take_blobs(column, indices=present)] == [expected[n] for n in present]


@pytest.mark.parametrize("from_files", [False, True])
def test_both_sides_of_the_default_thresholds(con, target, tmp_path, from_files):
    blobs = contents([0, None, 2 * MIB, 2 * MIB + 1, 16 * MIB, 16 * MIB + 1, 3, 17 * MIB])
    load_paths(con, tmp_path / "files", blobs) if from_files else load(con, blobs)
    copy_to_lance(con, "FROM source", target, "BLOB_COLUMNS (b)" if from_files else "")
    dataset = lance.dataset(target)
    dataset.validate()
    assert kinds(dataset) == [INLINE, None, INLINE, PACKED, PACKED, DEDICATED, INLINE, DEDICATED]
    assert_blobs(dataset, blobs)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (SMALL_LIMITS, [INLINE, INLINE, PACKED, PACKED, DEDICATED]),
        ("BLOB_INLINE_SIZE_THRESHOLD 0", [INLINE, PACKED, PACKED, PACKED, PACKED]),
        ("BLOB_DEDICATED_SIZE_THRESHOLD '1KB'", [INLINE, INLINE, INLINE, INLINE, DEDICATED]),
    ],
)
def test_thresholds(con, target, options, expected):
    blobs = contents([0, 100, 101, 1000, 1001])
    load(con, blobs)
    copy_to_lance(con, "FROM source", target, options)
    assert kinds(lance.dataset(target)) == expected
    assert_blobs(lance.dataset(target), blobs)


def test_two_columns_in_many_pages_and_files(con, target):
    sizes = random.Random(0).choices([None, 0, 50, 4000, 9000, 20000], [2, 2, 20, 20, 10, 1], k=9000)
    blobs = contents(sizes)
    load(con, blobs)
    options = "BLOB_INLINE_SIZE_THRESHOLD 5000, BLOB_DEDICATED_SIZE_THRESHOLD 10000, MAX_ROWS_PER_FILE 4000"
    copy_to_lance(con, "SELECT b, id, b || b AS twice, NULL::BLOB AS nothing FROM source", target, options)
    dataset = lance.dataset(target)
    assert dataset.to_table(columns=["id"])["id"].to_pylist() == list(range(9000))
    assert_blobs(dataset, blobs)
    assert_blobs(dataset, [blob and blob * 2 for blob in blobs], "twice")
    assert kinds(dataset, "nothing") == [None] * 9000


def test_only_inline_blobs_count_towards_the_file_size(con, target, tmp_path):
    load_paths(con, tmp_path / "files", contents([100_000] * 100))
    copy_to_lance(con, "FROM source", target, "BLOB_COLUMNS (b), TARGET_FILE_SIZE 3000000")
    assert len(data_files(lance.dataset(target))) == 4
    options = "OVERWRITE, BLOB_COLUMNS (b), TARGET_FILE_SIZE 3000000, BLOB_INLINE_SIZE_THRESHOLD 0"
    copy_to_lance(con, "FROM source", target, options)
    assert len(data_files(lance.dataset(target))) == 1


@pytest.mark.parametrize("options", ["BLOB_STORAGE 'binary'", "STORAGE_VERSION '2.1'", "STORAGE_VERSION '2.0'"])
def test_plain_binary_and_appends_to_it(con, target, options):
    blobs = contents(SMALL_SIZES)
    load(con, blobs)
    copy_to_lance(con, "FROM source", target, options)
    copy_to_lance(con, "FROM source", target, "APPEND")
    assert lance.dataset(target).to_table()["b"].equals(pa.chunked_array([blobs * 2], pa.binary()))
    with pytest.raises(duckdb.InvalidInputException, match="'b' is VARCHAR in the query but binary"):
        copy_to_lance(con, "SELECT 1 AS id, 'path' AS b", target, "APPEND, BLOB_COLUMNS (b)")


def test_nested_blobs_are_plain_binary(con, target):
    copy_to_lance(con, "SELECT ['a'::BLOB] AS l, {'b': 'b'::BLOB} AS s", target)
    assert lance.dataset(target).to_table().to_pylist() == [{"l": [b"a"], "s": {"b": b"b"}}]


@pytest.mark.parametrize("nullable", [True, False])
def test_append_follows_a_dataset_of_lance(con, target, tmp_path, nullable):
    field = lance.blob_field("b", nullable=nullable, inline_size_threshold=10)
    lance.write_dataset(
        pa.table([[0], lance.blob_array([b"x"])], schema=pa.schema([("id", pa.int64()), field])), target
    )
    blobs = contents([10, 11, 4 * MIB + 1])
    load(con, blobs)
    copy_to_lance(con, "FROM source", target, "APPEND, BLOB_STORAGE 'binary'")
    load_paths(con, tmp_path / "files", blobs)
    copy_to_lance(con, "FROM source", target, "APPEND, BLOB_COLUMNS (b), BLOB_INLINE_SIZE_THRESHOLD 11")
    dataset = lance.dataset(target)
    assert kinds(dataset) == [INLINE, INLINE, PACKED, DEDICATED, INLINE, INLINE, DEDICATED]
    assert_blobs(dataset, [b"x", *blobs, *blobs])
    with pytest.raises(duckdb.InvalidInputException, match=r"VARCHAR in the query but a blob.*BLOB_COLUMNS"):
        copy_to_lance(con, "FROM source", target, "APPEND")
    if not nullable:
        with pytest.raises(duckdb.InvalidInputException, match="NULL"):
            copy_to_lance(con, "SELECT 1 AS id, NULL::BLOB AS b", target, "APPEND")


def test_lance_can_append_delete_and_compact(con, target):
    blobs = contents(SMALL_SIZES)
    load(con, blobs)
    copy_to_lance(con, "FROM source", target, f"{SMALL_LIMITS}, MAX_ROWS_PER_FILE 5, SCALAR_INDEX_COLUMNS (id)")
    more = pa.table([[100], lance.blob_array([b"more"])], schema=pa.schema([("id", pa.int64()), lance.blob_field("b")]))
    dataset = lance.write_dataset(more, target, mode="append")
    dataset.delete("id = 0")
    dataset.optimize.optimize_indices()
    dataset.optimize.compact_files()
    dataset.cleanup_old_versions(retain_versions=1, delete_unverified=True)
    assert len(data_files(dataset)) == 1
    assert_blobs(lance.dataset(target), [*blobs[1:], b"more"])


def test_references_store_no_content(con, target, tmp_path, monkeypatch):
    blobs = contents([70_000, None, 3])
    load_paths(con, tmp_path / "files", blobs)
    monkeypatch.chdir(tmp_path)
    query = f"SELECT replace(b, '{tmp_path}/', './') AS b FROM source"
    copy_to_lance(con, query, target, "BLOB_COLUMNS (b), BLOB_STORAGE 'reference'")
    monkeypatch.chdir("/")
    dataset = lance.dataset(target)
    assert kinds(dataset) == [EXTERNAL, None, EXTERNAL]
    assert sum((target / name).stat().st_size for name in files_under(target)) < 10_000
    assert_blobs(dataset, blobs)


def test_objects_in_a_bucket_are_fetched_side_by_side(con, s3):
    blobs = contents([1000] * 40 + [20 * MIB + 5])
    for n, blob in enumerate(blobs):
        s3.write(f"in/{n}", blob)
    arrivals = []

    def rule(request):
        if "/in/" in request.target:
            arrivals.append(time.monotonic())

    delay = 0.2
    with Proxy(s3.port, rule, delay) as proxy:
        s3.through(proxy.port).authorize(con)
        copy_to_lance(con, f"SELECT '{s3.url('in/')}' || i AS b FROM range(41) t(i)", s3.url("t"), "BLOB_COLUMNS (b)")
    assert any(later - first < delay for first, later in zip(arrivals, arrivals[4:], strict=False))
    assert_blobs(lance.dataset(s3.url("t"), storage_options=s3.storage_options), blobs)


@pytest.fixture
def web(tmp_path):
    """The URL of a server for `tmp_path`."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.needs_extension
def test_urls(con, target, tmp_path, web):
    (tmp_path / "a.gz").write_bytes(b"kept as it is")
    (tmp_path / "empty").touch()
    uris = [f"{web}/a.gz?signature=secret", f"file://{tmp_path}/a.gz", f"{web}/empty"]
    copy_to_lance(con, f"SELECT unnest({uris}) AS b", target, "BLOB_COLUMNS (b)")
    assert_blobs(lance.dataset(target), [b"kept as it is", b"kept as it is", b""])
    with pytest.raises(duckdb.IOException, match=f"row 1 .*{web}/missing") as failure:
        copy_to_lance(con, f"SELECT '{web}/missing?signature=secret' AS b", target, "APPEND, BLOB_COLUMNS (b)")
    assert "secret" not in str(failure.value)


@pytest.mark.needs_extension
def test_the_first_urls_of_a_database_load_httpfs_from_many_threads(tmp_path, web):
    (tmp_path / "a").write_bytes(b"content")
    for attempt in range(25):
        target = tmp_path / f"{attempt}.lance"
        with lakeferry.connect() as con:
            copy_to_lance(con, f"SELECT '{web}/a' AS b FROM range(4)", target, "BLOB_COLUMNS (b)")
        assert_blobs(lance.dataset(target), [b"content"] * 4)


@pytest.mark.parametrize("name", ["missing #1?.jpg", "files", "files/*"])
def test_an_unreadable_object_fails_with_its_row_and_uri(con, target, tmp_path, name):
    load_paths(con, tmp_path / "files", contents([2000] * 30))
    query = f"SELECT if(id = 24, '{tmp_path}/{name}', b) AS b FROM source"
    with pytest.raises(duckdb.IOException) as failure:
        copy_to_lance(con, query, target, f"BLOB_COLUMNS (b), MAX_ROWS_PER_FILE 10, {SMALL_LIMITS}")
    assert f"row 25 of the column 'b': cannot read '{tmp_path}/{name}'" in str(failure.value)
    assert not target.exists()


def test_a_device_is_no_empty_blob(con, target):
    with pytest.raises(duckdb.IOException, match="no regular file"):
        copy_to_lance(con, "SELECT '/dev/zero' AS b", target, "BLOB_COLUMNS (b)")


def test_access_settings_apply_to_the_objects(con, tmp_path):
    (tmp_path / "private").write_text("private")
    con.execute(f"SET allowed_directories = ['{tmp_path}/open']; SET enable_external_access = false")
    with pytest.raises(duckdb.PermissionException, match="private"):
        copy_to_lance(con, f"SELECT '{tmp_path}/private' AS b", tmp_path / "open/t", "BLOB_COLUMNS (b)")


def test_memory_does_not_grow_with_an_object(target, tmp_path):
    script = """
import sys, lakeferry
lakeferry.connect().execute(f"COPY (SELECT '{sys.argv[1]}' AS b) TO '{sys.argv[2]}' (FORMAT LANCE, BLOB_COLUMNS (b), "
                            "OVERWRITE, BLOB_DEDICATED_SIZE_THRESHOLD '1GB')")
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))"""

    def peak_kib(size):
        with (tmp_path / "object").open("wb") as file:
            file.seek(size - 3)
            file.write(b"end")
        return int(subprocess.check_output([sys.executable, "-c", script, tmp_path / "object", target]).split()[-1])

    small = peak_kib(1000)
    assert peak_kib(200 * MIB) - small < 16 * 1024
    (blob,) = lance.dataset(target).take_blobs("b", indices=[0])
    blob.seek(200 * MIB - 4)
    assert blob.read() == b"\0end"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("BLOB_COLUMNS (nope)", "'nope' not found"),
        ("BLOB_COLUMNS (id)", "'id' must be VARCHAR"),
        ("BLOB_COLUMNS (p, P)", "more than once"),
        ("BLOB_COLUMNS (p), SCALAR_INDEX_COLUMNS (p)", "cannot be indexed"),
        ("BLOB_COLUMNS (p), BLOB_STORAGE 'binary'", "cannot be combined"),
        ("BLOB_COLUMNS (p), STORAGE_VERSION '2.1'", "needs STORAGE_VERSION '2.2'"),
        ("BLOB_STORAGE 'reference'", "needs BLOB_COLUMNS"),
        ("BLOB_STORAGE 'zip'", "BLOB_STORAGE must be one of"),
        ("BLOB_INLINE_SIZE_THRESHOLD -1", "at least 0"),
        ("BLOB_DEDICATED_SIZE_THRESHOLD 0", "at least 1"),
    ],
)
def test_wrong_options(con, target, options, message):
    with pytest.raises(duckdb.BinderException, match=message):
        copy_to_lance(con, "SELECT 1 AS id, 'path' AS p", target, options)
    assert not target.exists()


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "blobs_and_indexes.py"))
    assert capsys.readouterr().out.splitlines() == [
        "Version 1 has the indexes ['kind_idx', 'name_idx']",
        "25 of 100 notes are plain text",
        "This is note 42.",
    ]
