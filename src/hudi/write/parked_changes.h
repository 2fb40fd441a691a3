#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/gather.h"
#include "base/key_hash.h"
#include "base/spill_file.h"

namespace aglet::hudi {

// Changes that wait on disk. Either other jobs have the memory, and writing them to the table would leave it a file for
// each crumb of the budget. Or the index is so large that each buffer of them would sweep it again: they are then
// divided into parts by KeyHash::shard, so that a buffer of one part needs only that part of the index.
class ParkedChanges {
 public:
  // Unless `keeps_before_images`, one may be left out if the next row replaces it.
  explicit ParkedChanges(bool keeps_before_images) : keeps_before_images_(keeps_before_images) {}

  // Call it only while empty.
  void Divide(size_t parts) { parts_.assign(parts, {}); }
  bool divided() const { return parts_.size() > 1; }
  // The hashes matter only if divided.
  Status Add(const ChangeBatch& batch, std::span<const KeyHash> hashes);
  // Gives some back: part by part, and in their order within each. Call it until empty, and add none meanwhile.
  Result<ChangeBatch> Take();

  bool empty() const { return bytes_ == 0; }
  // The most that a part will take in a ChangeSet, if the keys are spread evenly.
  int64_t bytes_per_part() const { return bytes_ / std::ssize(parts_); }

 private:
  struct Part {
    std::vector<RowRef> gathering;
    std::deque<SpillFile::Ticket> tickets;
  };

  Status Store(const arrow::RecordBatch& rows, Part& part);
  Status StoreGathered();
  Result<RecordBatchPtr> TakeBatch(Part& part);

  bool keeps_before_images_;
  SpillFile file_;
  std::shared_ptr<arrow::Schema> schema_;  // of the rows, and then their kinds
  std::vector<Part> parts_{1};
  std::atomic<int64_t> bytes_ = 0;
  // Several batches are divided together, or the pieces would be too small to be worth a write.
  std::vector<RecordBatchPtr> gathering_;
  int64_t gathering_bytes_ = 0;
};

}  // namespace aglet::hudi
