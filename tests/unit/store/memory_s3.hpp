// S3 in memory, behind the HTTP seam, so that the remote store runs under sanitizers and meets faults at exact points.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "store/http.hpp"
#include "store/remote/remote_store.hpp"
#include "store/remote/s3_bucket.hpp"

namespace lakeferry::store {

class MemoryS3 final : public HttpTransport, public std::enable_shared_from_this<MemoryS3> {
 public:
  using Interceptor = std::function<HttpResponse(const HttpRequest&)>;

  // Retries wait for a millisecond.
  std::shared_ptr<Store> Open(const std::string& folder, std::shared_ptr<Runtime> runtime = std::make_shared<Runtime>(),
                              S3Options options = {.credentials = {"id", "secret"}});

  HttpResponse Send(const HttpRequest& request, const Runtime& runtime) override;

  // What a faultless server does. It lists two entries a page unless asked for more, and sends two bytes as the start
  // of an object.
  HttpResponse Serve(const HttpRequest& request);

  static HttpResponse Refuse(int status, std::string_view code);

  // Takes the place of Serve.
  Interceptor interceptor;
  std::map<std::string, std::string> objects;
  std::map<std::string, std::map<int, std::string>> uploads;  // By key, which is also the upload's ID.
  std::atomic<size_t> request_count = 0;

 private:
  HttpResponse ServeObject(const HttpRequest& request, const std::string& key);
  HttpResponse ServeUpload(const HttpRequest& request, const std::string& key, UrlQuery& query);
  HttpResponse ListObjects(UrlQuery& query) const;
  HttpResponse ListUploads() const;

  std::mutex mutex_;
};

}  // namespace lakeferry::store
