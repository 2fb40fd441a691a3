// The only use of AWS's SDK, which is started when a key is first needed.
#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentials.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>

#include <atomic>
#include <utility>

#include "storage/access_key.h"

namespace aglet {
namespace {

// It keeps and renews temporary keys itself. It is never destroyed, as the SDK cannot be stopped while threads use it.
Aws::Auth::AWSCredentialsProvider& Chain() {
  static auto* const kChain = [] {
    Aws::InitAPI({});
    return new Aws::Auth::DefaultAWSCredentialsProviderChain;
  }();
  return *kChain;
}

class StandardChain final : public KeySource {
 public:
  explicit StandardChain(std::string settings) : settings_(std::move(settings)) {}

  Result<AccessKey> Get() override {
    const Aws::Auth::AWSCredentials found = Chain().GetAWSCredentials();
    if (found.IsEmpty()) {
      return Status(
          had_key_ ? arrow::StatusCode::IOError : arrow::StatusCode::Invalid,
          "there is no access key: set " + settings_ + ", or give AWS's own in the environment, a profile or a role");
    }
    had_key_ = true;
    return AccessKey{found.GetAWSAccessKeyId(), found.GetAWSSecretKey(), found.GetSessionToken()};
  }

  bool Refresh() override { return true; }

 private:
  const std::string settings_;
  std::atomic<bool> had_key_ = false;
};

}  // namespace

std::shared_ptr<KeySource> AwsKeys(std::string settings) {
  return std::make_shared<StandardChain>(std::move(settings));
}

}  // namespace aglet
