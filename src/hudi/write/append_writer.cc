#include "hudi/write/append_writer.h"

#include <algorithm>
#include <span>
#include <utility>

namespace aglet::hudi {
namespace {

// The rows of further partitions wait on disk.
constexpr int kMaxOpenFiles = 64;

}  // namespace

Status AppendWriter::Write(const RecordBatchPtr& rows) {
  ARROW_ASSIGN_OR_RAISE(const PartitionPaths split, plan_.keys.Partitions(*rows));
  // Input that comes partition by partition needs no sorting.
  if (split.indices.empty()) {
    Partition& partition = partitions_[split.paths[0]];
    const bool continues = partition.writer && partition.writer.get() == current_;
    if (continues || (!partition.writer && open_writers_ < kMaxOpenFiles)) {
      ARROW_RETURN_NOT_OK(DrainPartition(split.paths[0], partition, true));
      return WriteRows(split.paths[0], partition, rows);
    }
  }
  std::vector<std::vector<RowRef>*> lists;
  lists.reserve(split.paths.size());
  for (const std::string& path : split.paths) lists.push_back(&partitions_[path].buffered);
  const auto batch = static_cast<uint32_t>(batches_.size());
  for (uint32_t row = 0; row < rows->num_rows(); ++row) {
    lists[split.indices.empty() ? 0 : split.indices[row]]->push_back({batch, row});
  }
  batches_.push_back(rows);
  buffered_rows_ += rows->num_rows();
  buffered_bytes_ += BatchBytes(*rows) + rows->num_rows() * sizeof(RowRef);
  return buffered_bytes_ < memory_bytes_ ? Status::OK() : Drain(false);
}

Status AppendWriter::Finish() {
  ARROW_RETURN_NOT_OK(Drain(true));
  partitions_.clear();
  spill_.Clear();
  return Status::OK();
}

Status AppendWriter::Drain(bool finish) {
  for (auto& [path, partition] : partitions_) {
    ARROW_RETURN_NOT_OK(DrainPartition(path, partition, finish || partition.writer || open_writers_ < kMaxOpenFiles));
    if (!finish || !partition.writer) continue;
    ARROW_RETURN_NOT_OK(partition.writer->Close());
    if (current_ == partition.writer.get()) current_ = nullptr;
    partition.writer.reset();
    --open_writers_;
  }
  batches_.clear();
  buffered_rows_ = buffered_bytes_ = 0;
  return Status::OK();
}

Status AppendWriter::DrainPartition(const std::string& path, Partition& partition, bool may_open) {
  if (may_open) {
    for (const SpillFile::Ticket& ticket : std::exchange(partition.spilled, {})) {
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, spill_.Get(ticket));
      ARROW_RETURN_NOT_OK(WriteRows(path, partition, rows));
    }
  }
  const std::vector<RowRef> buffered = std::exchange(partition.buffered, {});
  return ForEachChunk(
      std::span(buffered), RowsPerBatch(buffered_rows_, buffered_bytes_), [&](std::span<const RowRef> refs) {
        ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, GatherRows(plan_.schema->arrow(), batches_, refs));
        return may_open ? WriteRows(path, partition, rows) : spill_.Put(*rows).Value(&partition.spilled.emplace_back());
      });
}

Status AppendWriter::WriteRows(const std::string& path, Partition& partition, const RecordBatchPtr& rows) {
  ARROW_ASSIGN_OR_RAISE(StringArrayPtr keys, plan_.keys.RecordKeys(*rows));
  if (!partition.writer) {
    ARROW_ASSIGN_OR_RAISE(Transaction* const transaction, transaction_());
    partition.writer = std::make_unique<NewGroupWriter>(*transaction, path, options_);
    ++open_writers_;
  }
  if (current_ != nullptr && current_ != partition.writer.get()) ARROW_RETURN_NOT_OK(current_->EndRowGroup());
  current_ = partition.writer.get();
  return current_->Write({.data = rows, .keys = std::move(keys)});
}

}  // namespace aglet::hudi
