#include "python/query.h"

#include <arrow/builder.h>
#include <arrow/util/byte_size.h>

#include <utility>

#include "base/log.h"
#include "base/row_kind_text.h"

namespace aglet::python {
namespace {

constexpr int64_t kBufferBytes = int64_t{64} << 20;

Result<std::shared_ptr<arrow::Array>> KindsOf(const ChangeBatch& batch) {
  arrow::StringBuilder kinds;
  for (int64_t row = 0; row < batch.size(); ++row) ARROW_RETURN_NOT_OK(kinds.Append(RowKindText(batch.kind(row))));
  return kinds.Finish();
}

// The types that Arrow has for intervals, in place of the bare numbers in which they travel.
std::shared_ptr<arrow::DataType> ShownType(const SqlType& type) {
  return type.kind == TypeKind::kMillis ? arrow::duration(arrow::TimeUnit::MILLI) : type.ToArrow();
}

// What holding a batch costs, which for a small one is mostly its bookkeeping.
int64_t SizeOf(const arrow::RecordBatch& batch) {
  constexpr int64_t kBytesPerArray = 512;
  return arrow::util::ReferencedBufferSize(batch).ValueOr(kBatchBytes) + batch.num_columns() * kBytesPerArray;
}

}  // namespace

Query::~Query() { Stop(); }

Status Query::Begin(const ResultHeader& header) {
  arrow::FieldVector fields;
  if (header.changelog) {
    std::string name = "op";
    while (FindColumn(header.columns, name)) name.insert(0, "_");
    fields.push_back(arrow::field(name, arrow::utf8()));
  }
  for (const Column& column : header.columns) fields.push_back(arrow::field(column.name, ShownType(column.type)));
  const std::lock_guard lock(mutex_);
  schema_ = arrow::schema(std::move(fields));
  changelog_ = header.changelog;
  streams_ = endless_ = changelog_ && !until_caught_up_;
  keeps_all_ = header.layout != ResultHeader::Layout::kRows;
  changed_.notify_all();
  return Status::OK();
}

Status Query::Rows(const ChangeBatch& batch) {
  if (batch.size() == 0) return Status::OK();
  arrow::ArrayVector columns;
  if (changelog_) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), KindsOf(batch));
  }
  for (const auto& column : batch.rows->columns()) {
    const auto& type = schema_->field(static_cast<int>(columns.size()))->type();
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), type->id() == column->type_id() ? column : column->View(type));
  }
  RecordBatchPtr rows = arrow::RecordBatch::Make(schema_, batch.size(), std::move(columns));

  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !full() || stopped_; });
  if (full()) return Status::Cancelled("interrupted before the end");
  bytes_ += SizeOf(*rows);
  batches_.push_back(std::move(rows));
  streams_ = streams_ || full();
  changed_.notify_all();
  return Status::OK();
}

Status Query::End() {
  const std::lock_guard lock(mutex_);
  complete_ = true;
  changed_.notify_all();
  return Status::OK();
}

void Query::Acknowledge(std::string_view message) { Log(LogLevel::kInfo, message); }

void Query::Adopt(JobHandle handle) {
  const std::lock_guard lock(mutex_);
  handle_ = std::move(handle);
}

JobHandle Query::handle() const {
  const std::lock_guard lock(mutex_);
  return handle_;
}

bool Query::ended() const {
  const std::shared_ptr<exec::Job> job = handle().job;
  return !job || job->progress().ended;
}

std::shared_ptr<arrow::Schema> Query::schema() const {
  const std::lock_guard lock(mutex_);
  return schema_;
}

bool Query::changelog() const {
  const std::lock_guard lock(mutex_);
  return changelog_;
}

bool Query::endless() const {
  const std::lock_guard lock(mutex_);
  return endless_;
}

bool Query::full() const { return !keeps_all_ && bytes_ > kBufferBytes; }

template <typename Condition>
bool Query::Await(std::unique_lock<std::mutex>& lock, Duration longest, Condition holds) {
  changed_.wait_for(lock, longest, [&] { return outcome_ || complete_ || holds(); });
  if (outcome_ || (!complete_ && holds())) return true;
  // A job that fails does not say so, and one that has given its last row is about to end.
  const bool complete = complete_;
  lock.unlock();
  const bool over = complete || ended();
  const Status status = over && handle_.job ? Annotate(handle_.job->Wait(), handle_.place) : Status::OK();
  lock.lock();
  if (over && !outcome_) outcome_ = endless_ && status.IsCancelled() ? Status::OK() : status;
  return over;
}

Result<bool> Query::AwaitReadable(Duration longest) {
  std::unique_lock lock(mutex_);
  const bool readable = Await(lock, longest, [&] { return streams_; });
  ARROW_RETURN_NOT_OK(outcome_.value_or(Status::OK()));
  return readable;
}

Result<bool> Query::AwaitAll(Duration longest) {
  std::unique_lock lock(mutex_);
  keeps_all_ = true;
  changed_.notify_all();
  const bool over = Await(lock, longest, [] { return false; });
  keeps_all_ = over;
  ARROW_RETURN_NOT_OK(outcome_.value_or(Status::OK()));
  return over;
}

Result<std::optional<RecordBatchPtr>> Query::Next(int64_t& position, Duration longest) {
  std::unique_lock lock(mutex_);
  // The readers of an endless query go on where any of them left off.
  const auto index = [&] { return endless_ ? std::max<int64_t>(position - dropped_, 0) : position - dropped_; };
  if (!Await(lock, longest, [&] { return index() < std::ssize(batches_); })) return std::nullopt;
  if (index() < 0) return Status::Invalid("this result is too large to be read twice; keep it with to_arrow() first");
  if (index() == std::ssize(batches_)) {
    ARROW_RETURN_NOT_OK(*outcome_);
    return std::optional<RecordBatchPtr>(nullptr);
  }
  RecordBatchPtr batch = batches_[index()];
  position = dropped_ + index() + 1;
  for (; streams_ && !keeps_all_ && dropped_ < position; ++dropped_) {
    bytes_ -= SizeOf(*batches_.front());
    batches_.pop_front();
  }
  changed_.notify_all();
  return std::optional(std::move(batch));
}

void Query::Stop() {
  if (const std::shared_ptr<exec::Job> job = handle().job) job->Stop();
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

}  // namespace aglet::python
