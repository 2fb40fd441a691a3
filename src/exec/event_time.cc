#include "exec/event_time.h"

#include <absl/strings/numbers.h>
#include <arrow/array.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "exec/stateful/ticks.h"

namespace aglet::exec {
namespace {

class Watermarker final : public Transform, OperatorState {
 public:
  Watermarker(sql::Evaluator expression, SqlType type) : expression_(std::move(expression)), type_(std::move(type)) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    ARROW_ASSIGN_OR_RAISE(const auto array, expression_(*batch.rows));
    if (array->null_count() > 0) {
      return Status::Invalid("a row's event time is NULL; declare the WATERMARK for a computed column with COALESCE");
    }
    const std::span ticks(array->data()->GetValues<int64_t>(1), array->length());
    const int64_t greatest = ToMillis(std::ranges::max(ticks), type_);
    {
      const std::lock_guard lock(mutex_);
      greatest_ = std::max(greatest_, greatest);
    }
    return emit(std::move(batch));
  }

  Status Advance(const Times& times, const Emit&) override {
    if (times.caught_up) watermark_ = greatest_;
    return Status::OK();
  }

  std::optional<int64_t> watermark(const Times&) const override {
    return watermark_ == kNone ? std::nullopt : std::optional(watermark_);
  }

  OperatorState* state() override { return this; }

 private:
  static constexpr int64_t kNone = INT64_MIN;

  int64_t entries() const override { return 2; }

  Status Export(bool all, const std::function<Status(const RecordBatchPtr&)>& take) override {
    if (std::exchange(exported_, {greatest_, watermark_}) == std::pair(greatest_, watermark_) && !all) {
      return Status::OK();
    }
    const SqlType bytes{TypeKind::kVarbinary, SqlType::kUnlimited};
    const sql::Value keys[] = {{"greatest"}, {"watermark"}};
    const sql::Value values[] = {{std::to_string(greatest_)}, {std::to_string(watermark_)}};
    ARROW_ASSIGN_OR_RAISE(const auto key_array, sql::ToArray(keys, bytes));
    ARROW_ASSIGN_OR_RAISE(const auto value_array, sql::ToArray(values, bytes));
    const auto schema = arrow::schema({{"key", arrow::binary()}, {"value", arrow::binary()}});
    return take(arrow::RecordBatch::Make(schema, 2, {key_array, value_array}));
  }

  Status Restore(const arrow::RecordBatch& entries) override {
    const arrow::BinaryArray keys(entries.column_data(0));
    const arrow::BinaryArray values(entries.column_data(1));
    for (int64_t row = 0; row < entries.num_rows(); ++row) {
      if (!absl::SimpleAtoi(values.GetView(row), keys.GetView(row) == "greatest" ? &greatest_ : &watermark_)) {
        return Status::IOError("a watermark is damaged");
      }
    }
    exported_ = {greatest_, watermark_};
    return Status::OK();
  }

  sql::Evaluator expression_;
  SqlType type_;
  std::mutex mutex_;  // guards greatest_ while rows pass
  int64_t greatest_ = kNone;
  int64_t watermark_ = kNone;
  std::pair<int64_t, int64_t> exported_{kNone, kNone};
};

}  // namespace

Result<std::unique_ptr<Transform>> MakeWatermarker(const sql::Watermark& watermark, const absl::TimeZone& context) {
  ARROW_ASSIGN_OR_RAISE(sql::Evaluator expression, sql::Compile(watermark.expression, context));
  return std::make_unique<Watermarker>(std::move(expression), watermark.expression.type);
}

}  // namespace aglet::exec
