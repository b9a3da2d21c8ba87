"""Every kind of DuckDB Azure secret, against Azurite with OAuth and an identity service on loopback."""

import base64
import datetime
import http.server
import json
import os
import threading
import time
import urllib.parse

import duckdb
import pytest
from azure.storage.blob import ContainerClient, generate_container_sas
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from support.native import run_contract
from support.object_stores import AzureContainer
from support.servers import AZURE_ACCOUNT, AZURE_KEY, run_azurite

COMMIT = "*PutIfAbsentNeverReplaces*"


def encode(part):
    return base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")


def decode(text):
    return base64.urlsafe_b64decode(text + "==")


def make_token():
    """Azurite checks a token's issuer, audience and times, but not its signature."""
    now = int(time.time())
    claims = {"aud": "https://storage.azure.com", "iss": "https://sts.windows.net/tenant/"}
    return f"{encode({'alg': 'RS256'})}.{encode(claims | {'iat': now - 60, 'nbf': now - 60, 'exp': now + 3600})}.c2ln"


@pytest.fixture(scope="module")
def oauth_container(tmp_path_factory, certificate):
    options = ["--oauth=basic", f"--cert={certificate}", f"--key={certificate}"]
    with run_azurite(tmp_path_factory.mktemp("azurite"), *options) as port:
        container = AzureContainer(port)
        text = container.connection_string.replace("http", "https")
        ContainerClient.from_connection_string(text, container.name, connection_verify=certificate).create_container()
        yield container


class IdentityService(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        form = self.rfile.read(int(self.headers["content-length"] or 0)).decode()
        self.server.calls.append({"path": path, "headers": self.headers, **dict(urllib.parse.parse_qsl(query or form))})
        reply = json.dumps({"access_token": make_token(), "expires_in": "3600", "echo": form}).encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def identity(monkeypatch, tmp_path):
    """Points every source of tokens at loopback, and puts an `az` that is not logged in first on the path."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), IdentityService) as server:
        server.calls, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", server.url)
        monkeypatch.setenv("AZURE_POD_IDENTITY_AUTHORITY_HOST", server.url)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        (tmp_path / "az").write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "az").chmod(0o755)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def commit_with(con, oauth_container, certificate, monkeypatch):
    monkeypatch.setenv("CURL_CA_INFO", str(certificate))
    con.load_extension("azure")

    def commit(options):
        # DuckDB joins the two with a dot, which gives the emulator's address.
        address = f"ACCOUNT_NAME '127', ENDPOINT '0.0.1:{oauth_container.port}/{AZURE_ACCOUNT}'"
        con.execute(f"CREATE OR REPLACE SECRET (TYPE azure, {options}, {address})")
        assert run_contract(con, oauth_container.url(), COMMIT)

    return commit


def test_shared_access_signature(con, azure):
    expiry = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=1)
    signature = generate_container_sas(AZURE_ACCOUNT, azure.name, AZURE_KEY, permission="racwdl", expiry=expiry)
    text = f"BlobEndpoint={azure.endpoint};SharedAccessSignature={signature}"
    con.execute(f"CREATE OR REPLACE SECRET azurite (TYPE azure, CONNECTION_STRING '{text}')")
    assert run_contract(con, azure.url(), f"{COMMIT}:*Lists*")


@pytest.mark.parametrize(
    "form",
    [
        "azure://{container}/",
        "abfss://{container}/",
        "az://{account}.blob.core.windows.net/{container}/",
        "abfss://{account}.dfs.core.windows.net/{container}/",
        "abfss://{container}@{account}.dfs.core.windows.net/",
    ],
)
def test_url_forms_reach_the_endpoint_of_the_connection_string(con, azure, form):
    assert run_contract(con, form.format(container=azure.name, account=AZURE_ACCOUNT) + "a@b.c/", COMMIT)
    assert [key.split("/")[0] for key in azure.list()] == ["a@b.c"]


def test_connection_string_for_another_account_is_not_used(con, azure):
    with pytest.raises(duckdb.InvalidInputException, match="another storage account"):
        run_contract(con, f"az://other.blob.core.windows.net/{azure.name}/")


def test_connection_string_in_a_setting(con, azure):
    con.execute(f"DROP SECRET azurite; SET azure_storage_connection_string = '{azure.connection_string}'")
    assert run_contract(con, azure.url(), COMMIT)


def test_wrong_key_is_named_but_not_shown(con, azure):
    wrong = base64.b64encode(b"a wrong key").decode()
    con.execute(azure.secret_sql.replace(AZURE_KEY, wrong))
    with pytest.raises(duckdb.IOException, match=f"az://{azure.name}/.*HTTP 403") as failure:
        run_contract(con, azure.url())
    assert wrong not in str(failure.value)


def test_access_token(commit_with):
    commit_with(f"PROVIDER access_token, ACCESS_TOKEN '{make_token()}'")
    with pytest.raises(duckdb.IOException, match="HTTP 403"):
        commit_with("PROVIDER access_token, ACCESS_TOKEN 'wrong'")


@pytest.mark.parametrize("rest", ["", "#.blob.core.windows.net"])
def test_a_host_named_by_a_url_gets_no_token(con, identity, rest):
    con.execute("LOAD azure; CREATE SECRET (TYPE azure, PROVIDER access_token, ACCESS_TOKEN 'hush', ACCOUNT_NAME 'a')")
    with pytest.raises(duckdb.InvalidInputException, match="gets no token"):
        run_contract(con, f"az://127.0.0.1:{identity.server_port}{rest}/container/")


def test_untrusted_certificate_is_refused(commit_with, monkeypatch):
    monkeypatch.delenv("CURL_CA_INFO")
    with pytest.raises(duckdb.IOException, match="certificate"):
        commit_with(f"PROVIDER access_token, ACCESS_TOKEN '{make_token()}'")


def test_service_principal_with_a_secret(commit_with, identity):
    options = "PROVIDER service_principal, TENANT_ID 'tenant', CLIENT_ID 'client', CLIENT_SECRET 'hush&=+'"
    commit_with(options)
    [call] = identity.calls
    assert (call["path"], call["client_id"], call["client_secret"]) == (
        "/tenant/oauth2/v2.0/token",
        "client",
        "hush&=+",
    )
    assert (call["grant_type"], call["scope"]) == ("client_credentials", "https://storage.azure.com/.default")

    identity.status = 401
    with pytest.raises(duckdb.IOException, match="gave no token: HTTP 401") as failure:
        commit_with(options)
    assert "hush" not in str(failure.value)


def test_service_principal_with_a_certificate(commit_with, identity, certificate):
    commit_with(f"PROVIDER service_principal, TENANT_ID 't', CLIENT_ID 'c', CLIENT_CERTIFICATE_PATH '{certificate}'")
    header, claims, signature = identity.calls[0]["client_assertion"].split(".")
    signer = x509.load_pem_x509_certificate(certificate.read_bytes())
    signer.public_key().verify(decode(signature), f"{header}.{claims}".encode(), padding.PKCS1v15(), hashes.SHA256())
    assert decode(json.loads(decode(header))["x5t"]) == signer.fingerprint(hashes.SHA1())
    assert json.loads(decode(claims))["aud"] == f"{identity.url}/t/oauth2/v2.0/token"


def test_managed_identity_on_a_virtual_machine(commit_with, identity):
    commit_with("PROVIDER managed_identity, OBJECT_ID 'object'")
    [call] = identity.calls
    assert (call["path"], call["object_id"]) == ("/metadata/identity/oauth2/token", "object")
    assert call["headers"]["metadata"] == "true"


def test_an_identity_service_that_is_being_updated_is_asked_again(con, commit_with, identity):
    con.execute("SET lance_conversion_storage_retry_min_delay_ms = 1")
    identity.status = 410
    with pytest.raises(duckdb.IOException, match=r"HTTP 410.*attempts: 4"):
        commit_with("PROVIDER managed_identity")


def test_managed_identity_in_an_app_service(commit_with, identity, monkeypatch):
    monkeypatch.setenv("IDENTITY_ENDPOINT", f"{identity.url}/msi")
    monkeypatch.setenv("IDENTITY_HEADER", "proof")
    commit_with("PROVIDER managed_identity, CLIENT_ID 'client'")
    [call] = identity.calls
    assert (call["path"], call["client_id"], call["headers"]["x-identity-header"]) == ("/msi", "client", "proof")


def test_default_chain_takes_the_first_link_that_works(commit_with, identity, monkeypatch, tmp_path):
    def tokens_asked_for():
        identity.calls.clear()
        commit_with("PROVIDER credential_chain")
        return identity.calls

    assert tokens_asked_for()[0]["path"] == "/metadata/identity/oauth2/token"

    (tmp_path / "az").write_text(f"#!/bin/sh\necho '{json.dumps({'accessToken': make_token()})}'\n")
    assert tokens_asked_for() == []

    (tmp_path / "federated").write_text("assertion")
    monkeypatch.setenv("AZURE_TENANT_ID", "tenant")
    monkeypatch.setenv("AZURE_CLIENT_ID", "client")
    monkeypatch.setenv("AZURE_FEDERATED_TOKEN_FILE", str(tmp_path / "federated"))
    assert tokens_asked_for()[0]["client_assertion"] == "assertion"

    monkeypatch.setenv("AZURE_CLIENT_SECRET", "hush")
    assert tokens_asked_for()[0]["client_secret"] == "hush"


def test_failed_chain_tells_what_each_link_lacks(commit_with):
    with pytest.raises(duckdb.IOException, match=r"env: no client secret.*cli: .*az login"):
        commit_with("PROVIDER credential_chain, CHAIN 'env;cli'")
