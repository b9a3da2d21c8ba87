#include "store/remote/s3_signature.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "store/remote/crypto.hpp"

namespace lakeferry::store {
namespace {

// Hashing a data file costs more than encoding it, and TLS already protects it on the way.
constexpr size_t kLargestHashedBody = kMiB;

struct Target {
  std::string_view host;
  std::string_view path;
  std::string_view query;
};

Target SplitUrl(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  const size_t slash = url.find('/');
  const size_t mark = url.find('?');
  return {url.substr(0, slash), url.substr(slash, mark - slash),
          mark == std::string_view::npos ? "" : url.substr(mark + 1)};
}

}  // namespace

void SignS3Request(HttpRequest& request, const S3Credentials& credentials, std::string_view region, std::time_t now,
                   const SignatureDialect& dialect) {
  const std::string prefix(dialect.header_prefix);
  const Target target = SplitUrl(request.url);
  const std::string time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now));
  const std::string date = time.substr(0, time.find('T'));
  const std::string payload =
      request.body.size() <= kLargestHashedBody ? EncodeHex(Sha256(request.body)) : "UNSIGNED-PAYLOAD";
  request.headers["host"] = target.host;
  request.headers[prefix + "date"] = time;
  request.headers[prefix + "content-sha256"] = payload;
  if (!credentials.session_token.empty()) {
    request.headers[prefix + "security-token"] = credentials.session_token;
  }

  std::string names;
  std::string lines;
  for (const auto& [name, value] : request.headers) {
    if (name == "host" || name == "content-md5" || name == "content-type" || name.starts_with(prefix)) {
      names += (names.empty() ? "" : ";") + name;
      lines += fmt::format("{}:{}\n", name, fmt::join(Split(value, ' '), " "));
    }
  }
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, target.path, target.query, lines, names, payload);
  const std::string scope =
      fmt::format("{}/{}/{}/{}_request", date, region, dialect.service, LowerAscii(dialect.scheme));

  std::string key = std::string(dialect.scheme) + credentials.secret;
  for (const std::string_view step : Split(scope, '/')) {
    key = HmacSha256(key, step);
  }
  const std::string text =
      fmt::format("{}-HMAC-SHA256\n{}\n{}\n{}", dialect.scheme, time, scope, EncodeHex(Sha256(canonical)));
  request.headers["authorization"] =
      fmt::format("{}-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", dialect.scheme, credentials.key_id,
                  scope, names, EncodeHex(HmacSha256(key, text)));
}

}  // namespace lakeferry::store
