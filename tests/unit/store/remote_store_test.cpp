#include <thread>

#include "store/expectations.hpp"
#include "store/memory_s3.hpp"

namespace lakeferry::store {
namespace {

struct Cancelled : std::exception {};

// Has room for two parts in flight.
class WatchedRuntime final : public Runtime {
 public:
  void CheckCancelled() const override {
    if (cancelled) {
      throw Cancelled();
    }
  }
  size_t MemoryLimit() const override { return 16 * kPartBytes; }

  std::atomic<bool> cancelled = false;
  std::atomic<size_t> reserved = 0;
  std::atomic<size_t> peak = 0;

 private:
  void ReserveMemory(size_t bytes) override { peak = std::max<size_t>(peak, reserved += bytes); }
  void ReleaseMemory(size_t bytes) override { reserved -= bytes; }
};

[[noreturn]] void LoseConnection() {
  Fail(ErrorKind::kTransient, "connection reset");
}

class RemoteStoreTest : public testing::Test {
 protected:
  // Hands the first `times` requests with that method and that text in their URL to `fault`.
  void Intercept(const std::string& method, const std::string& text, int times, const MemoryS3::Interceptor& fault) {
    left_ = times;
    server_->interceptor = [=, this](const HttpRequest& request) {
      const bool matches = request.method == method && request.url.find(text) != std::string::npos;
      return matches && left_-- > 0 ? fault(request) : server_->Serve(request);
    };
  }

  MemoryS3::Interceptor LoseReply() {
    return [this](const HttpRequest& request) -> HttpResponse {
      server_->Serve(request);
      LoseConnection();
    };
  }

  static MemoryS3::Interceptor Answer(int status, const std::string& code) {
    return [=](const HttpRequest&) { return MemoryS3::Refuse(status, code); };
  }

  std::atomic<int> left_ = 0;
  const std::string large_ = std::string(2 * kPartBytes + 1, 'x');
  const std::shared_ptr<MemoryS3> server_ = std::make_shared<MemoryS3>();
  const std::shared_ptr<WatchedRuntime> runtime_ = std::make_shared<WatchedRuntime>();
  std::shared_ptr<Store> store_ = server_->Open("t", runtime_);
};

TEST_F(RemoteStoreTest, ACommitWhoseRepliesAreLostIsOurs) {
  for (const int times : {1, 100}) {
    Intercept("PUT", "commit", times, LoseReply());
    EXPECT_EQ(store_->PutIfAbsent(fmt::format("commit{}", times), "ours"), PutOutcome::kCreated);
  }
}

TEST_F(RemoteStoreTest, ARivalThatCommitsBetweenOurAttemptsWins) {
  Intercept("PUT", "commit", 1, [&](const HttpRequest&) -> HttpResponse {
    server_->objects["t/commit"] = "theirs";
    LoseConnection();
  });
  EXPECT_EQ(store_->PutIfAbsent("commit", "ours"), PutOutcome::kAlreadyExists);
  EXPECT_EQ(store_->Read("commit"), "theirs");
}

TEST_F(RemoteStoreTest, ACommitThatMayStillArriveIsUnknown) {
  Intercept("PUT", "commit", 100, Answer(504, ""));
  EXPECT_EQ(ErrorOf([&] { store_->PutIfAbsent("commit", "ours"); }).Kind(), ErrorKind::kOutcomeUnknown);
}

TEST_F(RemoteStoreTest, ATakenNameThatCannotBeReadIsUnknown) {
  server_->objects["t/commit"] = "ours";
  Intercept("GET", "commit", 100, Answer(403, "AccessDenied"));
  EXPECT_EQ(ErrorOf([&] { store_->PutIfAbsent("commit", "ours"); }).Kind(), ErrorKind::kOutcomeUnknown);
}

TEST_F(RemoteStoreTest, ARefusedCommitIsCertainAndNotRepeated) {
  Intercept("PUT", "commit", 1, Answer(403, "AccessDenied"));
  EXPECT_EQ(ErrorOf([&] { store_->PutIfAbsent("commit", "ours"); }).Kind(), ErrorKind::kPermission);
  EXPECT_TRUE(server_->objects.empty());
}

TEST_F(RemoteStoreTest, CancellingDuringACommitDoesNotHideIt) {
  Intercept("PUT", "commit", 1, [&](const HttpRequest& request) -> HttpResponse {
    server_->Serve(request);
    runtime_->cancelled = true;
    throw Cancelled();
  });
  EXPECT_EQ(store_->PutIfAbsent("commit", "ours"), PutOutcome::kCreated);
  EXPECT_THROW(store_->PutIfAbsent("next", "ours"), Cancelled);
  EXPECT_FALSE(server_->objects.contains("t/next"));
}

TEST_F(RemoteStoreTest, SimultaneousConditionalPutsAreRepeated) {
  Intercept("PUT", "commit", 2, Answer(409, "ConditionalRequestConflict"));
  EXPECT_EQ(store_->PutIfAbsent("commit", "ours"), PutOutcome::kCreated);
}

TEST_F(RemoteStoreTest, AnObjectOfOursTestsConditionsInOneRequest) {
  store_->Write("small", "bytes");
  EXPECT_TRUE(store_->PutsAreConditional());
  EXPECT_TRUE(store_->PutsAreConditional());
  EXPECT_EQ(server_->request_count, 2);
}

TEST_F(RemoteStoreTest, AServerThatRejectsConditionsStillTakesCommits) {
  server_->interceptor = [&](const HttpRequest& request) {
    return request.headers.contains("if-none-match") ? MemoryS3::Refuse(501, "NotImplemented")
                                                     : server_->Serve(request);
  };
  EXPECT_FALSE(store_->PutsAreConditional());
  EXPECT_EQ(store_->PutIfAbsent("commit", "ours"), PutOutcome::kCreated);
  EXPECT_EQ(server_->objects.size(), 1);
}

TEST_F(RemoteStoreTest, EveryStepOfAnUploadSurvivesALostReply) {
  for (const auto& [method, step] : {std::pair{"POST", "?uploads"}, {"PUT", "partNumber=2"}, {"POST", "?uploadId"}}) {
    server_->objects.clear();
    Intercept(method, step, 1, LoseReply());
    store_->Write("large", large_);
    EXPECT_LE(left_, 0);
    EXPECT_TRUE(server_->objects["t/large"] == large_) << step;
  }
}

TEST_F(RemoteStoreTest, AnErrorInsideA200IsAnError) {
  for (const auto& [method, step] : {std::pair{"PUT", "partNumber=2"}, {"POST", "?uploadId"}}) {
    server_->objects.clear();
    Intercept(method, step, 1, Answer(200, "ServiceUnavailable"));
    store_->Write("large", large_);
    EXPECT_TRUE(server_->objects["t/large"] == large_) << step;
  }
  Intercept("PUT", "commit", 1, Answer(200, "InternalError"));
  EXPECT_EQ(store_->PutIfAbsent("commit", "ours"), PutOutcome::kCreated);
  EXPECT_EQ(server_->objects["t/commit"], "ours");
  Intercept("GET", "list-type", 1, Answer(200, "InternalError"));
  EXPECT_EQ(store_->ListNames("").size(), 2);
}

TEST_F(RemoteStoreTest, AnObjectMayLookLikeAnError) {
  const std::string content = MemoryS3::Refuse(500, "InternalError").body;
  store_->Write("a", content);
  EXPECT_EQ(store_->Read("a"), content);
}

TEST_F(RemoteStoreTest, TheFirstNamesTakeOneRequestUnlessTheServerKeepsNoOrder) {
  server_->objects = {{"t/", ""}, {"t/a", ""}, {"t/b", ""}, {"t/c", ""}, {"t/d", ""}, {"t/e", ""}};
  EXPECT_EQ(store_->ListFirstNames("", 3), (std::vector<std::string>{"a", "b", "c"}));
  EXPECT_EQ(server_->request_count, 1);
  for (const char* keys : {"dbec", "b"}) {
    Intercept("GET", "max-keys", 1, [keys](const HttpRequest&) {
      std::string body = "<ListBucketResult><NextContinuationToken>more</NextContinuationToken>";
      for (const char key : std::string_view(keys)) {
        body += fmt::format("<Contents><Key>t/{}</Key></Contents>", key);
      }
      return HttpResponse{.status = 200, .body = body + "</ListBucketResult>"};
    });
    EXPECT_EQ(store_->ListFirstNames("", 3).size(), 5) << keys;
  }
}

TEST_F(RemoteStoreTest, AFailedUploadIsAborted) {
  for (const auto& [method, step] : {std::pair{"POST", "?uploads"}, {"PUT", "partNumber=1"}, {"POST", "?uploadId"}}) {
    Intercept(method, step, 100, Answer(507, "XMinioStorageFull"));
    EXPECT_EQ(ErrorOf([&] { store_->Write("large", large_); }).Kind(), ErrorKind::kIo);
    EXPECT_TRUE(server_->objects.empty() && server_->uploads.empty()) << step;
  }
}

TEST_F(RemoteStoreTest, ACancelledUploadIsAborted) {
  Intercept("PUT", "partNumber=1", 1, [&](const HttpRequest&) -> HttpResponse {
    runtime_->cancelled = true;
    throw Cancelled();
  });
  EXPECT_THROW(store_->Write("large", large_), Cancelled);
  EXPECT_TRUE(server_->objects.empty() && server_->uploads.empty());
}

TEST_F(RemoteStoreTest, PartsGoUpTogetherInBoundedMemory) {
  std::atomic<int> started = 0;
  Intercept("PUT", "partNumber", 100, [&](const HttpRequest& request) {
    // The first part is held until the second starts, which a serial writer would never allow.
    for (++started; started < 2;) {
      std::this_thread::yield();
    }
    return server_->Serve(request);
  });
  store_->Write("large", std::string(6 * kPartBytes, 'x'));
  EXPECT_EQ(started, 6);
  EXPECT_LE(runtime_->peak, 3 * kPartBytes);
  EXPECT_EQ(runtime_->reserved, 0);
}

TEST_F(RemoteStoreTest, ErrorsNameTheObjectAndStatusButQuoteNothing) {
  server_->interceptor = [](const HttpRequest& request) {
    return HttpResponse{.status = 403,
                        .body = fmt::format("<Error><Code>SignatureDoesNotMatch</Code><Message>{}</Message></Error>",
                                            request.headers.at("authorization"))};
  };
  EXPECT_STREQ(
      ErrorOf([&] { store_->Read("a"); }).what(),
      "Cannot read 's3://bucket/t/a': HTTP 403 SignatureDoesNotMatch. The secret's SECRET does not fit its KEY_ID");
  EXPECT_EQ(server_->request_count, 1);
}

TEST_F(RemoteStoreTest, FollowsTheBucketToItsRegion) {
  for (const HttpResponse& redirect : {HttpResponse{301, {{"x-amz-bucket-region", "eu-west-1"}}},
                                       HttpResponse{400, {}, "<Error><Region>eu-west-1</Region></Error>"}}) {
    Intercept("PUT", "https://bucket.s3.us-east-1.amazonaws.com/", 100, [&](const HttpRequest&) { return redirect; });
    store_ = server_->Open("t");
    server_->request_count = 0;
    store_->Write("a", "");
    store_->Write("b", "");
    EXPECT_EQ(server_->request_count, 3);
  }
}

TEST_F(RemoteStoreTest, TheRegionAndTheBucketsNameDecideTheHost) {
  for (const auto& [bucket, region, url] :
       {std::array{"bucket", "cn-north-1", "https://bucket.s3.cn-north-1.amazonaws.com.cn/t/a"},
        std::array{"bucket", "eusc-de-east-1", "https://bucket.s3.eusc-de-east-1.amazonaws.eu/t/a"},
        std::array{"a.b", "us-east-1", "https://s3.us-east-1.amazonaws.com/a.b/t/a"},
        std::array{"Old", "us-east-1", "https://s3.us-east-1.amazonaws.com/Old/t/a"}}) {
    std::string asked;
    server_->interceptor = [&](const HttpRequest& request) {
      asked = request.url;
      return HttpResponse{200};
    };
    server_->Open("t", runtime_, {.bucket = bucket, .region = region})->Write("a", "");
    EXPECT_EQ(asked, url);
  }
}

TEST_F(RemoteStoreTest, AnEndpointOfAwsIsUsedAsGiven) {
  for (const std::string endpoint :
       {"s3.us-gov-west-1.amazonaws.com", "s3.dualstack.eu-west-1.amazonaws.com", "s3-accelerate.amazonaws.com"}) {
    Intercept("PUT", fmt::format("https://bucket.{}/", endpoint), 1, Answer(200, ""));
    server_->Open("t", runtime_, {.endpoint = endpoint, .region = "us-east-1"})->Write("a", "");
    EXPECT_EQ(left_, 0) << endpoint;
  }
}

TEST_F(RemoteStoreTest, GoogleGetsItsOwnConditionAndNoHeaderOfAmazons) {
  server_->interceptor = [&](HttpRequest request) {
    request.headers.erase("if-none-match");
    if (request.headers.contains("x-goog-if-generation-match")) {
      EXPECT_FALSE(request.headers.contains("x-amz-date"));
      EXPECT_TRUE(request.headers["authorization"].starts_with("GOOG4-HMAC-SHA256 Credential=id/"));
      EXPECT_NE(
          request.headers["authorization"].find("/storage/goog4_request, SignedHeaders=host;x-goog-content-sha256;"
                                                "x-goog-date;x-goog-if-generation-match,"),
          std::string::npos);
      request.headers["if-none-match"] = "*";
    }
    return server_->Serve(request);
  };
  for (const char* endpoint : {"storage.europe-west3.rep.googleapis.com", "storage.googleapis.com"}) {
    store_ = server_->Open("t", runtime_, {.endpoint = endpoint, .credentials = {"id", "secret"}});
    EXPECT_TRUE(store_->PutsAreConditional()) << endpoint;
  }
  EXPECT_EQ(store_->PutIfAbsent("commit", "ours"), PutOutcome::kCreated);
  EXPECT_EQ(store_->PutIfAbsent("commit", "theirs"), PutOutcome::kAlreadyExists);
}

TEST_F(RemoteStoreTest, ALockedBucketGetsChecksumsOnceItAsks) {
  Intercept("PUT", "", 100, [&](const HttpRequest& request) {
    const bool is_right = request.Header("content-md5") == "kAFQmDzST7DWlj99KOF/cg==" &&
                          request.Header("authorization").find("SignedHeaders=content-md5;") != std::string::npos;
    return is_right ? server_->Serve(request) : MemoryS3::Refuse(400, "InvalidRequest");
  });
  store_->Write("a", "abc");
  store_->Write("b", "abc");
  EXPECT_EQ(server_->request_count, 3);
}

TEST_F(RemoteStoreTest, ARedirectCannotNameAnotherHost) {
  Intercept("PUT", "", 1,
            [](const HttpRequest&) { return HttpResponse{301, {{"x-amz-bucket-region", "x.example/"}}}; });
  EXPECT_EQ(ErrorOf([&] { store_->Write("a", ""); }).Kind(), ErrorKind::kIo);
}

TEST_F(RemoteStoreTest, RenewsExpiredCredentialsAndEncryptsAsAsked) {
  store_ = server_->Open("t", runtime_,
                         {.credentials = {"old", "secret", "expired"},
                          .renew_credentials = [] { return S3Credentials{"new", "secret", "fresh"}; },
                          .kms_key_id = "key"});
  Intercept("PUT", "", 100, [&](const HttpRequest& request) {
    EXPECT_EQ(request.headers.at("x-amz-server-side-encryption-aws-kms-key-id"), "key");
    return request.headers.at("x-amz-security-token") == "fresh" ? server_->Serve(request)
                                                                 : MemoryS3::Refuse(400, "ExpiredToken");
  });
  store_->Write("a", "bytes");
  EXPECT_EQ(server_->objects["t/a"], "bytes");
}

TEST_F(RemoteStoreTest, ANewSessionOfTheSameKeyIsUsedAlthoughTheRefusalNamesTheRegion) {
  store_ = server_->Open("t", runtime_, {.credentials = {"id", "secret", "expired"}, .renew_credentials = [] {
                                           return S3Credentials{"id", "secret", "fresh"};
                                         }});
  Intercept("GET", "", 100, [&](const HttpRequest& request) {
    HttpResponse refusal = MemoryS3::Refuse(400, "ExpiredToken");
    refusal.headers["x-amz-bucket-region"] = "us-east-1";
    return request.Header("x-amz-security-token") == "fresh" ? server_->Serve(request) : refusal;
  });
  EXPECT_TRUE(store_->ListNames("").empty());
}

TEST_F(RemoteStoreTest, AWebPageOrAMissingBucketIsNotAnEmptyFolder) {
  for (const HttpResponse& response :
       {HttpResponse{.status = 200, .body = "<html/>"}, MemoryS3::Refuse(404, "NoSuchBucket")}) {
    server_->interceptor = [&](const HttpRequest&) { return response; };
    EXPECT_EQ(ErrorOf([&] { store_->List("", Depth::kChildren); }).Kind(), ErrorKind::kIo);
  }
}

TEST_F(RemoteStoreTest, FolderMarkersAreNotObjects) {
  server_->objects = {{"t/", ""}, {"t/a/", ""}, {"t/a/b", "x"}};
  EXPECT_EQ(store_->List("", Depth::kRecursive).size(), 1);
  EXPECT_EQ(store_->List("a", Depth::kChildren).size(), 1);
}

TEST_F(RemoteStoreTest, AnObjectReplacedWhileBeingReadIsAnError) {
  store_->Write("a", "old");
  const auto reader = store_->Open("a");
  store_->Replace("a", "new");
  std::string content(3, '\0');
  EXPECT_EQ(ErrorOf([&] { reader->ReadAt(0, content); }).Kind(), ErrorKind::kIo);
}

TEST_F(RemoteStoreTest, KeysCannotLeaveTheFolder) {
  EXPECT_EQ(ErrorOf([&] { store_->Read("../other/a"); }).Kind(), ErrorKind::kInvalidInput);
}

}  // namespace
}  // namespace lakeferry::store
