// Markers tell a rollback, Java's too, which files an instant set out to write. Each is an empty file
// .hoodie/.temp/<instant>/<partition>/<file>.marker.<CREATE|MERGE|APPEND>, made before the file it names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/table_config.h"
#include "storage/storage.h"

namespace aglet::hudi {

// For a base or log file that `instant` is about to create. Not synced, so after a power cut only a listing is sure to
// find the file. May be repeated.
Status WriteMarker(Storage& storage, const TableConfig& config, std::string_view instant, std::string_view partition,
                   std::string_view file_name);

struct MarkedFile {
  std::string partition;
  std::string file_id;
  // The file to delete. Empty if the instant added blocks to a slice's logs, as Java does before version 8;
  // then `base_instant` names that slice.
  std::string name;
  std::string base_instant;

  bool operator==(const MarkedFile&) const = default;
};

// Also reads the MARKERS<n> lists of Java's timeline server.
Result<std::vector<MarkedFile>> ListMarkedFiles(Storage& storage, std::string_view instant);

Status DeleteMarkers(Storage& storage, std::string_view instant);

}  // namespace aglet::hudi
