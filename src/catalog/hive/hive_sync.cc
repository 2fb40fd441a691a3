#include "catalog/hive/hive_sync.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "catalog/hive/names.h"
#include "catalog/hive/partition_sync.h"
#include "catalog/hive/table_entry.h"
#include "hudi/read/change_reader.h"

namespace aglet::hive {
namespace {

constexpr auto kTimeKey = "last_commit_time_sync";
constexpr auto kCompletionTimeKey = "last_commit_completion_time_sync";

std::string Parameter(const metastore::Table& entry, const char* key) {
  const auto found = entry.parameters.find(key);
  return found == entry.parameters.end() ? "" : found->second;
}

// An entry that a sync made follows its table to a new place. Any other is somebody else's table.
Status CheckMayAlter(const metastore::Table& entry, const std::string& location) {
  constexpr std::string_view kAdvice = "; set another 'hive_sync.table' (--table), or drop that one";
  if (!IsHudiEntry(entry)) return Status::Invalid("that is not a Hudi table", kAdvice);
  if (SameLocation(entry.storage.location, location)) return Status::OK();
  if (OwnsFolder(entry) || entry.parameters.contains("connector")) {
    return Status::Invalid("that is the table at ", entry.storage.location, ", not the one at ", location, kAdvice);
  }
  Log(LogLevel::kNotice, fmt::format("`{}`.`{}` now names {}, in place of {}", entry.database, entry.name, location,
                                     entry.storage.location));
  return Status::OK();
}

}  // namespace

HiveSync::HiveSync(metastore::Metastore& metastore, SyncSettings settings, std::shared_ptr<Storage> storage,
                   int threads)
    : metastore_(metastore), settings_(std::move(settings)), storage_(std::move(storage)), threads_(threads) {}

Status HiveSync::Reload() {
  Result<hudi::Table> table = table_ ? table_->Reload() : hudi::Table::Open(storage_);
  if (IsConflict(table.status())) table = hudi::Table::Open(storage_);
  ARROW_ASSIGN_OR_RAISE(table_, std::move(table));
  std::string text;
  if (const auto writes = table_->timeline().CompletedWrites(); !writes.empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto latest, table_->Metadata(writes.back()));
    text = hudi::GetProperty(latest->extra, hudi::kSchemaKey);
  }
  if (schema_ && text == schema_text_) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(schema_, table_->Schema());
  schema_text_ = std::move(text);
  return schema_ ? Status::OK() : Status::Invalid(storage_->location(), " has neither rows nor a schema yet");
}

std::vector<HiveSync::Target> HiveSync::Targets() const {
  using Strategy = SyncSettings::Strategy;
  const std::string& name = settings_.table;
  if (!table_->merge_on_read()) return {{name}};
  if (settings_.strategy != Strategy::kAll) return {{name, settings_.strategy == Strategy::kReadOptimized}};
  std::vector<Target> targets;
  if (settings_.plain_name && !settings_.skip_ro_suffix) targets.push_back({name});
  targets.push_back({absl::StrCat(name, settings_.skip_ro_suffix ? "" : kReadOptimizedSuffix), true});
  targets.push_back({absl::StrCat(name, kRealTimeSuffix)});
  return targets;
}

std::vector<std::string> HiveSync::EntryNames() const {
  std::vector<std::string> names;
  for (const Target& target : Targets()) names.push_back(settings_.database + "." + target.name);
  return names;
}

std::string HiveSync::Context(const Target& target) const {
  return fmt::format("cannot sync to `{}`.`{}`", settings_.database, target.name);
}

// It stops short of an unfinished write, which may yet bring partitions.
Result<HiveSync::Progress> HiveSync::CurrentProgress() const {
  ARROW_ASSIGN_OR_RAISE(const std::string settled, SettledTime(*table_));
  Progress progress;
  for (const hudi::Instant& write : table_->timeline().CompletedWrites()) {
    if (write.time <= settled) progress = {write.time, std::max(progress.completion_time, write.completion_time)};
  }
  return progress;
}

std::optional<std::vector<hudi::Instant>> HiveSync::WritesSince(const Progress& progress) const {
  const hudi::Timeline& timeline = table_->timeline();
  std::vector<hudi::Instant> writes = timeline.CompletedWrites();
  if (writes.empty() && progress.time.empty()) return writes;
  if (timeline.Find(progress.time) == nullptr || timeline.IsArchived(progress.time)) return std::nullopt;
  std::erase_if(writes, [&](const hudi::Instant& write) {
    return write.time <= progress.time &&
           (progress.completion_time.empty() || write.completion_time <= progress.completion_time);
  });
  return writes;
}

Result<metastore::Table> HiveSync::Create(const Target& target) {
  metastore::Table entry =
      NewEntry(settings_.database, target.name, settings_.managed && target.name == settings_.table);
  ARROW_RETURN_NOT_OK(Describe({*table_, *schema_, target.read_optimized}, settings_, entry));
  ARROW_ASSIGN_OR_RAISE(const auto database, metastore_.FindDatabase(settings_.database));
  if (!database) {
    if (!settings_.create_database) {
      return Status::Invalid("the database does not exist, and 'hive_sync.auto_create_db' is false");
    }
    const Status created = metastore_.CreateDatabase({.name = settings_.database});
    if (!created.IsAlreadyExists()) ARROW_RETURN_NOT_OK(created);
  }
  return metastore_.CreateTable(entry);
}

Result<metastore::Table> HiveSync::SyncEntry(const Target& target) {
  ARROW_ASSIGN_OR_RAISE(auto found, metastore_.FindTable(settings_.database, target.name));
  if (!found) {
    Result<metastore::Table> created = Create(target);
    if (!created.status().IsAlreadyExists()) return created;
    ARROW_ASSIGN_OR_RAISE(found, metastore_.FindTable(settings_.database, target.name));
    if (!found) return created;
  }
  ARROW_RETURN_NOT_OK(CheckMayAlter(*found, storage_->location()));
  metastore::Table entry = *found;
  ARROW_RETURN_NOT_OK(Describe({*table_, *schema_, target.read_optimized}, settings_, entry));
  if (entry == *found) return entry;
  if (entry.storage.location != found->storage.location || entry.storage.input_format != found->storage.input_format) {
    // Every partition has to follow.
    entry.parameters.erase(kTimeKey);
  }
  const bool cascade = !entry.partition_keys.empty() && entry.storage.columns != found->storage.columns;
  const Status altered = metastore_.AlterTable(target.name, entry, cascade);
  if (altered.ok()) return entry;
  // A metastore compares columns by position, and refuses most changes of type even if every file has been rewritten.
  // An entry that a sync made holds nothing that another cannot make again.
  const bool made_by_sync = !OwnsFolder(*found) && !found->parameters.contains("connector");
  if (!made_by_sync || !absl::StrContains(altered.message(), "incompatible")) return altered;
  Log(LogLevel::kNotice,
      fmt::format("`{}`.`{}` is made anew, as the metastore will not change its columns", entry.database, entry.name));
  ARROW_RETURN_NOT_OK(metastore_.DropTable(entry.database, entry.name, /*delete_data=*/false));
  return Create(target);
}

Result<bool> HiveSync::SyncPartitions(const metastore::Table& entry, const Progress& recorded) {
  if (entry.partition_keys.empty()) return false;
  PartitionSync partitions(metastore_, entry, {table_->key_options(), schema_->columns(), entry.partition_keys});
  // Else someone has made the entry anew, or synced it from an older view of the table.
  const bool as_we_left_it = !recorded_.time.empty() && recorded.time >= recorded_.time;
  const auto writes = WritesSince(as_we_left_it ? covered_ : recorded);
  if (writes && (settings_.incremental || as_we_left_it)) {
    ARROW_ASSIGN_OR_RAISE(PartitionChanges changes, ChangesOf(*table_, *writes));
    if (as_we_left_it) std::erase_if(changes.written, [&](const std::string& path) { return known_.contains(path); });
    ARROW_RETURN_NOT_OK(partitions.Apply(changes));
    return !changes.empty();
  }
  // In this order, so that a partition which another writer adds meanwhile is not taken for a stale one.
  ARROW_ASSIGN_OR_RAISE(const auto registered, metastore_.ListPartitions(entry));
  ARROW_ASSIGN_OR_RAISE(const hudi::Table latest, table_->Reload());
  ARROW_ASSIGN_OR_RAISE(const auto live, LivePartitions(latest, threads_));
  ARROW_RETURN_NOT_OK(partitions.Reconcile(registered, live));
  return true;
}

Status HiveSync::SyncTarget(const Target& target, const Progress& goal) {
  ARROW_ASSIGN_OR_RAISE(metastore::Table entry, SyncEntry(target));
  const Progress recorded{Parameter(entry, kTimeKey), Parameter(entry, kCompletionTimeKey)};
  ARROW_ASSIGN_OR_RAISE(const bool took_time, SyncPartitions(entry, recorded));
  if (goal == recorded || goal.time.empty()) return Status::OK();
  if (took_time) {
    // Altering replaces the whole entry, which would undo what others have changed since it was read.
    ARROW_ASSIGN_OR_RAISE(entry, SyncEntry(target));
  }
  entry.parameters[kTimeKey] = goal.time;
  entry.parameters[kCompletionTimeKey] = goal.completion_time;
  return metastore_.AlterTable(target.name, entry, false);
}

Status HiveSync::SyncEntries() {
  ARROW_RETURN_NOT_OK(Reload());
  for (const Target& target : Targets()) ARROW_RETURN_NOT_OK(Annotate(SyncEntry(target).status(), Context(target)));
  return Status::OK();
}

Status HiveSync::Sync() {
  ARROW_RETURN_NOT_OK(Reload());
  ARROW_ASSIGN_OR_RAISE(const Progress goal, CurrentProgress());
  for (const Target& target : Targets()) ARROW_RETURN_NOT_OK(Annotate(SyncTarget(target, goal), Context(target)));
  if (const auto writes = WritesSince(covered_)) {
    ARROW_ASSIGN_OR_RAISE(PartitionChanges changes, ChangesOf(*table_, *writes));
    known_.merge(changes.written);
    for (const std::string& path : changes.emptied) known_.erase(path);
  } else {
    known_.clear();
  }
  synced_schema_ = schema_;
  recorded_ = covered_ = goal;
  return Status::OK();
}

Result<bool> HiveSync::IsNeeded() {
  ARROW_RETURN_NOT_OK(Reload());
  const auto writes = WritesSince(covered_);
  if (!writes || schema_ != synced_schema_) return true;
  ARROW_ASSIGN_OR_RAISE(const PartitionChanges changes, ChangesOf(*table_, *writes));
  const auto is_known = [&](const std::string& path) { return known_.contains(path); };
  if (!changes.emptied.empty() || !std::ranges::all_of(changes.written, is_known)) return true;
  ARROW_ASSIGN_OR_RAISE(covered_, CurrentProgress());
  return false;
}

}  // namespace aglet::hive
