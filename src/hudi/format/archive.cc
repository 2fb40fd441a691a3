#include "hudi/format/archive.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "hudi/format/archive_layouts.h"
#include "hudi/format/file_names.h"
#include "storage/sync.h"

namespace aglet::hudi {
namespace {

constexpr int kReadAttempts = 3;

std::pair<std::string_view, Action> KeyOf(const ArchivedInstant& archived) {
  return {archived.instant.time, archived.instant.action};
}

// Leaves out those that an attempt which crashed has added already.
Result<std::vector<Instant>> NotYetArchived(const Timeline& timeline, std::span<const Instant> instants) {
  ARROW_ASSIGN_OR_RAISE(const auto archived, ReadArchive(timeline, instants.front().time, ArchiveDetail::kInstants));
  std::vector<Instant> missing;
  for (const Instant& instant : instants) {
    const std::pair<std::string_view, Action> key(instant.time,
                                                  StoredAction(timeline.config(), instant.action, State::kCompleted));
    if (!std::ranges::binary_search(archived, key, {}, KeyOf)) missing.push_back(instant);
  }
  return missing;
}

}  // namespace

// The order must hold after a power cut too. An instant left with only its pending files would be rolled back, and one
// that went before an older one would look as if it had never committed.
Status DeleteActiveFiles(const Timeline& timeline, std::span<const Instant> instants) {
  Storage& storage = timeline.storage();
  ARROW_RETURN_NOT_OK(SyncFolder(storage, ArchiveFolder(timeline.config())));
  if (timeline.config().has_timeline_v2()) ARROW_RETURN_NOT_OK(PointJavaToHistory(timeline));
  ARROW_RETURN_NOT_OK(ParallelFor(storage.Threads(), instants.size(), [&](size_t index) {
    const Instant& instant = instants[index];
    const std::string requested = timeline.PathOf(instant, State::kRequested);
    if (instant.action == Action::kCompaction) {
      // Hudi 0.x keeps a copy of the plan.
      ARROW_RETURN_NOT_OK(storage.Delete(JoinPath(kAuxFolder, SplitPath(requested).second), Durability::kUnsynced));
    }
    ARROW_RETURN_NOT_OK(storage.Delete(requested, Durability::kUnsynced));
    // These share a folder, so syncing the last syncs them all.
    const Durability durability = &instant == &instants.back() ? Durability::kSynced : Durability::kUnsynced;
    return storage.Delete(timeline.PathOf(instant, State::kInflight), durability);
  }));
  for (const Instant& instant : instants) {
    ARROW_RETURN_NOT_OK(storage.Delete(timeline.PathOf(instant, State::kCompleted), Durability::kSynced));
  }
  return Status::OK();
}

Status ArchiveInstants(const Timeline& timeline, std::span<const Instant> instants) {
  if (!std::ranges::all_of(instants, &Instant::completed) || !std::ranges::is_sorted(instants, {}, &Instant::time)) {
    return Status::Invalid("only completed instants can be archived, in order of time");
  }
  // A long backlog goes in parts, to bound memory.
  constexpr size_t kMaxInstantsAtOnce = 200;
  while (!instants.empty()) {
    const std::span<const Instant> part = instants.first(std::min(instants.size(), kMaxInstantsAtOnce));
    instants = instants.subspan(part.size());
    ARROW_ASSIGN_OR_RAISE(const std::vector<Instant> missing, NotYetArchived(timeline, part));
    timeline.Prefetch(missing);
    if (timeline.config().has_timeline_v2()) timeline.Prefetch(missing, State::kRequested);
    const auto append = timeline.config().has_timeline_v2() ? AppendToHistory : AppendToArchiveLog;
    if (!missing.empty()) ARROW_RETURN_NOT_OK(append(timeline, missing));
    ARROW_RETURN_NOT_OK(DeleteActiveFiles(timeline, part));
  }
  return Status::OK();
}

Result<std::vector<ArchivedInstant>> ReadArchive(const Timeline& timeline, std::string_view since,
                                                 ArchiveDetail detail) {
  const auto read = timeline.config().has_timeline_v2() ? ReadHistory : ReadArchiveLog;
  // A file goes missing when a writer merges it away meanwhile.
  Result<std::vector<ArchivedInstant>> found = read(timeline, since, detail);
  for (int attempt = 1; found.status().IsKeyError(); ++attempt) {
    if (attempt == kReadAttempts) return Status::IOError(found.status().message());
    found = read(timeline, since, detail);
  }
  ARROW_ASSIGN_OR_RAISE(std::vector<ArchivedInstant> archived, std::move(found));
  std::ranges::sort(archived, {}, KeyOf);
  const auto repeats = std::ranges::unique(archived, {}, KeyOf);
  archived.erase(repeats.begin(), repeats.end());
  return archived;
}

}  // namespace aglet::hudi
