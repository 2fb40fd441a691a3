// Signed requests to DLF 1.0, the OpenAPI product DataLake of version 2020-07-10.
#pragma once

#include <nlohmann/json.hpp>
#include <stop_token>
#include <string>
#include <string_view>

#include "catalog/metastore/dlf_settings.h"

namespace aglet::metastore {

struct DlfOperation {
  std::string_view action;
  std::string_view method;
  std::string_view path;  // under /api/metastore/catalogs/databases
};

class DlfClient {
 public:
  DlfClient(DlfSettings settings, std::stop_token stop);

  // The reply's object. `fields` go in the query of a GET or DELETE, and otherwise in the body.
  // Tries again when throttled, when the service or the network fails, and with a new key when one has expired.
  Result<nlohmann::json> Call(const DlfOperation& operation, nlohmann::json fields);
  // Whether the last call was sent again after an attempt that may have taken effect.
  bool resent() const { return resent_; }

  // The status for an object with DLF's Code and Message.
  Status Refusal(const DlfOperation& operation, const nlohmann::json& error) const;
  std::string Describe() const;
  const DlfSettings& settings() const { return settings_; }

 private:
  // One attempt. Its result is any reply of DLF's, a refusal too.
  Result<nlohmann::json> Send(const DlfOperation& operation, const std::string& query, const std::string& body);

  const DlfSettings settings_;
  const std::stop_token stop_;
  AccessKey key_;  // of the last attempt
  bool has_answered_ = false;
  bool resent_ = false;
};

// Each is empty if `object` has no such member, or one of another type.
const nlohmann::json& Member(const nlohmann::json& object, const char* name);
std::string TextMember(const nlohmann::json& object, const char* name);

}  // namespace aglet::metastore
