// The changes that a slice's logs hold, and those that a writer has yet to put there.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/change_batch.h"
#include "hudi/format/log_file.h"
#include "hudi/read/change_set.h"

namespace aglet::hudi {

// Makes a batch of changes each time it is called, on any thread. The batch has the record key and, unless it deletes,
// the data columns.
using LazyChanges = std::function<Result<ChangeBatch>()>;

// Gives the next batch each time it is called, and at the end one with no rows.
using ChangeStream = std::function<Result<ChangeBatch>()>;

// The rows of a data block, as `columns`, with the kinds that their markings give them.
Result<ChangeStream> ReadLoggedChanges(const LogBlock& block, const std::shared_ptr<arrow::Schema>& columns);
// Turns the rows in which _hoodie_is_deleted is true into deletes.
void MarkDeletedRows(ChangeBatch& batch);

// Makes a few, without hashes, on any thread.
using LazyInputs = std::function<Result<std::vector<ChangeSet::Input>>()>;

// Goes through all of a slice's changes in their order, and leaves their decoding to others.
class SliceChanges {
 public:
  // `ordering` are among `columns`. The spans must outlive it and what it gives.
  SliceChanges(std::span<const LogBlock> blocks, std::span<const LazyChanges> unwritten,
               std::shared_ptr<arrow::Schema> columns, std::span<const int> ordering);

  // About how large they all are.
  int64_t bytes() const { return bytes_; }
  // Up to so many, each of about a batch, or none.
  Result<std::optional<std::vector<LazyInputs>>> Take(size_t count);

 private:
  struct OpenBlock {
    std::unique_ptr<BatchStream> rows;
    std::vector<bool> absent;
  };

  Result<LazyInputs> Next();
  Result<OpenBlock> Open(const LogBlock& block) const;
  Result<std::vector<ChangeSet::Input>> ReadWhole(const LogBlock& block) const;

  std::span<const LogBlock> blocks_;  // these two are what remains
  std::span<const LazyChanges> unwritten_;
  std::shared_ptr<arrow::Schema> columns_;
  std::span<const int> ordering_;
  int64_t bytes_;
  OpenBlock open_;
};

}  // namespace aglet::hudi
