#include "hudi/format/timeline.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <map>
#include <mutex>
#include <ranges>
#include <utility>

#include <functional>
#include "base/parallel.h"
#include "hudi/format/archive.h"
#include "hudi/format/file_names.h"
#include "hudi/format/schema_history.h"
#include "hudi/format/timeline_lister.h"

namespace aglet::hudi {
namespace {

// The default retention's worth of commits a second. Past it they are forgotten, and read again from the archive if
// needed.
constexpr size_t kMaxRememberedCompletions = 4'000;
constexpr size_t kMaxRememberedFileBytes = 16 << 20;

template <typename Predicate>
std::vector<Instant> Filter(const std::vector<Instant>& instants, Predicate predicate) {
  std::vector<Instant> chosen;
  std::ranges::copy_if(instants, std::back_inserter(chosen), predicate);
  return chosen;
}

// Each instant in its highest state, with the action of its lowest.
Result<std::vector<Instant>> ToInstants(const Storage& storage, const TableConfig& config,
                                        std::span<const FileEntry> entries) {
  const std::string folder = TimelineFolder(config);
  std::map<std::pair<std::string, Action>, Instant> merged;
  for (const FileEntry& entry : entries) {
    std::optional<Instant> file = ParseInstantFileName(entry.name);
    if (!file || entry.is_folder) continue;
    if (file->completed()) {
      if (file->completion_time.empty() == config.has_timeline_v2()) {
        return Status::IOError(storage.Describe(JoinPath(folder, entry.name)),
                               " does not belong in a timeline of table version ", config.version);
      }
      if (!config.has_timeline_v2()) file->completion_time = FormatInstantTime(config, entry.modified);
    }
    Instant& instant =
        merged.try_emplace({file->time, StoredAction(config, file->action, State::kCompleted)}, *file).first->second;
    if (!file->completed()) instant.action = file->action;
    if (file->state > instant.state) {
      instant.state = file->state;
      instant.completion_time = file->completion_time;
    }
  }
  std::vector<Instant> instants;
  instants.reserve(merged.size());
  for (auto& [key, instant] : merged) instants.push_back(std::move(instant));
  return instants;
}

// The time of the first instant that archival cannot have passed, or empty if no write has completed.
std::string FirstActiveWrite(const std::vector<Instant>& instants) {
  if (std::ranges::none_of(instants, &Instant::is_completed_write)) return {};
  std::string first;
  for (const Instant& instant : instants) {
    if (!instant.is_completed_write() && instant.action != Action::kCompaction) continue;
    // Java can be told to archive past savepoints, which leaves their commits behind.
    const auto same_time = std::ranges::equal_range(instants, instant.time, {}, &Instant::time);
    if (std::ranges::count(same_time, Action::kSavepoint, &Instant::action) == 0) return instant.time;
    if (first.empty()) first = instant.time;
  }
  return first;
}

// The files of completed instants, which never change. The oldest are forgotten first. Thread-safe.
class RememberedFiles {
 public:
  std::optional<std::string> Find(const std::string& path) {
    const std::lock_guard lock(mutex_);
    const auto found = files_.find(path);
    return found == files_.end() ? std::nullopt : std::optional(found->second);
  }

  void Add(const std::string& path, std::string_view content) {
    const std::lock_guard lock(mutex_);
    if (files_.emplace(path, content).second) bytes_ += path.size() + content.size();
    while (bytes_ > kMaxRememberedFileBytes) {
      const auto oldest = files_.extract(files_.begin());
      bytes_ -= oldest.key().size() + oldest.mapped().size();
    }
  }

  void ForgetBefore(const std::string& path) {
    const std::lock_guard lock(mutex_);
    for (auto file = files_.begin(); file != files_.end() && file->first < path; file = files_.erase(file)) {
      bytes_ -= file->first.size() + file->second.size();
    }
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> files_;
  size_t bytes_ = 0;
};

}  // namespace

// What all snapshots of one table share.
struct Timeline::Source {
  std::shared_ptr<Storage> storage;
  TimelineLister lister;
  TableConfig config;
  std::mutex mutex;
  absl::flat_hash_map<std::string, std::string> completions;  // by instant time; guarded by mutex
  std::string cleared_suspects;  // the latest that proved not to be leftovers; guarded by mutex
  RememberedFiles files;         // if the storage is remote
};

struct Timeline::Snapshot {
  std::vector<Instant> instants;
  std::vector<Instant> leftovers;
  std::vector<Undone> undone;
  std::string first_active_write;
};

Timeline::Timeline(std::shared_ptr<Source> source, std::shared_ptr<const Snapshot> snapshot)
    : source_(std::move(source)), snapshot_(std::move(snapshot)) {}

Result<Timeline> Timeline::Load(std::shared_ptr<Storage> storage, TableConfig config) {
  ARROW_RETURN_NOT_OK(CheckColumnsKeptTheirNames(*storage));
  auto source = std::make_shared<Source>();
  source->storage = std::move(storage);
  source->config = std::move(config);
  return List(std::move(source));
}

Result<Timeline> Timeline::Reload() const {
  // Java writers upgrade a table unasked, which moves its timeline.
  const auto check_config = [&] {
    ARROW_ASSIGN_OR_RAISE(const TableConfig current, LoadTableConfig(storage()));
    const auto essentials = [](const TableConfig& c) {
      return std::tie(c.version, c.type, c.merge_mode, c.ordering_fields);
    };
    if (essentials(current) == essentials(config())) return Status::OK();
    return Conflict("another writer changed the version, type or ordering of " + storage().location());
  };
  Timeline newer = *this;
  ARROW_RETURN_NOT_OK(storage().Together({check_config, [&] { return List(source_).Value(&newer); }}));
  return newer;
}

// A leftover is no newer than the oldest write, and lacks one of its three files. Only then is the archive asked.
Status Timeline::SetLeftoversApart(std::span<const FileEntry> files, Snapshot& snapshot) const {
  constexpr int kFilesOfInstant = 3;
  std::vector<Instant>& instants = snapshot.instants;
  const auto newest = std::ranges::find_if(instants | std::views::reverse, &Instant::is_completed_write);
  if (newest == instants.rend()) return Status::OK();
  const std::string newest_write = newest->time;
  std::string suspects;
  for (const Instant& instant : instants) {
    const auto first = std::ranges::lower_bound(files, instant.time, {}, &FileEntry::name);
    const auto end =
        std::find_if(first, files.end(), [&](const auto& file) { return !file.name.starts_with(instant.time); });
    if (instant.time < newest_write && end - first < kFilesOfInstant) {
      for (const FileEntry& file : std::span(first, end)) {
        absl::StrAppend(&suspects, file.name, " ", file.modified.time_since_epoch().count(), " ");
      }
    }
    if (instant.is_completed_write()) break;
  }
  if (const std::lock_guard lock(source_->mutex); suspects.empty() || suspects == source_->cleared_suspects) {
    return Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(*this, instants.front().time, ArchiveDetail::kInstants));
  const auto is_leftover = [&](const Instant& instant) {
    return instant.time < newest_write && instant.action != Action::kSavepoint &&
           std::ranges::binary_search(archived, instant.time, {}, [](const auto& old) { return old.instant.time; });
  };
  snapshot.leftovers = Filter(instants, is_leftover);
  const std::lock_guard lock(source_->mutex);
  if (std::erase_if(instants, is_leftover) == 0) source_->cleared_suspects = std::move(suspects);
  return Status::OK();
}

Result<Timeline> Timeline::List(std::shared_ptr<Source> source) {
  auto snapshot = std::make_shared<Snapshot>();
  ARROW_ASSIGN_OR_RAISE(const auto listing, source->lister.List(*source->storage, TimelineFolder(source->config)));
  ARROW_ASSIGN_OR_RAISE(snapshot->instants, ToInstants(*source->storage, source->config, listing.files));
  for (const FileEntry& file : listing.files) {
    if (auto undone = ParseUndoneName(file.name)) snapshot->undone.push_back(*std::move(undone));
  }
  if (source->config.has_timeline_v2()) {
    // A job that has seen its commits here need not read them back from the archive.
    const std::lock_guard lock(source->mutex);
    if (source->completions.size() > kMaxRememberedCompletions) source->completions.clear();
    for (const Instant& instant : snapshot->instants) {
      if (instant.is_completed_write()) source->completions[instant.time] = instant.completion_time;
    }
  }
  source->lister.Complete(listing, snapshot->instants);
  ARROW_RETURN_NOT_OK(Timeline(source, snapshot).SetLeftoversApart(listing.files, *snapshot));
  snapshot->first_active_write = FirstActiveWrite(snapshot->instants);
  if (!snapshot->instants.empty()) {
    source->files.ForgetBefore(JoinPath(TimelineFolder(source->config), snapshot->instants.front().time));
  }
  return Timeline(std::move(source), std::move(snapshot));
}

Storage& Timeline::storage() const { return *source_->storage; }
const TableConfig& Timeline::config() const { return source_->config; }
const std::vector<Instant>& Timeline::instants() const { return snapshot_->instants; }
const std::vector<Instant>& Timeline::leftovers() const { return snapshot_->leftovers; }
const std::vector<Undone>& Timeline::undone() const { return snapshot_->undone; }

int Timeline::UndoneAttempts(std::string_view time) const {
  int attempts = 0;
  for (const Undone& note : std::ranges::equal_range(undone(), time, std::less<>(), &Undone::instant)) {
    attempts = std::max(attempts, note.attempts);
  }
  return attempts;
}

bool Timeline::IsUndoneFile(std::string_view name) const {
  const std::optional<std::string> writer = undone().empty() ? std::nullopt : WriterOf(config(), name);
  if (!writer) return false;
  const int attempts = UndoneAttempts(*writer);
  return attempts == Undone::kWholeInstant ? !IsCommitted(*writer) : AttemptOf(name).value_or(attempts) < attempts;
}

std::vector<Instant> Timeline::CompletedWrites() const {
  return Filter(instants(), std::mem_fn(&Instant::is_completed_write));
}

std::vector<Instant> Timeline::Completed(Action action) const {
  return Filter(instants(), [&](const Instant& instant) { return instant.completed() && instant.action == action; });
}

std::vector<Instant> Timeline::Pending() const {
  return Filter(instants(), [](const Instant& instant) { return !instant.completed(); });
}

std::vector<Instant> Timeline::Pending(Action action) const {
  return Filter(instants(), [&](const Instant& instant) { return !instant.completed() && instant.action == action; });
}

const Instant* Timeline::Find(std::string_view time) const {
  for (const Instant& instant : std::ranges::equal_range(instants(), time, std::less<>(), &Instant::time)) {
    if (instant.action != Action::kSavepoint) return &instant;
  }
  return nullptr;
}

bool Timeline::IsArchived(std::string_view time) const {
  return time < snapshot_->first_active_write && Find(time) == nullptr;
}

bool Timeline::IsCommitted(std::string_view time) const {
  const Instant* instant = Find(time);
  if (instant != nullptr) return instant->is_completed_write();
  return time < snapshot_->first_active_write && UndoneAttempts(time) != Undone::kWholeInstant;
}

Result<std::string> Timeline::CompletionTime(std::string_view time) const {
  if (!IsCommitted(time)) return Status::KeyError("instant ", time, " of ", storage().location(), " is not committed");
  if (const Instant* instant = Find(time)) return instant->completion_time;
  if (!config().has_timeline_v2()) return std::string(time);

  const std::lock_guard lock(source_->mutex);
  if (!source_->completions.contains(time)) {
    ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(*this, time, ArchiveDetail::kInstants));
    for (const ArchivedInstant& entry : archived) {
      source_->completions.try_emplace(entry.instant.time, entry.instant.completion_time);
    }
  }
  return source_->completions.try_emplace(time, time).first->second;
}

Result<std::string> Timeline::NextTime(TimePoint now, std::string_view after) const {
  std::string_view latest = after;
  for (const Instant& instant : instants()) {
    latest = std::max<std::string_view>({latest, instant.time, instant.completion_time});
  }
  if (!undone().empty()) latest = std::max<std::string_view>(latest, undone().back().instant);
  std::string time = FormatInstantTime(config(), now);
  if (time > latest) return time;
  return Annotate(InstantTimeAfter(latest), storage().Describe(TimelineFolder(config())));
}

std::string Timeline::PathOf(const Instant& instant, State state) const {
  Instant file = instant;
  file.state = state;
  return JoinPath(TimelineFolder(config()), InstantFileName(config(), file));
}

Result<std::string> Timeline::Read(const Instant& instant, State state) const {
  const std::string path = PathOf(instant, state);
  if (!instant.completed() || !storage().traits().remote) return storage().Read(path);
  if (auto known = source_->files.Find(path)) return *std::move(known);
  ARROW_ASSIGN_OR_RAISE(std::string content, storage().Read(path));
  // Java may have made the file and not yet filled it.
  if (!content.empty() || state != State::kCompleted) source_->files.Add(path, content);
  return content;
}

void Timeline::Prefetch(std::span<const Instant> instants, State state) const {
  if (!storage().traits().remote) return;
  std::atomic<size_t> bytes = 0;
  // The Read that needs a file reports what is wrong with it.
  std::ignore = ParallelFor(storage().Threads(), instants.size(), [&](size_t i) {
    if (instants[i].completed()) bytes += Read(instants[i], state).ValueOr("").size();
    return bytes < kMaxRememberedFileBytes / 2 ? Status::OK() : Status::Cancelled("full");
  });
}

Result<Instant> Timeline::Request(std::string time, Action action, std::string_view plan) const {
  Instant instant{.time = std::move(time), .action = action};
  ARROW_RETURN_NOT_OK(storage().CreateIfAbsent(PathOf(instant, instant.state), plan, Durability::kSynced));
  return instant;
}

Result<Instant> Timeline::Start(Instant instant, std::string_view content) const {
  instant.state = State::kInflight;
  const Status status = storage().CreateIfAbsent(PathOf(instant, instant.state), content, Durability::kSynced);
  if (!status.IsAlreadyExists()) ARROW_RETURN_NOT_OK(status);
  return instant;
}

Result<Instant> Timeline::Publish(Instant instant, std::string completion_time, std::string_view content) const {
  instant.state = State::kCompleted;
  instant.completion_time = std::move(completion_time);
  const std::string path = PathOf(instant, instant.state);
  ARROW_RETURN_NOT_OK(storage().CreateIfAbsent(path, content, Durability::kSynced));
  if (storage().traits().remote) source_->files.Add(path, content);
  return instant;
}

Status Timeline::RevertToRequested(const Instant& instant) const {
  return storage().Delete(PathOf(instant, State::kInflight), Durability::kSynced);
}

Status Timeline::DeletePending(const Instant& instant) const {
  ARROW_RETURN_NOT_OK(RevertToRequested(instant));
  return storage().Delete(PathOf(instant, State::kRequested), Durability::kSynced);
}

}  // namespace aglet::hudi
