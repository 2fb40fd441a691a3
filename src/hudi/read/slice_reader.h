// Reading a file slice: its base file with its changes merged in.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/change_batch.h"
#include "base/column_filter.h"
#include "base/runtime.h"
#include "hudi/format/log_file.h"
#include "hudi/read/change_set.h"
#include "hudi/read/slice_changes.h"
#include "hudi/read/table.h"

namespace aglet::hudi {

using KeySet = absl::flat_hash_set<KeyHash, KeyHash::Hasher>;

struct SliceRead {
  std::shared_ptr<arrow::Schema> wanted;  // meta and data columns, in the table's types
  std::vector<ColumnFilter> filters;      // rows that fail one may be left out
  std::shared_ptr<const KeySet> only;     // if given, rows with other record keys may be left out
  std::string as_of;
  int64_t memory_bytes = 0;  // changes that need more are merged in several passes
  // This reader's share of a slice that has no logs.
  int part = 0;
  int parts = 1;
  // Spare threads merge several batches at a time. That does not suit a caller who works while the next one is made.
  bool merges_ahead = false;
  std::stop_token stop;  // makes Next fail as Cancelled

  // For writers:
  std::string own_instant;             // a pending instant whose logs count
  std::vector<LazyChanges> unwritten;  // changes that come after the logs
  std::vector<std::string> keys;       // if any, rows with other record keys may be left out
  bool skip_deletes = false;
};

class SliceReader : public BatchStream {
 public:
  static Result<std::unique_ptr<SliceReader>> Open(const Table& table, TableSchemaPtr schema, FileSlice slice,
                                                   SliceRead read);

  struct Counts {
    int64_t inserts = 0;
    int64_t updates = 0;
    int64_t deletes = 0;
  };
  // What the changes have done to the base file's rows so far.
  virtual Counts counts() const = 0;
  // Whether it has any changes.
  virtual bool merges() const = 0;
  // The memory that the logs' changes would take if no key came twice, to judge by one batch of them.
  virtual Result<int64_t> EstimateChangeBytes() const = 0;
};

// Opening a slice this small costs about as much as reading it.
constexpr int64_t kTinySliceBytes = int64_t{1} << 20;

inline int64_t SliceBytes(const FileSlice& slice) { return BaseBytes(slice) + LogBytes(slice); }

// Into how many parts a slice can usefully be divided for reading.
int PartsOf(const FileSlice& slice);

// Calls `visit` with each batch of a stream.
Status ForEachBatch(BatchStream& stream, const std::function<Status(const RecordBatchPtr&)>& visit);

// The named meta and data columns of a table.
std::shared_ptr<arrow::Schema> SelectColumns(const TableSchema& schema, std::span<const std::string_view> names);
// `schema` with the field added at the end, unless it has it.
std::shared_ptr<arrow::Schema> WithField(const std::shared_ptr<arrow::Schema>& schema, std::string_view name,
                                         std::shared_ptr<arrow::DataType> type);
// `schema` is a prefix of the batch's.
RecordBatchPtr LeadingColumns(const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& schema);
StringArrayPtr TextColumn(const arrow::RecordBatch& batch, std::string_view name);

// The table's ordering fields that exist; none if it goes by commit time.
Result<std::vector<std::string>> OrderingFields(const TableConfig& config, const TableSchema& schema);
// The table's rule for batches of `columns`, which include the ordering fields.
Result<MergeRule> MergeRuleFor(const TableConfig& config, const TableSchema& schema, const arrow::Schema& columns);

// The committed blocks of a slice's logs, up to `as_of` if given.
Result<std::vector<LogBlock>> ScanLogs(const Table& table, const FileSlice& slice, std::string_view as_of,
                                       std::string_view own_instant = {});

// How many slices to merge at once, and in how much memory each, if the largest has so many bytes of changes.
struct MergeBudget {
  MergeBudget(const Runtime& runtime, int64_t largest_change_bytes);

  // What to reserve for reading or writing so many files at once, the largest of that size.
  int64_t BytesFor(size_t files, int64_t largest_bytes) const;
  // More than `threads` if the slices are so tiny that reading them is mostly waiting for a remote store.
  int ThreadsOn(const Storage& storage, int64_t largest_bytes) const {
    return largest_bytes < kTinySliceBytes ? storage.Threads(threads) : threads;
  }

  int threads;
  int64_t bytes_each;
  int64_t expected_bytes_each;
};

}  // namespace aglet::hudi
