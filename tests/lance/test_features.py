"""Datasets to which pylance has given its feature flags: ours must do to them what pylance does."""

import struct

import pyarrow as pa
import pytest
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

import lance
from support.lance_checks import copy_to_lance

CLEAN = "FROM lance_remove_leftovers('{}', older_than := INTERVAL 0 SECONDS, writers_stopped := true)"
ROWS = "SELECT range AS id, 'word ' || range % 7 AS text FROM range({}, {})"


def flags(path):
    """The reader and writer flags of the latest manifest."""
    file = min((path / "_versions").glob("*.manifest")).read_bytes()
    [position] = struct.unpack("<Q", file[-16:-8])
    fields = {field.field_number: field.data for field in UnknownFieldSet(Empty.FromString(file[position + 4 : -16]))}
    return fields.get(9, 0), fields.get(10, 0)


def mix_file_versions(rows, path):
    lance.write_dataset(rows, path, data_storage_version="2.0")
    lance.write_dataset(rows, path, mode="append", data_storage_version="2.2")


def move_row_ids_to_files(rows, path):
    dataset = lance.write_dataset(rows, path, max_rows_per_file=100, enable_stable_row_ids=True)
    dataset.update_config({"lance.row_lineage.spill": "true", "lance.row_lineage.inline_max_bytes": "1"})
    dataset.delete("id % 3 = 0")
    dataset.optimize.compact_files()


def manage_blobs(rows, path):
    lance.write_dataset(rows.replace_schema_metadata({"lance.blob.managed": "true"}), path)


def seed_zones(rows, path):
    dataset = lance.write_dataset(rows, path)
    dataset.update_config({"lance.zone_write_seeds.version": "1"})
    dataset.create_scalar_index("text", "ZONEMAP")
    dataset.insert(rows)


def index_addresses(rows, path):
    lance.write_dataset(rows, path, enable_stable_row_ids=True).create_scalar_index("id", "BTREE")


def inline_deletions(rows, path):
    dataset = lance.write_dataset(rows, path)
    dataset.update_config({"lance.deletions.inline_max_bytes": "10000"})
    dataset.delete("id % 50 = 0")


FEATURES = {
    8: mix_file_versions,
    11: move_row_ids_to_files,
    14: manage_blobs,
    16: seed_zones,
    18: index_addresses,
    19: inline_deletions,
}


def content(path):
    dataset = lance.dataset(path)
    dataset.validate()
    scans = [dataset.to_table(filter=each, with_row_id=True) for each in [None, "id >= 250", "text = 'word 3'"]]
    return flags(path), dataset.data_storage_version, [scan.sort_by("_rowid").to_pylist() for scan in scans]


@pytest.mark.parametrize("bit", FEATURES)
def test_append_clean_up_and_overwrite(con, tmp_path, bit):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    for path in ours, theirs:
        FEATURES[bit](con.sql(ROWS.format(0, 300)).to_arrow_table(), path)
    assert flags(ours)[1] & 1 << bit

    for mode, query in [("append", ROWS.format(300, 400)), ("overwrite", ROWS.format(400, 450))]:
        copy_to_lance(con, query, ours, mode)
        lance.write_dataset(con.sql(query).to_arrow_table(), theirs, mode=mode)
        assert con.sql(CLEAN.format(ours)).fetchall() == []
        assert content(ours) == content(theirs)
        [(rows, columns)] = con.sql(f"SELECT rows, columns FROM lance_inspect('{ours}')").fetchall()
        assert (rows, len(columns)) == (lance.dataset(theirs).count_rows(), 2)

        for path in ours, theirs:
            lance.dataset(path).optimize.optimize_indices()
            lance.dataset(path).optimize.compact_files()
        assert content(ours) == content(theirs)


def blobs(path):
    return lance.dataset(path).to_table(blob_handling="all_binary")["content"].to_pylist()


def test_a_type_that_a_newer_file_brought_in_is_written_in_that_version(con, target):
    old = pa.field("content", pa.large_binary(), metadata={"lance-encoding:blob": "true"})
    rows = pa.table([[b"old"]], schema=pa.schema([old]))
    lance.write_dataset(rows, target, data_storage_version="2.1")
    lance.write_dataset(rows, target, mode="append", data_storage_version="2.2")
    copy_to_lance(con, "SELECT 'new'::BLOB AS content", target, "APPEND")
    assert blobs(target) == [b"old", b"old", b"new"]
    assert lance.dataset(target).data_storage_version == "2.1"


def test_managed_blobs_outlive_their_data_files(con, target):
    first = pa.table({"content": lance.blob_array([b"a" * 200_000])})
    lance.write_dataset(first.replace_schema_metadata({"lance.blob.managed": "true"}), target)
    copy_to_lance(con, "SELECT encode(repeat('b', 200000)) AS content", target, "APPEND")
    lance.dataset(target).optimize.compact_files()
    for older in sorted((target / "_versions").glob("*.manifest"))[1:]:
        older.unlink()
    assert "data" in {kind for _, kind, *_ in con.sql(CLEAN.format(target)).fetchall()}
    assert blobs(target) == [b"a" * 200_000, b"b" * 200_000]
