#include "connectors/files/monitor.h"

#include <algorithm>
#include <utility>

namespace aglet::files {
namespace {

std::pair<int64_t, int64_t> StampOf(const FileMark& mark) { return {mark.size, mark.modified_millis}; }
std::pair<int64_t, int64_t> StampOf(const ListedFile& file) {
  return {file.size, file.modified.time_since_epoch().count()};
}

}  // namespace

std::deque<FileTask> Monitor::Compare(std::vector<ListedFile> listed, TimePoint now) {
  const auto steady_now = std::chrono::steady_clock::now();
  const auto seen_before = std::exchange(unsettled_, {});
  absl::flat_hash_set<uint64_t> present;
  present.reserve(listed.size());
  std::deque<FileTask> tasks;
  for (ListedFile& file : listed) {
    const uint64_t key = PathKey(file.path);
    present.insert(key);
    FileTask task;
    if (const auto known = ledger_.marks().find(key); known != ledger_.marks().end()) {
      const FileMark& mark = known->second;
      if (mark.has(FileMark::kIgnored) || (mark.has(FileMark::kFinished) && StampOf(mark) == StampOf(file))) continue;
      task.earlier = mark;
    }
    if (now - file.modified < settle_time_) {
      const auto seen = seen_before.find(key);
      const bool same =
          seen != seen_before.end() && seen->second.size == file.size && seen->second.modified == file.modified;
      const auto since = same ? seen->second.since : steady_now;
      unsettled_[key] = {file.size, file.modified, since};
      task.settled = steady_now - since >= settle_time_;
    }
    task.file = std::move(file);
    tasks.push_back(std::move(task));
  }
  if (!tasks.empty()) FindRenamed(present, tasks);
  // What was begun is finished first, so that changes stay in their order.
  std::ranges::stable_partition(tasks, [](const FileTask& task) { return task.earlier.has_value(); });
  return tasks;
}

// Renaming keeps a file's size and time. Its content is compared when it is opened.
void Monitor::FindRenamed(const absl::flat_hash_set<uint64_t>& present, std::deque<FileTask>& tasks) const {
  absl::flat_hash_map<std::pair<int64_t, int64_t>, std::vector<FileMark>> gone;
  for (const FileTask& task : tasks) {
    if (!task.earlier) gone[StampOf(task.file)];
  }
  const auto offer = [&](const FileMark& mark) {
    if (const auto wanted = gone.find(StampOf(mark)); wanted != gone.end()) wanted->second.push_back(mark);
  };
  for (const auto& [key, mark] : ledger_.marks()) {
    if (!present.contains(key)) offer(mark);
  }
  // When a log is rotated, another file takes its name.
  for (const FileTask& task : tasks) {
    if (task.earlier && StampOf(*task.earlier) != StampOf(task.file)) offer(*task.earlier);
  }
  absl::flat_hash_map<std::pair<int64_t, int64_t>, std::shared_ptr<const std::vector<FileMark>>> shared;
  for (auto& [stamp, marks] : gone) {
    if (!marks.empty()) shared[stamp] = std::make_shared<const std::vector<FileMark>>(std::move(marks));
  }
  for (FileTask& task : tasks) {
    const auto found = shared.find(StampOf(task.file));
    if (!task.earlier && found != shared.end()) task.gone = found->second;
  }
}

}  // namespace aglet::files
