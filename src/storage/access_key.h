// The keys that sign requests to a cloud.
#pragma once

#include <memory>
#include <string>

#include "base/options.h"
#include "base/result.h"

namespace aglet {

struct AccessKey {
  std::string id;
  std::string secret;
  std::string token;  // of a temporary key
};

// Thread-safe.
class KeySource {
 public:
  virtual ~KeySource() = default;

  // A key that is good for some minutes yet. Ask for each request.
  virtual Result<AccessKey> Get() = 0;
  // Call when a server has refused the key as expired or unknown. Returns whether Get may now give another.
  virtual bool Refresh() = 0;
};

std::shared_ptr<KeySource> FixedKey(AccessKey key);

// From AWS's standard chain: the environment, profiles, web identity, and the container's or instance's role. When
// there is none, the error tells the user to set `settings`.
std::shared_ptr<KeySource> AwsKeys(std::string settings);

// Alibaba Cloud's, from the first of: `given`, unless its id is empty; ALIBABA_CLOUD_ACCESS_KEY_ID with
// ALIBABA_CLOUD_ACCESS_KEY_SECRET and ALIBABA_CLOUD_SECURITY_TOKEN; the ECS instance's RAM role. The role's keys come
// from the metadata service that the option aglet.ecs.metadata-endpoint names, or else from Alibaba's own unless
// ALIBABA_CLOUD_ECS_METADATA_DISABLED is true. When there is none, the error tells the user to set `settings`.
std::shared_ptr<KeySource> AlibabaKeys(AccessKey given, const Options& options, std::string settings);

}  // namespace aglet
