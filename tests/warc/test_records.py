"""Columns and their values."""

import email.policy
import gzip
import io
import re
from datetime import datetime

import duckdb
import pytest
from warcio.archiveiterator import ArchiveIterator

from support.public_files import public_files
from support.warcs import gzip_each, record

FIELDS = {
    "id": ("WARC-Record-ID", "<urn:uuid:1>"),
    "content_length": ("Content-Length", 5),
    "date": ("WARC-Date", datetime(2020, 1, 2, 3, 4, 5)),
    "type": ("WARC-Type", "continuation"),
    "content_type": ("Content-Type", "text/plain"),
    "concurrent_to": ("WARC-Concurrent-To", "<urn:uuid:2>"),
    "block_digest": ("WARC-Block-Digest", "sha1:B"),
    "payload_digest": ("WARC-Payload-Digest", "sha1:P"),
    "ip_address": ("WARC-IP-Address", "2001:db8::1"),
    "refers_to": ("WARC-Refers-To", "<urn:uuid:3>"),
    "target_uri": ("WARC-Target-URI", "https://example.org/ü"),
    "truncated": ("WARC-Truncated", "length"),
    "warc_info_id": ("WARC-Warcinfo-ID", "<urn:uuid:4>"),
    "filename": ("WARC-Filename", "a.warc"),
    "profile": ("WARC-Profile", "https://example.org/profile"),
    "identified_payload_type": ("WARC-Identified-Payload-Type", "text/html"),
    "segment_number": ("WARC-Segment-Number", 2),
    "segment_origin_id": ("WARC-Segment-Origin-ID", "<urn:uuid:5>"),
    "segment_total_length": ("WARC-Segment-Total-Length", 2**63),
}


def test_the_twenty_columns_in_order(con, tmp_path):
    path = tmp_path / "a.warc"
    path.write_bytes(record(b"hello", dict(FIELDS.values())) + record())
    table = con.sql(f"FROM read_warc('{path}')")
    full, bare = table.fetchall()

    assert table.columns == [*FIELDS, "body"]
    assert {name: str(kind) for name, kind in zip(table.columns, table.types, strict=True) if kind != "VARCHAR"} == {
        "content_length": "UBIGINT",
        "date": "TIMESTAMP_MS",
        "segment_number": "UBIGINT",
        "segment_total_length": "UBIGINT",
        "body": "BLOB",
    }
    assert full == (*(value for _, value in FIELDS.values()), b"hello")
    assert bare[1:] == (0, datetime(2024, 5, 6, 7, 8, 9), "resource", *[None] * 15, b"")


def published_figures():
    (readme,) = public_files("warc/README.md")
    return re.findall(r"^\| (\S+\.warc\S*) \|.*?\| (\d+) \| (\d+) \|", readme.read_text(), re.MULTILINE)


@pytest.mark.parametrize(("name", "records", "size"), published_figures())
def test_public_files_give_their_figures_and_agree_with_warcio(con, name, records, size):
    (path,) = public_files(f"warc/{name}")
    rows = con.sql(f"SELECT id, type, content_length, body FROM read_warc('{path}')").fetchall()
    content = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    theirs = ArchiveIterator(io.BytesIO(content), no_record_parse=True)

    assert (len(rows), sum(row[2] for row in rows)) == (int(records), int(size))
    assert rows == [(r.rec_headers["WARC-Record-ID"], r.rec_type, r.length, r.raw_stream.read()) for r in theirs]


def test_the_public_file_with_a_wrong_length(con, warnings):
    (path,) = public_files("warc/example-trunc.warc")
    with pytest.raises(duckdb.InvalidInputException, match=r"example-trunc\.warc' at offset 2560.*Content-Length"):
        con.sql(f"FROM read_warc('{path}')").fetchall()

    figures = con.sql(f"SELECT count(*), sum(octet_length(body)) FROM read_warc('{path}', ignore_errors := true)")
    assert figures.fetchall() == [(4, 2185)]
    (warning,) = warnings()
    assert re.search("offset 2560.*Skipped to the record at offset 2566", warning)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2020", "2020-01-01T00:00:00"),
        ("2020-02", "2020-02-01T00:00:00"),
        ("2020-02-29", "2020-02-29T00:00:00"),
        ("2020-02-29T10:11Z", "2020-02-29T10:11:00"),
        ("2020-02-29T10:11:12.5Z", "2020-02-29T10:11:12.500"),
        ("2020-02-29T10:11:12.123999999Z", "2020-02-29T10:11:12.123"),
        ("2020-02-29T00:11:12+01:30", "2020-02-28T22:41:12"),
        ("1969-12-31T22:59:59-0100", "1969-12-31T23:59:59"),
        ("20200229101112", "2020-02-29T10:11:12"),
    ],
)
def test_dates_of_any_precision(read, text, expected):
    assert read(record(b"", {"WARC-Date": text}), "date") == [(datetime.fromisoformat(expected),)]


def test_header_quirks(read):
    content = (
        b"WARC/0.18\nwarc-type:response\nWARC-RECORD-ID :\t<a> \nWARC-Date: 2020\ncontent-length: 02\n"
        b"WARC-Target-URI: <http://example.org/a b>\nWARC-Filename: caf\xe9\nContent-Type: a;\n\t b\n"
        b"WARC-Concurrent-To: <b>\nWARC-Concurrent-To: <c>\nWARC-Profile:\n\nhi\n\n"
    )
    columns = "type, id, target_uri, filename, content_type, concurrent_to, profile, body"
    assert read(content, columns) == [
        ("response", "<a>", "http://example.org/a b", "café", "a; b", "<b>, <c>", "", b"hi")
    ]


def test_virtual_columns(read, tmp_path):
    records = [record(b"one", {"WARC-Protocol": ["h2", "tls/1.3"]}), record(b"two"), record(b"three")]
    columns = "warc_headers['warc-protocol'], cardinality(warc_headers), source_file, record_offset"
    path, first = str(tmp_path / "archive.bin"), gzip_each(records[:1])

    assert read(b"".join(records[:2]), columns) == [("h2, tls/1.3", 5, path, 0), (None, 4, path, len(records[0]))]
    assert read(first + gzip_each([records[1] + records[2]]), "record_offset") == [(0,), (len(first),), (None,)]


def test_wet_and_wat(read):
    wet = record("Grüße\n".encode(), {"WARC-Type": "conversion", "Content-Type": "text/plain"}, version="1.0")
    wat = record(b'{"Envelope": {}}', {"WARC-Type": "metadata", "Content-Type": "application/json"}, version="1.0")
    assert read(gzip_each([wet, wat]), "type, decode(payload), http_headers", "parse_http := true") == [
        ("conversion", "Grüße\n", None),
        ("metadata", '{"Envelope": {}}', None),
    ]


@pytest.mark.parametrize(
    "condition",
    [
        "type = 'response'",
        "type <> 'response'",
        "type IN ('request', 'custom')",
        "type LIKE 're%' AND type NOT LIKE '%t'",
        "type = 'response' OR content_length = 0",
        "upper(type) = 'RESPONSE'",
        "type = id",
    ],
)
def test_a_filter_on_type_changes_no_result(read, condition):
    kinds = ["request", "response", "custom", "Response", "metadata"]
    content = gzip_each(record(b"x" * index, {"WARC-Type": kind}) for index, kind in enumerate(kinds))
    unfiltered = read(content, f"type, body, {condition}")
    assert read(content, "type, body", rest=f"WHERE {condition}") == [row[:2] for row in unfiltered if row[2]]


def test_two_scans_of_one_file_keep_their_own_filters(con, tmp_path):
    path = tmp_path / "a.warc"
    path.write_bytes(record(b"q", {"WARC-Type": "request"}) + record(b"a", {"WARC-Type": "response"}))
    query = f"""WITH records AS NOT MATERIALIZED (FROM read_warc('{path}'))
        SELECT q.body, a.body FROM records q JOIN records a USING (date)
        WHERE q.type = 'request' AND a.type = 'response'"""
    assert con.sql(query).fetchall() == [(b"q", b"a")]


def test_described_in_the_catalog(con):
    rows = con.sql(
        "SELECT description, examples, parameters, parameter_types FROM duckdb_functions() "
        "WHERE function_name = 'read_warc'"
    ).fetchall()
    assert len(rows) == 2
    for description, examples, names, types in rows:
        assert "WARC" in description
        assert "read_warc(" in examples[0]
        assert dict(zip(names, types, strict=True)).items() >= {("parse_http", "BOOLEAN"), ("index_path", "VARCHAR")}


@pytest.mark.parametrize(
    "value",
    [
        "=?UTF-8?B?Y2Fmw6k=?=",
        "a =?iso-8859-1?q?caf=E9_noir?= b",
        "=?utf-8?Q?one?=\r\n =?US-ASCII?Q?_word?=",
        "=?utf-8?X?unknown?= =?utf-8?Q?unclosed",
    ],
)
def test_encoded_words_read_as_in_mail(read, value):
    expected = str(email.policy.default.header_fetch_parse("Subject", value))
    content = record(b"", {"WARC-Filename": value, "WARC-Truncated": value, "X-Title": [value, value]})
    assert read(content, "filename, truncated, warc_headers['x-title']") == [
        (expected, expected, f"{expected}, {expected}")
    ]


@pytest.mark.parametrize("value", ["http://example.org/?q==?utf-8?Q?a?=", "=?koi8-r?Q?=E1?=", "=?utf-8?Q?=4?="])
def test_what_cannot_be_decoded_as_a_word_stays_as_written(read, value):
    assert read(record(b"", {"WARC-Target-URI": value}), "target_uri") == [(value,)]


def test_brackets_and_quotes_of_the_grammar_are_removed(read):
    names = {r'"a \"b\".warc"': 'a "b".warc', '"a" and "b"': '"a" and "b"', '"open': '"open'}
    content = b"".join(record(b"", {"WARC-Filename": name, "WARC-Profile": "<urn:a>"}, version="1.0") for name in names)
    assert read(content, "filename, profile") == [(name, "urn:a") for name in names.values()]
