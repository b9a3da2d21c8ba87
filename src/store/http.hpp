// The HTTP seam: a transport makes one attempt, and a client retries it. Redirects are returned, never followed, so the
// caller decides which host sees its credentials. Every call is safe from any thread.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/runtime.hpp"
#include "store/retry.hpp"

namespace lakeferry::store {

// Names are lower case. A repeated response header is joined with ", ".
using HttpHeaders = std::map<std::string, std::string, std::less<>>;

enum class HttpTimeout {
  kControl,   // The whole attempt is limited.
  kTransfer,  // The time in which no byte moves is limited, so a large transfer on a slow link still ends.
};

struct HttpRange {
  uint64_t offset = 0;
  std::span<char> target;  // Not empty.

  std::string Header() const { return fmt::format("bytes={}-{}", offset, offset + target.size() - 1); }
};

// Empty if absent.
std::string FindHeader(const HttpHeaders& headers, std::string_view name);

struct HttpRequest {
  std::string Header(std::string_view name) const { return FindHeader(headers, name); }

  std::string method = "GET";
  std::string url;
  HttpHeaders headers;
  std::string_view body;
  // Asks for these bytes. A successful response has filled all of the target, even if the server ignores Range.
  std::optional<HttpRange> range;
  HttpTimeout timeout = HttpTimeout::kControl;
  size_t max_response_bytes = kGiB;
};

struct HttpResponse {
  int status = 0;
  HttpHeaders headers;
  std::string body;

  bool Succeeded() const { return status / 100 == 2; }
  bool IsRedirect() const { return status / 100 == 3 && headers.contains("location"); }

  std::string Header(std::string_view name) const { return FindHeader(headers, name); }

  // What an unsuccessful status means: kPermission, kNotFound, kTransient or kIo.
  ErrorKind FailureKind() const;

  // How long the RateLimit or Retry-After header asks us to wait; zero if neither does.
  Milliseconds AskedWait() const;
};

class HttpTransport {
 public:
  virtual ~HttpTransport() = default;

  // Any status is a response. Throws kTransient for a timeout or a lost connection, and kIo when repeating cannot help.
  virtual HttpResponse Send(const HttpRequest& request, const Runtime& runtime) = 0;
};

// Copies share the transport, and so its open connections.
class HttpClient {
 public:
  HttpClient(std::shared_ptr<HttpTransport> transport, std::shared_ptr<Runtime> runtime, RetryPolicy policy)
      : transport_(std::move(transport)), runtime_(std::move(runtime)), policy_(policy) {}

  // Retries transient errors and statuses. When the retries run out, throws the last error or returns the last status.
  HttpResponse Send(const HttpRequest& request) const;

  // For callers that judge for themselves what to repeat.
  HttpResponse SendOnce(const HttpRequest& request) const { return transport_->Send(request, *runtime_); }
  Backoff StartBackoff() const { return {policy_, *runtime_}; }

  // A client that takes no notice of cancellation for a while from now: commits and clean-up should run to their end.
  HttpClient WithGrace(Milliseconds grace) const;

  HttpClient WithRuntime(std::shared_ptr<Runtime> runtime) const { return {transport_, std::move(runtime), policy_}; }

  Runtime& Host() const { return *runtime_; }

 private:
  std::shared_ptr<HttpTransport> transport_;
  std::shared_ptr<Runtime> runtime_;
  RetryPolicy policy_;
};

// The number at the start of `text`, as in a header's value.
std::optional<uint64_t> LeadingNumber(std::string_view text);

// Reads a date such as "Sun, 06 Nov 1994 08:49:37 GMT".
std::optional<std::chrono::system_clock::time_point> ParseHttpDate(const std::string& text);

}  // namespace lakeferry::store
