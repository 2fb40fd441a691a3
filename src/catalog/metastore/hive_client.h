// Calls to a Hive Metastore: connects when needed, logs in, and moves on to the next address when one fails.
#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "catalog/metastore/hive_settings.h"
#include "catalog/metastore/thrift_value.h"

namespace aglet::metastore {

class HiveClient {
 public:
  HiveClient(HiveSettings settings, std::stop_token stop);
  ~HiveClient();

  // The method's result: its value is field 0, and any other field is an exception that it declares.
  // Sends the call again if the connection breaks.
  Result<ThriftStruct> Call(const std::string& method, const ThriftStruct& arguments);
  // Whether the last call was sent more than once.
  bool resent() const { return resent_; }

  // Who the server takes us for. Connects, to know.
  Result<std::string> User();
  std::string Describe() const;

 private:
  class Connection;

  // Unless connected, tries each address once, starting at the current one.
  Status Connect();

  const HiveSettings settings_;
  const std::stop_token stop_;
  std::unique_ptr<Connection> connection_;
  size_t current_ = 0;  // an index of the addresses
  bool has_answered_ = false;
  bool resent_ = false;
};

}  // namespace aglet::metastore
