"""Sources, flags and output of `lakeferry convert`."""

import functools
import gzip
import http.server
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import threading
import time
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lance
from support.command import PROGRAM, as_json, fails, rows_of, run, succeeds, write_numbered_files
from support.lance_checks import fragment_rows, ids

ENDLESS = "SELECT range AS id, md5(range::VARCHAR) AS text FROM range(100_000_000_000)"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_formats_are_united_by_name_in_the_order_given():
    pq.write_table(pa.table({"id": [1], "name": ["a"]}), "z.parquet")
    write("y.csv", "score,id\n0.5,2\n")
    Path("x.jsonl.gz").write_bytes(gzip.compress(b'{"ID": 3, "tags": ["t"]}\n'))
    summary = succeeds("convert", "z.parquet", "y.csv", "x.jsonl.gz", "t.lance")
    assert re.fullmatch(r"Wrote 3 rows from 3 files to t.lance in [\d.]+ s\n", summary)
    assert rows_of("t.lance") == [
        {"id": 1, "name": "a", "score": None, "tags": None},
        {"id": 2, "name": None, "score": 0.5, "tags": None},
        {"id": 3, "name": None, "score": None, "tags": ["t"]},
    ]


@pytest.mark.parametrize("flags", [[], ["--part-size", "1"]])
def test_integers_beside_floats_are_not_rounded(flags):
    pq.write_table(pa.table({"n": pa.array([0.5], pa.float32())}), "a.parquet")
    pq.write_table(pa.table({"n": pa.array([2**24 + 1], pa.int32())}), "b.parquet")
    succeeds("convert", "*.parquet", "t.lance", *flags)
    assert ids("t.lance", "n") == [0.5, 2**24 + 1]
    write("c.csv", f"n\n{2**53 + 1}\n")
    assert "a float would round" in fails("convert", "*.parquet", "c.csv", "u.lance", *flags)
    succeeds("convert", "*.parquet", "c.csv", "u.lance", "--type", "n=DECIMAL(20,1)", *flags)
    assert ids("u.lance", "n") == [0.5, 2**24 + 1, 2**53 + 1]


@pytest.mark.parametrize("nest", [lambda n: [n], lambda n: {"x": n, "y": "z"}], ids=["list", "struct"])
def test_nested_integers_beside_floats_are_not_rounded(nest):
    for name, number in [("a", 0.5), ("b", 7)]:
        pq.write_table(pa.table({"n": [nest(number), None]}), f"{name}.parquet")
    succeeds("convert", "*.parquet", "t.lance")
    assert ids("t.lance", "n") == [nest(0.5), None, nest(7), None]
    pq.write_table(pa.table({"n": [nest(2**53 + 1)]}), "c.parquet")
    assert "a float would round" in fails("convert", "*.parquet", "u.lance")


INSTANT = pa.timestamp("ns", "UTC")


@pytest.mark.parametrize("flags", [[], ["--part-size", "1"]], ids=["at once", "in parts"])
@pytest.mark.parametrize("int96", [False, True], ids=["int64", "int96"])
@pytest.mark.parametrize(
    ("kind", "nest"),
    [
        (INSTANT, int),
        (pa.list_(pa.struct({"n": pa.int64(), "at": INSTANT})), lambda n: [None, {"n": 1, "at": n}]),
        (pa.map_(pa.string(), INSTANT), lambda n: [("at", n)]),
    ],
    ids=["plain", "list", "map"],
)
def test_nanoseconds_of_parquet_are_cut_only_when_asked(kind, nest, int96, flags):
    for name, middle in {"whole": 7000, "finer": 7001}.items():
        values = [nest(1000 * n) for n in range(5000)] + [None, nest(middle), nest(0), nest(10**18)]
        table = pa.table({"id": range(len(values)), "t": pa.array(values, kind)})
        pq.write_table(table, f"{name}.parquet", row_group_size=2600, use_deprecated_int96_timestamps=int96)
    succeeds("convert", "whole.parquet", "whole.lance", *flags)
    message = fails("convert", "whole.parquet", "finer.parquet", "finer.lance", *flags)
    assert re.search("'t' of '.*finer.parquet' has nanoseconds", message)
    way_out = shlex.split(re.search("add (--type .*) to cut", message)[1])
    succeeds("convert", "finer.parquet", "finer.lance", *way_out, *flags)
    assert lance.dataset("finer.lance").to_table() == lance.dataset("whole.lance").to_table()


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_a_folder_does_not_replace_a_column_of_its_name(con, suffix):
    for folder in ["a/day=1", "b/day=7/hour=2", "c/day=1/hour=2"]:
        Path(folder).mkdir(parents=True)
        con.execute(f"COPY (SELECT 7 AS day) TO '{folder}/x.{suffix}'")
    succeeds("convert", "a", "b", "t.lance")
    assert rows_of("t.lance") == [{"day": 7, "hour": None}, {"day": 7, "hour": 2}]
    assert "-o hive_partitioning=false" in fails("convert", "c", "u.lance")


def test_a_file_outside_the_partitions_does_not_hide_them():
    write("in/day=1/a.csv", "id\n1\n")
    write("in/rest.csv", "id\n2\n")
    succeeds("convert", "in", "t.lance")
    assert rows_of("t.lance") == [{"id": 1, "day": 1}, {"id": 2, "day": None}]


def test_a_folder_gives_its_visible_files_and_partitions(caplog):
    write("in/day=2/a.csv", "id\n2\n")
    write("in/day=1/a.csv", "id\n1\n")
    write("in/_temporary/a.csv", "id\n9\n")
    write("in/_SUCCESS", "")
    write("in/README.md", "text")
    succeeds("convert", "in", "in/t.lance")
    assert rows_of("in/t.lance") == [{"id": 1, "day": 1}, {"id": 2, "day": 2}]
    assert "Left out 2 of the files in 'in'" in caplog.text


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_odd_names_stay_names(con, suffix):
    for name, value in [("it's [1]; --", 1), ("it's 1; --", 2)]:
        con.execute(f'COPY (SELECT {value} AS "a""b\'c") TO \'x.{suffix}\'')
        Path(f"x.{suffix}").rename(f"{name}.{suffix}")
    succeeds("convert", f"it's [1]; --.{suffix}", "o'ut.lance", "--column-compression", "a\"b'c=zstd")
    assert rows_of("o'ut.lance") == [{"a\"b'c": 1}]


def test_overlapping_sources_count_each_file_once(con):
    write_numbered_files(con, Path("in"), files=3, rows=2)
    assert as_json("convert", "in/00[01].parquet", "in", "t.lance")["files"] == 3
    assert ids("t.lance") == list(range(6))


@pytest.fixture
def site():
    """The URL of the working folder."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=Path.cwd())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", b"id\n1\n"), ("a.json.gz", gzip.compress(b'[{"id": 1}]'))], ids=["csv", "gzip"]
)
def test_a_url_is_a_source(site, name, content):
    Path(name).write_bytes(content)
    succeeds("convert", f"{site}/{name}?signature=x", "t.lance")
    assert ids("t.lance") == [1]


def test_an_array_that_was_cut_off_is_refused_at_a_url(site):
    write("a.json", '[{"id": 1},')
    assert "a.json' is cut off" in fails("convert", f"{site}/a.json?signature=x", "t.lance")


def test_the_search_for_nanoseconds_shows_no_signature(con, site):
    pq.write_table(pa.table({"t": pa.array([1], INSTANT)}), "a.parquet")
    assert f"'{site}/a.parquet' has nanoseconds" in fails("convert", f"{site}/a.parquet?signature=x", "t.lance")
    write("b.parquet", "some other format")
    with pytest.raises(duckdb.Error, match=f"Cannot read '{site}/b.parquet': it is in another format"):
        con.execute("FROM lakeferry_parquet_nanoseconds([?])", [f"{site}/b.parquet?signature=x"]).fetchall()


def test_a_bucket_is_source_and_target(s3):
    s3.write("in/a.csv", b"id\n1\n")
    s3.write("in/deeper/b.csv", b"id\n2\n")
    write("secret.sql", s3.secret_sql)
    assert as_json("convert", s3.url("in"), s3.url("t.lance"), "--init", "secret.sql", "--part-size", 1)["parts"] == 2
    assert rows_of(s3.url("t.lance"), storage_options=s3.storage_options) == [{"id": 1}, {"id": 2}]
    assert as_json("inspect", s3.url("t.lance"), "--init", "secret.sql")["rows"] == 2
    assert s3.list("t.lance/_parts") == []


def test_web_archives_take_their_reader_options():
    body = b"HTTP/1.1 404 Gone\r\n\r\nhello"
    head = "WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:1>\r\nWARC-Date: 2024-01-01T00:00:00Z\r\n"
    head += f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(body)}\r\n\r\n"
    Path("a.warc.gz").write_bytes(gzip.compress(head.encode() + body + b"\r\n\r\n"))
    succeeds("convert", "a.warc.gz", "t.lance", "--parse-http", "--query", "SELECT id, decode(payload) p FROM source")
    assert rows_of("t.lance") == [{"id": "<urn:1>", "p": "hello"}]


def test_a_query_runs_after_the_init_file():
    write("init.sql", "CREATE TABLE t AS SELECT range AS id FROM range(3); -- done")
    succeeds("convert", "--query", "WITH u AS (FROM t) FROM u ORDER BY id DESC;", "--init", "init.sql", "t.lance")
    assert ids("t.lance") == [2, 1, 0]


@pytest.mark.parametrize(
    "statement", ["CREATE SECRET (TYPE s3, KEY_ID 'k' SECRET 'hunter2')", "FROM nowhere('hunter2')"]
)
def test_a_faulty_init_file_is_not_quoted(statement):
    write("init.sql", statement)
    message = fails("convert", "--query", "SELECT 1", "--init", "init.sql", "t.lance")
    assert "The init SQL failed" in message
    assert "hunter2" not in message


def test_flags_become_copy_options(con):
    write_numbered_files(con, Path("in"), files=1, rows=100)
    shared = ["--generated-columns", "even=id % 2 = 0", "--type", "id=INTEGER"]
    succeeds("convert", "in", "t.lance", *shared, "--max-rows-per-file", 60, "--storage-version", "2.1")
    succeeds("convert", "in", "t.lance", *shared, "--append", "--sample-rows", 5, "--sample-seed", 1)
    dataset = lance.dataset("t.lance")
    assert (fragment_rows(dataset), dataset.data_storage_version) == ([60, 40, 5], "2.1")
    assert dataset.schema.types == [pa.int32(), pa.string(), pa.bool_()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv", "t.lance"], "No file matches 'missing.csv'"),
        (["t.lance"], "Name at least one source"),
        (["a.csv", "b.csv"], "looks like a source"),
        (["a.txt", "t.lance"], "Add --format"),
        (["delta", "t.lance"], "holds a Delta table"),
        (["a.csv", "t.lance", "--type", "nope=INT"], "nope"),
        (["a.csv", "t.lance", "--type", "id=INT); DROP TABLE x; --"], "DROP TABLE"),
        (["a.csv", "t.lance", "-o", "no_such=1"], "no_such"),
        (["a.csv", "t.lance", "--append", "--overwrite"], "cannot be combined"),
        (["a.csv", "t.lance", "--resume", "--sample-rows", "1"], "--sample-rows needs all rows at once"),
    ],
)
def test_errors_are_messages_and_leave_nothing(arguments, message):
    for name in ["a.csv", "a.txt", "delta/_delta_log/0.json"]:
        write(name, "id\n1\n")
    assert message in fails("convert", *arguments)
    assert not Path("t.lance").exists()


def test_json_output_also_carries_errors():
    assert "No file matches" in json.loads(run("convert", "x.csv", "t.lance", "--json").stdout)["error"]


@pytest.mark.parametrize("command", ["convert", "inspect", "clean", "register", "delta-export"])
def test_help_has_examples(command):
    assert f"lakeferry {command} " in succeeds(command, "--help").partition("Examples")[2]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_and_a_pipe_gets_no_bar(signal_number):
    command = [PROGRAM, "convert", "--query", ENDLESS, "t.lance", "--max-rows-per-file", "50000"]
    # A job that a shell puts in the background inherits an ignored SIGINT.
    command = ["env", "--default-signal=INT", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while len(list(Path("t.lance/data").glob("*"))) < 5:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal_number)
        assert process.communicate() == (b"", b"Interrupted\n")
    assert process.returncode == 130
    assert list(Path().iterdir()) == []


def test_a_terminal_gets_a_bar_with_rows_rate_and_time_left(con):
    # Far more than gets converted before the bar shows.
    con.execute("COPY (SELECT 7 AS id FROM range(30_000_000)) TO 'a.parquet' (ROW_GROUP_SIZE 1_000_000)")
    for number in range(200):
        os.link("a.parquet", f"{number}.parquet")
    screen, terminal = pty.openpty()
    command = [PROGRAM, "convert", "*.parquet", "t.lance"]
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm", "COLUMNS": "120"}) as process:
        os.close(terminal)
        shown = ""
        try:
            while not re.search(r"\d+%.* [1-9][\d,]* rows .*[1-9][\d,]* rows/s.*\d+:\d\d.* left", shown):
                shown = shown[-500:] + os.read(screen, 4096).decode(errors="replace")
        finally:
            process.terminate()
    os.close(screen)
