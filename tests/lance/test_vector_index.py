import duckdb
import numpy as np
import pytest
from lance.file import LanceFileReader

import lakeferry
import lance
from support.index_checks import segments
from support.lance_checks import assert_reads_back, copy_to_lance
from support.search_checks import clustered_vectors, exact_distances, files_named, nearest, recall, vector_table

INDEX = "VECTOR_INDEX_COLUMNS (v)"
TYPES = ["ivf_flat", "ivf_pq", "ivf_sq"]
METRICS = ["l2", "cosine", "dot"]
VECTORS = clustered_vectors(6000, 24)
QUERIES = clustered_vectors(60, 24, seed=1)
EVERY_PARTITION = {"nprobes": 1000}


def write(con, vectors, path, options="", first_id=0):
    con.register("vectors", vector_table(vectors, first_id))
    copy_to_lance(con, "FROM vectors", path, f"{INDEX}, {options}".rstrip(", "))


def write_official(vectors, path, kind, **settings):
    lance.write_dataset(vector_table(vectors), path).create_index("v", kind.upper(), **settings)


def segment_count(path):
    return len(segments(lance.dataset(path))["v_idx"])


def centroid_tables(path):
    return {LanceFileReader(str(file)).read_global_buffer(1) for file in files_named(path, "index.idx")}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", TYPES)
def test_recall_is_that_of_the_official_index(con, target, tmp_path, kind, metric):
    write(
        con, VECTORS, target, f"VECTOR_INDEX_TYPE '{kind}', VECTOR_INDEX_METRIC '{metric}', VECTOR_INDEX_PARTITIONS 8"
    )
    assert lance.dataset(target).version == 1
    official = tmp_path / "official.lance"
    write_official(VECTORS, official, kind, metric=metric, num_partitions=8, num_sub_vectors=3)
    # Lance's training is not seeded, and on so few queries its recall varies by some hundredths.
    assert (
        recall(target, VECTORS, QUERIES, metric, nprobes=3)
        > recall(official, VECTORS, QUERIES, metric, nprobes=3) - 0.1
    )


@pytest.mark.parametrize("metric", METRICS)
def test_flat_index_holds_every_row_exactly(con, target, metric):
    write(con, VECTORS, target, f"VECTOR_INDEX_METRIC '{metric}', VECTOR_INDEX_PARTITIONS 40, MAX_ROWS_PER_FILE 777")
    found, distances = nearest(lance.dataset(target), QUERIES[0], k=9000, **EVERY_PARTITION)
    assert sorted(found) == list(range(len(VECTORS)))
    assert distances == pytest.approx(exact_distances(VECTORS, QUERIES[0], metric)[found], rel=1e-3, abs=1e-4)


def test_vectors_far_from_the_origin_are_in_their_own_partition(con, target):
    vectors = VECTORS + 50_000
    write(con, vectors, target, "VECTOR_INDEX_PARTITIONS 20")
    dataset = lance.dataset(target)
    assert sum(nearest(dataset, vectors[row], k=1, nprobes=1)[0] == [row] for row in range(100)) >= 98


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("item", [np.float64, np.float16])
def test_other_item_types(con, target, kind, item):
    vectors = VECTORS.astype(item)
    lance.write_dataset(vector_table(vectors[:0]), target)
    source = vectors.astype(np.result_type(item, np.float32))
    write(con, source, target, f"APPEND, VECTOR_INDEX_TYPE '{kind}', VECTOR_INDEX_PARTITIONS 4")
    assert recall(target, vectors, vectors[:20], nprobes=2) > (0.3 if kind == "ivf_pq" else 0.85)


def test_bytes_are_searched_as_bits(con, target):
    vectors = np.packbits(VECTORS > 0, axis=1)
    write(con, vectors, target, "VECTOR_INDEX_PARTITIONS 4")
    found, distances = nearest(lance.dataset(target), vectors[5], k=9000, metric="hamming", **EVERY_PARTITION)
    assert sorted(found) == list(range(len(vectors)))
    assert distances == np.unpackbits(vectors ^ vectors[5], axis=1).sum(axis=1)[found].tolist()
    assert nearest(lance.dataset(target), vectors[5], k=1, metric="hamming", nprobes=1)[1] == [0]


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("rows", [0, 1, 100])
def test_few_vectors_and_many_after_them(con, target, kind, rows):
    write(
        con,
        VECTORS[:rows],
        target,
        f"VECTOR_INDEX_TYPE '{kind}', VECTOR_INDEX_METRIC 'cosine', VECTOR_INDEX_PARTITIONS 4",
    )
    hits = lance.dataset(target).to_table(nearest={"column": "v", "q": VECTORS[0], "k": 200, **EVERY_PARTITION})
    assert sorted(hits["id"].to_pylist()) == list(range(rows))
    assert hits["id"].to_pylist()[:1] == [0][:rows]
    write(con, VECTORS[rows:], target, "APPEND", first_id=rows)
    assert lance.dataset(target).describe_indices()[0].index_type == kind.upper()
    assert recall(target, VECTORS, QUERIES[:20], "cosine", **EVERY_PARTITION) > (0.3 if kind == "ivf_pq" else 0.85)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("metric", ["l2", "cosine"])
def test_vectors_without_a_distance_are_left_out(con, target, kind, metric):
    query = """SELECT i AS id, (CASE i % 8 WHEN 0 THEN NULL WHEN 1 THEN [1, 'nan'::FLOAT, 1]
                   WHEN 2 THEN ['-inf'::FLOAT, 1, 1] WHEN 3 THEN [1, NULL, 1] WHEN 4 THEN [0, 0, 0]
                   ELSE [i, 1, 2] END)::FLOAT[3] AS v FROM range(100) t(i)"""
    copy_to_lance(con, query, target, f"{INDEX}, VECTOR_INDEX_TYPE '{kind}', VECTOR_INDEX_METRIC '{metric}'")
    found, _ = nearest(assert_reads_back(con, target, query), [1, 1, 1], k=200)
    assert sorted(found) == [row for row in range(100) if row % 8 >= (4 if metric == "l2" else 5)]


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("value", ["NULL", "[2, 2]"])
def test_all_vectors_alike(con, target, kind, value):
    options = f"{INDEX}, VECTOR_INDEX_TYPE '{kind}', VECTOR_INDEX_PARTITIONS 3"
    copy_to_lance(con, f"SELECT i AS id, {value}::FLOAT[2] AS v FROM range(500) t(i)", target, options)
    hits = lance.dataset(target).to_table(nearest={"column": "v", "q": [2, 2], "k": 600})
    assert hits["_distance"].to_pylist() == ([] if value == "NULL" else [0] * 500)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("first_writer", ["lakeferry", "pylance"])
def test_append_shares_the_model_so_that_lance_can_merge(con, target, kind, first_writer):
    if first_writer == "pylance":
        write_official(VECTORS[:5000], target, kind, metric="cosine", num_partitions=4, num_sub_vectors=6)
    else:
        sub_vectors = ", VECTOR_INDEX_SUB_VECTORS 6" if kind == "ivf_pq" else ""
        options = f"VECTOR_INDEX_TYPE '{kind}', VECTOR_INDEX_METRIC 'cosine', VECTOR_INDEX_PARTITIONS 4{sub_vectors}"
        write(con, VECTORS[:5000], target, options)
    write(con, VECTORS[5000:], target, "APPEND", first_id=5000)
    assert segment_count(target) == 2
    before = recall(target, VECTORS, VECTORS[-20:], "cosine", nprobes=2)
    assert before > (0.5 if kind == "ivf_pq" else 0.9)
    lance.dataset(target).optimize.optimize_indices(num_indices_to_merge=2)
    assert segment_count(target) == 1
    assert recall(target, VECTORS, VECTORS[-20:], "cosine", nprobes=2) == pytest.approx(before, abs=0.02)


def test_append_fills_an_index_that_pylance_declared_on_no_rows(con, target):
    write_official(VECTORS[:0], target, "ivf_sq", metric="dot", num_partitions=2)
    write(con, VECTORS, target, "APPEND")
    assert segment_count(target) == 1
    assert recall(target, VECTORS, QUERIES[:10], "dot") > 0.9


def test_append_outside_the_quantizers_range_gets_its_own(con, target):
    vectors = np.concatenate([VECTORS[:5000], VECTORS[5000:] + 100])
    write(con, vectors[:5000], target, "VECTOR_INDEX_TYPE 'ivf_sq'")
    write(con, vectors[5000:], target, "APPEND", first_id=5000)
    assert len(centroid_tables(target)) == 2
    assert recall(target, vectors, vectors[-20:]) > 0.9
    lance.dataset(target).optimize.optimize_indices()
    assert recall(target, vectors, vectors[-20:]) > 0.9


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("ivf_flat", "VECTOR_INDEX_METRIC 'dot'", "built with VECTOR_INDEX_METRIC l2"),
        ("ivf_flat", "VECTOR_INDEX_TYPE 'ivf_sq'", "built with VECTOR_INDEX_TYPE ivf_flat"),
        ("ivf_hnsw_sq", "", "optimize_indices"),
    ],
)
def test_append_refuses_to_mix_kinds(con, target, kind, options, message):
    write_official(VECTORS[:300], target, kind, num_partitions=1)
    with pytest.raises(duckdb.Error, match=message):
        write(con, VECTORS[:10], target, f"APPEND, {options}")
    assert lance.dataset(target).count_rows() == 300


def test_append_refuses_to_join_the_legacy_layout(con, target):
    write_official(VECTORS[:300], target, "ivf_pq", num_partitions=1, num_sub_vectors=4, index_file_version="Legacy")
    with pytest.raises(duckdb.NotImplementedException, match="legacy layout"):
        write(con, VECTORS[:10], target, "APPEND")


def test_append_names_a_damaged_index_file(con, target):
    write(con, VECTORS[:300], target)
    files_named(target, "index.idx")[0].write_bytes(b"cut")
    with pytest.raises(duckdb.Error, match=r"index\.idx' is damaged"):
        write(con, VECTORS[:10], target, "APPEND")


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("stable_row_ids", [False, True])
def test_pylance_can_append_delete_optimize_and_compact(con, target, kind, stable_row_ids):
    lance.write_dataset(vector_table(VECTORS[:0]), target, enable_stable_row_ids=stable_row_ids)
    write(
        con,
        VECTORS[:5000],
        target,
        f"APPEND, VECTOR_INDEX_TYPE '{kind}', VECTOR_INDEX_PARTITIONS 4, MAX_ROWS_PER_FILE 2000",
    )
    dataset = lance.write_dataset(vector_table(VECTORS[5000:], 5000), target, mode="append")
    dataset.delete("id % 7 = 0")
    dataset.optimize.optimize_indices()
    dataset.optimize.compact_files()
    dataset.validate()
    found, distances = nearest(dataset, QUERIES[0], k=9000, **EVERY_PARTITION)
    assert sorted(found) == [row for row in range(len(VECTORS)) if row % 7]
    assert np.corrcoef(distances, exact_distances(VECTORS, QUERIES[0])[found])[0, 1] > 0.95


def test_the_files_do_not_depend_on_the_threads(tmp_path):
    vectors = clustered_vectors(20_000, 64)
    for threads in (1, 4):
        write(
            lakeferry.connect(config={"threads": threads}),
            vectors,
            tmp_path / str(threads),
            "VECTOR_INDEX_TYPE 'ivf_pq'",
        )
    for name in ("index.idx", "auxiliary.idx"):
        assert files_named(tmp_path / "1", name)[0].read_bytes() == files_named(tmp_path / "4", name)[0].read_bytes()


@pytest.mark.parametrize("kind", TYPES)
def test_vectors_far_larger_than_the_memory_limit(target, tmp_path, kind):
    vectors = np.tile(clustered_vectors(20_000, 128), (20, 1))
    con = lakeferry.connect(config={"memory_limit": "48MB", "threads": 2, "temp_directory": str(tmp_path / "spill")})
    con.register("vectors", vector_table(vectors).to_reader(2048))
    copy_to_lance(con, "FROM vectors", target, f"{INDEX}, VECTOR_INDEX_TYPE '{kind}'")
    (file,) = files_named(target, "auxiliary.idx")
    stored = LanceFileReader(str(file), columns=["_rowid"]).read_all().to_table()["_rowid"].to_numpy()
    assert len(np.unique(stored)) == len(stored) == len(vectors)
    assert sorted(nearest(lance.dataset(target), vectors[7], k=20, nprobes=2)[0]) == list(
        range(7, len(vectors), 20_000)
    )


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        ("'text'", INDEX, "needs an array of FLOAT"),
        ("[1, 2]::TINYINT[2]", INDEX, "needs an array of FLOAT"),
        ("[1, 2]::INT[]", INDEX, "needs an array of FLOAT"),
        ("[1, 2]::UTINYINT[2]", f"{INDEX}, VECTOR_INDEX_METRIC 'l2'", "as bits"),
        ("[1, 2]::FLOAT[2]", f"{INDEX}, VECTOR_INDEX_METRIC 'hamming'", "hamming needs bits"),
        ("[1, 2]::FLOAT[2]", f"{INDEX}, VECTOR_INDEX_TYPE 'hnsw'", "ivf_flat"),
        ("[1, 2]::FLOAT[2]", f"{INDEX}, VECTOR_INDEX_PARTITIONS 0", "VECTOR_INDEX_PARTITIONS"),
        ("[1, 2]::FLOAT[2]", f"{INDEX}, VECTOR_INDEX_SUB_VECTORS 2", "needs VECTOR_INDEX_TYPE"),
        ("[1, 2]::FLOAT[]", f"{INDEX}, VECTOR_INDEX_TYPE 'ivf_pq', VECTOR_INDEX_SUB_VECTORS 3", "must divide"),
        ("[1, 2]::FLOAT[2]", "VECTOR_INDEX_METRIC 'dot'", "needs VECTOR_INDEX_COLUMNS"),
    ],
)
def test_wrong_requests_write_nothing(con, target, value, options, message):
    with pytest.raises(duckdb.Error, match=message):
        copy_to_lance(con, f"SELECT {value} AS v", target, options)
    assert not target.exists()
