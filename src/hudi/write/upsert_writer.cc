#include "hudi/write/upsert_writer.h"

#include <absl/cleanup/cleanup.h>
#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/distribute.h"
#include "base/parallel.h"
#include "base/team.h"

namespace aglet::hudi {
namespace {

// Sweeping a smaller index costs less than parking.
constexpr size_t kLeastBuffersOfIndex = 4;
// More are crumbs. A power of two, as the number of the index's shards is.
constexpr size_t kMostParts = 128;
// A trickle is buffered at once, so that a bad key shows at once.
constexpr int64_t kLeastQueuedRows = 64;
constexpr int64_t kQueuedBytesPerThread = int64_t{16} << 20;
constexpr int64_t kQueuesInShare = 8;
constexpr int64_t kQueuedBytesPerRow = 64;  // that buffering it will take

}  // namespace

Result<std::unique_ptr<UpsertWriter>> UpsertWriter::Make(const Table& table, const WritePlan& plan,
                                                         const FileOptions& options, TransactionSource transaction,
                                                         const Runtime& runtime, bool overwrite) {
  ARROW_ASSIGN_OR_RAISE(MergeRule rule, MergeRuleFor(table.config(), *plan.schema, *plan.schema->arrow()));
  // Whatever the payload does against a base file, between logs it goes by the ordering field.
  rule.orders_stored_rows = rule.orders_stored_rows || plan.mirrors;
  rule.keeps_history = LogsHistory(table, *plan.schema) && !rule.fills_nulls;
  return std::unique_ptr<UpsertWriter>(
      new UpsertWriter(table, plan, options, std::move(transaction), runtime, overwrite, std::move(rule)));
}

UpsertWriter::UpsertWriter(const Table& table, const WritePlan& plan, const FileOptions& options,
                           TransactionSource transaction, const Runtime& runtime, bool overwrite, MergeRule rule)
    : table_(table),
      plan_(plan),
      options_(options),
      transaction_(std::move(transaction)),
      runtime_(runtime),
      overwrite_(overwrite),
      rule_(std::move(rule)),
      changes_(std::in_place, plan.schema->arrow(), rule_),
      parked_(rule_.keeps_history || rule_.fills_nulls || !rule_.ordering.empty()),
      groups_(table, runtime.threads, overwrite),
      index_(plan, groups_, spill_, runtime),
      holding_(Holding::Of::kWriteBuffers, runtime, [this] { parking_status_ &= Park(); }) {}

Status UpsertWriter::AddKeys(Keyed& rows) const {
  auto& [input, partitions, buckets] = rows;
  if (!input.hashes.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const StringArrayPtr keys, plan_.keys.RecordKeys(*input.batch.rows));
  ARROW_ASSIGN_OR_RAISE(partitions, plan_.keys.Partitions(*input.batch.rows));
  if (plan_.buckets) buckets = plan_.buckets->Buckets(*keys);
  std::vector<uint64_t> scopes;
  if (!plan_.global_index) {
    std::ranges::transform(partitions.paths, std::back_inserter(scopes), KeyScope);
    if (!partitions.indices.empty()) {
      const std::vector<uint64_t> by_path = std::exchange(scopes, {});
      for (const int32_t index : partitions.indices) scopes.push_back(by_path[index]);
    }
  }
  input.hashes = HashKeys(*keys, scopes);
  return Status::OK();
}

Status UpsertWriter::Write(ChangeBatch batch) {
  Keyed rows{{std::move(batch)}};
  // Unless there are threads to spare, which can do it for the whole queue.
  if (Team::ThreadsFor(kBatchBytes) == 1) ARROW_RETURN_NOT_OK(AddKeys(rows));
  const std::lock_guard turn(writers_);
  const std::lock_guard lock(holding_);
  ARROW_RETURN_NOT_OK(parking_status_);
  if (Queue(std::move(rows), runtime_.threads)) return Status::OK();
  if (!parked_.empty()) {
    ARROW_RETURN_NOT_OK(ParkQueued());
    holding_.Hold(0);
    return parked_.bytes_per_part() < WorthFlushing() ? Status::OK() : FlushParked(false);
  }
  ARROW_ASSIGN_OR_RAISE(const bool has_room, BufferQueued(runtime_.threads));
  if (has_room) return Status::OK();
  ARROW_RETURN_NOT_OK(changes_->bytes() < WorthFlushing() || Parts() > 1 ? Park() : FlushBuffer(false));
  holding_.Hold(0);
  return Status::OK();
}

bool UpsertWriter::Queue(Keyed rows, int threads) {
  const ChangeBatch& batch = rows.input.batch;
  const bool is_worth_waiting = threads > 1 && batch.size() >= kLeastQueuedRows;
  queued_bytes_ += BatchBytes(*batch.rows) + batch.size() * kQueuedBytesPerRow;
  queued_.push_back(std::move(rows));
  const int64_t enough = std::min(threads * kQueuedBytesPerThread, holding_.share_bytes() / kQueuesInShare);
  return is_worth_waiting && queued_bytes_ < enough && Hold();
}

Result<std::vector<UpsertWriter::Keyed>> UpsertWriter::TakeQueued(int threads,
                                                                  const std::function<Status(Keyed&)>& prepare) {
  std::vector<Keyed> taken = std::exchange(queued_, {});
  threads = ThreadsForItems(threads, std::exchange(queued_bytes_, 0) / kQueuedBytesPerRow);
  ARROW_RETURN_NOT_OK(ComputeInParallel(threads, taken.size(), [&](size_t i) { return prepare(taken[i]); }));
  return taken;
}

Result<bool> UpsertWriter::BufferQueued(int threads) {
  const auto tag = [&](Keyed& rows) {
    ARROW_RETURN_NOT_OK(AddKeys(rows));
    rows.input.tags = TagRows(rows.partitions, rows.buckets, rows.input.batch.size());
    return Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(std::vector<Keyed> taken, TakeQueued(threads, tag));
  std::vector<ChangeSet::Input> inputs;
  inputs.reserve(taken.size());
  for (Keyed& rows : taken) inputs.push_back(std::move(rows.input));
  ARROW_RETURN_NOT_OK(changes_->Add(inputs, threads));
  inputs.clear();
  if (plan_.mirrors && changes_->first_loser()) return LostChangeError(table_, plan_, *changes_->first_loser());
  ARROW_RETURN_NOT_OK(changes_->Fit(holding_.share_bytes(), threads));
  return Hold();
}

Status UpsertWriter::ParkQueued() {
  const auto prepare = [&](Keyed& rows) { return parked_.divided() ? AddKeys(rows) : Status::OK(); };
  ARROW_ASSIGN_OR_RAISE(const std::vector<Keyed> taken, TakeQueued(parked_.divided() ? runtime_.threads : 1, prepare));
  for (const Keyed& rows : taken) ARROW_RETURN_NOT_OK(parked_.Add(rows.input.batch, rows.input.hashes));
  return Status::OK();
}

void UpsertWriter::EmptyBuffer() {
  changes_.emplace(plan_.schema->arrow(), rule_);
  destinations_.clear();
  tags_.clear();
}

size_t UpsertWriter::Parts() const {
  const size_t buffers = index_.overflowed_bytes() / WorthFlushing();
  return buffers < kLeastBuffersOfIndex ? 1 : std::min(std::bit_ceil(2 * buffers), kMostParts);
}

Status UpsertWriter::Park() {
  if (parked_.empty()) parked_.Divide(Parts());
  ARROW_RETURN_NOT_OK(changes_->Export([&](const ChangeBatch& batch) {
    Keyed rows{{batch}};
    if (parked_.divided()) ARROW_RETURN_NOT_OK(AddKeys(rows));
    return parked_.Add(batch, rows.input.hashes);
  }));
  EmptyBuffer();
  return ParkQueued();
}

// Routing leaves a buffer only its rows, and the next fills the rest of the memory while they are written.
Status UpsertWriter::FlushParked(bool last) {
  ARROW_ASSIGN_OR_RAISE(const Turn turn, Turn::Await(Turn::For::kUnparking, parked_.bytes_per_part(), runtime_));
  while (true) {
    ARROW_RETURN_NOT_OK(Unpark(WorthFlushing(), runtime_.threads));
    if (parked_.empty()) return FlushBuffer(last);
    ARROW_RETURN_NOT_OK(RouteBuffer(false));
    flushing_bytes_ = flush_->bytes();
    ARROW_RETURN_NOT_OK(ParallelFor(runtime_.threads, 2, [&](size_t task) {
      if (task == 1) return Unpark(0, std::max(runtime_.threads / 2, 1));
      const Status written = flush_->Write();
      flushing_bytes_ = 0;
      return written.ok() ? SettleFlush() : written;
    }));
  }
}

Status UpsertWriter::Unpark(int64_t least_bytes, int threads) {
  bool has_room = Hold();
  while (!parked_.empty() && (has_room || changes_->size() == 0 || changes_->bytes() < least_bytes)) {
    ARROW_ASSIGN_OR_RAISE(ChangeBatch batch, parked_.Take());
    if (Queue({{std::move(batch)}}, threads) && !parked_.empty()) continue;
    ARROW_ASSIGN_OR_RAISE(has_room, BufferQueued(threads));
  }
  return Status::OK();
}

std::vector<int32_t> UpsertWriter::TagRows(const PartitionPaths& partitions, const std::vector<int32_t>& buckets,
                                           int64_t rows) {
  const size_t bucket_count = plan_.buckets ? plan_.buckets->bucket_count() : 1;
  std::vector<int32_t> known(partitions.paths.size() * bucket_count, -1);
  std::vector<int32_t> tags(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const int32_t path = partitions.indices.empty() ? 0 : partitions.indices[row];
    int32_t& tag = known[path * bucket_count + (buckets.empty() ? 0 : buckets[row])];
    if (tag < 0) {
      Destination destination{partitions.paths[path], buckets.empty() ? std::nullopt : std::optional(buckets[row])};
      const std::lock_guard lock(tags_mutex_);
      const auto [entry, is_new] = tags_.try_emplace(destination, destinations_.size());
      if (is_new) destinations_.push_back(std::move(destination));
      tag = entry->second;
    }
    tags[row] = tag;
  }
  return tags;
}

Result<Assumptions> UpsertWriter::Finish() {
  const std::lock_guard lock(holding_);
  ARROW_RETURN_NOT_OK(parking_status_);
  if (!queued_.empty()) ARROW_RETURN_NOT_OK(parked_.empty() ? BufferQueued(runtime_.threads).status() : ParkQueued());
  if (!parked_.empty()) ARROW_RETURN_NOT_OK(FlushParked(true));
  if (changes_->size() > 0 || !spilled_groups_.empty()) ARROW_RETURN_NOT_OK(FlushBuffer(true));
  ARROW_RETURN_NOT_OK(SettleFlush());
  return std::exchange(assumptions_, {});
}

Result<Transaction*> UpsertWriter::Join() {
  ARROW_ASSIGN_OR_RAISE(Transaction* const transaction, transaction_());
  if (transaction->instant() == instant_) return transaction;
  ARROW_ASSIGN_OR_RAISE(const bool keys_changed, groups_.Advance(transaction->table(), instant_));
  if (keys_changed) index_.Clear();
  instant_ = transaction->instant();
  // A first load may have come before, in the same transaction.
  groups_.AddFiles(transaction->stats());
  return transaction;
}

Status UpsertWriter::RouteBuffer(bool last) {
  ARROW_RETURN_NOT_OK(SettleFlush());
  ChangeSet changes = *std::move(changes_);
  std::vector<Destination> destinations = std::move(destinations_);
  EmptyBuffer();
  ARROW_ASSIGN_OR_RAISE(Transaction* const transaction, Join());
  Routes routes;
  if (changes.size() > 0) {
    ARROW_ASSIGN_OR_RAISE(routes, Route({plan_, options_, *transaction, groups_, index_, runtime_.threads,
                                         last && transaction->stats().empty() && spilled_groups_.empty(), !last},
                                        changes, destinations));
  }
  assumptions_.quiet_table =
      assumptions_.quiet_table || (plan_.global_index && !routes.partitions_with_new_keys.empty());
  assumptions_.quiet_partitions.merge(routes.partitions_with_new_keys);
  if (last) {
    for (const GroupNumber number : std::exchange(spilled_groups_, {})) routes.existing[number];
  } else {
    for (const auto& [number, unused] : routes.existing) {
      if (groups_[number].is_planned || !transaction->table().merge_on_read()) spilled_groups_.insert(number);
    }
  }
  KeyIndex* const busy_index = !last && index_.wants_new_keys() ? &index_ : nullptr;
  changes.KeepOnlyRows(parked_.empty() ? nullptr : &*changes_, runtime_.threads);
  flush_ = std::make_unique<Flush>(
      FlushContext{plan_, options_, rule_, runtime_, *transaction, groups_, spill_, overwrite_, last, busy_index},
      std::move(changes), std::move(destinations), std::move(routes));
  return Status::OK();
}

Status UpsertWriter::FlushBuffer(bool last) {
  const absl::Cleanup release = [&] { holding_.Hold(0); };
  ARROW_RETURN_NOT_OK(RouteBuffer(last));
  ARROW_RETURN_NOT_OK(flush_->Write());
  if (!last) return Status::OK();
  ARROW_RETURN_NOT_OK(SettleFlush());
  spill_.Clear();
  // A transaction with no files is dropped, and another may then get its time.
  ARROW_ASSIGN_OR_RAISE(const Transaction* const transaction, transaction_());
  if (transaction->stats().empty()) instant_.clear();
  return Status::OK();
}

}  // namespace aglet::hudi
