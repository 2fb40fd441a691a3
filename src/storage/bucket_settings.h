#pragma once

#include <memory>
#include <string>

#include "base/options.h"
#include "base/result.h"
#include "storage/access_key.h"
#include "storage/http.h"
#include "storage/location.h"

namespace aglet {

// How to reach a bucket of S3 or OSS, as docs/storage.md tells.
struct BucketSettings {
  std::string bucket;
  bool is_oss = false;
  std::optional<HttpEndpoint> endpoint;  // AWS's own for the region if there is none
  std::string region;
  bool path_style = false;
  std::shared_ptr<KeySource> keys;
  HttpFields encryption;  // headers for each new object

  // The settings' names, quoted, for messages.
  std::string endpoint_setting;
  std::string key_settings;

  static Result<BucketSettings> From(const Location& location, const Options& options);

  // Up to an object's key, with the "/" before it.
  std::string Url(const std::string& in_region) const;
};

}  // namespace aglet
