#include "store/remote/s3_bucket.hpp"

#include <pugixml.hpp>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "store/remote/crypto.hpp"

namespace lakeferry::store {
namespace {

// A date that cannot be read counts as now, so that its object is never taken for old.
std::chrono::system_clock::time_point ParseIsoTime(const char* text) {
  std::tm time{};
  const bool is_valid =
      strptime(text, "%Y-%m-%dT%H:%M:%S", &time) != nullptr && time.tm_year >= 70 && time.tm_year < 300;
  return is_valid ? std::chrono::system_clock::from_time_t(timegm(&time)) : std::chrono::system_clock::now();
}

// We ask for names in URL encoding, since XML cannot hold every key. Not every server obliges.
std::string ListedName(pugi::xml_node listing, std::string name) {
  if (std::string_view(listing.child_value("EncodingType")) != "url") {
    return name;
  }
  std::ranges::replace(name, '+', ' ');
  return DecodeUrlComponent(name);
}

bool IsHostLabel(std::string_view text, std::string_view also = "") {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || also.find(letter) != std::string_view::npos;
  });
}

// An endpoint of AWS in which another region can take the place of the one it names.
struct AwsEndpoint {
  std::string service = "s3";
  std::string region;  // May be empty.
};

std::optional<AwsEndpoint> ParseAwsEndpoint(std::string_view endpoint) {
  constexpr std::string_view kDomain = ".amazonaws.com";
  if (endpoint.empty() || endpoint == "s3.amazonaws.com") {
    return AwsEndpoint();
  }
  if (endpoint.ends_with(kDomain)) {
    endpoint.remove_suffix(kDomain.size());
    const size_t dot = endpoint.rfind('.');
    if (const std::string_view service = endpoint.substr(0, dot);
        dot != std::string_view::npos && (service == "s3" || service == "s3.dualstack")) {
      return AwsEndpoint{std::string(service), std::string(endpoint.substr(dot + 1))};
    }
  }
  return std::nullopt;
}

std::string_view AwsDomain(std::string_view region) {
  return region.starts_with("cn-")     ? "amazonaws.com.cn"
         : region.starts_with("eusc-") ? "amazonaws.eu"
                                       : "amazonaws.com";
}

// A wildcard certificate does not cover a name with dots, and the oldest buckets may have capitals and underscores.
bool FitsAwsHostName(std::string_view bucket) {
  return IsHostLabel(bucket) && LowerAscii(bucket) == bucket;
}

bool IsGoogleEndpoint(std::string_view endpoint) {
  return endpoint.substr(0, endpoint.find_first_of(":/")).ends_with(".googleapis.com");
}

bool IsSignedWith(const HttpRequest& request, const S3Credentials& credentials) {
  return request.Header("authorization").find(fmt::format("={}/", credentials.key_id)) != std::string::npos &&
         request.Header("x-amz-security-token") == credentials.session_token;
}

class S3Bucket final : public Bucket {
 public:
  S3Bucket(std::string url, S3Options options, HttpClient client)
      : Bucket(std::move(url), std::move(client)),
        options_(std::move(options)),
        aws_(ParseAwsEndpoint(options_.endpoint)),
        region_(aws_ && !aws_->region.empty() ? aws_->region
                : options_.region.empty()     ? "us-east-1"
                                              : options_.region),
        credentials_(options_.credentials) {
    // Both may become part of a host name, and must not turn it into another host's.
    if (!IsHostLabel(options_.bucket, "._") || (aws_ && !IsHostLabel(region_))) {
      Fail(ErrorKind::kInvalidInput, "Cannot use '{}': the bucket's name or the secret's REGION is not valid",
           UrlForMessage(Locate("")));
    }
    if (options_.endpoint.find("://") != std::string::npos) {
      Fail(ErrorKind::kInvalidInput,
           "Cannot use '{}': write the secret's ENDPOINT as host:port, and choose http with USE_SSL false", Locate(""));
    }
  }

  ListPage List(const ListQuery& query) override {
    BucketCall call{.action = "list", .path = query.prefix, .is_for_bucket = true};
    call.query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", query.prefix}};
    if (query.depth == Depth::kChildren) {
      call.query["delimiter"] = "/";
    }
    if (!query.page.empty()) {
      call.query["continuation-token"] = query.page;
    }
    if (query.most_entries) {
      call.query["max-keys"] = std::to_string(*query.most_entries);
    }
    pugi::xml_document reply;
    SendForXml(call, "ListBucketResult", reply);
    return ReadListing(reply.document_element(), query.prefix);
  }

  std::string StartUpload(const std::string& path) override {
    pugi::xml_document reply;
    SendForXml({.action = "write", .path = path, .query = {{"uploads", ""}}, .http = {.method = "POST"}},
               "InitiateMultipartUploadResult", reply);
    return reply.document_element().child_value("UploadId");
  }

  std::string UploadPart(const std::string& path, const std::string& id, size_t part,
                         std::string_view content) override {
    return Send({.action = "write",
                 .path = path,
                 .query = {{"partNumber", std::to_string(part + 1)}, {"uploadId", id}},
                 .http = {.method = "PUT", .body = content, .timeout = HttpTimeout::kTransfer}})
        .Header("etag");
  }

  void CompleteUpload(const std::string& path, const std::string& id, const std::vector<std::string>& tags) override {
    pugi::xml_document document;
    pugi::xml_node parts = document.append_child("CompleteMultipartUpload");
    for (size_t index = 0; index < tags.size(); ++index) {
      pugi::xml_node part = parts.append_child("Part");
      part.append_child("PartNumber").text() = index + 1;
      part.append_child("ETag").text() = tags[index].c_str();
    }
    std::ostringstream body;
    document.save(body, "", pugi::format_raw);
    SendForXml({.action = "write",
                .path = path,
                .query = {{"uploadId", id}},
                .http = {.method = "POST", .headers = {{"content-type", "application/xml"}}, .body = body.view()}},
               "CompleteMultipartUploadResult", document);
  }

  void AbortUpload(const std::string& path, const std::string& id) override {
    SendRemoval(
        {.action = "abort the upload of", .path = path, .query = {{"uploadId", id}}, .http = {.method = "DELETE"}});
  }

  // For the whole bucket, because MinIO takes a prefix here for a complete key.
  std::vector<UnfinishedUpload> ListUploads() override {
    std::vector<UnfinishedUpload> uploads;
    BucketCall call{.action = "list the uploads of", .is_for_bucket = true, .query = {{"uploads", ""}}};
    for (UrlQuery asked; std::exchange(asked, call.query) != call.query;) {
      pugi::xml_document reply;
      SendForXml(call, "ListMultipartUploadsResult", reply);
      const pugi::xml_node listing = reply.document_element();
      for (const pugi::xml_node upload : listing.children("Upload")) {
        uploads.push_back(
            {upload.child_value("Key"), upload.child_value("UploadId"), ParseIsoTime(upload.child_value("Initiated"))});
      }
      if (listing.child("IsTruncated").text().as_bool()) {
        call.query["key-marker"] = listing.child_value("NextKeyMarker");
        call.query["upload-id-marker"] = listing.child_value("NextUploadIdMarker");
      }
    }
    return uploads;
  }

 private:
  ListPage ReadListing(pugi::xml_node listing, std::string_view prefix) const {
    ListPage page{.next = listing.child_value("NextContinuationToken")};
    if (page.next.empty() && listing.child("IsTruncated").text().as_bool()) {
      Fail(ErrorKind::kIo, "Cannot list '{}': the server sent only a part, and no way to the rest", Locate(prefix));
    }
    for (const pugi::xml_node object : listing.children("Contents")) {
      page.entries.push_back({ListedName(listing, object.child_value("Key")), object.child("Size").text().as_ullong(),
                              ParseIsoTime(object.child_value("LastModified"))});
    }
    for (const pugi::xml_node folder : listing.children("CommonPrefixes")) {
      page.entries.push_back({ListedName(listing, folder.child_value("Prefix"))});
    }
    return page;
  }

  std::string BucketUrl(std::string_view region) const {
    std::string endpoint = aws_ ? fmt::format("{}.{}.{}", aws_->service, region, AwsDomain(region)) : options_.endpoint;
    endpoint.erase(endpoint.find_last_not_of('/') + 1);
    const std::string_view scheme = options_.use_tls ? "https" : "http";
    if (options_.bucket_in_path || (aws_ && !FitsAwsHostName(options_.bucket))) {
      return fmt::format("{}://{}/{}/", scheme, endpoint, options_.bucket);
    }
    return fmt::format("{}://{}.{}/", scheme, options_.bucket, endpoint);
  }

  HttpRequest Sign(const BucketCall& call) override {
    std::unique_lock lock(mutex_);
    const std::string region = region_;
    const S3Credentials credentials = credentials_;
    lock.unlock();

    HttpRequest request = call.http;
    request.url = BucketUrl(region) + (call.is_for_bucket ? "" : EncodeUrlPath(call.path));
    if (!call.query.empty()) {
      request.url += '?' + EncodeUrlQuery(call.query);
    }
    request.headers.insert(options_.extra_headers.begin(), options_.extra_headers.end());
    const bool creates_object =
        (request.method == "PUT" || request.method == "POST") && !call.query.contains("uploadId");
    if (creates_object && !options_.kms_key_id.empty()) {
      request.headers["x-amz-server-side-encryption"] = "aws:kms";
      request.headers["x-amz-server-side-encryption-aws-kms-key-id"] = options_.kms_key_id;
    }
    if (wants_checksums_ && request.method == "PUT") {
      request.headers["content-md5"] = EncodeBase64(Md5(request.body));
    }
    // Google ignores If-None-Match on a put, and refuses its own condition beside any header of Amazon's.
    const bool speaks_google = IsGoogleEndpoint(options_.endpoint) && request.headers.erase("if-none-match") > 0;
    if (speaks_google) {
      std::erase_if(request.headers, [](const auto& header) { return header.first.starts_with("x-amz-"); });
      request.headers["x-goog-if-generation-match"] = "0";
    }
    if (!credentials.key_id.empty()) {
      SignS3Request(request, credentials, region, std::time(nullptr), speaks_google ? kGoogleDialect : kAwsDialect);
    }
    return request;
  }

  bool Adapt(const HttpRequest& sent, const HttpResponse& response, std::string_view code) override {
    // A bucket with Object Lock takes no put without a checksum, which would slow down all others.
    if (sent.method == "PUT" && (code == "InvalidRequest" || code == "MissingContentMD5")) {
      wants_checksums_ = true;
      return !sent.headers.contains("content-md5");
    }
    const std::scoped_lock lock(mutex_);
    return FollowRegion(sent, response) || RenewCredentials(sent, response);
  }

  // Another thread may have made the change, so both of these say whether `sent` is out of date.
  bool FollowRegion(const HttpRequest& sent, const HttpResponse& response) {
    std::string region = response.Header("x-amz-bucket-region");
    if (region.empty()) {
      region = ErrorDetail(response, "Region");
    }
    if ((response.status == 400 || response.status / 100 == 3) && IsHostLabel(region)) {
      region_ = region;
    }
    return !sent.url.starts_with(BucketUrl(region_)) ||
           (!credentials_.key_id.empty() &&
            sent.Header("authorization").find(fmt::format("/{}/", region_)) == std::string::npos);
  }

  bool RenewCredentials(const HttpRequest& sent, const HttpResponse& response) {
    if ((response.status != 400 && response.status != 403) || !options_.renew_credentials) {
      return false;
    }
    if (credentials_.key_id.empty() || IsSignedWith(sent, credentials_)) {
      credentials_ = options_.renew_credentials();
    }
    return !credentials_.key_id.empty() && !IsSignedWith(sent, credentials_);
  }

  std::optional<Verdict> Judge(std::string_view code) const override {
    static const std::map<std::string_view, Verdict> kVerdicts = {
        {"AuthorizationHeaderMalformed", {ErrorKind::kPermission, "Check the secret's REGION and KEY_ID"}},
        {"BadDigest", {ErrorKind::kTransient, "The upload was damaged on its way"}},
        {"ConditionalRequestConflict", {ErrorKind::kTransient, "Another writer was creating the same object"}},
        {"ExpiredToken", {ErrorKind::kPermission, "The secret's SESSION_TOKEN has expired"}},
        {"IllegalLocationConstraintException", {ErrorKind::kIo, "The bucket is elsewhere; check the secret's REGION"}},
        {"IncompleteBody", {ErrorKind::kTransient, "The connection broke during the upload"}},
        {"InvalidAccessKeyId", {ErrorKind::kPermission, "The server does not know the secret's KEY_ID"}},
        {"InvalidToken", {ErrorKind::kPermission, "The secret's SESSION_TOKEN is wrong"}},
        {"NoSuchBucket", {ErrorKind::kIo, "The bucket does not exist; create it, or check the secret's ENDPOINT"}},
        {"NoSuchUpload", {ErrorKind::kNotFound, "Someone else has aborted the upload"}},
        {"OperationAborted", {ErrorKind::kTransient, "Another writer was changing the same object"}},
        {"PermanentRedirect", {ErrorKind::kIo, "The bucket is elsewhere; check the secret's REGION and ENDPOINT"}},
        {"RequestTimeTooSkewed", {ErrorKind::kPermission, "This machine's clock is wrong"}},
        {"RequestTimeout", {ErrorKind::kTransient, "The connection stalled during the upload"}},
        {"SignatureDoesNotMatch", {ErrorKind::kPermission, "The secret's SECRET does not fit its KEY_ID"}},
    };
    const auto found = kVerdicts.find(code);
    return found == kVerdicts.end() ? std::nullopt : std::optional(found->second);
  }

  const S3Options options_;
  const std::optional<AwsEndpoint> aws_;
  std::atomic<bool> wants_checksums_ = false;
  std::mutex mutex_;
  std::string region_;
  S3Credentials credentials_;
};

}  // namespace

std::shared_ptr<Bucket> OpenS3Bucket(std::string url, S3Options options, HttpClient client) {
  return std::make_shared<S3Bucket>(std::move(url), std::move(options), std::move(client));
}

}  // namespace lakeferry::store
