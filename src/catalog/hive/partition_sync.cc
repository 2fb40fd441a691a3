#include "catalog/hive/partition_sync.h"

#include <absl/strings/strip.h>

#include <algorithm>
#include <map>

#include "catalog/hive/names.h"

namespace aglet::hive {
namespace {

using metastore::Partition;
using metastore::PartitionValues;

// Each partition repeats the table's columns, so a large table's are not all held at once.
constexpr size_t kPartitionsAtOnce = 1000;

bool IsWithin(std::string_view location, std::string_view folder) {
  for (size_t end = location.size(); end != std::string_view::npos && end > 0; end = location.rfind('/', end - 1)) {
    if (SameLocation(location.substr(0, end), folder)) return true;
  }
  return false;
}

}  // namespace

Result<PartitionChanges> ChangesOf(const hudi::Table& table, std::span<const hudi::Instant> writes) {
  PartitionChanges changes;
  if (table.config().partition_fields.empty()) return changes;
  std::set<std::string> replaced;
  for (const hudi::Instant& instant : writes) {
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(instant));
    if (KeepsRows(instant, *metadata)) continue;
    for (const auto& [partition, file_ids] : metadata->replaced_file_ids) replaced.insert(partition);
    for (const hudi::WriteStat& stat : metadata->stats) {
      changes.written.insert(stat.partition);
      replaced.erase(stat.partition);
    }
  }
  for (const std::string& partition : replaced) {
    ARROW_ASSIGN_OR_RAISE(const bool live, IsLivePartition(table, partition));
    if (live) continue;
    changes.written.erase(partition);
    changes.emptied.insert(partition);
  }
  return changes;
}

std::string PartitionSync::LocationOf(std::string_view path) const {
  return JoinPath(absl::StripSuffix(entry_.storage.location, "/"), path);
}

Partition PartitionSync::NewPartition(PartitionValues values, std::string_view path) const {
  Partition partition{.values = std::move(values), .storage = entry_.storage};
  partition.storage.location = LocationOf(path);
  return partition;
}

Status PartitionSync::Apply(const PartitionChanges& changes) {
  std::vector<PartitionValues> dropped;
  std::map<PartitionValues, std::string> folder_by_alias;
  for (const auto* paths : {&changes.written, &changes.emptied}) {
    for (const std::string& path : *paths) {
      if (auto alias = naming_.Alias(path)) folder_by_alias.emplace(*std::move(alias), path);
    }
  }
  if (!folder_by_alias.empty()) {
    std::vector<PartitionValues> aliases;
    aliases.reserve(folder_by_alias.size());
    for (const auto& [alias, path] : folder_by_alias) aliases.push_back(alias);
    ARROW_ASSIGN_OR_RAISE(const auto found, metastore_.FindPartitions(entry_, aliases));
    for (const Partition& partition : found) {
      if (SameLocation(partition.storage.location, LocationOf(folder_by_alias[partition.values]))) {
        dropped.push_back(partition.values);
      }
    }
  }
  for (const std::string& path : changes.emptied) {
    ARROW_ASSIGN_OR_RAISE(dropped.emplace_back(), naming_.Values(path));
  }
  if (!dropped.empty()) ARROW_RETURN_NOT_OK(metastore_.DropPartitions(entry_, dropped));

  std::vector<Partition> added;
  for (const std::string& path : changes.written) {
    ARROW_ASSIGN_OR_RAISE(PartitionValues values, naming_.Values(path));
    added.push_back(NewPartition(std::move(values), path));
    if (added.size() < kPartitionsAtOnce && path != *changes.written.rbegin()) continue;
    ARROW_RETURN_NOT_OK(metastore_.AddPartitions(entry_, added));
    added.clear();
  }
  return Status::OK();
}

Status PartitionSync::Reconcile(std::span<const PartitionValues> registered, std::span<const std::string> live) {
  std::map<PartitionValues, std::string> missing;
  for (const std::string& path : live) {
    ARROW_ASSIGN_OR_RAISE(PartitionValues values, naming_.Values(path));
    const auto [other, is_new] = missing.emplace(std::move(values), path);
    if (!is_new) {
      return Status::Invalid("Hive cannot tell the partitions '", other->second, "' and '", path, "' apart");
    }
  }
  while (!registered.empty()) {
    const size_t count = std::min(registered.size(), kPartitionsAtOnce);
    ARROW_ASSIGN_OR_RAISE(auto found, metastore_.FindPartitions(entry_, registered.first(count)));
    registered = registered.subspan(count);
    std::vector<PartitionValues> dropped;
    std::vector<Partition> altered;
    for (Partition& partition : found) {
      metastore::StorageDescriptor& storage = partition.storage;
      const auto wanted = missing.extract(partition.values);
      if (!wanted) {
        if (IsWithin(storage.location, entry_.storage.location)) dropped.push_back(partition.values);
      } else if (!SameLocation(storage.location, LocationOf(wanted.mapped())) ||
                 storage.input_format != entry_.storage.input_format ||
                 storage.columns.size() != entry_.storage.columns.size()) {
        storage = NewPartition({}, wanted.mapped()).storage;
        altered.push_back(std::move(partition));
      }
    }
    if (!dropped.empty()) ARROW_RETURN_NOT_OK(metastore_.DropPartitions(entry_, dropped));
    if (!altered.empty()) ARROW_RETURN_NOT_OK(metastore_.AlterPartitions(entry_, altered));
  }
  PartitionChanges changes;
  for (auto& [values, path] : missing) changes.written.insert(std::move(path));
  return Apply(changes);
}

}  // namespace aglet::hive
