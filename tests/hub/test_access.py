"""Tokens, refusals and a failing network."""

import itertools
import threading
import time

import duckdb
import pytest

from support.hub import TOKEN, TOKEN_WITHOUT_ACCESS, Reply, refusal
from support.hub_data import exported, parquet, shard

GROUPS = exported(parquet({"id": range(20)}, row_group_size=2))


@pytest.mark.needs_extension
def test_the_token_comes_from_a_secret_then_the_environment_then_the_login(con, hub, ids, monkeypatch, tmp_path):
    hub.add("o/d", export=GROUPS, private=True)
    (tmp_path / "hf").mkdir()
    (tmp_path / "hf" / "token").write_text(f"{TOKEN}\r\n")
    assert len(ids()) == 20

    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    con.execute(f"CREATE SECRET other (TYPE huggingface, TOKEN '{TOKEN}', SCOPE 'hf://datasets/o/other')")
    with pytest.raises(duckdb.IOException, match="refused the token from HF_TOKEN") as raised:
        ids()
    assert "hf_expired" not in str(raised.value)

    con.execute(f"CREATE SECRET mine (TYPE huggingface, TOKEN '{TOKEN}', SCOPE 'hf://datasets/o/d')")
    assert len(ids()) == 20
    assert {request.authorization for request in hub.sent_to("cdn")} == {None}


def test_the_older_variable_counts_and_implicit_tokens_can_be_turned_off(hub, ids, monkeypatch):
    hub.add("o/d", export=exported(shard(1)), private=True)
    monkeypatch.setenv("HUGGING_FACE_HUB_TOKEN", TOKEN)
    assert ids() == [1]

    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "True")
    with pytest.raises(duckdb.IOException, match="private or does not exist"):
        ids()


@pytest.mark.parametrize("header", ["Location", "Link"])
def test_the_token_does_not_follow_the_hub_elsewhere(hub, ids, monkeypatch, header):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.add("o/d", export=GROUPS)
    elsewhere = f"{hub.urls['cdn']}/page?Signature=hidden"
    reply = (
        Reply(307, headers={header: elsewhere})
        if header == "Location"
        else Reply(200, b"[]", {header: f'<{elsewhere}>; rel="next"'})
    )
    hub.intercept = lambda request: reply if "/tree/" in request.path else None
    with pytest.raises(duckdb.IOException, match=r"list of files.*HTTP 403") as raised:
        ids()
    assert "hidden" not in str(raised.value)
    assert [request.authorization for request in hub.sent_to("cdn")] == [None]


def test_a_token_that_the_server_repeats_stays_out_of_the_message(hub, ids, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.intercept = lambda request: refusal(400, message=f"Bad header {request.authorization}")
    with pytest.raises(duckdb.IOException, match="HTTP 400") as raised:
        ids()
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize(
    ("options", "token", "message"),
    [
        (None, "", "private or does not exist.*HF_TOKEN"),
        (None, TOKEN, "was not found"),
        ({"private": True, "export": GROUPS}, "", "private or does not exist"),
        ({"private": True, "viewer_error": (501, "NotSupportedError")}, TOKEN, "private datasets only on paid plans"),
        ({"gated": True, "export": GROUPS}, "", "is gated. Accept its terms at http.*/datasets/o/d"),
        ({"gated": True, "export": GROUPS}, TOKEN_WITHOUT_ACCESS, "is gated, and the token from HF_TOKEN has no"),
        ({}, "", "not converted it to Parquet yet"),
        ({"viewer_error": (501, "DisabledViewerError")}, "", "no Parquet export.*DisabledViewerError"),
    ],
)
def test_each_refusal_has_its_own_message(hub, ids, monkeypatch, options, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    if options is not None:
        hub.add("o/d", {"train.csv": b"id\n1\n"}, **options)
    with pytest.raises(duckdb.Error, match=message):
        ids()


def test_gated_files_without_a_viewer(con, hub, ids):
    con.execute("RESET huggingface_viewer_endpoint")
    hub.add("o/d", {"train.parquet": shard(1)}, gated=True)
    with pytest.raises(duckdb.IOException, match="is gated"):
        ids()


def test_the_setting_outranks_the_environment(con, hub, ids, monkeypatch):
    hub.add("o/d", export=exported(shard(1)))
    monkeypatch.setenv("HF_ENDPOINT", hub.urls["cdn"])
    con.execute(f"SET huggingface_endpoint = '{hub.urls['hub']}/'")
    assert ids() == [1]


@pytest.mark.needs_extension
def test_access_settings_apply(con, hub, ids, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.add("o/d", export=exported(shard(1)))
    con.execute("LOAD httpfs")  # Until then, DuckDB takes an allowed URL for a local folder.
    con.execute(f"SET allowed_directories = ['hf://datasets/o/d/', '{hub.urls['viewer']}/']")
    con.execute("SET allow_persistent_secrets = false; SET enable_external_access = false")
    assert ids() == [1]
    assert {request.authorization for request in hub.requests} == {None}

    hub.forget_requests()
    with pytest.raises(duckdb.PermissionException):
        con.execute("FROM read_huggingface('o/other')")
    con.execute(f"SET huggingface_endpoint = '{hub.urls['cdn']}'")
    with pytest.raises(duckdb.PermissionException):
        ids()
    assert not hub.requests


def test_a_link_is_reused_until_it_expires(hub, ids):
    hub.add("o/d", export=GROUPS)

    def count_resolves():
        hub.forget_requests()
        assert ids("max_read_parallelism := 1") == list(range(20))
        return sum("/resolve/" in request.path for request in hub.requests)

    assert count_resolves() == 1
    hub.intercept = lambda request: (
        hub.links.clear() if request.origin == "cdn" and len(hub.sent_to("cdn")) == 5 else None
    )
    assert count_resolves() == 2


def test_a_rate_limit_is_waited_out(hub, ids):
    hub.add("o/d", export=exported(shard(1)))
    times = []

    def limit_once(request):
        if "/resolve/" in request.path:
            times.append(time.monotonic())
            return refusal(429, RateLimit='"resolvers";r=0;t=1') if len(times) == 1 else None

    hub.intercept = limit_once
    assert ids() == [1]
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("fault", [Reply(503), Reply(200, bytes(10**6), drop_after=0)], ids=["503", "lost"])
def test_retries_follow_the_settings(con, hub, ids, fault):
    hub.add("o/d", export=GROUPS)
    turns = itertools.cycle([fault, fault, None])
    hub.intercept = lambda request: next(turns) if request.origin == "cdn" else None
    assert ids("max_read_parallelism := 1") == list(range(20))

    con.execute("SET lance_conversion_storage_retry_max_times = 1")
    with pytest.raises(duckdb.IOException):
        ids()


def test_a_file_of_another_size_than_listed(hub, ids):
    hub.add("o/d", export=GROUPS)
    hub.intercept = lambda request: hub.links.update({key: value + b"more" for key, value in hub.links.items()})
    with pytest.raises(duckdb.IOException, match="bytes that the Hub lists"):
        ids()


@pytest.fixture
def stall(hub):
    """Make every download after the footer hang until the test ends. The event tells that one does."""
    hub.add("o/d", export=GROUPS)
    is_hanging, released = threading.Event(), threading.Event()

    def hang(request):
        if request.origin == "cdn" and len(hub.sent_to("cdn")) > 1:
            is_hanging.set()
            released.wait()

    hub.intercept = hang
    yield is_hanging
    released.set()


@pytest.mark.usefixtures("stall")
def test_a_stalled_download_times_out(con, ids):
    con.execute("SET lance_conversion_storage_io_timeout_ms = 500; SET lance_conversion_storage_retry_max_times = 0")
    with pytest.raises(duckdb.IOException, match="io_timeout_ms"):
        ids()


def test_a_stalled_download_can_be_cancelled(con, ids, stall):
    con.execute("SET lance_conversion_storage_io_timeout_ms = 3600000")
    threading.Thread(target=lambda: stall.wait() and con.interrupt(), daemon=True).start()
    with pytest.raises(duckdb.InterruptException):
        ids()
