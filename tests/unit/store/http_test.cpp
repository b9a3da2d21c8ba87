#include "store/http.hpp"

#include <gtest/gtest.h>

#include "store/remote/s3_signature.hpp"
#include "store/url.hpp"

namespace lakeferry::store {
namespace {

using namespace std::chrono_literals;

TEST(RetryPolicy, DelaysGrowWithJitterUpToTheLimit) {
  const RetryPolicy policy;
  EXPECT_EQ(policy.Delay(0, 0), 1s);
  EXPECT_EQ(policy.Delay(2, 0), 4s);
  EXPECT_EQ(policy.Delay(2, 0.5), 5s);
  EXPECT_EQ(policy.Delay(6, 0), 60s);
  EXPECT_EQ(policy.Delay(100000, 0.9), 60s);
}

TEST(Backoff, GivesUpRatherThanWaitForHours) {
  const RetryPolicy policy;
  const Runtime runtime;
  EXPECT_FALSE(Backoff(policy, runtime).Wait(2h));
}

TEST(HttpResponse, TellsHowLongToWait) {
  EXPECT_EQ((HttpResponse{429, {{"ratelimit", R"("api";r=0;t=55)"}, {"retry-after", "1"}}}).AskedWait(), 55s);
  EXPECT_EQ((HttpResponse{429, {{"ratelimit", R"("api"; r=0; t=55)"}}}).AskedWait(), 55s);
  EXPECT_EQ((HttpResponse{503, {{"ratelimit", R"("api";r=9;t=55)"}}}).AskedWait(), 0s);
  EXPECT_EQ((HttpResponse{503, {{"retry-after", "7"}}}).AskedWait(), 7s);
  EXPECT_EQ((HttpResponse{503, {{"retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"}}}).AskedWait(), 0s);
  EXPECT_GT((HttpResponse{503, {{"retry-after", "Fri, 31 Dec 9999 23:59:59 GMT"}}}).AskedWait(), 1h);
}

TEST(Url, MessagesShowNoSecret) {
  EXPECT_EQ(UrlForMessage("https://user:password@host/a@b?sig=secret"), "https://host/a@b");
}

TEST(Url, ResolvesRedirectsAndComparesOrigins) {
  EXPECT_EQ(ResolveUrl("https://host/a/b?x", "/c?y"), "https://host/c?y");
  EXPECT_EQ(UrlOrigin("https://host/a"), UrlOrigin("https://host:443/b"));
  EXPECT_NE(UrlOrigin("https://host/a"), UrlOrigin("https://host@other/a"));
}

// The "list objects" example in Amazon's description of Signature Version 4.
TEST(S3Signature, MatchesThePublishedExample) {
  HttpRequest request{.url = "https://examplebucket.s3.amazonaws.com/?max-keys=2&prefix=J"};
  SignS3Request(request, {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"}, "us-east-1", 1369353600);
  EXPECT_TRUE(request.headers["authorization"].ends_with(
      "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

}  // namespace
}  // namespace lakeferry::store
