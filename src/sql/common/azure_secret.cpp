#include "sql/common/azure_secret.hpp"

#include "sql/common/http_client.hpp"

namespace lakeferry::sql {
namespace {

// A secret replaces all of the azure extension's settings, not only those that it names.
std::string AzureOption(const SecretReader& secret, const std::string& key, const std::string& setting) {
  return secret.Text(key, secret.Found() ? "" : setting);
}

store::AzureTokenSource ReadAzureTokenSource(const SecretReader& secret, const store::AzureTokenClients& clients) {
  const std::string provider = secret.Provider();
  if (provider == "access_token") {
    return [token = secret.Text("access_token")] { return token; };
  }
  if (provider == "service_principal") {
    return store::ServicePrincipalTokens({secret.Text("tenant_id"), secret.Text("client_id"),
                                          secret.Text("client_secret"), secret.Text("client_certificate_path")},
                                         clients.proxied);
  }
  if (provider == "managed_identity") {
    return store::ManagedIdentityTokens(
        {secret.Text("client_id"), secret.Text("object_id"), secret.Text("resource_id")}, clients.direct);
  }
  const std::string chain = AzureOption(secret, "chain", "azure_credential_chain");
  if (provider == "credential_chain" || !chain.empty()) {
    return store::CredentialChainTokens(chain.empty() ? "default" : chain, clients);
  }
  return nullptr;
}

bool MayShowToken(const std::string& endpoint, const std::string& name, const std::string& own_suffix) {
  const bool is_plain_name = store::EncodeUrlComponent(name) == name;
  return store::IsMicrosoftEndpoint(endpoint) ||
         (is_plain_name && !own_suffix.empty() && endpoint == store::AzureAccountAt(name, own_suffix).endpoint);
}

}  // namespace

store::AzureTokenClients OpenAzureClients(duckdb::ClientContext& context, const SecretReader& secret) {
  store::TransportOptions options = ReadTransportOptions(context, secret);
  if (const std::string proxy = AzureOption(secret, "http_proxy", "azure_http_proxy"); !proxy.empty()) {
    options.proxy = proxy;
    options.proxy_user = AzureOption(secret, "proxy_user_name", "azure_proxy_user_name");
    options.proxy_password = AzureOption(secret, "proxy_password", "azure_proxy_password");
  }
  if (const char* file = std::getenv("CURL_CA_INFO")) {
    options.ca_file = file;
  }
  store::HttpClient proxied = OpenHttpClient(context, options);
  options.proxy = "";
  return {std::move(proxied), OpenHttpClient(context, options)};
}

store::AzureAccount ReadAzureAccount(const SecretReader& secret, const std::string& url, const std::string& host,
                                     const store::AzureTokenClients& clients) {
  std::string name = host.substr(0, host.find('.'));
  if (const std::string text = AzureOption(secret, "connection_string", "azure_storage_connection_string");
      !text.empty()) {
    store::AzureAccount account = store::ParseAzureConnectionString(text);
    if (!name.empty() && name != account.name && account.endpoint.find("://" + name + '.') == std::string::npos) {
      Fail(ErrorKind::kInvalidInput, "Cannot use '{}': the connection string is for another storage account", url);
    }
    return account;
  }
  const std::string own_suffix = AzureOption(secret, "endpoint", "azure_endpoint");
  const std::string suffix = host.empty() ? own_suffix : host.substr(name.size() + 1);
  if (name.empty()) {
    name = AzureOption(secret, "account_name", "azure_account_name");
  }
  if (name.empty()) {
    Fail(ErrorKind::kInvalidInput, "Cannot tell the storage account of '{}': CREATE SECRET (TYPE azure, ...) for it",
         url);
  }
  store::AzureAccount account = store::AzureAccountAt(name, suffix.empty() ? "blob.core.windows.net" : suffix);
  account.token = ReadAzureTokenSource(secret, clients);
  // A URL may come from a column of the data, and a token opens every account of its identity.
  if (account.token && !host.empty() && !MayShowToken(account.endpoint, name, own_suffix)) {
    Fail(ErrorKind::kInvalidInput,
         "Cannot use '{}': its host is not Azure's, so it gets no token. If you trust it, give the secret the ENDPOINT "
         "'{}'",
         store::UrlForMessage(url), store::UrlForMessage(suffix));
  }
  return account;
}

}  // namespace lakeferry::sql
