// A container of Azure Blob Storage. Accounts with a hierarchical namespace (abfss://) answer the same calls.
#pragma once

#include "store/remote/azure_tokens.hpp"
#include "store/remote/bucket.hpp"

namespace lakeferry::store {

// At most one of `key`, `shared_access_signature` and `token` is needed; a public container needs none.
struct AzureAccount {
  std::string name;
  std::string endpoint;  // The URL of the blob service.
  std::string key;       // Decoded.
  std::string shared_access_signature;
  AzureTokenSource token;
};

// `suffix` is such as "blob.core.windows.net" or "dfs.core.windows.net".
AzureAccount AzureAccountAt(const std::string& name, std::string_view suffix);

bool IsMicrosoftEndpoint(const std::string& url);

AzureAccount ParseAzureConnectionString(std::string_view text);

std::shared_ptr<Bucket> OpenAzureContainer(std::string url, AzureAccount account, std::string container,
                                           HttpClient client);

}  // namespace lakeferry::store
