#include "hudi/write/new_partitions.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <optional>

#include "hudi/format/file_names.h"
#include "hudi/format/own_folders.h"
#include "hudi/format/partitions.h"

namespace aglet::hudi {
namespace {

Status Nested(const Storage& storage, std::string_view added, std::string_view other) {
  return Status::Invalid(
      "the new partition '", absl::Utf8SafeCEscape(added), "' of ", storage.location(), " would ",
      added.size() > other.size() ? "lie inside" : "hold", " the partition '", absl::Utf8SafeCEscape(other),
      "', and Spark silently misses the inner one. Replace the '/' in such values, or load a new table with ",
      "'hoodie.datasource.write.partitionpath.urlencode' = 'true'. If the other has no rows, delete its folder");
}

// The folder itself, if it is a partition, or else one below it.
Result<std::optional<std::string>> FindPartitionFrom(Storage& storage, const std::string& folder) {
  ARROW_ASSIGN_OR_RAISE(const auto entries, storage.List(folder));
  if (IsTableRoot(entries)) return std::nullopt;
  if (std::ranges::any_of(entries, [](const FileEntry& it) { return it.name.starts_with(kPartitionMetadataName); })) {
    return folder;
  }
  for (const FileEntry& entry : entries) {
    if (!entry.is_folder) continue;
    ARROW_ASSIGN_OR_RAISE(auto found, FindPartitionFrom(storage, JoinPath(folder, entry.name)));
    if (found) return found;
  }
  return std::nullopt;
}

}  // namespace

Status NewPartitions::Claim(const Storage& storage, const std::string& partition) {
  const std::lock_guard lock(mutex_);
  for (auto above = SplitPath(partition).first; !above.empty(); above = SplitPath(above).first) {
    if (claimed_.contains(above)) return Nested(storage, partition, above);
  }
  const auto below = claimed_.lower_bound(partition + "/");
  if (below != claimed_.end() && below->starts_with(partition + "/")) return Nested(storage, partition, *below);
  claimed_.insert(partition);
  return Status::OK();
}

Status NewPartitions::Ensure(Storage& storage, const std::string& partition, std::string_view instant) {
  if (partition.empty()) return EnsurePartition(storage, partition, instant);
  ARROW_ASSIGN_OR_RAISE(const bool exists, storage.Exists(JoinPath(partition, kPartitionMetadataName)));
  if (exists) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto found, FindPartitionFrom(storage, partition));
  if (found == partition) return EnsurePartition(storage, partition, instant);
  if (found) return Nested(storage, partition, *found);
  for (auto above = SplitPath(partition).first; !above.empty(); above = SplitPath(above).first) {
    ARROW_ASSIGN_OR_RAISE(const bool is_partition, storage.Exists(JoinPath(above, kPartitionMetadataName)));
    if (is_partition) return Nested(storage, partition, above);
  }
  ARROW_RETURN_NOT_OK(Claim(storage, partition));
  return EnsurePartition(storage, partition, instant);
}

}  // namespace aglet::hudi
