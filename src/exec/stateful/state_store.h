#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "exec/operator.h"
#include "exec/stateful/allowance.h"
#include "exec/stateful/hash_index.h"
#include "exec/stateful/maybe_bytes.h"
#include "exec/stateful/overflow_file.h"
#include "exec/stateful/record_log.h"

namespace aglet::exec {

// A map from bytes to bytes that knows what has changed since it was saved: a hash index over a log of records. Past
// its memory, the oldest of the log goes to a scratch file, from which a lookup takes one read. Not thread-safe.
//
// If that file fails, keys go missing from then on. So check status() before passing on what came of them.
class StateStore final : public OperatorState {
 public:
  // Keys that begin with these are not encoded values, and so are free for other uses.
  static constexpr char kOwnKey = '\xFE';   // an operator's own entries. Alone it is the store's
  static constexpr char kPageKey = '\xFF';  // SortedMap's pages

  // As many keys as are worth prefetching at once.
  static constexpr size_t kPrefetchKeys = 512;

  // `memory_bytes` is for all shards of its operator. It also spills to keep all stores of the process within
  // `all_bytes`.
  explicit StateStore(int64_t memory_bytes, int64_t all_bytes = INT64_MAX, const ShardPlace& place = {});

  // Valid until the next call, to which it must not be passed.
  MaybeBytes Get(std::string_view key);
  void Put(std::string_view key, std::string_view value);
  void Erase(std::string_view key);
  // Makes the next calls for these keys quick.
  void Prefetch(std::span<const std::string_view> keys);

  // Greater than any before, also across restarts.
  int64_t NextNumber() { return ++last_number_; }

  // Visits the next `share` of the keys, going round and round. `visit` may change the store.
  void Sweep(double share, absl::FunctionRef<void(std::string_view)> visit);

  const Status& status() const { return file_.status(); }
  int64_t memory_bytes() const { return index_.memory_bytes() + log_.memory_bytes(); }
  int64_t disk_bytes() const { return file_.bytes(); }

  int64_t entries() const override { return index_.size(); }
  Status Export(bool all, const std::function<Status(const RecordBatchPtr&)>& take) override;
  Status Restore(const arrow::RecordBatch& entries) override;

 private:
  using Address = RecordLog::Address;
  using Record = RecordLog::Record;

  Address Find(std::string_view key, uint32_t hash, Record& record);
  void Write(Record record, bool saved);
  void ListLive(size_t segment, size_t offset);
  void Tidy();
  void Evacuate(size_t segment);

  Allowance allowance_;
  OverflowFile file_;
  HashIndex index_;
  RecordLog log_;
  int64_t tidied_at_ = 0;  // in segments made
  int64_t last_number_ = 0;
  int64_t last_saved_number_ = 0;
  uint64_t next_swept_hash_ = 0;
  double sweep_due_ = 0;  // in hashes
  std::vector<std::pair<Address, Record>> listed_;
};

}  // namespace aglet::exec
