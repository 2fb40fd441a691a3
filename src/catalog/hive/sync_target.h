// The metastore that a table's options send its sync to.
#pragma once

#include <memory>
#include <stop_token>
#include <string_view>

#include "base/options.h"
#include "base/result.h"
#include "catalog/metastore/metastore.h"

namespace aglet::hive {

// A DLF catalog hands its own options to its tables under this prefix.
inline constexpr std::string_view kDlfPrefix = "aglet.dlf.";

// What hive-site.xml and the Hadoop configuration say, with the overrides among `options`.
Result<Options> HiveConfiguration(const Options& options);

// The first of: 'hive_sync.metastore.uris', the table's DLF catalog, the service in hive-site.xml, and the usual port
// on the hosts of 'hive_sync.jdbc_url'. It is not connected yet.
Result<std::unique_ptr<metastore::Metastore>> OpenSyncTarget(const Options& options, const std::stop_token& stop = {});

}  // namespace aglet::hive
