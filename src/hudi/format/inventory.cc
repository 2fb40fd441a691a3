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
constexpr std::string_view kWholeName = "inventory.json";
constexpr std::string_view kSupplementName = "inventory-recent.json";
// A smaller inventory gets no supplement.
constexpr int64_t kLargeBytes = 128 << 10;
// About what small commits add from one archival to the next. Rewriting costs least over time if the supplement grows
// to the geometric mean of this and the whole.
constexpr int64_t kStepBytes = 4 << 10;

}  // namespace

// Either of the two files.
struct Inventory::Stored {
  std::string first_active_write;  // when it was written; for the whole, also its edition
  Inventory content;
  int64_t bytes = 0;
  // Of a supplement: the whole that it belongs to.
  std::string whole_edition;
  int64_t whole_bytes = 0;

  // Nothing if it is missing or a newer Aglet's.
  static Result<std::optional<Stored>> Read(Storage& storage, std::string_view name) {
    const std::string path = JoinPath(kAgletFolder, name);
    const Result<std::string> text = storage.Read(path);
    if (text.status().IsKeyError()) return std::nullopt;
    ARROW_RETURN_NOT_OK(text);
    auto parsed = CatchDamage([&] { return Result<std::optional<Stored>>(Parse(*text)); });
    if (parsed.ok()) return parsed;
    return Damaged(storage.Describe(path),
                   parsed.status().WithMessage(parsed.status().message(), "; it is safe to delete"));
  }

  static std::optional<Stored> Parse(const std::string& text) {
    const Json json = Json::parse(text);
    if (json.at("version") != kFormatVersion) return std::nullopt;
    Stored stored{.first_active_write = json.at("first_active_write"), .bytes = std::ssize(text)};
    for (const Json& group : json.at("groups")) {
      auto& files = stored.content.groups_[{group.at("partition"), group.at("file_id")}];
      for (const auto& [name, file] : group.at("files").items()) files[name] = {file.at("instant"), file.at("size")};
    }
    if (!json.contains("supplements")) return stored;
    stored.whole_edition = json.at("supplements").at("first_active_write");
    stored.whole_bytes = json.at("supplements").at("bytes");
    for (const Json& id : json.at("replaced")) stored.content.replaced_.insert({id.at("partition"), id.at("file_id")});
    return stored;
  }

  // Nothing if it has lapsed.
  static Result<std::optional<Stored>> ReadSupplement(const Timeline& timeline) {
    ARROW_ASSIGN_OR_RAISE(auto supplement, Read(timeline.storage(), kSupplementName));
    if (supplement && timeline.IsArchived(supplement->first_active_write)) supplement.reset();
    return supplement;
  }

  Status Write(Storage& storage, std::string_view name) {
    Json json{{"version", kFormatVersion}, {"first_active_write", first_active_write}, {"groups", Json::array()}};
    for (const auto& [id, files] : content.groups_) {
      Json group{{"partition", id.partition}, {"file_id", id.file_id}, {"files", Json::object()}};
      for (const auto& [file_name, file] : files) {
        group["files"][file_name] = {{"instant", file.instant}, {"size", file.size}};
      }
      json["groups"].push_back(std::move(group));
    }
    if (name == kSupplementName) {
      json["supplements"] = {{"first_active_write", whole_edition}, {"bytes", whole_bytes}};
      json["replaced"] = Json::array();
      for (const FileGroupId& id : content.replaced_) {
        json["replaced"].push_back({{"partition", id.partition}, {"file_id", id.file_id}});
      }
    }
    return CatchDamage([&] {
      const std::string text = json.dump();
      bytes = std::ssize(text);
      return storage.Replace(JoinPath(kAgletFolder, name), text, Durability::kSynced);
    });
  }
};

Status Inventory::Load(const Timeline& timeline) {
  ARROW_ASSIGN_OR_RAISE(const auto supplement, Stored::ReadSupplement(timeline));
  if (!supplement || supplement->whole_edition != edition_) {
    ARROW_ASSIGN_OR_RAISE(auto whole, Stored::Read(timeline.storage(), kWholeName));
    *this = {};
    if (!whole) return Status::OK();
    const bool is_supplemented = supplement && supplement->whole_edition == whole->first_active_write;
    if (!is_supplemented && timeline.IsArchived(whole->first_active_write)) return Status::OK();
    *this = std::move(whole->content);
    edition_ = whole->first_active_write;
    if (!is_supplemented) return Status::OK();
  }
  added_.clear();
  for (const FileGroupId& group : supplement->content.replaced_) Drop(group);
  for (const auto& [group, files] : supplement->content.groups_) {
    for (const auto& [name, file] : files) Put(group, name, file);
  }
  return Status::OK();
}

void Inventory::Put(const FileGroupId& group, const std::string& name, File file) {
  auto& files = groups_[group];
  if (ParseBaseFileName(name)) {
    std::erase_if(files, [&](const auto& other) { return other.second.instant < file.instant; });
  }
  files[name] = std::move(file);
}

void Inventory::Drop(const FileGroupId& group) {
  groups_.erase(group);
  replaced_.insert(group);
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
      for (const std::string& file_id : file_ids) Drop({partition, file_id});
    }
    for (const WriteStat& stat : metadata.stats) {
      Put({stat.partition, stat.file_id}, std::string(SplitPath(stat.path).second), {instant.time, stat.file_size});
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
  Storage& storage = timeline.storage();
  ARROW_ASSIGN_OR_RAISE(auto supplement, Stored::ReadSupplement(timeline));
  if (supplement && supplement->bytes * supplement->bytes < supplement->whole_bytes * kStepBytes) {
    // A writer may have died between rewriting the whole and beginning its supplement.
    const Result<FileEntry> file = storage.Stat(JoinPath(kAgletFolder, kWholeName));
    if (file.ok() && file->size == supplement->whole_bytes) {
      supplement->first_active_write = first_active->time;
      ARROW_RETURN_NOT_OK(supplement->content.Add(timeline, instants));
      return supplement->Write(storage, kSupplementName);
    }
  }
  Stored whole{.first_active_write = first_active->time};
  ARROW_RETURN_NOT_OK(whole.content.Load(timeline));
  ARROW_RETURN_NOT_OK(whole.content.Add(timeline, instants));
  ARROW_RETURN_NOT_OK(whole.Write(storage, kWholeName));
  if (whole.bytes < kLargeBytes) return Status::OK();
  return Stored{
      .first_active_write = first_active->time, .whole_edition = first_active->time, .whole_bytes = whole.bytes}
      .Write(storage, kSupplementName);
}

}  // namespace aglet::hudi
