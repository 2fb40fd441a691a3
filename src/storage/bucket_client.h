#pragma once

#include <mutex>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "storage/bucket_settings.h"
#include "storage/server_contact.h"
#include "storage/spooled_stream.h"

namespace aglet {

inline constexpr std::string_view kCopySourceHeader = "x-amz-copy-source";

struct BucketRequest {
  std::string method = "GET";
  std::string key;  // empty for the bucket itself
  HttpFields query;
  HttpFields headers;
  Payload body;
  std::stop_token stop;
};

// Signed requests in S3's protocol, which OSS speaks too. Thread-safe.
class BucketClient {
 public:
  // `uri` is the bucket's, for messages.
  BucketClient(BucketSettings settings, std::string uri);

  const BucketSettings& settings() const { return settings_; }
  Duration clock_offset() const { return contact_.clock_offset(); }

  // Tries again after what may pass, so the request may take effect twice. A missing object or upload is a KeyError, a
  // failed create-if-absent AlreadyExists, and a header that the server does not know NotImplemented. Other errors name
  // the setting to fix, if there is one. A range of an empty object is empty.
  Result<HttpResponse> Call(const BucketRequest& request);

 private:
  Result<HttpResponse> Attempt(const BucketRequest& request, bool& may_refresh, bool& transient);

  const BucketSettings settings_;
  const std::string uri_;
  ServerContact contact_;
  std::mutex mutex_;
  std::string region_;  // as the server has corrected it; guarded by mutex_
};

}  // namespace aglet
