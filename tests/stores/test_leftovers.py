import os
import shutil
import time

import duckdb
import pyarrow as pa
import pytest

import lance

NOW = "older_than := INTERVAL 0 SECONDS, writers_stopped := true"
STRAYS = {
    "data/stray.lance": "data",
    "data/stray/1.blob": "blob",
    "data/.tmpAbC123": "temporary",
    "_deletions/0-1-42.arrow": "deletions",
    "_indices/7c3f0f0e-0000-4000-8000-000000000000/page_data.lance": "index",
    "_transactions/9-stray.txn": "transaction",
    "_versions/.7c3f0f0e-0000-4000-8000-000000000000.tmp": "temporary",
}
FOREIGN = ["README.md", "data/notes.txt", "data/inner.lance/data/rows.lance", "exports/old.lance"]


def append(con, url):
    con.execute(f"COPY (SELECT range AS id FROM range(100)) TO '{url}' (FORMAT LANCE, APPEND)")


def clean(con, url, options=""):
    query = f"SELECT path, kind FROM lance_remove_leftovers('{url}' {options and ','} {options})"
    return {path.removeprefix(f"{url}/"): kind for path, kind in con.sql(query).fetchall()}


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def add_files(folder, keys):
    for key in keys:
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_text("left behind")


def make_old(folder, days):
    for path in folder.rglob("*"):
        os.utime(path, (time.time() - days * 86400,) * 2)


@pytest.fixture
def dataset(con, tmp_path):
    append(con, tmp_path / "t.lance")
    return tmp_path / "t.lance"


def test_removes_the_strays_and_nothing_that_any_version_needs(con, dataset):
    lance.dataset(dataset).create_scalar_index("id", "BTREE")
    lance.dataset(dataset).delete("id < 10")
    append(con, dataset)
    lance.dataset(dataset).add_columns({"twice": "id * 2"})
    lance.dataset(dataset).optimize.compact_files()
    blobs = pa.table({"content": lance.blob_array([b"small", b"x" * 200_000, b"y" * 5_000_000])})
    lance.write_dataset(blobs, dataset, mode="overwrite", data_storage_version="2.2")
    add_files(dataset, FOREIGN)
    needed = files(dataset)
    assert any(key.endswith(".blob") for key in needed)
    add_files(dataset, STRAYS)
    make_old(dataset, days=8)

    assert clean(con, dataset, "dry_run := true") == STRAYS
    assert files(dataset) == needed | STRAYS.keys()
    assert clean(con, dataset) == STRAYS
    assert files(dataset) == needed
    assert clean(con, dataset) == {}


def test_young_files_stay(con, dataset):
    add_files(dataset, STRAYS)
    make_old(dataset, days=6)
    assert clean(con, dataset) == {}
    assert clean(con, dataset, "older_than := INTERVAL 1000 YEARS") == {}
    assert clean(con, dataset, "older_than := INTERVAL 5 DAYS") == STRAYS


def test_the_parts_of_a_job_are_as_young_as_its_last(con, dataset):
    def write_part(job, number):
        options = f"APPEND, JOB '{job}', PART {number}, SCALAR_INDEX_COLUMNS (id)"
        con.execute(f"COPY (SELECT -1::BIGINT AS id) TO '{dataset}' (FORMAT LANCE, {options})")

    write_part("running", 0)
    needed = files(dataset)
    write_part("abandoned", 0)
    abandoned = files(dataset) - needed
    make_old(dataset, days=8)
    write_part("running", 1)
    assert clean(con, dataset).keys() == abandoned
    [(parts,)] = con.execute(f"SELECT list(description) FROM lance_parts('{dataset}')").fetchall()
    con.execute("FROM lance_commit_parts(?, ?)", [str(dataset), parts]).fetchall()
    assert lance.dataset(dataset).to_table(filter="id < 0").num_rows == 2


def test_files_that_only_a_branch_or_a_detached_version_needs_stay(con, dataset):
    rows = pa.table({"id": [1]})
    lance.dataset(dataset).create_branch("side")
    fragment = lance.LanceFragment.create(dataset, rows)
    lance.LanceDataset.commit(dataset, lance.LanceOperation.Append([fragment]), read_version=1, detached=True)
    lance.write_dataset(rows, dataset, mode="overwrite")
    (dataset / "_versions" / f"{2**64 - 2}.manifest").unlink()
    assert "data" not in clean(con, dataset, NOW).values()
    [detached] = (dataset / "_versions").glob("d*.manifest")
    detached.unlink()
    assert list(clean(con, dataset, NOW).values()).count("data") == 1
    assert lance.dataset(dataset).checkout_version(("side", None)).to_table().num_rows == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("older_than := INTERVAL 59 MINUTES", "writers_stopped"),
        ("older_than := INTERVAL '-1 day', writers_stopped := true", "negative"),
        ("dry_run := NULL", "must not be NULL"),
    ],
)
def test_unsafe_options_are_refused(con, dataset, options, message):
    with pytest.raises(duckdb.InvalidInputException, match=message):
        clean(con, dataset, options)


def test_nothing_is_removed_unless_every_version_can_be_read(con, dataset):
    append(con, dataset)
    before = files(dataset)
    min((dataset / "_versions").glob("*.manifest")).write_bytes(b"damaged")
    with pytest.raises(duckdb.InvalidInputException, match=r"\.manifest' needs, so nothing was removed"):
        clean(con, dataset, NOW)
    assert files(dataset) == before
    shutil.rmtree(dataset / "_versions")
    with pytest.raises(duckdb.InvalidInputException, match="no Lance dataset"):
        clean(con, dataset, NOW)


def test_unfinished_uploads_are_aborted(con, s3):
    url = s3.url("mine.lance")
    append(con, url)
    needed = s3.list()
    s3.write("mine.lance/data/stray.lance", b"left behind")
    for key in ["mine.lance/data/large.lance", "mine.lance2/data/other.lance"]:
        s3.client.create_multipart_upload(Bucket=s3.name, Key=key)
    assert clean(con, url) == {}
    assert clean(con, url, NOW) == {"data/stray.lance": "data", "data/large.lance": "upload"}
    assert s3.list() == needed
    assert s3.unfinished_uploads() == ["mine.lance2/data/other.lance"]
