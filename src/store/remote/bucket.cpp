#include "store/remote/bucket.hpp"

#include <pugixml.hpp>

#include <algorithm>

#include "store/unknown_outcome.hpp"

namespace lakeferry::store {
namespace {

constexpr Milliseconds kGrace{3000};
constexpr size_t kLargestUnannouncedBody = 128 * kKiB;

BucketCall GetCall(const std::string& path) {
  return {.action = "read", .path = path, .http = {.timeout = HttpTimeout::kTransfer}};
}

BucketCall PutCall(const std::string& path, std::string_view content, bool only_if_absent) {
  BucketCall call{
      .action = "write", .path = path, .http = {.method = "PUT", .body = content, .timeout = HttpTimeout::kTransfer}};
  if (only_if_absent) {
    call.http.headers["if-none-match"] = "*";
    // A server that refuses a long request hangs up in the middle of it, and its answer is lost. So ask first.
    if (content.size() > kLargestUnannouncedBody) {
      call.http.headers["expect"] = "100-continue";
    }
  }
  return call;
}

// The service's name for an error. The text beside it is never shown, since it may quote the request's credentials.
std::string ErrorCode(const HttpResponse& response) {
  constexpr size_t kLongestCode = 64;
  std::string code = ErrorDetail(response, "Code");
  if (code.empty()) {
    code = response.Header("x-ms-error-code");
  }
  const bool is_name = std::ranges::all_of(code, [](unsigned char letter) { return std::isalnum(letter) != 0; });
  return is_name && code.size() <= kLongestCode ? code : "";
}

std::string_view LikelyCause(const HttpResponse& response) {
  switch (response.FailureKind()) {
    case ErrorKind::kPermission:
      return "Check that a secret (CREATE SECRET) covers this URL and that its credentials allow this";
    case ErrorKind::kNotFound:
      return "There is no such object";
    case ErrorKind::kTransient:
      return "The service is busy or down; try later, or raise lance_conversion_storage_retry_max_times";
    default:
      return response.status == 412   ? "Another writer has created or changed the object"
             : response.status == 507 ? "The store is full"
                                      : "Check the secret's endpoint, region, URL style and use of TLS";
  }
}

ErrorKind KindOfStatus(const HttpResponse& response) {
  return response.status == 412   ? ErrorKind::kConflict
         : response.status == 501 ? ErrorKind::kNotSupported
                                  : response.FailureKind();
}

uint64_t ParseSize(std::string_view text, std::string_view url) {
  const auto size = LeadingNumber(text);
  if (!size) {
    Fail(ErrorKind::kIo, "Cannot read '{}': the server does not tell its size. Check the secret's endpoint", url);
  }
  return *size;
}

}  // namespace

std::string ErrorDetail(const HttpResponse& response, const char* name) {
  pugi::xml_document reply;
  reply.load_buffer(response.body.data(), response.body.size());
  return reply.child("Error").child_value(name);
}

Entry Bucket::Head(const std::string& path) {
  const HttpResponse head = Send({.action = "find", .path = path, .http = {.method = "HEAD"}});
  return {path, ParseSize(head.Header("content-length"), Locate(path)),
          ParseHttpDate(head.Header("last-modified")).value_or(std::chrono::system_clock::now()),
          head.Header("x-ms-meta-hdi_isfolder") == "true"};
}

std::string Bucket::Get(const std::string& path) {
  return Send(GetCall(path)).body;
}

ObjectStart Bucket::GetStart(const std::string& path, size_t most_bytes) {
  BucketCall call = GetCall(path);
  call.http.headers["range"] = fmt::format("bytes=0-{}", most_bytes - 1);
  try {
    HttpResponse response = Send(call);
    const std::string range = response.Header("content-range");
    const uint64_t size =
        response.status == 206 ? ParseSize(range.substr(range.find('/') + 1), Locate(path)) : response.body.size();
    return {std::move(response.body), size, response.Header("etag")};
  } catch (const Refusal& refusal) {
    // No range fits an empty object.
    if (refusal.Status() != 416) {
      throw;
    }
    return {};
  }
}

void Bucket::GetRange(const std::string& path, const std::string& version, HttpRange range) {
  BucketCall call = GetCall(path);
  call.http.range = range;
  if (Send(call).Header("etag") != version) {
    Fail(ErrorKind::kIo, "Cannot read '{}': it was replaced while being read", Locate(path));
  }
}

void Bucket::Put(const std::string& path, std::string_view content) {
  Send(PutCall(path, content, false));
}

void Bucket::Delete(const std::string& path) {
  SendRemoval({.action = "delete", .path = path, .http = {.method = "DELETE"}});
}

PutOutcome Bucket::PutIfAbsent(const std::string& path, std::string_view content, bool is_conditional) {
  if (const auto outcome = is_conditional ? std::nullopt : CompareStored(path, content, client_)) {
    return *outcome;
  }
  Host().CheckCancelled();
  bool may_have_acted = false;
  std::string cause;
  try {
    Send(PutCall(path, content, is_conditional), client_.WithGrace(kGrace), may_have_acted);
    return PutOutcome::kCreated;
  } catch (const Error& error) {
    // Even a first attempt can meet our own object, because libcurl and proxies repeat requests unseen.
    if (!may_have_acted && error.Kind() != ErrorKind::kConflict) {
      throw;
    }
    cause = error.what();
  } catch (const std::exception&) {
    cause = "The write was interrupted";
  }
  try {
    if (const auto outcome = CompareStored(path, content, client_.WithGrace(kGrace))) {
      return *outcome;
    }
  } catch (const std::exception&) {
    cause += ". Reading it back failed too";
  }
  // Absence proves nothing: the request may still be on its way.
  FailWithUnknownOutcome(Locate(path), cause);
}

std::optional<PutOutcome> Bucket::CompareStored(const std::string& path, std::string_view content,
                                                const HttpClient& client) {
  try {
    bool may_have_acted = false;
    return Send(GetCall(path), client, may_have_acted).body == content ? PutOutcome::kCreated
                                                                       : PutOutcome::kAlreadyExists;
  } catch (const Error& error) {
    if (error.Kind() != ErrorKind::kNotFound) {
      throw;
    }
    return std::nullopt;
  }
}

bool Bucket::RefusesToOverwrite(const std::string& path, std::string_view content) {
  try {
    Send(PutCall(path, content, true));
    return false;
  } catch (const Refusal& refusal) {
    if (refusal.Kind() != ErrorKind::kConflict && refusal.Kind() != ErrorKind::kNotSupported) {
      throw;
    }
    return refusal.Kind() == ErrorKind::kConflict;
  }
}

bool Bucket::PutsAreConditional(const std::function<bool()>& test) {
  const std::scoped_lock lock(test_mutex_);
  if (!puts_are_conditional_) {
    puts_are_conditional_ = test();
  }
  return *puts_are_conditional_;
}

HttpResponse Bucket::Send(const BucketCall& call) {
  bool may_have_acted = false;
  return Send(call, client_, may_have_acted);
}

void Bucket::SendRemoval(const BucketCall& call) {
  try {
    bool may_have_acted = false;
    Send(call, removal_failed_ ? client_ : client_.WithGrace(kGrace), may_have_acted);
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error == nullptr || error->Kind() != ErrorKind::kNotFound) {
      removal_failed_ = true;
      throw;
    }
  }
}

void Bucket::SendForXml(const BucketCall& call, const char* root, pugi::xml_document& reply) {
  const std::string body = Send(call).body;
  if (!reply.load_buffer(body.data(), body.size(), pugi::parse_default | pugi::parse_ws_pcdata_single) ||
      !reply.child(root)) {
    Fail(ErrorKind::kIo, "Cannot {} '{}': the reply is not an object store's. Check the secret's endpoint", call.action,
         Locate(call.path));
  }
}

HttpResponse Bucket::Send(const BucketCall& call, const HttpClient& client, bool& may_have_acted) {
  for (Backoff backoff = client.StartBackoff();;) {
    try {
      return Attempt(call, client);
    } catch (const Error& error) {
      if (error.Kind() != ErrorKind::kTransient) {
        throw;
      }
      may_have_acted = true;
      const auto* refusal = dynamic_cast<const Refusal*>(&error);
      if (!backoff.Wait(refusal != nullptr ? refusal->AskedWait() : Milliseconds())) {
        Fail(ErrorKind::kTransient, "{} (attempts: {})", error.what(), backoff.Attempts());
      }
    }
  }
}

HttpResponse Bucket::Attempt(const BucketCall& call, const HttpClient& client) {
  HttpResponse response = Exchange(call, client);
  if (response.Succeeded()) {
    return response;
  }
  const std::string code = ErrorCode(response);
  const Verdict verdict = Judge(code).value_or(Verdict{KindOfStatus(response)});
  throw Refusal(
      verdict.kind,
      fmt::format("Cannot {} '{}': HTTP {}{}{}. {}", call.action, Locate(call.path), response.status,
                  code.empty() ? "" : " ", code, verdict.cause.empty() ? LikelyCause(response) : verdict.cause),
      response);
}

HttpResponse Bucket::Exchange(const BucketCall& call, const HttpClient& client) {
  try {
    const HttpRequest request = Sign(call);
    HttpResponse response = client.SendOnce(request);
    if (!response.Succeeded() && Adapt(request, response, ErrorCode(response))) {
      response = client.SendOnce(Sign(call));
    }
    // S3 may start to answer with 200 before it knows the result. Only an object's own bytes are never such an error.
    const bool is_content = call.http.method == "GET" && !call.is_for_bucket;
    if (response.Succeeded() && !is_content && !ErrorDetail(response, "Code").empty()) {
      response.status = 500;
    }
    return response;
  } catch (const Error& error) {
    Fail(error.Kind(), "Cannot {} '{}': {}", call.action, Locate(call.path), error.what());
  }
}

}  // namespace lakeferry::store
