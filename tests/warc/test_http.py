"""parse_http."""

import gzip
import io
import zlib

import brotli
import duckdb
import pytest
import zstandard
from warcio.archiveiterator import ArchiveIterator

from support.public_files import public_files
from support.warcs import chunked, gzip_each, record, response, skippable_frame

PAGE = b"<html>" + b" ".join(b"word%d" % number for number in range(3000)) + b"</html>"
HTTP = "parse_http := true"
CHUNKED = "Transfer-Encoding: chunked"

ENCODED = {
    "as it is": (PAGE,),
    "chunked": (chunked(PAGE), CHUNKED),
    "chunk extensions and trailers": (b"%X;a=b\r\n%s\r\n0\r\nExpires: 0\r\n\r\n" % (len(PAGE), PAGE), CHUNKED),
    "no last chunk": (chunked(PAGE)[:-5], CHUNKED),
    "gzip": (gzip.compress(PAGE), "Content-Encoding: gzip"),
    "gzip in two members": (gzip_each([PAGE[:9], PAGE[9:]]) + b"\r\n", "content-encoding: X-GZIP"),
    "gzip and chunked": (chunked(gzip.compress(PAGE)), CHUNKED, "Content-Encoding: gzip"),
    "gzip as a transfer coding": (chunked(gzip.compress(PAGE)), "Transfer-Encoding: gzip, chunked"),
    "zlib": (zlib.compress(PAGE), "Content-Encoding: deflate"),
    "bare deflate": (zlib.compress(PAGE)[2:-4], "Content-Encoding: deflate"),
    "bare deflate with a trailer": (gzip.compress(PAGE)[10:], "Content-Encoding: deflate"),
    "zlib called gzip": (zlib.compress(PAGE), "Content-Encoding: gzip"),
    "codings with parameters": (chunked(gzip.compress(PAGE)), "Transfer-Encoding: gzip;q=1.0, chunked ; a=b"),
    "zstd with skippable frames": (
        b"".join(skippable_frame(b"x") + zstandard.compress(part) for part in (PAGE[:9], PAGE[9:])),
        "Content-Encoding: zstd",
    ),
    "brotli": (brotli.compress(PAGE), "Content-Encoding: br"),
    "zstd": (zstandard.compress(PAGE), "Content-Encoding: zstd"),
    "three codings": (chunked(brotli.compress(gzip.compress(PAGE))), "Content-Encoding: gzip, br", CHUNKED),
    "a character set as coding": (PAGE, "Content-Encoding: UTF-8"),
    "renamed by the crawler": (PAGE, "X-Crawler-Content-Encoding: gzip"),
    **{
        f"stored without its {name}": (PAGE, f"Content-Encoding: {name}", CHUNKED)
        for name in ["gzip", "br", "deflate", "zstd"]
    },
}


@pytest.mark.parametrize("case", ENCODED)
def test_the_payload_is_decoded(read, case):
    assert read(response(*ENCODED[case]) * 2, "payload", HTTP) == [(PAGE,)] * 2


@pytest.mark.parametrize("text", [b"0\nis a number\n", b"a\nis the first of the letters\n", b"42", b"2024\n2025\n"])
def test_text_that_only_starts_like_a_chunk(read, text):
    assert read(response(text, CHUNKED), "payload", HTTP) == [(text,)]


@pytest.mark.parametrize(("coding", "start"), [("br", b"\x06"), ("deflate", b"\x03\x00")])
def test_bytes_that_only_start_like_an_empty_stream_are_not_an_empty_payload(read, coding, start):
    assert read(response(start + bytes(range(200)), f"Content-Encoding: {coding}"), "payload", HTTP) == [(None,)]


def test_status_and_headers(read):
    headers = ["Content-Type: text/html; charset=utf-8", "Vary: a", "VARY: b", "Set-Cookie: a=1", "Set-Cookie: b=2"]
    records = [
        response(b"x", *headers, "X-Name: caf\udce9", "no colon", status="HTTP/1.1 404 Not Found"),
        response(b"HTTP/2 204\r\nA: b\r\n\r\n", status="HTTP/1.1 100 Continue"),
        record(b"POST /form HTTP/1.1\nHost: example.org\n\na=1", {"WARC-Type": "request"}),
        record(b"HTTP/1.1 304 Not Modified\r\nContent-Encoding: gzip\r\n", {"WARC-Type": "revisit"}),
        record(b"example.org. 60 IN A 192.0.2.1", {"WARC-Type": "response", "Content-Type": "text/dns"}),
        record(b"HTTP/1.1 200 OK\r\n\r\nis how a response starts", {"Content-Type": "text/plain"}),
    ]
    merged = {"content-type": "text/html; charset=utf-8", "vary": "a, b", "set-cookie": "a=1\nb=2", "x-name": "café"}
    assert [row[20:] for row in read(b"".join(records), "*", HTTP)] == [
        (404, merged, "text/html; charset=utf-8", b"x"),
        (204, {"a": "b"}, None, b""),
        (None, {"host": "example.org"}, None, b"a=1"),
        (304, {"content-encoding": "gzip"}, None, b""),
        (None, None, None, b"example.org. 60 IN A 192.0.2.1"),
        (None, None, None, b"HTTP/1.1 200 OK\r\n\r\nis how a response starts"),
    ]


@pytest.mark.parametrize(
    ("uri", "block"),
    [("ftp://example.org/log", b"HTTP/1.1 200 OK\r\n\r\nwas sent"), ("http://example.org/", b"On HTTP/1.1\n\ntext")],
)
def test_a_response_that_only_mentions_http_is_its_own_payload(read, uri, block):
    content = record(block, {"WARC-Type": "response", "WARC-Target-URI": uri})
    assert read(content, "http_headers, payload", HTTP) == [(None, block)]


def test_any_blanks_may_separate_the_words_of_the_first_line(read):
    request = record(b"POST\t/\tHTTP/1.1 \r\n\r\na=1", {"WARC-Type": "request"})
    content = response(b"x", status="HTTP/1.1\t404\tNot Found") + request
    assert read(content, "http_status, payload", HTTP) == [(404, b"x"), (None, b"a=1")]


@pytest.mark.parametrize("coding", ["compress", "bzip2", "xz"])
def test_a_compression_that_is_not_undone_gives_no_payload(read, coding):
    assert read(response(b"\x1f\x9d\x90", f"Content-Encoding: {coding}"), "payload", HTTP) == [(None,)]


@pytest.mark.parametrize("name", ["example.warc", "redirect.warc", "mutliple-headers.warc"])
def test_public_files_agree_with_warcio(read, name):
    content = public_files(f"warc/{name}")[0].read_bytes()
    responses = (r for r in ArchiveIterator(io.BytesIO(content)) if r.rec_type == "response")
    expected = [
        (int(r.http_headers.get_statuscode()), r.http_headers["Content-Type"], r.content_stream().read())
        for r in responses
    ]
    assert expected
    assert read(content, "http_status, http_content_type, payload", HTTP, "WHERE type = 'response'") == expected


def test_part_of_a_payload_is_given_only_if_the_record_says_it_is_truncated(read, warnings):
    message = (chunked(gzip.compress(PAGE), 1000)[:2500], CHUNKED, "Content-Encoding: gzip")
    broken = response(gzip.compress(PAGE)[:-8] + bytes(8), "Content-Encoding: gzip")
    declared, undeclared, damaged = read(
        response(*message, fields={"WARC-Truncated": "length"}) + response(*message) + broken, "payload", HTTP
    )

    assert len(declared[0]) > 1000
    assert PAGE.startswith(declared[0])
    assert undeclared == damaged == (None,)
    assert sum("payload is NULL" in warning for warning in warnings()) == 2


def test_a_bomb_is_refused_within_the_memory_limit(con, read, warnings):
    con.execute("SET memory_limit = '60MB'")
    bomb = response(gzip.compress(gzip.compress(bytes(10_000_000)) * 500), "Content-Encoding: gzip, gzip")
    with pytest.raises(duckdb.InvalidInputException, match=r"offset 0: .*max_payload_bytes \(268435456\)"):
        read(bomb, "payload", HTTP)
    assert read(bomb, "http_status", HTTP) == [(200,)]
    assert read(bomb, "payload", f"{HTTP}, max_payload_bytes := 1000, ignore_errors := true") == [(None,)]
    assert "max_payload_bytes (1000)" in warnings()[0]


def test_the_payload_limit_is_exact(read):
    content = response(*ENCODED["gzip"])
    assert read(content, "payload", f"{HTTP}, max_payload_bytes := {len(PAGE)}") == [(PAGE,)]
    with pytest.raises(duckdb.InvalidInputException, match="max_payload_bytes"):
        read(content, "payload", f"{HTTP}, max_payload_bytes := {len(PAGE) - 1}")


def test_an_http_header_above_the_limit(read):
    content = response(b"x", "A: " + "b" * (1 << 20))
    with pytest.raises(duckdb.InvalidInputException, match="HTTP header is above the limit of 1 MiB"):
        read(content, "http_status", HTTP)
    assert read(content, "http_status, payload", f"{HTTP}, ignore_errors := true") == [(None, None)]


def test_rows_stay_aligned_when_large_payloads_end_a_chunk_early(read):
    sizes = [*range(3_000_000, 3_000_010), 16 << 20, 40_000_000, 5]
    content = b"".join(
        response(zstandard.compress(bytes(size)), "Content-Encoding: zstd", f"Size: {size}") for size in sizes
    )
    assert read(content, "http_headers['size']::INT, octet_length(payload)", HTTP) == [(size, size) for size in sizes]


@pytest.mark.parametrize(
    ("coding", "compress"), [("gzip", lambda data: gzip_each([data])), ("zstd", zstandard.compress)]
)
def test_a_payload_large_enough_to_be_measured_first(read, coding, compress):
    payload = PAGE * 700
    assert read(response(compress(payload), f"Content-Encoding: {coding}"), "payload", HTTP) == [(payload,)]
