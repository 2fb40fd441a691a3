#include "base/key_tally.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <tuple>
#include <vector>

#include "base/spill_file.h"

namespace aglet {
namespace {

using Entry = KeyTally::Entry;

// Enough that one shard of a billion keys is sorted in a fraction of the default budget.
constexpr size_t kShards = 1024;

RecordBatchPtr AsBatch(std::span<const Entry> entries) {
  static const auto schema = arrow::schema({arrow::field("entry", arrow::fixed_size_binary(sizeof(Entry)))});
  const auto array = std::make_shared<arrow::FixedSizeBinaryArray>(schema->field(0)->type(), std::ssize(entries),
                                                                   arrow::Buffer::Wrap(entries.data(), entries.size()));
  return arrow::RecordBatch::Make(schema, std::ssize(entries), {array});
}

// Hashes are even, so one pass by their leading bits leaves only a handful of entries to compare. It is stable.
void Sort(const std::vector<Entry>& entries, std::vector<Entry>& sorted) {
  const size_t slots = entries.size();
  const auto slot_of = [&](const Entry& entry) { return entry.key.words[0] * slots >> 32; };
  std::vector<uint32_t> ends(slots + 1);
  for (const Entry& entry : entries) ++ends[slot_of(entry) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  sorted.resize(entries.size());
  for (const Entry& entry : entries) sorted[ends[slot_of(entry)]++] = entry;
  const auto order = [](const Entry& a, const Entry& b) { return std::tie(a.key, a.tag) < std::tie(b.key, b.tag); };
  for (size_t slot = 0, begin = 0; slot < slots; begin = ends[slot++]) {
    const auto run = std::span(sorted).subspan(begin, ends[slot] - begin);
    if (!std::ranges::is_sorted(run, order)) std::ranges::stable_sort(run, order);
  }
}

}  // namespace

class KeyTally::Shards {
 public:
  explicit Shards(int64_t memory_bytes) : most_held_(std::max<size_t>(memory_bytes / kShards / sizeof(Entry), 1)) {}

  Status Add(std::span<const Entry> entries) {
    const std::lock_guard lock(mutex_);
    for (const Entry& entry : entries) {
      auto& [held, spilled] = shards_[entry.key.shard() % kShards];
      if (held.size() == most_held_) {
        ARROW_ASSIGN_OR_RAISE(spilled.emplace_back(), file_.Put(*AsBatch(held)));
        held.clear();
      }
      if (held.size() == held.capacity()) held.reserve(std::min(held.size() * 3 / 2 + 1, most_held_));
      held.push_back(entry);
    }
    return Status::OK();
  }

  Status Take(size_t shard, std::vector<Entry>& entries) {
    const Shard taken = std::move(shards_[shard]);
    entries.clear();
    for (const SpillFile::Ticket& ticket : taken.spilled) {
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr batch, file_.Get(ticket));
      const auto* first = batch->column_data(0)->GetValues<Entry>(1);
      entries.insert(entries.end(), first, first + batch->num_rows());
    }
    entries.insert(entries.end(), taken.held.begin(), taken.held.end());
    return Status::OK();
  }

 private:
  struct Shard {
    std::vector<Entry> held;
    std::vector<SpillFile::Ticket> spilled;
  };

  const size_t most_held_;  // in each shard
  std::mutex mutex_;
  std::array<Shard, kShards> shards_;
  SpillFile file_;
};

KeyTally::KeyTally(int64_t memory_bytes) : shards_(std::make_unique<Shards>(memory_bytes)) {}
KeyTally::~KeyTally() = default;

Status KeyTally::Add(std::span<const Entry> entries) { return shards_->Add(entries); }

Status KeyTally::ForEachKey(const std::function<Status(std::span<const Entry>)>& visit) {
  std::vector<Entry> entries;
  std::vector<Entry> sorted;
  for (size_t shard = 0; shard < kShards; ++shard) {
    ARROW_RETURN_NOT_OK(shards_->Take(shard, entries));
    if (entries.empty()) continue;
    Sort(entries, sorted);
    for (size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
      while (end < sorted.size() && sorted[end].key == sorted[begin].key) ++end;
      ARROW_RETURN_NOT_OK(visit(std::span(sorted).subspan(begin, end - begin)));
    }
  }
  return Status::OK();
}

}  // namespace aglet
