#include "hudi/format/inventory.h"

#include <algorithm>
#include <utility>

#include "hudi/format/commit_metadata.h"
#include "hudi/format/file_names.h"
#include "hudi/format/json_fields.h"
#include "hudi/format/stored_rows.h"

namespace aglet::hudi {
namespace {

constexpr int kFormatVersion = 1;

std::string InventoryPath() { return JoinPath(kAgletFolder, "inventory.json"); }

}  // namespace

Result<Inventory> Inventory::Load(const Timeline& timeline) {
  const Result<std::string> text = timeline.storage().Read(InventoryPath());
  if (text.status().IsKeyError()) return Inventory();
  ARROW_RETURN_NOT_OK(text);
  Result<Inventory> loaded = CatchDamage([&]() -> Result<Inventory> {
    const Json json = Json::parse(*text);
    Inventory inventory;
    if (json.at("version") != kFormatVersion || timeline.IsArchived(json.at("first_active_write").get<std::string>())) {
      return inventory;
    }
    for (const Json& group : json.at("groups")) {
      auto& files = inventory.groups_[{group.at("partition"), group.at("file_id")}];
      for (const auto& [name, file] : group.at("files").items()) files[name] = {file.at("instant"), file.at("size")};
    }
    return inventory;
  });
  if (loaded.ok()) return loaded;
  return Damaged(timeline.storage().Describe(InventoryPath()),
                 loaded.status().WithMessage(loaded.status().message(), "; it is safe to delete"));
}

Status Inventory::Add(const Timeline& timeline, std::span<const Instant> instants) {
  std::vector<Instant> writes;
  std::ranges::copy_if(instants, std::back_inserter(writes), [&](const Instant& instant) {
    return instant.is_completed_write() && !added_.contains(instant.time);
  });
  timeline.Prefetch(writes);
  for (const Instant& instant : writes) {
    ARROW_ASSIGN_OR_RAISE(const CommitMetadata metadata, ReadCommitMetadata(timeline, instant));
    for (const auto& [partition, file_ids] : metadata.replaced_file_ids) {
      for (const std::string& file_id : file_ids) groups_.erase({partition, file_id});
    }
    for (const WriteStat& stat : metadata.stats) {
      const std::string name(SplitPath(stat.path).second);
      auto& files = groups_[{stat.partition, stat.file_id}];
      if (ParseBaseFileName(name)) {
        std::erase_if(files, [&](const auto& file) { return file.second.instant < instant.time; });
      }
      files[name] = {instant.time, stat.file_size};
    }
    added_.insert(instant.time);
  }
  return Status::OK();
}

Status Inventory::PrepareArchival(const Timeline& timeline, std::span<const Instant> instants) {
  const auto first_active = std::ranges::find_if(timeline.instants(), [&](const Instant& instant) {
    return instant.is_write() && !std::ranges::binary_search(instants, instant.time, {}, &Instant::time);
  });
  if (first_active == timeline.instants().end()) return Status::Invalid("the newest write cannot be archived");
  ARROW_ASSIGN_OR_RAISE(Inventory inventory, Load(timeline));
  ARROW_RETURN_NOT_OK(inventory.Add(timeline, instants));
  Json json{{"version", kFormatVersion}, {"first_active_write", first_active->time}, {"groups", Json::array()}};
  for (const auto& [id, files] : inventory.groups_) {
    Json group{{"partition", id.partition}, {"file_id", id.file_id}, {"files", Json::object()}};
    for (const auto& [name, file] : files) group["files"][name] = {{"instant", file.instant}, {"size", file.size}};
    json["groups"].push_back(std::move(group));
  }
  return CatchDamage([&] { return timeline.storage().Replace(InventoryPath(), json.dump(), Durability::kSynced); });
}

}  // namespace aglet::hudi
