// Which of a slice's log blocks count.
#include <absl/strings/str_split.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "hudi/format/log_file.h"
#include "storage/remote_file.h"

namespace aglet::hudi {
namespace {

// For the remote files of one slice that stay open, with what they have fetched.
constexpr int64_t kMostHeldBytes = 32 << 20;

struct Entry {
  const std::string* path;
  LogFrame frame;
  std::shared_ptr<arrow::io::RandomAccessFile> opened;

  std::string_view instant() const { return frame.Get(LogHeaderKey::kInstantTime); }
  bool is(LogBlockType type) const { return frame.type == type; }
};

Result<std::vector<Entry>> ReadFrames(Storage& storage, std::span<const std::string> paths) {
  std::vector<std::vector<Entry>> by_file(paths.size());
  std::atomic<int64_t> held_bytes = 0;
  ARROW_RETURN_NOT_OK(ParallelFor(storage.Threads(), paths.size(), [&](size_t i) {
    ARROW_ASSIGN_OR_RAISE(const auto input, storage.Open(paths[i]));
    ARROW_ASSIGN_OR_RAISE(const int64_t size, input->GetSize());
    const bool holds = storage.traits().remote && (held_bytes += std::min(size, kMostCachedBytes)) <= kMostHeldBytes;
    for (int64_t offset = 0; offset < size; offset = by_file[i].back().frame.end) {
      ARROW_ASSIGN_OR_RAISE(LogFrame frame, Annotate(ReadLogFrame(*input, size, offset), storage.Describe(paths[i])));
      by_file[i].push_back({&paths[i], std::move(frame), holds ? input : nullptr});
    }
    return Status::OK();
  }));
  std::vector<Entry> entries;
  for (std::vector<Entry>& some : by_file) std::ranges::move(some, std::back_inserter(entries));
  return entries;
}

// Whether two logs' write tokens, "<task>-<stage>-<attempt>", are those of two attempts at one task.
bool IsAnotherAttempt(std::string_view path, std::string_view other_path) {
  const auto token = [](std::string_view name) { return name.substr(name.rfind('_') + 1); };
  const auto task = [&](std::string_view name) { return token(name).substr(0, token(name).find('-')); };
  return task(path) == task(other_path) && token(path) != token(other_path);
}

// Whether a damaged block, whose instant may be committed, can only be what a writer left as it died.
bool IsLeftover(const Entry& damaged, std::span<const Entry> later) {
  if (!damaged.frame.is_torn) return false;

  const auto next = std::ranges::find_if(later, [](const Entry& entry) { return !entry.is(LogBlockType::kCorrupt); });
  if (next == later.end()) return false;
  const bool appended = next->path == damaged.path;
  if (damaged.instant().empty()) return appended || next->is(LogBlockType::kCommand);
  return next->instant() == damaged.instant() && (appended || IsAnotherAttempt(*damaged.path, *next->path));
}

// Hudi 0.14 numbers blocks "<attempt>,<block>". Of a task that ran twice, the attempt with the most blocks counts.
void DropFailedAttempts(std::vector<const Entry*>& blocks) {
  const auto attempt = [](const Entry* block) {
    const std::string_view identifier = block->frame.Get(LogHeaderKey::kBlockIdentifier);
    return identifier.substr(0, identifier.find(','));
  };
  std::map<std::pair<std::string_view, std::string_view>, int> counts;
  std::map<std::string_view, std::string_view> best;
  for (const Entry* block : blocks) {
    if (attempt(block).empty()) continue;
    std::string_view& leader = best[block->instant()];
    const int count = ++counts[{block->instant(), attempt(block)}];
    if (count >= counts[{block->instant(), leader}]) leader = attempt(block);
  }
  std::erase_if(
      blocks, [&](const Entry* block) { return !attempt(block).empty() && attempt(block) != best[block->instant()]; });
}

// The blocks of a log compaction take the place of the last of those that they merged, ahead of any that were written
// while it ran.
void ApplyLogCompactions(std::vector<const Entry*>& blocks) {
  std::set<std::string_view> seen;
  for (const Entry* compacted : std::vector(blocks)) {
    const std::string_view times = compacted->frame.Get(LogHeaderKey::kCompactedBlockTimes);
    if (times.empty() || !seen.insert(compacted->instant()).second) continue;
    const std::set<std::string_view> merged = absl::StrSplit(times, ',');
    const auto was_merged = [&](const Entry* block) { return merged.contains(block->instant()); };
    const auto last = std::find_if(blocks.rbegin(), blocks.rend(), was_merged);
    if (last == blocks.rend()) continue;
    std::stable_partition(last.base(), blocks.end(),
                          [&](const Entry* block) { return block->instant() == compacted->instant(); });
    std::erase_if(blocks, was_merged);
  }
}

}  // namespace

Result<std::vector<LogBlock>> ScanLogFiles(Storage& storage, std::span<const std::string> paths,
                                           const std::function<bool(std::string_view instant)>& visible) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Entry> entries, ReadFrames(storage, paths));

  // Backwards, because a rollback cancels only what came before it: Flink reuses an instant after a failure.
  std::vector<const Entry*> kept;
  std::set<std::string_view> rolled_back;
  for (size_t i = entries.size(); i-- > 0;) {
    const Entry& entry = entries[i];
    const std::string_view instant = entry.instant();
    const auto fail = [&](const Status& cause) { return Damaged(storage.Describe(*entry.path), cause); };
    if (const auto target = entry.frame.Get(LogHeaderKey::kTargetInstantTime);
        entry.is(LogBlockType::kCommand) && !target.empty()) {
      rolled_back.insert(target);
      continue;
    }
    const bool has_instant = !instant.empty() && instant.find_first_not_of("0123456789") == std::string_view::npos;
    if (has_instant && (rolled_back.contains(instant) || !visible(instant))) continue;
    if (entry.is(LogBlockType::kChangeData)) continue;
    if (entry.is(LogBlockType::kCorrupt) && IsLeftover(entry, std::span(entries).subspan(i + 1))) continue;
    if (entry.is(LogBlockType::kHFile)) return fail(Status::NotImplemented("HFile log blocks are not supported"));
    if (!has_instant ||
        !(entry.is(LogBlockType::kAvro) || entry.is(LogBlockType::kParquet) || entry.is(LogBlockType::kDelete))) {
      return fail(Status::IOError("the block at byte ", entry.frame.offset,
                                  entry.frame.is_torn ? " is cut short" : " is malformed"));
    }
    kept.push_back(&entry);
  }
  std::ranges::reverse(kept);
  DropFailedAttempts(kept);
  ApplyLogCompactions(kept);

  std::vector<LogBlock> blocks;
  blocks.reserve(kept.size());
  for (const Entry* entry : kept) blocks.emplace_back(storage, *entry->path, entry->frame, entry->opened);
  return blocks;
}

}  // namespace aglet::hudi
