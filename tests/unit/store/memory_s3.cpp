#include "store/memory_s3.hpp"

#include <set>

#include "base/text.hpp"

namespace lakeferry::store {
namespace {

HttpResponse Xml(std::string_view root, std::string_view content) {
  return {.status = 200, .body = fmt::format("<{0}>{1}</{0}>", root, content)};
}

}  // namespace

std::shared_ptr<Store> MemoryS3::Open(const std::string& folder, std::shared_ptr<Runtime> runtime, S3Options options) {
  options.bucket = options.bucket.empty() ? "bucket" : options.bucket;
  const HttpClient client(shared_from_this(), std::move(runtime), {3, Milliseconds(1), Milliseconds(1)});
  return std::make_shared<RemoteStore>(OpenS3Bucket("s3://bucket/", std::move(options), client), folder);
}

HttpResponse MemoryS3::Send(const HttpRequest& request, const Runtime& runtime) {
  runtime.CheckCancelled();
  ++request_count;
  return interceptor ? interceptor(request) : Serve(request);
}

HttpResponse MemoryS3::Refuse(int status, std::string_view code) {
  return {.status = status, .body = fmt::format("<Error><Code>{}</Code></Error>", code)};
}

HttpResponse MemoryS3::Serve(const HttpRequest& request) {
  const std::string target = request.url.substr(request.url.find(".com/") + 5) + '?';
  const std::string key = DecodeUrlComponent(target.substr(0, target.find('?')));
  UrlQuery query;
  for (const std::string_view pair : Split(std::string_view(target).substr(target.find('?') + 1), '&')) {
    const std::string_view value = pair.substr(pair.find('=') + 1);
    query[std::string(pair.substr(0, pair.find('=')))] = DecodeUrlComponent(value.substr(0, value.find('?')));
  }
  const std::scoped_lock lock(mutex_);
  if (key.empty()) {
    return query.contains("uploads") ? ListUploads() : ListObjects(query);
  }
  return query.empty() ? ServeObject(request, key) : ServeUpload(request, key, query);
}

HttpResponse MemoryS3::ServeObject(const HttpRequest& request, const std::string& key) {
  if (request.method == "PUT") {
    if (request.headers.contains("if-none-match") && objects.contains(key)) {
      return Refuse(412, "PreconditionFailed");
    }
    objects[key] = request.body;
    return {200};
  }
  if (request.method == "DELETE") {
    objects.erase(key);
    return {204};
  }
  if (!objects.contains(key)) {
    return Refuse(404, "NoSuchKey");
  }
  const std::string& content = objects[key];
  HttpResponse response{200, {{"content-length", std::to_string(content.size())}, {"etag", content.substr(0, 8)}}};
  if (request.range) {
    content.copy(request.range->target.data(), request.range->target.size(), request.range->offset);
  } else if (request.headers.contains("range") && content.size() > 1) {
    response.status = 206;
    response.headers["content-range"] = fmt::format("bytes 0-1/{}", content.size());
    response.body = content.substr(0, 2);
  } else if (request.method == "GET") {
    response.body = content;
  }
  return response;
}

HttpResponse MemoryS3::ServeUpload(const HttpRequest& request, const std::string& key, UrlQuery& query) {
  if (query.contains("uploads")) {
    uploads[key];
    return Xml("InitiateMultipartUploadResult", fmt::format("<UploadId>{}</UploadId>", key));
  }
  if (!uploads.contains(key)) {
    return Refuse(404, "NoSuchUpload");
  }
  if (request.method == "PUT") {
    uploads[key][std::stoi(query["partNumber"])] = request.body;
    return {200, {{"etag", query["partNumber"]}}};
  }
  const auto upload = uploads.extract(key);
  if (request.method == "POST") {
    for (const auto& [number, part] : upload.mapped()) {
      if (request.body.find(fmt::format("<PartNumber>{0}</PartNumber><ETag>{0}<", number)) != std::string::npos) {
        objects[key] += part;
      }
    }
  }
  return Xml("CompleteMultipartUploadResult", "");
}

HttpResponse MemoryS3::ListObjects(UrlQuery& query) const {
  std::set<std::string> names;
  for (const auto& [key, content] : objects) {
    const size_t slash = query.contains("delimiter") ? key.find('/', query["prefix"].size()) : std::string::npos;
    const std::string name = slash == std::string::npos ? key : key.substr(0, slash + 1);
    if (name.starts_with(query["prefix"]) && name > DecodeUrlComponent(query["continuation-token"])) {
      names.insert(name);
    }
  }
  std::string listing = "<EncodingType>url</EncodingType>";
  for (int count = 1; const std::string& name : names) {
    const std::string encoded = EncodeUrlPath(name);
    listing += objects.contains(name)
                   ? fmt::format("<Contents><Key>{}</Key><Size>{}</Size></Contents>", encoded, objects.at(name).size())
                   : fmt::format("<CommonPrefixes><Prefix>{}</Prefix></CommonPrefixes>", encoded);
    if (count++ == (query.contains("max-keys") ? std::stoi(query["max-keys"]) : 2)) {
      listing += fmt::format("<NextContinuationToken>{}</NextContinuationToken>", encoded);
      break;
    }
  }
  return Xml("ListBucketResult", listing);
}

HttpResponse MemoryS3::ListUploads() const {
  std::string listing;
  for (const auto& [key, parts] : uploads) {
    listing += fmt::format("<Upload><Key>{0}</Key><UploadId>{0}</UploadId></Upload>", key);
  }
  return Xml("ListMultipartUploadsResult", listing);
}

}  // namespace lakeferry::store
