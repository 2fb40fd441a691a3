#include "exec/bounded/input.h"

#include <arrow/array.h>
#include <arrow/type.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/team.h"
#include "exec/bounded/vectors.h"

namespace aglet::exec::bounded {
namespace {

// A source that cannot tell is taken to be large, so that one which is known to be small is what a join holds.
constexpr int64_t kUnknownRows = 10'000'000;
constexpr idx_t kAnyNumberOfThreads = 1 << 20;

}  // namespace

// Where one thread stands. DuckDB is done with a chunk when it asks for the next, so chunks borrow the batch's text.
struct Input::Cursor {
  std::vector<idx_t> columns;  // those that the statement reads
  RecordBatchPtr batch;
  int64_t first_number = 0;
  int64_t given = 0;
};

Input::Input(const Statement::Input& input, std::unique_ptr<Source> source, int threads, Failure& failure)
    : name_(input.name),
      schema_(ToArrowSchema(input.node->columns)),
      in_order_(input.in_order),
      most_rows_(input.most_rows),
      source_(std::move(source)),
      threads_(threads),
      failure_(failure) {}

Status Input::Start() {
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> estimate, TakeStage());
  estimated_rows_ = std::min(estimate.value_or(kUnknownRows), most_rows_);
  return Status::OK();
}

Result<std::optional<int64_t>> Input::TakeStage() {
  ARROW_ASSIGN_OR_RAISE(std::optional<Stage> stage, source_->NextStage());
  ended_ = !stage;
  if (!stage) return 0;
  std::ranges::move(stage->readers, std::back_inserter(idle_));
  return stage->estimated_rows;
}

Result<std::unique_ptr<SplitReader>> Input::BorrowReader() {
  std::unique_lock lock(mutex_);
  while (true) {
    returned_.wait(lock, [&] { return borrowed_ == 0 || (!in_order_ && !idle_.empty()); });
    ARROW_RETURN_NOT_OK(failure_.status());
    if (ended_ || rows_ >= most_rows_) return nullptr;
    if (!idle_.empty()) break;
    // Noted before another thread can ask the source again.
    failure_.Set(TakeStage().status());
  }
  ++borrowed_;
  std::unique_ptr<SplitReader> reader = std::move(idle_.front());
  idle_.pop_front();
  return reader;
}

size_t Input::ReadersAtOnce() {
  const std::lock_guard lock(mutex_);
  return in_order_ ? 1 : idle_.size() + borrowed_;
}

Status Input::Advance(Cursor& cursor) {
  cursor.batch = nullptr;
  cursor.given = 0;
  while (!cursor.batch) {
    ARROW_ASSIGN_OR_RAISE(std::unique_ptr<SplitReader> reader, BorrowReader());
    if (!reader) return Status::OK();
    Team team(threads_, ReadersAtOnce());
    const Team::Worker worker(team);
    const Result<SplitReader::Step> step = reader->Next();
    failure_.Set(step.status());
    if (!step.ok() || step->finished) reader.reset();
    if (step.ok() && step->batch.size() > 0) cursor.batch = step->batch.rows;
    const std::lock_guard lock(mutex_);
    --borrowed_;
    if (reader) idle_.insert(in_order_ ? idle_.begin() : idle_.end(), std::move(reader));
    cursor.first_number = rows_;
    if (cursor.batch) rows_ += cursor.batch->num_rows();
    returned_.notify_all();
  }
  const auto same_type = [](const auto& column, const auto& field) { return column->type->Equals(field->type()); };
  if (std::ranges::equal(cursor.batch->column_data(), schema_->fields(), same_type)) return Status::OK();
  return Status::UnknownError("a source gave ", cursor.batch->schema()->ToString(), " for ", schema_->ToString());
}

Status Input::Fill(Cursor& cursor, duckdb_data_chunk chunk) {
  if (!cursor.batch || cursor.given == cursor.batch->num_rows()) ARROW_RETURN_NOT_OK(Advance(cursor));
  if (!cursor.batch) return Status::OK();
  const int64_t count = std::min<int64_t>(Duck().vector_size(), cursor.batch->num_rows() - cursor.given);
  for (size_t i = 0; i < cursor.columns.size(); ++i) {
    duckdb_vector vector = Duck().data_chunk_get_vector(chunk, i);
    if (cursor.columns[i] == 0) {
      auto* numbers = static_cast<int64_t*>(Duck().vector_get_data(vector));
      std::iota(numbers, numbers + count, cursor.first_number + cursor.given);
    } else {
      const auto values = cursor.batch->column(static_cast<int>(cursor.columns[i] - 1))->Slice(cursor.given, count);
      ARROW_RETURN_NOT_OK(WriteVector(*values, Text::kBorrow, vector));
    }
  }
  Duck().data_chunk_set_size(chunk, count);
  cursor.given += count;
  return Status::OK();
}

void Input::Bind(duckdb_bind_info info) {
  const auto& input = *static_cast<Input*>(Duck().bind_get_extra_info(info));
  Duck().bind_add_result_column(info, "number", LogicalTypeOf(*arrow::int64()).get());
  for (int i = 0; i < input.schema_->num_fields(); ++i) {
    const std::string name = "column" + std::to_string(i);
    Duck().bind_add_result_column(info, name.c_str(), LogicalTypeOf(*input.schema_->field(i)->type()).get());
  }
  // DuckDB 1.5 takes the count for an upper bound when it is said not to be exact.
  Duck().bind_set_cardinality(info, std::max<int64_t>(1, input.estimated_rows_), true);
}

void Input::BeginScan(duckdb_init_info info) {
  auto& input = *static_cast<Input*>(Duck().init_get_extra_info(info));
  // A second scan would silently share the rows with the first.
  if (input.scanned_.exchange(true)) Duck().init_set_error(info, "the plan reads an input twice");
  Duck().init_set_max_threads(info, kAnyNumberOfThreads);
}

void Input::BeginThread(duckdb_init_info info) {
  auto* cursor = new Cursor;
  Duck().init_set_init_data(info, cursor, [](void* data) { delete static_cast<Cursor*>(data); });
  for (idx_t i = 0; i < Duck().init_get_column_count(info); ++i) {
    cursor->columns.push_back(Duck().init_get_column_index(info, i));
  }
}

void Input::Scan(duckdb_function_info info, duckdb_data_chunk chunk) {
  auto& input = *static_cast<Input*>(Duck().function_get_extra_info(info));
  const Status status = input.Fill(*static_cast<Cursor*>(Duck().function_get_local_init_data(info)), chunk);
  if (status.ok()) return;
  input.failure_.Set(status);
  Duck().function_set_error(info, "an input failed");
}

Status Input::Register(duckdb_connection connection) {
  const Owned<duckdb_table_function, &Library::destroy_table_function> function(Duck().create_table_function());
  Duck().table_function_set_name(function.get(), name_.c_str());
  Duck().table_function_set_extra_info(function.get(), this, nullptr);
  Duck().table_function_supports_projection_pushdown(function.get(), true);
  Duck().table_function_set_bind(function.get(), Bind);
  Duck().table_function_set_init(function.get(), BeginScan);
  Duck().table_function_set_local_init(function.get(), BeginThread);
  Duck().table_function_set_function(function.get(), Scan);
  if (Duck().register_table_function(connection, function.get()) == DuckDBSuccess) return Status::OK();
  return Status::UnknownError("DuckDB refused an input");
}

}  // namespace aglet::exec::bounded
