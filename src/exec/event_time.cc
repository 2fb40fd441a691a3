// The state is numbers as text: "watermark", and "greatest" for the highest that the rows have called for. A source
// with splits has "greatest <split>" instead, and "active <split>" for when its last row came.
#include "exec/event_time.h"

#include <absl/strings/numbers.h>
#include <arrow/array.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "exec/stateful/ticks.h"

namespace aglet::exec {
namespace {

constexpr int64_t kNone = INT64_MIN;

class Watermarker final : public Transform, OperatorState {
 public:
  Watermarker(sql::Evaluator expression, SqlType type, Duration idle_timeout, const SplitSource* source)
      : expression_(std::move(expression)), type_(std::move(type)), idle_timeout_(idle_timeout), source_(source) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    ARROW_ASSIGN_OR_RAISE(const auto times, expression_(*batch.rows));
    for (int64_t row = 0; times->null_count() > 0 && row < batch.size(); ++row) {
      // A delete may hold only its key.
      if (times->IsValid(row) || (source_ != nullptr && IsRetraction(batch.kind(row)))) continue;
      return Status::Invalid("a row's event time is NULL; declare the WATERMARK for a computed column with COALESCE");
    }
    const std::vector<int64_t> ticks = TicksOf(*times);
    if (source_ == nullptr) {
      Note(0, std::ranges::max(ticks));
      return emit(std::move(batch));
    }
    const int last = batch.rows->num_columns() - 1;
    const int32_t* splits = batch.rows->column_data(last)->GetValues<int32_t>(1);
    for (size_t begin = 0, end = 0; begin < ticks.size(); begin = end) {
      while (end < ticks.size() && splits[end] == splits[begin]) ++end;
      Note(splits[begin], std::ranges::max(std::span(ticks).subspan(begin, end - begin)));
    }
    ARROW_ASSIGN_OR_RAISE(batch.rows, batch.rows->RemoveColumn(last));
    return emit(std::move(batch));
  }

  Status Advance(const Times& times, const Emit&) override {
    std::vector<SplitSource::Split> splits(1);
    splits[0].drained = true;
    if (source_ != nullptr) splits = source_->Splits();
    const int64_t now = times.now.time_since_epoch().count();
    noted_.resize(splits.size());
    std::optional<int64_t> least_active;
    int64_t greatest_of_all = kNone;
    for (size_t i = 0; i < splits.size(); ++i) {
      const std::string suffix = source_ != nullptr ? " " + splits[i].name : "";
      int64_t& greatest = NumberOf("greatest" + suffix, kNone);
      int64_t& active = source_ != nullptr ? NumberOf("active" + suffix, now) : active_;
      if (noted_[i] || active == kNone) active = now;
      greatest = std::max(greatest, noted_[i].value_or(kNone));
      noted_[i].reset();
      greatest_of_all = std::max(greatest_of_all, greatest);
      const bool idle = idle_timeout_.count() > 0 && splits[i].drained && now - active >= idle_timeout_.count();
      if (!idle) least_active = std::min(least_active.value_or(INT64_MAX), greatest);
    }
    idle_ = times.caught_up && !least_active && idle_timeout_.count() > 0;
    int64_t& watermark = numbers_.at("watermark");
    if (times.caught_up) watermark = std::max(watermark, least_active.value_or(greatest_of_all));
    return Status::OK();
  }

  std::optional<int64_t> watermark(const Times&) const override {
    const int64_t watermark = numbers_.at("watermark");
    return watermark == kNone ? std::nullopt : std::optional(watermark);
  }

  bool idle(const Times&) const override { return idle_; }
  OperatorState* state() override { return this; }

 private:
  int64_t& NumberOf(const std::string& key, int64_t at_first) { return numbers_.emplace(key, at_first).first->second; }

  void Note(size_t split, int64_t ticks) {
    const int64_t millis = ticks == kNullTicks ? kNone : ToMillis(ticks, type_);
    const std::lock_guard lock(mutex_);
    if (split >= noted_.size()) noted_.resize(split + 1);
    noted_[split] = std::max(noted_[split].value_or(kNone), millis);
  }

  int64_t entries() const override { return std::ssize(numbers_); }

  Status Export(bool all, const std::function<Status(const RecordBatchPtr&)>& take) override {
    std::vector<sql::Value> keys;
    std::vector<sql::Value> values;
    for (const auto& [key, number] : numbers_) {
      if (std::exchange(exported_.try_emplace(key, kNone).first->second, number) == number && !all) continue;
      keys.push_back({key});
      values.push_back({std::to_string(number)});
    }
    if (keys.empty()) return Status::OK();
    const SqlType bytes{TypeKind::kVarbinary, SqlType::kUnlimited};
    ARROW_ASSIGN_OR_RAISE(const auto key_array, sql::ToArray(keys, bytes));
    ARROW_ASSIGN_OR_RAISE(const auto value_array, sql::ToArray(values, bytes));
    const auto schema = arrow::schema({{"key", arrow::binary()}, {"value", arrow::binary()}});
    return take(arrow::RecordBatch::Make(schema, std::ssize(keys), {key_array, value_array}));
  }

  Status Restore(const arrow::RecordBatch& entries) override {
    const arrow::BinaryArray keys(entries.column_data(0));
    const arrow::BinaryArray values(entries.column_data(1));
    for (int64_t row = 0; row < entries.num_rows(); ++row) {
      const std::string key(keys.GetView(row));
      if (!absl::SimpleAtoi(values.GetView(row), &numbers_[key])) return Status::IOError("a watermark is damaged");
      exported_[key] = numbers_[key];
    }
    return Status::OK();
  }

  sql::Evaluator expression_;
  SqlType type_;
  Duration idle_timeout_;
  const SplitSource* source_;
  std::mutex mutex_;                           // guards noted_ while rows pass
  std::vector<std::optional<int64_t>> noted_;  // the greatest of each split that has had rows since the last Advance
  std::map<std::string, int64_t> numbers_{{"watermark", kNone}};
  std::map<std::string, int64_t> exported_;
  int64_t active_ = kNone;  // of input without splits
  bool idle_ = false;
};

}  // namespace

Result<std::unique_ptr<Transform>> MakeWatermarker(const sql::Expression& watermark, const absl::TimeZone& zone,
                                                   Duration idle_timeout, SplitSource* source) {
  ARROW_ASSIGN_OR_RAISE(sql::Evaluator expression, sql::Compile(watermark, zone));
  if (source != nullptr) source->NumberSplits();
  return std::make_unique<Watermarker>(std::move(expression), watermark.type, idle_timeout, source);
}

}  // namespace aglet::exec
