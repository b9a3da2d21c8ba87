#include "store/remote/azure_bucket.hpp"

#include <fmt/chrono.h>
#include <pugixml.hpp>

#include <array>

#include "base/text.hpp"
#include "store/remote/crypto.hpp"

namespace lakeferry::store {
namespace {

constexpr char kServiceVersion[] = "2021-08-06";

std::string WithBlobHost(std::string url) {
  if (const size_t service = url.find(".dfs."); service != std::string::npos) {
    url.replace(service, 5, ".blob.");
  }
  url.erase(url.find_last_not_of('/') + 1);
  return url;
}

// The Shared Key scheme signs the method, eleven standard headers, Azure's own headers, the path and the query.
std::string SharedKeyText(const HttpRequest& request, std::string_view account, const UrlQuery& query) {
  std::string text =
      fmt::format("{}\n\n\n{}\n\n\n\n\n\n{}\n\n{}\n", request.method,
                  request.body.empty() ? "" : std::to_string(request.body.size()), request.Header("if-none-match"),
                  request.range ? request.range->Header() : request.Header("range"));
  for (const auto& [name, value] : request.headers) {
    if (name.starts_with("x-ms-")) {
      text += fmt::format("{}:{}\n", name, value);
    }
  }
  text += fmt::format("/{}{}", account, request.url.substr(request.url.find('/', request.url.find("://") + 3)));
  for (const auto& [name, value] : query) {
    text += fmt::format("\n{}:{}", name, value);
  }
  return text;
}

Entry ReadBlobEntry(pugi::xml_node blob) {
  const pugi::xml_node name = blob.child("Name");
  const pugi::xml_node properties = blob.child("Properties");
  Entry entry{name.attribute("Encoded").as_bool() ? DecodeUrlComponent(name.child_value()) : name.child_value(),
              properties.child("Content-Length").text().as_ullong(),
              ParseHttpDate(properties.child_value("Last-Modified")).value_or(std::chrono::system_clock::now())};
  // A hierarchical namespace lists its folders as empty blobs.
  if (blob.child("Metadata").child("hdi_isfolder").text().as_bool() && !entry.key.ends_with('/')) {
    entry.key += '/';
  }
  return entry;
}

class AzureContainer final : public Bucket {
 public:
  AzureContainer(std::string url, AzureAccount account, std::string container, HttpClient client)
      : Bucket(std::move(url), std::move(client)), account_(std::move(account)), container_(std::move(container)) {}

  ListPage List(const ListQuery& query) override {
    BucketCall call{.action = "list", .path = query.prefix, .is_for_bucket = true};
    call.query = {{"restype", "container"},
                  {"comp", "list"},
                  {"include", "metadata"},
                  {"prefix", query.prefix},
                  {"marker", query.page},
                  {"delimiter", query.depth == Depth::kChildren ? "/" : ""},
                  {"maxresults", query.most_entries ? std::to_string(*query.most_entries) : ""}};
    std::erase_if(call.query, [](const auto& parameter) { return parameter.second.empty(); });
    pugi::xml_document reply;
    SendForXml(call, "EnumerationResults", reply);
    ListPage page{.next = reply.document_element().child_value("NextMarker")};
    for (const pugi::xml_node blob : reply.document_element().child("Blobs")) {
      if (blob.type() == pugi::node_element) {
        page.entries.push_back(ReadBlobEntry(blob));
      }
    }
    return page;
  }

  // Blocks belong to their blob, so there is nothing to start.
  std::string StartUpload(const std::string& /*path*/) override { return {}; }

  std::string UploadPart(const std::string& path, const std::string& /*id*/, size_t part,
                         std::string_view content) override {
    std::string block = EncodeBase64(fmt::format("{:06}", part));
    Send({.action = "write",
          .path = path,
          .query = {{"comp", "block"}, {"blockid", block}},
          .http = {.method = "PUT", .body = content, .timeout = HttpTimeout::kTransfer}});
    return block;
  }

  void CompleteUpload(const std::string& path, const std::string& /*id*/,
                      const std::vector<std::string>& tags) override {
    std::string body = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
    for (const std::string& block : tags) {
      body += fmt::format("<Latest>{}</Latest>", block);
    }
    body += "</BlockList>";
    Send({.action = "write", .path = path, .query = {{"comp", "blocklist"}}, .http = {.method = "PUT", .body = body}});
  }

  void AbortUpload(const std::string& path, const std::string& /*id*/) override { Delete(path); }

 private:
  HttpRequest Sign(const BucketCall& call) override {
    HttpRequest request = call.http;
    request.url = fmt::format("{}/{}", account_.endpoint,
                              EncodeUrlPath(JoinKeys(container_, call.is_for_bucket ? "" : call.path)));
    request.headers["x-ms-date"] = fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(std::time(nullptr)));
    request.headers["x-ms-version"] = kServiceVersion;
    if (request.method == "PUT" && call.query.empty()) {
      request.headers["x-ms-blob-type"] = "BlockBlob";
    }
    std::string query = EncodeUrlQuery(call.query);
    if (account_.token) {
      request.headers["authorization"] = "Bearer " + account_.token();
    } else if (!account_.key.empty()) {
      const std::string signature = HmacSha256(account_.key, SharedKeyText(request, account_.name, call.query));
      request.headers["authorization"] = fmt::format("SharedKey {}:{}", account_.name, EncodeBase64(signature));
    } else if (!account_.shared_access_signature.empty()) {
      query += (query.empty() ? "" : "&") + account_.shared_access_signature;
    }
    if (!query.empty()) {
      request.url += '?' + query;
    }
    return request;
  }

  std::optional<Verdict> Judge(std::string_view code) const override {
    static const std::map<std::string_view, Verdict> kVerdicts = {
        {"AuthenticationFailed", {ErrorKind::kPermission, "The secret's key, signature or token is wrong or expired"}},
        {"AuthorizationPermissionMismatch",
         {ErrorKind::kPermission, "The identity needs the role Storage Blob Data Contributor, or a wider signature"}},
        {"BlobAlreadyExists", {ErrorKind::kConflict, "Another writer has created the object"}},
        {"ContainerNotFound", {ErrorKind::kIo, "The container does not exist; create it, or check the account"}},
    };
    const auto found = kVerdicts.find(code);
    return found == kVerdicts.end() ? std::nullopt : std::optional(found->second);
  }

  const AzureAccount account_;
  const std::string container_;
};

}  // namespace

AzureAccount AzureAccountAt(const std::string& name, std::string_view suffix) {
  return {.name = name, .endpoint = WithBlobHost(fmt::format("https://{}.{}", name, suffix))};
}

bool IsMicrosoftEndpoint(const std::string& url) {
  const std::string origin = LowerAscii(UrlOrigin(url));
  return std::ranges::any_of(
      std::array{".core.windows.net:443", ".core.usgovcloudapi.net:443", ".core.chinacloudapi.cn:443",
                 ".storage.azure.net:443", ".fabric.microsoft.com:443"},
      [&](const char* domain) { return origin.ends_with(domain); });
}

AzureAccount ParseAzureConnectionString(std::string_view text) {
  std::map<std::string, std::string> fields = {{"DefaultEndpointsProtocol", "https"},
                                               {"EndpointSuffix", "core.windows.net"}};
  for (const std::string_view field : Split(text, ';')) {
    if (const size_t sign = field.find('='); sign != std::string_view::npos) {
      fields[std::string(field.substr(0, sign))] = field.substr(sign + 1);
    }
  }
  AzureAccount account{
      .name = fields["AccountName"],
      .endpoint = WithBlobHost(fields[fields.contains("BlobEndpoint") ? "BlobEndpoint" : "DfsEndpoint"]),
      .shared_access_signature = fields["SharedAccessSignature"]};
  if (account.shared_access_signature.starts_with('?')) {
    account.shared_access_signature.erase(0, 1);
  }
  const std::optional<std::string> key = DecodeBase64(fields["AccountKey"]);
  if (!key || (account.name.empty() && (account.endpoint.empty() || !key->empty()))) {
    Fail(ErrorKind::kInvalidInput, "The Azure connection string needs an AccountName, and its AccountKey in base64");
  }
  account.key = *key;
  if (account.endpoint.empty()) {
    account.endpoint =
        fmt::format("{}://{}.blob.{}", fields["DefaultEndpointsProtocol"], account.name, fields["EndpointSuffix"]);
  }
  if (!account.endpoint.starts_with("https://") && !account.endpoint.starts_with("http://")) {
    Fail(ErrorKind::kInvalidInput, "The endpoint in the Azure connection string must start with https:// or http://");
  }
  return account;
}

std::shared_ptr<Bucket> OpenAzureContainer(std::string url, AzureAccount account, std::string container,
                                           HttpClient client) {
  return std::make_shared<AzureContainer>(std::move(url), std::move(account), std::move(container), std::move(client));
}

}  // namespace lakeferry::store
