#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "base/result.h"
#include "storage/http.h"
#include "storage/kerberos.h"
#include "storage/location.h"

namespace aglet {

// How to reach the HDFS that a URI names, as docs/storage.md tells.
struct HdfsSettings {
  std::string authority;                 // the URI's, or that of fs.defaultFS
  std::vector<HttpEndpoint> name_nodes;  // their web servers, in the order to try
  std::string address_setting;           // the property that gives them, for messages
  bool uses_kerberos = false;
  KerberosLogin login;
  std::string user;         // without Kerberos
  std::string replication;  // empty for the cluster's

  static Result<HdfsSettings> From(const Location& location, const Options& options);
};

}  // namespace aglet
