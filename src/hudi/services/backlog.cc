#include "hudi/services/backlog.h"

#include <absl/strings/str_cat.h>

#include <utility>

#include "hudi/format/archive.h"
#include "hudi/format/json_fields.h"

namespace aglet::hudi {
namespace {

constexpr int kFormatVersion = 1;

// The latest write before which none is pending; empty if there is none.
std::string LastOfCompleteWrites(const Timeline& timeline) {
  std::string last;
  for (const Instant& instant : timeline.instants()) {
    if (!instant.is_write()) continue;
    if (!instant.completed()) break;
    last = instant.time;
  }
  return last;
}

Status AddWrittenAfter(const Table& table, const std::string& time, std::set<std::string>& partitions) {
  const auto add = [&](const CommitMetadata& metadata) {
    for (const FileGroupId& group : TouchedGroups(metadata)) partitions.insert(group.partition);
  };
  std::vector<Instant> writes = table.timeline().CompletedWrites();
  std::erase_if(writes, [&](const Instant& instant) { return instant.time <= time; });
  for (const Instant& instant : writes) {
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(instant));
    add(*metadata);
  }
  if (!table.timeline().IsArchived(time)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(table.timeline(), time, ArchiveDetail::kCommitMetadata));
  if (archived.empty() || archived.front().instant.time != time) return Status::KeyError("the archive has a gap");
  for (const ArchivedInstant& old : archived) {
    if (old.metadata && old.instant.time > time) add(*old.metadata);
  }
  return Status::OK();
}

}  // namespace

Backlog::Backlog(Table table, std::string_view service, bool only_changed)
    : table_(std::move(table)), path_(absl::StrCat(kAgletFolder, "/backlog/", service, ".json")) {
  if (!only_changed || table_.config().partition_fields.empty()) return;
  if (auto loaded = CatchDamage([&] { return Load(); }); loaded.ok()) partitions_ = *std::move(loaded);
}

Result<std::set<std::string>> Backlog::Load() {
  ARROW_ASSIGN_OR_RAISE(saved_, table_.storage().Read(path_));
  const Json json = Json::parse(saved_);
  if (json.at("version") != kFormatVersion) return Status::NotImplemented("it is a newer Aglet's");
  auto partitions = json.at("partitions").get<std::set<std::string>>();
  ARROW_RETURN_NOT_OK(AddWrittenAfter(table_, json.at("through"), partitions));
  return partitions;
}

Result<std::vector<PartitionListing>> Backlog::List(int threads) const {
  return partitions_ ? ListThese(table_.storage(), threads, *partitions_) : ListPartitions(table_.storage(), threads);
}

Result<std::vector<FileSlice>> Backlog::Snapshot(int threads) const {
  return partitions_ ? table_.SnapshotOf(*partitions_) : table_.Snapshot(threads);
}

Status Backlog::Save() const {
  const std::string through = LastOfCompleteWrites(table_.timeline());
  if (through.empty() || table_.config().partition_fields.empty()) return Status::OK();
  return CatchDamage([&] {
    const std::string text = Json{{"version", kFormatVersion}, {"through", through}, {"partitions", kept_}}.dump();
    return text == saved_ ? Status::OK() : table_.storage().Replace(path_, text, Durability::kUnsynced);
  });
}

}  // namespace aglet::hudi
