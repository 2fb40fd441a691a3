#include "hudi/write/append_writer.h"

#include <algorithm>
#include <atomic>
#include <span>
#include <utility>

#include "base/parallel.h"

namespace aglet::hudi {
namespace {

// In each lane. The rows of further partitions wait on disk.
constexpr int kMaxOpenFiles = 64;
// Enough for row groups of a fair size in each of dozens of partitions.
constexpr int64_t kMostBytesPerLane = int64_t{96} << 20;
// Each has buffers of up to a megabyte.
constexpr int kOpenFilesOfManyJobs = 256;

std::atomic<int64_t> open_files = 0;

}  // namespace

AppendWriter::OpenFile::OpenFile() { ++open_files; }
AppendWriter::OpenFile::~OpenFile() { --open_files; }

AppendWriter::HeldLane::HeldLane(AppendWriter& writer)
    : holding(Holding::Of::kWriteBuffers, writer.runtime_,
              [this, &writer] { release_status &= writer.Drain(lane, /*to_files=*/false); }) {}

AppendWriter::AppendWriter(const WritePlan& plan, const FileOptions& options, TargetSource target,
                           const Runtime& runtime, int lanes)
    : plan_(plan),
      options_(options),
      target_(std::move(target)),
      runtime_(runtime),
      lane_bytes_(std::min(kMostBytesPerLane, runtime.write_buffer_bytes() / lanes)),
      most_open_files_(std::min<int64_t>(std::max(kMaxOpenFiles * lanes, kOpenFilesOfManyJobs), OpenFileLimit() / 4)) {
  for (int lane = 0; lane < lanes; ++lane) lanes_.emplace_back(*this);
}

Result<std::unique_ptr<NewGroupWriter>> AppendWriter::NewWriter(const std::string& path) const {
  ARROW_ASSIGN_OR_RAISE(FileTarget* const target, target_());
  return std::make_unique<NewGroupWriter>(*target, path, options_);
}

Result<bool> AppendWriter::Select(Lane& lane, const std::string& path, Partition& partition) const {
  if (!partition.writer) {
    if (lane.open_writers == kMaxOpenFiles || open_files >= most_open_files_) return false;
    ARROW_ASSIGN_OR_RAISE(partition.writer, NewWriter(path));
    partition.open_file = std::make_unique<OpenFile>();
    ++lane.open_writers;
  }
  if (lane.current != nullptr && lane.current != partition.writer.get())
    ARROW_RETURN_NOT_OK(lane.current->EndRowGroup());
  lane.current = partition.writer.get();
  return true;
}

Status AppendWriter::WriteTo(NewGroupWriter& writer, const RecordBatchPtr& rows) const {
  ARROW_ASSIGN_OR_RAISE(StringArrayPtr keys, plan_.keys.RecordKeys(*rows));
  return writer.Write({.data = rows, .keys = std::move(keys)});
}

Status AppendWriter::TakeBuffered(const Lane& lane, Partition& partition, const Consumer& consume) const {
  const std::vector<RowRef> buffered = std::exchange(partition.buffered, {});
  return ForEachChunk(
      buffered, RowsPerBatch(lane.buffered_rows, lane.buffered_bytes), [&](std::span<const RowRef> refs) {
        ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, GatherRows(plan_.schema->arrow(), lane.batches, refs));
        return consume(rows);
      });
}

Status AppendWriter::Write(int lane_number, const RecordBatchPtr& rows) {
  auto& [lane, release_status, holding] = lanes_[lane_number];
  const std::lock_guard lock(holding);
  ARROW_RETURN_NOT_OK(release_status);
  // After a failure its files are in no state to be written to.
  Status status = Add(lane, rows);
  if (status.ok() && holding.Hold(lane.buffered_bytes + (lane.current ? lane.current->buffered_bytes() : 0))) {
    return status;
  }
  if (status.ok()) status = Drain(lane, /*to_files=*/lane.buffered_bytes >= lane_bytes_ / 2);
  holding.Hold(0);
  return status;
}

Status AppendWriter::Add(Lane& lane, const RecordBatchPtr& rows) {
  ARROW_ASSIGN_OR_RAISE(const PartitionPaths split, plan_.keys.Partitions(*rows));
  // Input that comes partition by partition needs no sorting.
  if (split.indices.empty()) {
    Partition& partition = lane.partitions[split.paths[0]];
    const bool is_next = !partition.writer || partition.writer.get() == lane.current;
    ARROW_ASSIGN_OR_RAISE(const bool direct, is_next ? Select(lane, split.paths[0], partition) : false);
    if (direct) {
      const auto write = [&](const RecordBatchPtr& batch) { return WriteTo(*partition.writer, batch); };
      ARROW_RETURN_NOT_OK(TakeBuffered(lane, partition, write));
      return write(rows);
    }
  }
  std::vector<std::vector<RowRef>*> lists;
  lists.reserve(split.paths.size());
  for (const std::string& path : split.paths) lists.push_back(&lane.partitions[path].buffered);
  const auto batch = static_cast<uint32_t>(lane.batches.size());
  for (uint32_t row = 0; row < rows->num_rows(); ++row) {
    lists[split.indices.empty() ? 0 : split.indices[row]]->push_back({batch, row});
  }
  lane.batches.push_back(rows);
  lane.buffered_rows += rows->num_rows();
  lane.buffered_bytes += BatchBytes(*rows) + rows->num_rows() * sizeof(RowRef);
  return lane.buffered_bytes < lane_bytes_ ? Status::OK() : Drain(lane, /*to_files=*/true);
}

Status AppendWriter::Drain(Lane& lane, bool to_files) {
  for (auto& [path, partition] : lane.partitions) {
    if (partition.buffered.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(const bool is_open, to_files ? Select(lane, path, partition) : false);
    ARROW_RETURN_NOT_OK(TakeBuffered(lane, partition, [&](const RecordBatchPtr& rows) {
      return is_open ? WriteTo(*partition.writer, rows) : spill_.Put(*rows).Value(&partition.spilled.emplace_back());
    }));
  }
  lane.batches.clear();
  lane.buffered_rows = lane.buffered_bytes = 0;
  return lane.current == nullptr ? Status::OK() : lane.current->EndRowGroup();
}

Status AppendWriter::FinishFile(const std::string& path, const std::vector<std::pair<Lane*, Partition*>>& shares) {
  std::unique_ptr<NewGroupWriter> writer = std::move(shares[0].second->writer);
  if (!writer) {
    ARROW_ASSIGN_OR_RAISE(writer, NewWriter(path));
  }
  for (const auto& [lane, partition] : shares) {
    for (const SpillFile::Ticket& ticket : partition->spilled) {
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, spill_.Get(ticket));
      ARROW_RETURN_NOT_OK(WriteTo(*writer, rows));
    }
    ARROW_RETURN_NOT_OK(
        TakeBuffered(*lane, *partition, [&](const RecordBatchPtr& rows) { return WriteTo(*writer, rows); }));
  }
  return writer->Close();
}

Status AppendWriter::Finish() {
  std::vector<Lane> lanes;
  lanes.reserve(lanes_.size());
  int64_t held_bytes = 0;
  for (auto& [lane, release_status, holding] : lanes_) {
    const std::lock_guard lock(holding);
    ARROW_RETURN_NOT_OK(release_status);
    held_bytes += lane.buffered_bytes + (lane.current ? lane.current->buffered_bytes() : 0);
    lanes.push_back(std::exchange(lane, {}));
    holding.Hold(0);
  }
  Holding finishing(Holding::Of::kWriteBuffers, runtime_, [] {});
  const std::lock_guard lock(finishing);
  finishing.Hold(held_bytes);

  // Each open file is finished by a task. The shares that have none join the partition's latest task.
  std::vector<std::pair<std::string, std::vector<std::pair<Lane*, Partition*>>>> tasks;
  std::map<std::string_view, size_t> latest;
  int64_t bytes = 0;
  for (Lane& lane : lanes) {
    bytes += lane.buffered_bytes;
    for (auto& [path, partition] : lane.partitions) {
      for (const SpillFile::Ticket& ticket : partition.spilled) bytes += ticket.bytes;
      if (partition.writer || !latest.contains(path)) {
        latest[path] = tasks.size();
        tasks.push_back({path, {}});
      }
      tasks[latest[path]].second.emplace_back(&lane, &partition);
    }
  }
  if (tasks.empty()) return Status::OK();
  const size_t threads = std::min<size_t>(ThreadsForFiles(runtime_.threads, tasks.size(), bytes), tasks.size());
  const int64_t work_bytes = MergeBudget(runtime_, 0).BytesFor(threads, bytes / tasks.size());
  ARROW_ASSIGN_OR_RAISE(const Turn turn, Turn::Await(Turn::For::kFlush, work_bytes, runtime_));
  ARROW_RETURN_NOT_OK(ParallelFor(threads, tasks.size(),
                                  [&](size_t index) { return FinishFile(tasks[index].first, tasks[index].second); }));
  spill_.Clear();
  return Status::OK();
}

}  // namespace aglet::hudi
