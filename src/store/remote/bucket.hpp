// One S3 bucket or Azure container. This class holds what the two share: objects, retries and messages. Its subclasses
// add signatures, listings and uploads in parts. A path is a key from the top of the bucket. Safe from any thread.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "store/http.hpp"
#include "store/remote/upload_pool.hpp"
#include "store/store.hpp"
#include "store/url.hpp"

namespace pugi {
class xml_document;  // NOLINT(readability-identifier-naming): not our name.
}

namespace lakeferry::store {

// A request that has no URL or signature yet.
struct BucketCall {
  std::string_view action;  // For messages: "Cannot <action> '<url>'".
  std::string path;
  bool is_for_bucket = false;  // Then `path` serves only for messages.
  UrlQuery query;
  HttpRequest http;
};

// A response that reports a failure. The kind is kConflict when a condition of the request did not hold.
class Refusal : public Error {
 public:
  Refusal(ErrorKind kind, const std::string& message, const HttpResponse& response)
      : Error(kind, message), status_(response.status), asked_wait_(response.AskedWait()) {}

  int Status() const { return status_; }
  Milliseconds AskedWait() const { return asked_wait_; }

 private:
  int status_;
  Milliseconds asked_wait_;
};

// One element of the XML that reports an error; empty if there is none.
std::string ErrorDetail(const HttpResponse& response, const char* name);

struct ObjectStart {
  std::string bytes;
  uint64_t object_size = 0;
  std::string version;
};

struct ListPage {
  std::vector<Entry> entries;  // Keys are paths; those of folders end in '/'.
  std::string next;            // Empty on the last page.
};

struct ListQuery {
  std::string prefix;
  Depth depth = Depth::kChildren;
  std::string page;
  std::optional<size_t> most_entries;
};

class Bucket {
 public:
  // `url` is the bucket as users write it, ending in '/'.
  Bucket(std::string url, HttpClient client) : url_(std::move(url)), client_(std::move(client)), pool_(Host()) {}
  virtual ~Bucket() = default;

  std::string Locate(std::string_view path) const { return url_ + std::string(path); }
  Runtime& Host() const { return client_.Host(); }
  UploadPool& Pool() { return pool_; }

  // The entry's key is the path.
  Entry Head(const std::string& path);
  std::string Get(const std::string& path);
  ObjectStart GetStart(const std::string& path, size_t most_bytes);
  // Fails if the object no longer has the entity tag `version`.
  void GetRange(const std::string& path, const std::string& version, HttpRange range);
  void Put(const std::string& path, std::string_view content);
  void Delete(const std::string& path);

  // As Store::PutIfAbsent, but with a race unless PutsAreConditional.
  PutOutcome PutIfAbsent(const std::string& path, std::string_view content, bool is_conditional);

  // Whether the server refuses to put `content` over an object of ours that has those very bytes.
  bool RefusesToOverwrite(const std::string& path, std::string_view content);

  // Runs `test` the first time, and remembers its answer.
  bool PutsAreConditional(const std::function<bool()>& test);

  virtual ListPage List(const ListQuery& query) = 0;

  // Parts count from 0. UploadPart returns the tag that CompleteUpload wants for the part.
  virtual std::string StartUpload(const std::string& path) = 0;
  virtual std::string UploadPart(const std::string& path, const std::string& id, size_t part,
                                 std::string_view content) = 0;
  virtual void CompleteUpload(const std::string& path, const std::string& id, const std::vector<std::string>& tags) = 0;
  virtual void AbortUpload(const std::string& path, const std::string& id) = 0;
  virtual std::vector<UnfinishedUpload> ListUploads() { return {}; }

 protected:
  struct Verdict {
    ErrorKind kind;
    std::string_view cause;  // May be empty.
  };

  // Adds the URL and the signature.
  virtual HttpRequest Sign(const BucketCall& call) = 0;

  // What the service's own name for an error means, where the status does not tell.
  virtual std::optional<Verdict> Judge(std::string_view code) const = 0;

  // True if a failure has taught us to sign differently, so that the call is worth repeating at once.
  virtual bool Adapt(const HttpRequest& /*sent*/, const HttpResponse& /*response*/, std::string_view /*code*/) {
    return false;
  }

  // With retries. Throws unless the response is a success.
  HttpResponse Send(const BucketCall& call);
  // The same for a call that removes something. It outlasts cancellation, and what is already gone is no error.
  void SendRemoval(const BucketCall& call);

  // Fails unless the response is XML with that root element, which a web page from a wrong endpoint is not.
  void SendForXml(const BucketCall& call, const char* root, pugi::xml_document& reply);

 private:
  HttpResponse Send(const BucketCall& call, const HttpClient& client, bool& may_have_acted);
  HttpResponse Attempt(const BucketCall& call, const HttpClient& client);
  HttpResponse Exchange(const BucketCall& call, const HttpClient& client);
  std::optional<PutOutcome> CompareStored(const std::string& path, std::string_view content, const HttpClient& client);

  const std::string url_;
  const HttpClient client_;
  UploadPool pool_;
  // Once one removal has failed, the rest must not keep a user who has cancelled waiting in turn.
  std::atomic<bool> removal_failed_ = false;
  std::mutex test_mutex_;
  std::optional<bool> puts_are_conditional_;
};

}  // namespace lakeferry::store
