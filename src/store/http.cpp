#include "store/http.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>

namespace lakeferry::store {
namespace {

// The year 2200, which still fits a clock that counts nanoseconds.
constexpr uint64_t kMostSeconds = 7'258'118'400;

Milliseconds FromSeconds(uint64_t seconds) {
  return std::chrono::seconds(std::min(seconds, kMostSeconds));
}

class LenientRuntime final : public Runtime {
 public:
  LenientRuntime(std::shared_ptr<Runtime> host, Milliseconds grace)
      : host_(std::move(host)), until_(std::chrono::steady_clock::now() + grace) {}

  void CheckCancelled() const override {
    if (std::chrono::steady_clock::now() >= until_) {
      host_->CheckCancelled();
    }
  }

 private:
  std::shared_ptr<Runtime> host_;
  std::chrono::steady_clock::time_point until_;
};

}  // namespace

std::string FindHeader(const HttpHeaders& headers, std::string_view name) {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

ErrorKind HttpResponse::FailureKind() const {
  switch (status) {
    case 401:
    case 403:
      return ErrorKind::kPermission;
    case 404:
      return ErrorKind::kNotFound;
    case 408:
    case 429:
      return ErrorKind::kTransient;
    case 501:
    case 505:
    case 507:
      return ErrorKind::kIo;
    default:
      return status / 100 == 5 ? ErrorKind::kTransient : ErrorKind::kIo;
  }
}

Milliseconds HttpResponse::AskedWait() const {
  // RateLimit, as in `"api";r=0;t=55`, comes with other statuses too, where its window is no reason to wait.
  std::string limit = Header("ratelimit");
  std::erase(limit, ' ');
  if (const size_t window = limit.find(";t="); status == 429 && window != std::string::npos) {
    return FromSeconds(LeadingNumber(std::string_view(limit).substr(window + 3)).value_or(0));
  }
  const std::string after = Header("retry-after");
  if (const auto seconds = LeadingNumber(after)) {
    return FromSeconds(*seconds);
  }
  const auto now = std::chrono::system_clock::now();
  return std::chrono::ceil<Milliseconds>(std::max(ParseHttpDate(after).value_or(now), now) - now);
}

HttpResponse HttpClient::Send(const HttpRequest& request) const {
  for (Backoff backoff = StartBackoff();;) {
    try {
      HttpResponse response = SendOnce(request);
      if (response.FailureKind() != ErrorKind::kTransient || !backoff.Wait(response.AskedWait())) {
        return response;
      }
    } catch (const Error& error) {
      if (error.Kind() != ErrorKind::kTransient || !backoff.Wait()) {
        throw;
      }
    }
  }
}

HttpClient HttpClient::WithGrace(Milliseconds grace) const {
  return WithRuntime(std::make_shared<LenientRuntime>(runtime_, grace));
}

std::optional<uint64_t> LeadingNumber(std::string_view text) {
  uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
    return std::nullopt;
  }
  return number;
}

std::optional<std::chrono::system_clock::time_point> ParseHttpDate(const std::string& text) {
  const time_t seconds = curl_getdate(text.c_str(), nullptr);
  if (seconds < 0) {
    return std::nullopt;
  }
  return std::chrono::system_clock::time_point(FromSeconds(seconds));
}

}  // namespace lakeferry::store
