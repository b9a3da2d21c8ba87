"""Each page encoding is chosen where it should be, and pylance reads it."""

from pathlib import Path

import pytest

import lance
from support.lance_checks import copy_to_lance, data_files, page_encodings, round_trip

ROWS = 150_000
WORDS = "['lake', 'ferry', 'harbour', 'crossing', 'übersetzen', 'the', 'of', '渡し船']"


def sentence(words):
    return f"array_to_string([{WORDS}[1 + (hash(i, n) % 8)::INT] FOR n IN range({words})], ' ') || i"


CASES = {
    "constant": ("7::BIGINT", "ConstantLayout"),
    "constant decimal": ("-1.5::DECIMAL(9,2)", "ConstantLayout"),
    "all null": ("NULL::VARCHAR", "ConstantLayout"),
    "only null and empty lists": ("CASE WHEN i % 3 = 0 THEN []::INT[] END", "ConstantLayout"),
    "small integers": ("(hash(i) % 100000)::INT", "InlineBitpacking"),
    "runs": ("(i // 50)::INT - 1000", "Rle"),
    "negative integers": (
        "(hash(i) % 100000)::INT - 50000",
        "value_compression:Some(CompressiveEncoding{compression:Some(Flat",
    ),
    "few doubles": ("(hash(i) % 20) / 7", "num_dictionary_items:20"),
    "few decimals": ("((hash(i) % 20)::INT / -4)::DECIMAL(15,2)", "num_dictionary_items:20"),
    "few strings": (f"{WORDS}[1 + (hash(i) % 8)::INT]", "num_dictionary_items:8"),
    "few long strings": ("repeat('x', (hash(i) % 90)::INT)", "num_dictionary_items:90"),
    "too many doubles to show in the first rows": ("(hash(i) % 30000) / 7", "num_dictionary_items:29"),
    "short text": (sentence(4), "Fsst"),
    "common short and rare long strings": (
        "CASE WHEN hash(i) % 5 = 0 THEN md5(i::VARCHAR) || md5((-i)::VARCHAR) ELSE (i % 1000)::VARCHAR END",
        "Fsst",
    ),
    "booleans with nulls": ("CASE WHEN hash(i) % 9 > 0 THEN i % 3 = 0 END", "bits_per_value:1,"),
}


@pytest.mark.parametrize("case", CASES)
def test_choice_of_encoding(con, target, case):
    expression, expected = CASES[case]
    dataset = round_trip(con, f"SELECT {expression} AS c FROM range({ROWS}) t(i)", target)
    [page] = page_encodings(dataset)
    assert expected in page


@pytest.mark.parametrize(
    ("expression", "rows", "expected"),
    [
        (sentence(100), 3000, ["FullZip", "Fsst"]),
        (sentence(9), 1000, ["MiniBlock", "Zstd"]),
        (sentence(8000), 20, ["FullZip", "Zstd"]),
        ("[hash(i, n) % 99 FOR n IN range(128)]::FLOAT[128]", 3000, ["FullZip", "has_validity:false"]),
        ("[nullif(hash(i, n) % 9, 0) FOR n IN range(11)]::FLOAT[11]", 3000, ["FullZip", "has_validity:true"]),
        ("[i, -i, 3]::DOUBLE[3]", 3000, ["MiniBlock", "FixedSizeList"]),
    ],
    ids=["long text", "little text", "very long text", "embeddings", "vectors with null items", "short vectors"],
)
def test_choice_of_layout(con, target, expression, rows, expected):
    dataset = round_trip(con, f"SELECT {expression} AS c FROM range({rows}) t(i)", target)
    [page] = page_encodings(dataset)
    assert all(part in page for part in expected), page[:500]


DRIFTS = {
    "constant, then not": "CASE WHEN i < 50000 THEN 1 ELSE hash(i) END",
    "few strings, then all distinct": "CASE WHEN i < 125000 THEN 'same' ELSE md5(i::VARCHAR) END",
    "runs, then noise": "CASE WHEN i < 125000 THEN i // 1000 - 9 ELSE (hash(i) >> 1)::BIGINT END",
    "one late null": "nullif(i, 280001)",
    "one late long string": "CASE WHEN i = 280001 THEN repeat('long ', 9000) ELSE i::VARCHAR END",
    "one late null item": "[i, nullif(i, 280001)]::INT[2]",
    "rare lists among empty ones": "CASE WHEN i % 9973 = 5 THEN [i, i] ELSE [] END",
    "sparse lists": "CASE WHEN hash(i) % 300 = 0 THEN [i::VARCHAR] END",
}


@pytest.mark.parametrize("version", ["2.1", "2.2"])
def test_data_that_changes_within_a_fragment(con, target, version):
    columns = ", ".join(f'{expression} AS "{name}"' for name, expression in DRIFTS.items())
    round_trip(con, f"SELECT {columns} FROM range(300000) t(i)", target, f"STORAGE_VERSION '{version}'")


@pytest.mark.parametrize("item", ["7", "true", "'text'", "1.5::DECIMAL(5,1)"])
def test_a_row_with_more_empty_lists_than_a_chunk_holds(con, target, item):
    row = f"[CASE WHEN n % 70000 = 3 THEN [{item}, NULL] ELSE [] END FOR n IN range(i * 50000)]"
    round_trip(con, f"SELECT {row} AS c FROM range(4) t(i)", target)


@pytest.mark.parametrize("version", ["2.1", "2.2"])
def test_a_value_that_several_threads_compress(con, target, version):
    query = (
        "SELECT i, string_agg(n::VARCHAR ORDER BY n) AS c FROM range(2) a(i), range(2500000) b(n) GROUP BY i ORDER BY i"
    )
    dataset = round_trip(con, query, target, f"STORAGE_VERSION '{version}'")
    assert all("Zstd" in page for page in page_encodings(dataset, 1))


def test_rows_that_span_many_chunks(con, target):
    round_trip(con, "SELECT range((hash(i) % 5000)::INT) AS c, c::VARCHAR[] AS s FROM range(60) t(i)", target)


@pytest.mark.parametrize("version", ["2.0", "2.1", "2.2"])
@pytest.mark.parametrize("codec", ["zstd", "lz4", "none"])
def test_column_compression(con, target, codec, version):
    query = f"""SELECT {sentence(4)} AS short, {sentence(90)} AS long, nullif(i * 1001, 0) AS number, i % 3 = 0 AS flag,
                       {{'deep': [(i % 1000) / 8]}} AS nested, i::DECIMAL(12,2) AS price, 'tag' || i % 400 AS tag
                FROM range(5000) t(i)"""
    names = ["short", "LONG", "number", "flag", "nested.deep", "price", "tag"]
    options = f"STORAGE_VERSION '{version}', COLUMN_COMPRESSION {dict.fromkeys(names, codec)}"
    dataset = round_trip(con, query, target, options)
    assert dataset.schema.field("long").metadata == {b"lance-encoding:compression": codec.encode()}
    for column in (0, 1):
        [page] = page_encodings(dataset, column)
        assert "Fsst" not in page
        assert (codec in page.lower().replace(":none", "")) == (codec != "none")


def test_compression_level(con, tmp_path):
    sizes = []
    for level in (-5, 15):
        options = f"COLUMN_COMPRESSION {{'c': 'zstd'}}, COLUMN_COMPRESSION_LEVEL {{'c': {level}}}"
        copy_to_lance(con, f"SELECT {sentence(9)} AS c FROM range(5000) t(i)", tmp_path / f"{level}", options)
        dataset = lance.dataset(tmp_path / f"{level}")
        assert dataset.schema.field("c").metadata[b"lance-encoding:compression-level"] == str(level).encode()
        sizes.append(Path(data_files(dataset)[0]).stat().st_size)
    assert sizes[1] < 0.8 * sizes[0]


def test_structural_encoding(con, target):
    options = "COLUMN_STRUCTURAL_ENCODING {'a': 'fullzip', 'b': 'miniblock'}"
    dataset = round_trip(con, f"SELECT nullif(i, 3) AS a, {sentence(100)} AS b FROM range(500) t(i)", target, options)
    assert "FullZip" in page_encodings(dataset, 0)[0]
    assert "MiniBlock" in page_encodings(dataset, 1)[0]


@pytest.mark.parametrize(("characters", "rows"), [(3200, 16_384), (32_000, 2000)])
def test_long_distinct_strings_get_no_dictionary(con, target, characters, rows):
    query = f"SELECT i AS id, repeat(md5(i::VARCHAR), {characters // 32}) AS c FROM range({rows}) t(i)"
    pages = page_encodings(round_trip(con, query, target), column=1)
    assert len(pages) > 1
    assert all("FullZip" in page for page in pages)
