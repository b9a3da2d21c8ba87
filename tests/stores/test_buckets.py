"""COPY to Lance on object stores, as users meet it: secrets, settings, errors and interruption."""

import itertools
import threading

import boto3
import duckdb
import fsspec
import pytest

import lance
from support.proxy import Fault, Proxy, quick_retries
from support.servers import S3_KEY_ID, S3_SECRET

SMALL = "SELECT range AS id FROM range(10)"
LARGE = "SELECT hash(range) AS a, hash(-range) AS b, hash(range, 1) AS c FROM range(900_000)"


def copy(con, url, query=SMALL, options=""):
    con.execute(f"COPY ({query}) TO '{url}' (FORMAT LANCE {options})")


def read(bucket, key="t.lance"):
    return lance.dataset(bucket.url(key), storage_options=bucket.storage_options).to_table()


@pytest.fixture
def proxy(con, s3):
    with Proxy(s3.port) as proxy:
        s3.through(proxy.port).authorize(con)
        quick_retries(con)
        yield proxy


@pytest.mark.parametrize("kind", ["s3", "azure"])
def test_large_file_goes_up_in_parts_and_reads_back(request, con, kind):
    bucket = request.getfixturevalue(kind)
    with Proxy(bucket.port) as proxy:
        bucket.through(proxy.port).authorize(con)
        copy(con, bucket.url("a b/é.lance/"), LARGE)
    assert sum("partNumber" in call.target or "blockid" in call.target for call in proxy.requests) == 3
    assert proxy.connections < len(proxy.requests)
    assert read(bucket, "a b/é.lance").to_pydict() == con.sql(LARGE).to_arrow_table().to_pydict()


def test_upload_fits_a_small_memory_limit_and_gives_it_back(con, s3):
    con.execute("SET memory_limit = '128MB'; SET threads = 2")
    copy(con, s3.url("t.lance"), "SELECT hash(range) AS a, hash(-range) AS b FROM range(10_000_000)")
    assert con.sql("SELECT sum(memory_usage_bytes) FROM duckdb_memory()").fetchone()[0] < 2**20


def test_small_append_needs_no_more_requests_than_pylance(con, s3, proxy):
    copy(con, s3.url("t.lance"))
    proxy.requests.clear()
    copy(con, s3.url("t.lance"), options=", APPEND")
    ours = len(proxy.requests)
    options = s3.through(proxy.port).storage_options
    lance.write_dataset(con.sql(SMALL).to_arrow_table(), s3.url("t.lance"), mode="append", storage_options=options)
    assert ours <= len(proxy.requests) - ours, [(call.method, call.target) for call in proxy.requests]


@pytest.mark.parametrize("countdown_names", [True, False])
@pytest.mark.parametrize("kind", ["s3", "azure"])
def test_an_append_lists_only_the_newest_versions_if_their_names_sort_first(request, con, kind, countdown_names):
    bucket = request.getfixturevalue(kind)
    url, rows = bucket.url("t.lance"), con.sql(SMALL).to_arrow_table()
    lance.write_dataset(rows, url, storage_options=bucket.storage_options, enable_v2_manifest_paths=countdown_names)
    with Proxy(bucket.port) as proxy:
        bucket.through(proxy.port).authorize(con)
        for _ in range(40):
            proxy.requests.clear()
            copy(con, url, options=", APPEND")
    listings = [each.target for each in proxy.requests if "prefix=" in each.target]
    assert all("max" in target for target in listings) == countdown_names
    assert read(bucket).num_rows == 410


def test_files_end_their_uploads_side_by_side(con, s3, proxy):
    """No put of a data file is answered, so a thread that waited for one would never send the third."""
    puts = itertools.count(1)

    def stall_puts(call):
        if call.method != "PUT":
            return None
        if next(puts) == 3:
            con.interrupt()
        return Fault.STALL

    proxy.rule = stall_puts
    con.execute("SET threads = 1; SET memory_limit = '1GB'")
    quick_retries(con, retry_max_times=0, io_timeout_ms=120_000)
    with pytest.raises(duckdb.InterruptException):
        copy(con, s3.url("t.lance"), options=", MAX_ROWS_PER_FILE 2")
    assert s3.list() == []


def test_certificates_are_checked_against_the_file_that_the_environment_names(con, tls_server, monkeypatch):
    con.execute(tls_server.secret_sql)
    with pytest.raises(duckdb.IOException, match="certificate problem"):
        copy(con, "s3://bucket/t.lance")
    monkeypatch.setenv("SSL_CERT_FILE", str(tls_server.certificate))
    with pytest.raises(duckdb.NotImplementedException, match="HTTP 501"):
        copy(con, "s3://bucket/t.lance")


def test_extra_headers_are_signed_as_the_server_reads_them(con, s3):
    con.execute(s3.secret_sql.replace("TYPE s3", "TYPE s3, EXTRA_HTTP_HEADERS MAP {'x-amz-meta-note': ' a  b '}"))
    copy(con, s3.url("t.lance"))
    assert s3.client.head_object(Bucket=s3.name, Key=s3.list()[0])["Metadata"] == {"note": "a  b"}


def test_secret_with_the_closest_scope_is_used(con, s3):
    wrong = s3.secret_sql.replace("minio (", f"wrong (SCOPE '{s3.url('locked/')}', ").replace(S3_SECRET, "hush-hush")
    con.execute(wrong)
    copy(con, s3.url("open/t.lance"))
    with pytest.raises(duckdb.IOException, match=r"locked/t\.lance.*HTTP 403 SignatureDoesNotMatch.*SECRET") as failure:
        copy(con, s3.url("locked/t.lance"))
    assert "hush" not in str(failure.value)


def test_session_token(con, s3):
    keys = {"aws_access_key_id": S3_KEY_ID, "aws_secret_access_key": S3_SECRET}
    tokens = boto3.client("sts", endpoint_url=f"http://127.0.0.1:{s3.port}", region_name="us-east-1", **keys)
    session = tokens.assume_role(RoleArn="arn:minio:iam:::role/unused", RoleSessionName="test")["Credentials"]
    secret = s3.secret_sql.replace(S3_SECRET, session["SecretAccessKey"]).replace(S3_KEY_ID, session["AccessKeyId"])
    con.execute(secret)
    with pytest.raises(duckdb.IOException, match="HTTP 403"):
        copy(con, s3.url("t.lance"))
    con.execute(secret.replace("TYPE s3", f"TYPE s3, SESSION_TOKEN '{session['SessionToken']}'"))
    copy(con, s3.url("t.lance"))
    assert read(s3).num_rows == 10


def test_refused_secret_is_refreshed(con, s3):
    fresh = f"'key_id': '{S3_KEY_ID}', 'secret': '{S3_SECRET}'"
    con.execute(f"SET s3_endpoint = '127.0.0.1:{s3.port}'; SET s3_use_ssl = false; SET s3_url_style = 'path'")
    con.execute(f"CREATE OR REPLACE SECRET minio (TYPE s3, KEY_ID 'old', SECRET 'old', REFRESH_INFO MAP {{{fresh}}})")
    copy(con, s3.url("t.lance"))
    assert read(s3).num_rows == 10


def test_bucket_in_the_host_name_and_proxy_of_the_secret(con, s3):
    with Proxy(s3.port, lambda _: Fault.FORBIDDEN) as proxy:
        options = f"ENDPOINT 'localhost:{proxy.port}', USE_SSL false, HTTP_PROXY '127.0.0.1:{proxy.port}'"
        con.execute(f"CREATE OR REPLACE SECRET minio (TYPE s3, KEY_ID 'a', SECRET 'b', REGION 'north', {options})")
        with pytest.raises(duckdb.IOException, match="HTTP 403"):
            copy(con, s3.url("t.lance"))
    [call] = proxy.requests
    assert call.target.startswith(f"http://{s3.name}.localhost:{proxy.port}/?")
    assert "/north/s3/aws4_request" in call.headers["authorization"]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("s3://missing-bucket/t.lance", "HTTP 404 NoSuchBucket"),
        ("s3://bucket/t.lance?s3_secret_access_key=hush", "query string"),
        ("s3://bucket/a/../t.lance", r"without '\.' and '\.\.'"),
        ("s3://127.0.0.1:1#/t.lance", "bucket's name"),
        ("s3+ddb://bucket/t.lance", "use a local folder"),
        ("https://127.0.0.1:1/t.lance?token=hush", "use a local folder"),
    ],
)
def test_bad_target_is_explained(con, s3, url, message):
    with pytest.raises(duckdb.Error, match=message) as failure:
        copy(con, url)
    assert "hush" not in str(failure.value)


def test_access_settings_apply(con, s3, proxy):
    con.execute(f"SET allowed_directories = ['{s3.url('open/')}']; SET enable_external_access = false")
    with pytest.raises(duckdb.PermissionException):
        copy(con, s3.url("t.lance"))
    assert proxy.requests == []
    copy(con, s3.url("open/t.lance"))
    con.execute("SET disabled_filesystems = 'S3FileSystem'")
    with pytest.raises(duckdb.PermissionException):
        copy(con, s3.url("open/u.lance"))


def test_commit_is_refused_where_the_condition_is_ignored(con, s3, proxy):
    proxy.rule = lambda _: Fault.NO_CONDITION
    with pytest.raises(duckdb.NotImplementedException, match="no conditional put"):
        copy(con, s3.url("t.lance"))
    assert s3.list() == []


def test_commit_is_refused_on_a_file_system_without_conditions(con):
    con.register_filesystem(files := fsspec.filesystem("memory"))
    with pytest.raises(duckdb.NotImplementedException, match="no conditional put"):
        copy(con, "memory://refused.lance")
    assert files.find("/refused.lance") == []


def test_unknown_outcome_keeps_the_files_and_says_so(con, s3, proxy):
    proxy.rule = lambda call: Fault.LOST_REPLY if ".manifest" in call.target else None
    with pytest.raises(duckdb.IOException, match=r"outcome of the commit .* is unknown, so nothing was deleted"):
        copy(con, s3.url("t.lance"))
    assert read(s3).num_rows == 10


def test_failed_upload_is_aborted(con, s3, proxy):
    proxy.rule = lambda call: Fault.FULL if "partNumber=2" in call.target else None
    with pytest.raises(duckdb.IOException, match=r"t\.lance/data/.*HTTP 507"):
        copy(con, s3.url("t.lance"), LARGE)
    assert s3.list() == []
    assert s3.unfinished_uploads() == []


@pytest.mark.parametrize(
    ("fault", "retries", "attempts"),
    [(Fault.UNAVAILABLE, 0, 1), (Fault.UNAVAILABLE, 5, 6), (Fault.RESET, 2, 3), (Fault.FORBIDDEN, 5, 1)],
)
def test_only_transient_errors_are_retried(con, s3, proxy, fault, retries, attempts):
    proxy.rule = lambda _: fault
    quick_retries(con, retry_max_times=retries)
    with pytest.raises(duckdb.IOException, match=r"t\.lance"):
        copy(con, s3.url("t.lance"))
    assert len(proxy.requests) == attempts


@pytest.mark.parametrize(("method", "setting"), [("GET", "timeout_ms"), ("PUT", "io_timeout_ms")])
def test_stall_ends_at_its_timeout(con, s3, proxy, method, setting):
    proxy.rule = lambda call: Fault.STALL if call.method == method else None
    quick_retries(con, retry_max_times=1, **{setting: 50})
    with pytest.raises(duckdb.IOException, match=rf"timed out after 50 ms \(lance_conversion_storage_{setting}\)"):
        copy(con, s3.url("t.lance"))


def test_delays_must_be_in_order(con, s3):
    quick_retries(con, retry_min_delay_ms=50, retry_max_delay_ms=10)
    with pytest.raises(duckdb.InvalidInputException, match=r"retry_max_delay_ms \(10\) must be at least"):
        copy(con, s3.url("t.lance"))


@pytest.mark.parametrize("fault", [Fault.STALL, Fault.UNAVAILABLE])
def test_interrupt_ends_a_stall_or_a_wait_and_aborts_the_upload(con, s3, proxy, fault):
    def interrupt_at_first_part(call):
        if "partNumber=1&" in call.target:
            threading.Timer(0.05, con.interrupt).start()
        return fault if "partNumber" in call.target else None

    proxy.rule = interrupt_at_first_part
    hour = 3_600_000
    quick_retries(con, io_timeout_ms=hour, retry_min_delay_ms=hour, retry_max_delay_ms=hour)
    with pytest.raises(duckdb.InterruptException):
        copy(con, s3.url("t.lance"), LARGE)
    assert s3.list() == []
    assert s3.unfinished_uploads() == []
