// How to reach DLF, as a catalog's options or hive-site.xml say.
#pragma once

#include <memory>
#include <string>

#include "base/clock.h"
#include "base/options.h"
#include "base/result.h"
#include "storage/access_key.h"
#include "storage/http.h"

namespace aglet::metastore {

struct DlfSettings {
  // What the user calls each setting, in this one of the two places.
  struct Names {
    std::string endpoint;
    std::string region;
    std::string catalog_id;
    std::string key_id;
    std::string key_secret;
    std::string token;
    std::string warehouse;
  };

  Names names;
  HttpEndpoint endpoint;
  std::string catalog_id;  // empty for the account's default catalog
  std::string warehouse;   // may be empty
  std::shared_ptr<KeySource> keys;
  int page_size = 0;
  int batch_size = 0;
  Duration read_timeout{};

  static Result<DlfSettings> FromCatalog(const Options& catalog);
  static Result<DlfSettings> FromHive(const Options& hive);
};

// Whether Hive, with these properties, would read from DLF instead of a Hive Metastore.
bool SelectsDlf(const Options& hive);

// Refuses the modes in which Hive needs both services to take each change, and remarks on those in which it only tries.
Status CheckDualWrites(const Options& hive);

}  // namespace aglet::metastore
