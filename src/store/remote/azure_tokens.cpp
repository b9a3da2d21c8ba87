#include "store/remote/azure_tokens.hpp"

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <mutex>

#include "base/text.hpp"
#include "base/uuid.hpp"
#include "store/posix_file.hpp"
#include "store/remote/crypto.hpp"

namespace lakeferry::store {
namespace {

constexpr char kResource[] = "https://storage.azure.com";
constexpr std::time_t kRenewalMargin = 120;
constexpr std::time_t kAssumedLifetime = 300;
constexpr size_t kLargestReply = kMiB;

struct Token {
  std::string value;
  std::time_t expires = 0;
};

using Fetch = std::function<Token()>;

std::string Variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string ReadCredentialFile(const std::string& path) {
  try {
    const PosixFile file(path, O_RDONLY);
    std::string content(std::min<uint64_t>(file.Size(), kLargestReply), '\0');
    file.ReadAt(0, content);
    return content;
  } catch (const Error&) {
    // DuckDB treats the path as a secret. Nor may the error pass for a missing object's.
    Fail(ErrorKind::kPermission, "the certificate or federated token file cannot be read");
  }
}

// Sources differ in whether they write numbers as strings.
std::string Field(const nlohmann::json& reply, const char* name) {
  const auto field = reply.find(name);
  if (field == reply.end() || !field->is_primitive()) {
    return {};
  }
  return field->is_string() ? field->get<std::string>() : field->dump();
}

Token ParseToken(const std::string& text, const char* name) {
  const auto reply = nlohmann::json::parse(text, nullptr, false);
  Token token{Field(reply, name), std::time(nullptr) + kAssumedLifetime};
  if (token.value.empty()) {
    Fail(ErrorKind::kPermission, "the identity service sent no token");
  }
  if (const auto seconds = LeadingNumber(Field(reply, "expires_in"))) {
    token.expires = std::time(nullptr) + *seconds;
  } else if (const auto time = LeadingNumber(Field(reply, "expires_on"))) {
    token.expires = *time;
  }
  return token;
}

// One attempt: the storage call that needs the token retries the two together.
Token RequestToken(const HttpClient& client, HttpRequest request) {
  request.max_response_bytes = kLargestReply;
  const HttpResponse response = client.SendOnce(request);
  if (!response.Succeeded()) {
    // A virtual machine's identity service answers 410 while it is being updated.
    const bool may_pass = response.FailureKind() == ErrorKind::kTransient || response.status == 410;
    Fail(may_pass ? ErrorKind::kTransient : ErrorKind::kPermission,
         "'{}' gave no token: HTTP {}. Check the secret's identity and credentials", UrlForMessage(request.url),
         response.status);
  }
  return ParseToken(response.body, "access_token");
}

Token PostForm(const HttpClient& client, const std::string& url, const UrlQuery& form, HttpHeaders headers = {}) {
  const std::string body = EncodeUrlQuery(form);
  headers["content-type"] = "application/x-www-form-urlencoded";
  return RequestToken(client, {.method = "POST", .url = url, .headers = std::move(headers), .body = body});
}

std::string TokenUrl(const AzurePrincipal& principal) {
  if (principal.tenant_id.empty() || principal.client_id.empty()) {
    Fail(ErrorKind::kPermission, "no tenant and client ID are given");
  }
  std::string authority = Variable("AZURE_AUTHORITY_HOST", "https://login.microsoftonline.com");
  authority.erase(authority.find_last_not_of('/') + 1);
  return fmt::format("{}/{}/oauth2/v2.0/token", authority, EncodeUrlComponent(principal.tenant_id));
}

Token FetchAsClient(const HttpClient& client, const AzurePrincipal& principal, UrlQuery proof) {
  proof.insert({{"grant_type", "client_credentials"},
                {"client_id", principal.client_id},
                {"scope", fmt::format("{}/.default", kResource)}});
  return PostForm(client, TokenUrl(principal), proof);
}

UrlQuery AssertionProof(const std::string& assertion) {
  return {{"client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
          {"client_assertion", assertion}};
}

Token FetchAsPrincipal(const HttpClient& client, const AzurePrincipal& principal) {
  if (!principal.client_secret.empty()) {
    return FetchAsClient(client, principal, {{"client_secret", principal.client_secret}});
  }
  if (principal.certificate_path.empty()) {
    Fail(ErrorKind::kPermission, "no client secret or certificate is given");
  }
  const std::time_t now = std::time(nullptr);
  const nlohmann::json claims = {{"aud", TokenUrl(principal)},
                                 {"iss", principal.client_id},
                                 {"sub", principal.client_id},
                                 {"jti", Uuid::Random().ToString()},
                                 {"nbf", now},
                                 {"exp", now + kAssumedLifetime}};
  const auto assertion = SignWebToken(claims.dump(), ReadCredentialFile(principal.certificate_path));
  if (!assertion) {
    Fail(ErrorKind::kPermission, "the certificate file must be PEM, with the certificate and its unencrypted key");
  }
  return FetchAsClient(client, principal, AssertionProof(*assertion));
}

AzurePrincipal PrincipalFromEnvironment() {
  return {Variable("AZURE_TENANT_ID"), Variable("AZURE_CLIENT_ID"), Variable("AZURE_CLIENT_SECRET"),
          Variable("AZURE_CLIENT_CERTIFICATE_PATH")};
}

Token FetchAsWorkload(const HttpClient& client) {
  const std::string path = Variable("AZURE_FEDERATED_TOKEN_FILE");
  if (path.empty()) {
    Fail(ErrorKind::kPermission, "AZURE_FEDERATED_TOKEN_FILE is not set");
  }
  return FetchAsClient(client, PrincipalFromEnvironment(), AssertionProof(ReadCredentialFile(path)));
}

Token FetchAsManagedIdentity(const HttpClient& client, const AzureManagedIdentity& identity) {
  const std::string app_service = Variable("IDENTITY_HEADER").empty() ? "" : Variable("IDENTITY_ENDPOINT");
  const bool is_app = !app_service.empty();
  UrlQuery query = {{"resource", kResource},
                    {"client_id", identity.client_id},
                    {is_app ? "principal_id" : "object_id", identity.object_id},
                    {is_app ? "mi_res_id" : "msi_res_id", identity.resource_id}};
  std::erase_if(query, [](const auto& parameter) { return parameter.second.empty(); });
  if (const std::string cloud_shell = Variable("MSI_ENDPOINT"); !is_app && !cloud_shell.empty()) {
    return PostForm(client, cloud_shell, query, {{"metadata", "true"}});
  }
  query["api-version"] = is_app ? "2019-08-01" : "2018-02-01";
  if (is_app) {
    return RequestToken(client, {.url = app_service + '?' + EncodeUrlQuery(query),
                                 .headers = {{"x-identity-header", Variable("IDENTITY_HEADER")}}});
  }
  const std::string host = Variable("AZURE_POD_IDENTITY_AUTHORITY_HOST", "http://169.254.169.254");
  return RequestToken(client, {.url = fmt::format("{}/metadata/identity/oauth2/token?{}", host, EncodeUrlQuery(query)),
                               .headers = {{"metadata", "true"}}});
}

Token FetchFromCli() {
  const std::string command =
      fmt::format("timeout 60 az account get-access-token --output json --resource {} 2>/dev/null", kResource);
  std::string output(kLargestReply, '\0');
  // NOLINTNEXTLINE(bugprone-command-processor): the command holds no text of the user's.
  std::FILE* pipe = popen(command.c_str(), "re");
  output.resize(pipe == nullptr ? 0 : std::fread(output.data(), 1, output.size(), pipe));
  if (pipe == nullptr || pclose(pipe) != 0) {
    Fail(ErrorKind::kPermission, "`az account get-access-token` failed; run `az login`");
  }
  return ParseToken(output, "accessToken");
}

using Chain = std::vector<std::pair<std::string, Fetch>>;

void AddLink(Chain& chain, std::string_view name, const AzureTokenClients& clients) {
  if (name == "default") {
    for (const char* link : {"env", "workload_identity", "cli", "managed_identity"}) {
      AddLink(chain, link, clients);
    }
  } else if (name == "env") {
    chain.emplace_back(name, [clients] { return FetchAsPrincipal(clients.proxied, PrincipalFromEnvironment()); });
  } else if (name == "workload_identity") {
    chain.emplace_back(name, [clients] { return FetchAsWorkload(clients.proxied); });
  } else if (name == "cli") {
    chain.emplace_back(name, FetchFromCli);
  } else if (name == "managed_identity") {
    chain.emplace_back(name, [clients] { return FetchAsManagedIdentity(clients.direct, {}); });
  } else {
    Fail(ErrorKind::kInvalidInput,
         "The Azure secret's CHAIN names '{}'; use env, workload_identity, cli, managed_identity or default", name);
  }
}

Token FetchFromFirst(const Chain& chain) {
  std::string failures;
  ErrorKind kind = ErrorKind::kPermission;
  for (const auto& [name, fetch] : chain) {
    try {
      return fetch();
    } catch (const Error& error) {
      failures += fmt::format(" [{}: {}]", name, error.what());
      kind = error.Kind() == ErrorKind::kTransient ? error.Kind() : kind;
    }
  }
  Fail(kind, "no link of the Azure credential chain gave a token{}", failures);
}

AzureTokenSource Cached(Fetch fetch) {
  struct Cache {
    std::mutex mutex;
    Token token;
  };
  return [fetch = std::move(fetch), cache = std::make_shared<Cache>()] {
    const std::scoped_lock lock(cache->mutex);
    if (std::time(nullptr) + kRenewalMargin >= cache->token.expires) {
      cache->token = fetch();
    }
    return cache->token.value;
  };
}

}  // namespace

AzureTokenSource ServicePrincipalTokens(AzurePrincipal principal, HttpClient client) {
  return Cached(
      [principal = std::move(principal), client = std::move(client)] { return FetchAsPrincipal(client, principal); });
}

AzureTokenSource ManagedIdentityTokens(AzureManagedIdentity identity, HttpClient direct_client) {
  return Cached([identity = std::move(identity), client = std::move(direct_client)] {
    return FetchAsManagedIdentity(client, identity);
  });
}

AzureTokenSource CredentialChainTokens(std::string_view chain, const AzureTokenClients& clients) {
  Chain links;
  for (const std::string_view name : Split(chain, ';')) {
    AddLink(links, name, clients);
  }
  return Cached([links = std::move(links)] { return FetchFromFirst(links); });
}

}  // namespace lakeferry::store
