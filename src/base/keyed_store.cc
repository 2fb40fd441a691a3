#include "base/keyed_store.h"

#include <arrow/stl_allocator.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/distribute.h"
#include "base/parallel.h"

namespace aglet {
namespace {

// Enough that merging one takes little memory: 3 MB of 100 million keys.
constexpr size_t kShards = 512;
constexpr size_t kBucketEntries = 128;
// A run is merged into the one before it when it has grown to this part of it.
constexpr size_t kRunRatio = 4;
// Reading over a gap of so many entries costs less than another read.
constexpr size_t kGapEntries = 512;
constexpr size_t kWindowEntries = 16384;
// Runs are made of blocks of one size, so a merged run takes the pages of those that it was made from.
constexpr size_t kBlockEntries = 4096;
constexpr size_t kShardsPerTask = 16;
constexpr size_t kShardsPerOverflow = 32;
constexpr int64_t kLeastParallelKeys = 1 << 16;
// Half a gigabyte. Fewer seldom reach the disk at all.
constexpr int64_t kLeastKeysToWriteBack = 1 << 25;

struct Entry {
  KeyHash key;
  uint32_t value;  // in a search, the key's place among those asked for
};
using Entries = std::vector<Entry, arrow::stl::allocator<Entry>>;  // for its huge pages

size_t ShardOf(const KeyHash& key) { return key.shard() % kShards; }
// Which of `parts` equal ranges of hashes it falls in.
size_t PartOf(const Entry& entry, size_t parts) { return uint64_t{entry.key.words[0]} * parts >> 32; }

// The keys of a search, in their order within each shard.
class ByShard {
 public:
  ByShard(int threads, std::span<const KeyHash> keys) : entries_(keys.size()) {
    Entry* next = entries_.data();
    Distribute(
        threads, keys.size(), kShards, [&](size_t i) { return ShardOf(keys[i]); },
        [&](size_t i) { return Entry{keys[i], static_cast<uint32_t>(i)}; },
        [&](size_t shard, size_t size) {
          shards_[shard] = {next, size};
          return std::exchange(next, next + size);
        });
  }

  std::span<const Entry> operator[](size_t shard) const { return shards_[shard]; }

 private:
  HugeVector<Entry> entries_;
  std::array<std::span<const Entry>, kShards> shards_;
};

// Where each of `parts` ranges would begin if the entries were sorted, and then their end.
std::vector<uint32_t> PartStarts(std::span<const Entry> entries, size_t parts) {
  std::vector<uint32_t> starts(parts + 1);
  for (const Entry& entry : entries) ++starts[PartOf(entry, parts) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

// Stable. Hashes are uniform, so counting puts each entry within a few places of its own.
void Sort(std::span<const Entry> entries, Entries& sorted) {
  std::vector<uint32_t> next = PartStarts(entries, entries.size());
  sorted.resize(entries.size());
  for (const Entry& entry : entries) sorted[next[PartOf(entry, entries.size())]++] = entry;
  for (size_t i = 1; i < sorted.size(); ++i) {
    for (size_t at = i; at > 0 && sorted[at].key < sorted[at - 1].key; --at) std::swap(sorted[at], sorted[at - 1]);
  }
}

// Kept from one shard to the next, since touching fresh memory costs more than sorting it.
struct Workspace {
  Entries unsorted;
  Entries sorted;
};

// Searches from where the hash should lie in its bucket, one of so many.
const Entry* FindInBucket(std::span<const Entry> bucket, size_t buckets, const KeyHash& key) {
  const uint32_t hash = key.words[0];
  size_t at = static_cast<uint32_t>(hash * buckets) * bucket.size() >> 32;
  while (at > 0 && bucket[at - 1].key.words[0] >= hash) --at;
  for (; at < bucket.size() && bucket[at].key.words[0] <= hash; ++at) {
    if (bucket[at].key == key) return &bucket[at];
  }
  return nullptr;
}

struct Run {
  size_t size = 0;
  std::vector<Entries> resident;  // its blocks, unless they are on disk
  std::vector<int64_t> blocks;    // their offsets there
  std::vector<uint32_t> starts;   // of its buckets; none until it is sorted

  bool on_disk() const { return resident.empty(); }
  size_t buckets() const { return starts.size() - 1; }

  // To memory if there is no file.
  Status Write(ScratchFile* file, std::span<const Entry> entries) {
    size = entries.size();
    for (size_t first = 0; first < size; first += kBlockEntries) {
      const auto block = entries.subspan(first, std::min(kBlockEntries, size - first));
      if (file == nullptr) {
        resident.emplace_back(block.begin(), block.end());
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(blocks.emplace_back(), file->Allocate(kBlockEntries * sizeof(Entry)));
      ARROW_RETURN_NOT_OK(file->Write(blocks.back(), std::as_bytes(block)));
    }
    return Status::OK();
  }

  Status Read(const ScratchFile& file, size_t first, std::span<Entry> entries) const {
    while (!entries.empty()) {
      const size_t within = first % kBlockEntries;
      const auto piece = entries.first(std::min(entries.size(), kBlockEntries - within));
      if (on_disk()) {
        const int64_t offset = blocks[first / kBlockEntries] + within * sizeof(Entry);
        ARROW_RETURN_NOT_OK(file.Read(offset, std::as_writable_bytes(piece)));
      } else {
        std::ranges::copy(RestOfBlock(first).first(piece.size()), piece.begin());
      }
      first += piece.size();
      entries = entries.subspan(piece.size());
    }
    return Status::OK();
  }

  // Empty unless it is in memory.
  std::span<const Entry> RestOfBlock(size_t first) const {
    if (first / kBlockEntries >= resident.size()) return {};
    return std::span(resident[first / kBlockEntries]).subspan(first % kBlockEntries);
  }

  // Sets the values of the sorted `wanted` keys that it has, and takes them off that list.
  Status Search(const ScratchFile& file, Entries& wanted, std::span<uint32_t> values) const {
    Entries buffer;
    std::span<const Entry> window;
    size_t window_begin = 0;
    size_t missing = 0;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const size_t bucket = PartOf(wanted[i], buckets());
      const auto is_outside = [&] { return starts[bucket + 1] > window_begin + window.size(); };
      if (is_outside()) window = RestOfBlock(window_begin = starts[bucket]);
      if (is_outside()) {
        const size_t count = (on_disk() ? WindowEnd(std::span(wanted).subspan(i)) : starts[bucket + 1]) - window_begin;
        if (buffer.size() < count) buffer.resize(count);
        ARROW_RETURN_NOT_OK(Read(file, window_begin, {buffer.data(), count}));
        window = {buffer.data(), count};
      }
      const auto entries = window.subspan(starts[bucket] - window_begin, starts[bucket + 1] - starts[bucket]);
      if (const Entry* found = FindInBucket(entries, buckets(), wanted[i].key)) {
        values[wanted[i].value] = found->value;
      } else {
        wanted[missing++] = wanted[i];
      }
    }
    wanted.resize(missing);
    return Status::OK();
  }

  // How far to read for the first of these keys, and for those that follow closely.
  size_t WindowEnd(std::span<const Entry> wanted) const {
    const size_t begin = starts[PartOf(wanted[0], buckets())];
    size_t end = begin;
    for (const Entry& entry : wanted) {
      const size_t bucket = PartOf(entry, buckets());
      if (starts[bucket] > std::min(end + kGapEntries, begin + kWindowEntries)) break;
      end = starts[bucket + 1];
    }
    return end;
  }
};

}  // namespace

class KeyedStore::Shard {
 public:
  // Entries follow the last run a block at a time, to memory or to disk.
  Status Put(const Entry& entry, ScratchFile& file) {
    fresh_.push_back(entry);
    if (fresh_.size() != next_block_entries_) return Status::OK();
    next_block_entries_ = kBlockEntries;
    ARROW_RETURN_NOT_OK(AddRun(!runs_.empty() && runs_.back().on_disk() ? &file : nullptr, fresh_));
    fresh_.clear();
    return Status::OK();
  }

  int64_t resident_bytes() const { return (fresh_.capacity() + resident_entries_) * sizeof(Entry); }
  int64_t overflowed_bytes() const { return overflowed_entries_ * sizeof(Entry); }

  Status Overflow(ScratchFile& file, size_t next_block_entries) {
    next_block_entries_ = next_block_entries;
    Entries entries;
    ARROW_RETURN_NOT_OK(TakeFrom(FirstResident(), file, entries));
    if (entries.empty()) return Status::OK();
    return AddRun(&file, entries);
  }

  Status Search(ScratchFile& file, std::span<const Entry> keys, std::span<uint32_t> values, Workspace& workspace) {
    ARROW_RETURN_NOT_OK(Merge(file, workspace));
    Entries wanted;
    Sort(keys, wanted);
    for (const Run& run : runs_ | std::views::reverse) ARROW_RETURN_NOT_OK(run.Search(file, wanted, values));
    return Status::OK();
  }

 private:
  // In memory if there is no file.
  Status AddRun(ScratchFile* file, std::span<const Entry> entries, std::vector<uint32_t> starts = {}) {
    (file == nullptr ? resident_entries_ : overflowed_entries_) += entries.size();
    return runs_.emplace_back(Run{.starts = std::move(starts)}).Write(file, entries);
  }

  size_t FirstResident() const { return std::ranges::partition_point(runs_, &Run::on_disk) - runs_.begin(); }

  // Removes the runs from `first` on and the fresh entries, and puts them in `entries`, oldest first.
  Status TakeFrom(size_t first, ScratchFile& file, Entries& entries) {
    if (first == runs_.size()) {
      entries = std::exchange(fresh_, {});
      return Status::OK();
    }
    entries.resize(SizeFrom(first));
    Entry* next = entries.data();
    for (const Run& run : runs_ | std::views::drop(first)) {
      ARROW_RETURN_NOT_OK(run.Read(file, 0, {next, run.size}));
      for (const int64_t block : run.blocks) file.Free(block, kBlockEntries * sizeof(Entry));
      (run.on_disk() ? overflowed_entries_ : resident_entries_) -= run.size;
      next += run.size;
    }
    std::ranges::copy(std::exchange(fresh_, {}), next);
    runs_.resize(first);
    return Status::OK();
  }

  size_t SizeFrom(size_t first) const {
    size_t size = fresh_.size();
    for (const Run& run : runs_ | std::views::drop(first)) size += run.size;
    return size;
  }

  // Leaves only sorted runs, each much smaller than the one before.
  Status Merge(ScratchFile& file, Workspace& workspace) {
    next_block_entries_ = kBlockEntries;
    size_t first = runs_.size();
    while (first > 0 && (runs_[first - 1].starts.empty() || runs_[first - 1].size <= SizeFrom(first) * kRunRatio)) {
      --first;
    }
    const bool on_disk = first < runs_.size() && runs_[first].on_disk();
    ARROW_RETURN_NOT_OK(TakeFrom(first, file, workspace.unsorted));
    if (workspace.unsorted.empty()) return Status::OK();
    Entries& entries = workspace.sorted;
    Sort(workspace.unsorted, entries);
    size_t kept = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
      const bool superseded = i + 1 < entries.size() && entries[i + 1].key == entries[i].key;
      if (!superseded && (first > 0 || entries[i].value != kAbsent)) entries[kept++] = entries[i];
    }
    if (kept == 0) return Status::OK();
    entries.resize(kept);
    return AddRun(on_disk ? &file : nullptr, entries, PartStarts(entries, kept / kBucketEntries + 1));
  }

  // From old to new: runs on disk, runs in memory, and what has been put since.
  std::vector<Run> runs_;
  Entries fresh_;
  size_t resident_entries_ = 0;
  size_t overflowed_entries_ = 0;
  size_t next_block_entries_ = kBlockEntries;
};

KeyedStore::KeyedStore(const Runtime& runtime)
    : threads_(runtime.threads),
      holding_(Holding::Of::kKeyIndexes, runtime, [this] { status_ &= Overflow(kShards); }) {}

KeyedStore::~KeyedStore() = default;

Status KeyedStore::Put(std::span<const KeyHash> keys, std::span<const uint32_t> values) {
  if (keys.empty()) return Status::OK();
  const std::lock_guard lock(holding_);
  shards_.resize(kShards);
  for (size_t i = 0; i < keys.size() && status_.ok(); ++i) {
    if (Status put = shards_[ShardOf(keys[i])].Put({keys[i], values[i]}, file_); !put.ok()) status_ = std::move(put);
  }
  unsorted_keys_ += std::ssize(keys);
  return Account();
}

Result<HugeVector<uint32_t>> KeyedStore::Get(std::span<const KeyHash> keys) {
  HugeVector<uint32_t> values = Filled(threads_, keys.size(), kAbsent);
  const std::lock_guard lock(holding_);
  ARROW_RETURN_NOT_OK(status_);
  if (shards_.empty()) return values;

  const ByShard by_shard(threads_, keys);
  const int64_t unsorted_keys = std::exchange(unsorted_keys_, 0);
  const bool parallel = unsorted_keys + std::ssize(keys) >= kLeastParallelKeys;
  status_ = ParallelFor(parallel ? threads_ : 1, kShards / kShardsPerTask, [&](size_t task) {
    Workspace workspace;
    for (size_t shard = task * kShardsPerTask; shard < (task + 1) * kShardsPerTask; ++shard) {
      const auto wanted = by_shard[shard];
      if (!wanted.empty()) ARROW_RETURN_NOT_OK(shards_[shard].Search(file_, wanted, values, workspace));
    }
    return Status::OK();
  });
  ARROW_RETURN_NOT_OK(Account());
  if (unsorted_keys >= kLeastKeysToWriteBack) file_.WriteBack();
  return values;
}

void KeyedStore::Clear() {
  const std::lock_guard lock(holding_);
  shards_ = std::vector<Shard>();
  file_.Clear();
  overflowed_bytes_ = 0;
  holding_.Hold(0);
}

Status KeyedStore::Account() {
  const auto sum = [&](auto bytes_of) {
    return std::transform_reduce(shards_.begin(), shards_.end(), int64_t{0}, std::plus{}, std::mem_fn(bytes_of));
  };
  for (int64_t bytes = 0; status_.ok() && !holding_.Hold(bytes = sum(&Shard::resident_bytes)) && bytes > 0;) {
    status_ = Overflow(kShardsPerOverflow);
  }
  overflowed_bytes_ = sum(&Shard::overflowed_bytes);
  return status_;
}

Status KeyedStore::Overflow(size_t count) {
  std::vector<size_t> numbers(shards_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::sort(numbers, std::greater{}, [&](size_t number) { return shards_[number].resident_bytes(); });
  // Shards fill at one pace. With next blocks of all sizes they take turns to write, and no Put holds up the others.
  for (const size_t number : numbers | std::views::take(count)) {
    ARROW_RETURN_NOT_OK(shards_[number].Overflow(file_, kBlockEntries * (number + 1) / kShards));
  }
  return Status::OK();
}

}  // namespace aglet
