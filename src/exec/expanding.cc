#include "exec/expanding.h"

#include <absl/container/flat_hash_map.h>
#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/exec.h>

#include <utility>

#include "base/calendar.h"
#include "base/gather.h"
#include "exec/stateful/encoding.h"
#include "exec/stateful/row_codec.h"
#include "exec/stateful/ticks.h"
#include "sql/plan_builder.h"

namespace aglet::exec {
namespace {

// The named rows of `batch`, followed by more columns. The halves of an update need not match in number any more, so
// they become deletes and inserts.
Result<ChangeBatch> Extend(const ChangeBatch& batch, std::span<const RowRef> rows, const arrow::ArrayVector& more,
                           const std::shared_ptr<arrow::Schema>& schema) {
  ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr repeated, GatherRows(batch.rows->schema(), {&batch.rows, 1}, rows));
  arrow::ArrayVector columns = repeated->columns();
  columns.insert(columns.end(), more.begin(), more.end());
  ChangeBatch extended{arrow::RecordBatch::Make(schema, std::ssize(rows), std::move(columns))};
  if (batch.kinds.empty()) return extended;
  for (const RowRef row : rows) {
    extended.kinds.push_back(IsRetraction(batch.kinds[row.row]) ? RowKind::kDelete : RowKind::kInsert);
  }
  return extended;
}

size_t RowsToRepeat(const ChangeBatch& batch) { return RowsPerBatch(batch.size(), BatchBytes(*batch.rows)); }

class Unnest final : public Transform {
 public:
  explicit Unnest(const sql::PlanNode& node)
      : step_(*node.As<sql::Unnest>()),
        multiset_(node.inputs[0].columns[step_.column].type.kind == TypeKind::kMultiset),
        schema_(ToArrowSchema(node.columns)) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    // A map is a list of pairs, and a multiset a map from items to their counts.
    const auto lists = std::static_pointer_cast<arrow::ListArray>(batch.rows->column(step_.column));
    std::shared_ptr<arrow::Array> values = lists->values();
    const int32_t* counts = nullptr;
    if (multiset_) {
      const auto& pairs = static_cast<const arrow::MapArray&>(*lists);
      values = pairs.keys();
      counts = pairs.items()->data()->GetValues<int32_t>(1);
    }

    std::vector<RowRef> rows;
    arrow::Int32Builder items;
    const auto flush = [&]() -> Status {
      ARROW_ASSIGN_OR_RAISE(const auto indices, items.Finish());
      ARROW_ASSIGN_OR_RAISE(const arrow::Datum taken, arrow::compute::CallFunction("take", {values, indices}));
      arrow::ArrayVector columns = {taken.make_array()};
      if (values->type_id() == arrow::Type::STRUCT) {
        ARROW_ASSIGN_OR_RAISE(columns, static_cast<const arrow::StructArray&>(*columns[0]).Flatten());
      }
      ARROW_ASSIGN_OR_RAISE(ChangeBatch extended, Extend(batch, std::exchange(rows, {}), columns, schema_));
      return emit(std::move(extended));
    };
    const auto add = [&, most_rows = RowsToRepeat(batch)](uint32_t row, std::optional<int32_t> item) {
      ARROW_RETURN_NOT_OK(items.AppendOrNull(item));
      rows.push_back({0, row});
      return rows.size() == most_rows ? flush() : Status::OK();
    };
    for (uint32_t row = 0; row < batch.size(); ++row) {
      const int32_t first = lists->value_offset(row);
      const int32_t end = first + (lists->IsValid(row) ? lists->value_length(row) : 0);
      if (first == end && step_.outer) ARROW_RETURN_NOT_OK(add(row, std::nullopt));
      for (int32_t item = first; item < end; ++item) {
        for (int32_t copies = multiset_ ? counts[item] : 1; copies > 0; --copies) ARROW_RETURN_NOT_OK(add(row, item));
      }
    }
    return rows.empty() ? Status::OK() : flush();
  }

 private:
  sql::Unnest step_;
  bool multiset_;
  std::shared_ptr<arrow::Schema> schema_;
};

class PartnerUnpacker final : public Transform {
 public:
  explicit PartnerUnpacker(const sql::PlanNode& join)
      : own_columns_(sql::FirstIndices(join.inputs[0].columns.size())),
        partner_schema_(ToArrowSchema(std::span(join.columns).subspan(own_columns_.size()))),
        schema_(ToArrowSchema(join.columns)) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    const arrow::BinaryArray packed(batch.rows->column_data().back());
    ARROW_ASSIGN_OR_RAISE(batch.rows, batch.rows->SelectColumns(own_columns_));
    const size_t most_rows = RowsToRepeat(batch);
    Pairs pairs;
    for (uint32_t row = 0; row < batch.size(); ++row) {
      const RowKind kind = KindOf(batch, packed, row);
      const std::string_view partners = packed.GetView(row);
      for (const char* in = partners.data(); in != partners.data() + partners.size();) {
        if (pairs.rows.size() >= most_rows && kind != RowKind::kUpdateAfter) {
          ARROW_RETURN_NOT_OK(Give(batch, std::exchange(pairs, {}), emit));
        }
        pairs.rows.push_back({0, row});
        pairs.partners.push_back(ReadSized(in).data());
        if (!batch.kinds.empty()) pairs.kinds.push_back(kind);
      }
    }
    return pairs.rows.empty() ? Status::OK() : Give(batch, std::move(pairs), emit);
  }

 private:
  struct Pairs {
    std::vector<RowRef> rows;
    std::vector<const char*> partners;
    std::vector<RowKind> kinds;
  };

  static bool IsOne(std::string_view partners) {
    const char* in = partners.data();
    return !partners.empty() && ReadSized(in).end() == partners.end();
  }

  // An update stays one if each half has one partner.
  static RowKind KindOf(const ChangeBatch& batch, const arrow::BinaryArray& packed, uint32_t row) {
    const RowKind kind = batch.kind(row);
    if (kind != RowKind::kUpdateBefore && kind != RowKind::kUpdateAfter) return kind;
    const uint32_t first = kind == RowKind::kUpdateBefore ? row : row - 1;
    if (IsOne(packed.GetView(first)) && IsOne(packed.GetView(first + 1))) return kind;
    return IsRetraction(kind) ? RowKind::kDelete : RowKind::kInsert;
  }

  Status Give(const ChangeBatch& batch, Pairs pairs, const Emit& emit) const {
    ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr partners, DecodeRows(partner_schema_, pairs.partners));
    ARROW_ASSIGN_OR_RAISE(const ChangeBatch joined, Extend({batch.rows}, pairs.rows, partners->columns(), schema_));
    return emit({joined.rows, std::move(pairs.kinds)});
  }

  std::vector<int> own_columns_;
  std::shared_ptr<arrow::Schema> partner_schema_;
  std::shared_ptr<arrow::Schema> schema_;
};

int64_t FloorTo(int64_t time, int64_t unit, int64_t offset) {
  const int64_t past = (time - offset) % unit;
  return time - (past < 0 ? past + unit : past);
}

class WindowAssigner final : public Transform {
 public:
  using Kind = sql::AssignWindows::Kind;

  WindowAssigner(const sql::PlanNode& node, const absl::TimeZone& zone)
      : step_(*node.As<sql::AssignWindows>()),
        time_type_(node.inputs[0].columns[step_.time].type),
        zone_(time_type_.kind == TypeKind::kTimestampLtz ? std::optional(zone) : std::nullopt),
        schema_(ToArrowSchema(node.columns)) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    const auto times = std::static_pointer_cast<arrow::TimestampArray>(batch.rows->column(step_.time));
    const size_t most_rows = RowsToRepeat(batch);
    const int64_t size = step_.size.count();
    const int64_t step = step_.step.count();
    const bool cumulates = step_.kind == Kind::kCumulate;
    ZoneOffsets offsets(zone_.value_or(absl::UTCTimeZone()));
    Windows windows;
    for (uint32_t row = 0; row < batch.size(); ++row) {
      if (times->IsNull(row)) continue;
      int64_t time = ToMillis(times->Value(row), time_type_);
      if (zone_) time += int64_t{1000} * offsets.At(FloorDivide(time, 1000));
      const int64_t last_start = FloorTo(time, cumulates ? size : step, step_.offset.count());
      const int64_t first_end = FloorTo(time, step, cumulates ? last_start : last_start + size) + step;
      for (int64_t end = first_end; end <= last_start + size; end += step) {
        windows.rows.push_back({0, row});
        windows.starts.push_back(cumulates ? last_start : end - size);
        windows.ends.push_back(end);
        if (windows.rows.size() == most_rows) ARROW_RETURN_NOT_OK(Give(batch, std::exchange(windows, {}), emit));
      }
    }
    return windows.rows.empty() ? Status::OK() : Give(batch, std::move(windows), emit);
  }

 private:
  struct Windows {
    std::vector<RowRef> rows;
    std::vector<int64_t> starts;
    std::vector<int64_t> ends;
  };

  int64_t Instant(int64_t wall_clock) const {
    const absl::TimeZone::CivilInfo civil = absl::UTCTimeZone().At(absl::FromUnixMillis(wall_clock));
    return absl::ToUnixMillis(zone_->At(civil.cs).post + civil.subsecond);
  }

  Status Give(const ChangeBatch& batch, Windows windows, const Emit& emit) const {
    std::vector<int64_t> last_moments;
    last_moments.reserve(windows.ends.size());
    absl::flat_hash_map<int64_t, int64_t> instants;
    const auto instant_of = [&](int64_t wall_clock) {
      const auto [known, is_new] = instants.try_emplace(wall_clock);
      return is_new ? known->second = Instant(wall_clock) : known->second;
    };
    for (const int64_t end : windows.ends) last_moments.push_back(zone_ ? instant_of(end - 1) : end - 1);
    arrow::ArrayVector columns;
    for (auto* values : {&windows.starts, &windows.ends, &last_moments}) {
      const auto& type = schema_->field(batch.rows->num_columns() + static_cast<int>(columns.size()))->type();
      columns.push_back(std::make_shared<arrow::TimestampArray>(type, std::ssize(windows.rows),
                                                                arrow::Buffer::FromVector(std::move(*values))));
    }
    ARROW_ASSIGN_OR_RAISE(ChangeBatch extended, Extend(batch, windows.rows, columns, schema_));
    return emit(std::move(extended));
  }

  sql::AssignWindows step_;
  SqlType time_type_;
  std::optional<absl::TimeZone> zone_;  // in which instants are divided into windows
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

std::unique_ptr<Transform> MakeUnnest(const sql::PlanNode& node) { return std::make_unique<Unnest>(node); }

std::unique_ptr<Transform> MakePartnerUnpacker(const sql::PlanNode& join) {
  return std::make_unique<PartnerUnpacker>(join);
}

std::unique_ptr<Transform> MakeWindowAssigner(const sql::PlanNode& node, const absl::TimeZone& zone) {
  return std::make_unique<WindowAssigner>(node, zone);
}

}  // namespace aglet::exec
