#include "sql/evaluate.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>

#include "sql/cast.h"
#include "sql/compare_vectors.h"
#include "sql/functions/function.h"
#include "sql/row_set.h"
#include "sql/sequences.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

// What does not change while an expression is computed for one batch.
struct Context {
  const arrow::RecordBatch* batch = nullptr;
  absl::TimeZone zone;
  TimePoint now;
  Sequences& sequences;
  // It is often quicker to compute a branch of CASE, COALESCE, AND or OR for all rows than to pick out those that reach
  // it. A careful pass never does, so that it fails only where SQL does.
  bool careful = true;
};

// Computes expressions for all the rows of a batch, or for some.
class Interpreter {
 public:
  Interpreter(const Context& context, int64_t rows, std::vector<RowRef> subset = {})
      : context_(context), rows_(rows), subset_(std::move(subset)) {}

  Result<Vector> Evaluate(const Expression& expression) const {
    switch (expression.kind) {
      case Kind::kConstant: return Vector{.constant = expression.value};
      case Kind::kColumn: return ReadColumn(expression.column);
      case Kind::kAnd: return Connect(expression, false);
      case Kind::kOr: return Connect(expression, true);
      case Kind::kCall:
        if (expression.function->kernel != nullptr) break;
        return expression.function->name() == "CASE" ? Case(expression) : Coalesce(expression);
      default: break;
    }
    return Apply(expression);
  }

 private:
  // An expression's values for at least the rows that were wanted.
  struct Part {
    Vector values;
    bool packed = false;  // it has only those rows
  };

  Result<Vector> ReadColumn(int column) const {
    const ArrayDataPtr data = context_.batch->column_data(column);
    if (subset_.empty()) return Vector{data};
    ARROW_ASSIGN_OR_RAISE(ArrayDataPtr picked, Pick({&data, 1}, subset_));
    return Vector{std::move(picked)};
  }

  Result<Vector> Apply(const Expression& expression) const {
    const Kind kind = expression.kind;
    std::vector<Vector> arguments(kind == Kind::kIn ? 1 : expression.operands.size());
    bool once = kind != Kind::kCall || expression.function->timing != Timing::kRandom;
    for (size_t i = 0; i < arguments.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(arguments[i], Evaluate(expression.operands[i]));
      once = once && !arguments[i].array;
    }
    const Call call{expression.type,  arguments, expression.operands,     context_.zone,      context_.now,
                    once ? 1 : rows_, once,      /*null_on_error=*/false, &context_.sequences};
    switch (kind) {
      case Kind::kCast: return CastVector(call, call.TypeOf(0));
      case Kind::kNot: return Opposite(call);
      case Kind::kIsNull:
      case Kind::kIsNotNull: return TestNull(call, kind == Kind::kIsNull);
      case Kind::kIn: return TestMembership(call);
      case Kind::kCall: break;
      default:
        if (kind > Kind::kCall) return Status::NotImplemented("a subquery cannot be used here");
        return CompareVectors(call, kind);
    }
    Result<Vector> result = expression.function->kernel(call);
    if (!result.ok() && expression.function->IsNamed()) return Annotate(result.status(), expression.function->name());
    if (!result.ok() || !once || !result->array) return result;
    return Vector{.constant = ReadValue(*arrow::MakeArray(result->array), 0, expression.type)};
  }

  Result<Vector> Opposite(const Call& call) const {
    if (call.once) return Map(call, [](int64_t truth) { return truth == 0; });
    return RowSet::ToTruths(RowSet::Where(call.arguments[0], false, rows_),
                            RowSet::Where(call.arguments[0], true, rows_));
  }

  Result<Vector> TestNull(const Call& call, bool null) const {
    if (call.once) return Vector{.constant = {int64_t{call.arguments[0].constant.is_null() == null}}};
    const RowSet valid = RowSet::Valid(call.arguments[0], rows_);
    const RowSet nulls = RowSet(rows_, true) -= valid;
    return null ? RowSet::ToTruths(nulls, valid) : RowSet::ToTruths(valid, nulls);
  }

  Result<Part> EvaluateFor(const Expression& expression, const RowSet& wanted) const {
    const int64_t count = wanted.Count();
    const bool free = expression.kind == Kind::kColumn || expression.kind == Kind::kConstant;
    if (free || count == rows_ || (!context_.careful && count * 3 > rows_)) {
      ARROW_ASSIGN_OR_RAISE(Vector values, Evaluate(expression));
      return Part{std::move(values)};
    }
    std::vector<RowRef> subset;
    subset.reserve(count);
    wanted.ForEach([&](uint32_t row) { subset.push_back(subset_.empty() ? RowRef{0, row} : subset_[row]); });
    ARROW_ASSIGN_OR_RAISE(Vector values, Interpreter(context_, count, std::move(subset)).Evaluate(expression));
    const bool packed = values.array != nullptr;
    return Part{std::move(values), packed};
  }

  // Those of the `wanted` rows in which a part is `truth`.
  RowSet Where(const Part& part, bool truth, const RowSet& wanted) const {
    if (!part.packed) return RowSet::Where(part.values, truth, rows_) &= wanted;
    return wanted.Choose(RowSet::Where(part.values, truth, part.values.array->length));
  }

  // One operand that is `decisive` settles the result.
  Result<Vector> Connect(const Expression& expression, bool decisive) const {
    RowSet open(rows_, true);
    RowSet unanimous(rows_, true);
    for (const Expression& operand : expression.operands) {
      if (open.Count() == 0) break;
      ARROW_ASSIGN_OR_RAISE(const Part part, EvaluateFor(operand, open));
      unanimous &= Where(part, !decisive, open);
      open -= Where(part, decisive, open);
    }
    const RowSet settled = RowSet(rows_, true) -= open;
    return decisive ? RowSet::ToTruths(settled, unanimous) : RowSet::ToTruths(unanimous, settled);
  }

  // Puts a result together from parts.
  class Assembly {
   public:
    Assembly(const SqlType& type, int64_t rows) : type_(type), refs_(rows) {}

    // Later parts replace earlier ones.
    Status Add(const Part& part, const RowSet& rows) {
      const auto source = static_cast<uint32_t>(sources_.size());
      ARROW_ASSIGN_OR_RAISE(sources_.emplace_back(), ToArrayData(part.values, type_, 1));
      const uint32_t mask = part.values.array ? UINT32_MAX : 0;
      uint32_t next = 0;
      rows.ForEach([&](uint32_t row) { refs_[row] = {source, part.packed ? next++ : row & mask}; });
      return Status::OK();
    }

    Result<Vector> Finish() const {
      ARROW_ASSIGN_OR_RAISE(ArrayDataPtr picked, Pick(sources_, refs_));
      return Vector{std::move(picked)};
    }

   private:
    const SqlType& type_;
    std::vector<ArrayDataPtr> sources_;
    std::vector<RowRef> refs_;
  };

  Result<Vector> Case(const Expression& expression) const {
    const std::vector<Expression>& operands = expression.operands;
    Assembly result(expression.type, rows_);
    RowSet open(rows_, true);
    for (size_t i = 0; open.Count() > 0; i += 2) {
      RowSet chosen = open;
      if (i + 1 < operands.size()) {
        ARROW_ASSIGN_OR_RAISE(const Part condition, EvaluateFor(operands[i], open));
        chosen = Where(condition, true, open);
      }
      if (chosen.Count() == 0) continue;
      ARROW_ASSIGN_OR_RAISE(Part part, EvaluateFor(operands[std::min(i + 1, operands.size() - 1)], chosen));
      if (chosen.Count() == rows_) return std::move(part.values);
      ARROW_RETURN_NOT_OK(result.Add(part, chosen));
      open -= chosen;
    }
    return result.Finish();
  }

  Result<Vector> Coalesce(const Expression& expression) const {
    Assembly result(expression.type, rows_);
    RowSet open(rows_, true);
    for (const Expression& operand : expression.operands) {
      ARROW_ASSIGN_OR_RAISE(Part part, EvaluateFor(operand, open));
      const RowSet valid =
          part.packed ? open.Choose(RowSet::Valid(part.values, open.Count())) : RowSet::Valid(part.values, rows_);
      const bool last = &operand == &expression.operands.back();
      if (open.Count() == rows_ && (last || valid.Count() == rows_)) return std::move(part.values);
      if (valid.Count() > 0 || last) ARROW_RETURN_NOT_OK(result.Add(part, open));
      open -= valid;
      if (open.Count() == 0) break;
    }
    return result.Finish();
  }

  const Context& context_;
  int64_t rows_;  // at least one
  std::vector<RowRef> subset_;
};

}  // namespace

Result<Value> EvaluateOnce(const Expression& expression, const absl::TimeZone& zone) {
  Sequences sequences;
  const Context context{.zone = zone, .now = SystemClock().Now(), .sequences = sequences};
  ARROW_ASSIGN_OR_RAISE(Vector result, Interpreter(context, 1).Evaluate(expression));
  return result.array ? ReadValue(*arrow::MakeArray(result.array), 0, expression.type) : std::move(result.constant);
}

Result<Evaluator> Compile(const Expression& expression, const absl::TimeZone& zone, const Clock& clock) {
  if (expression.kind == Kind::kColumn) {
    return [column = expression.column](const arrow::RecordBatch& batch) -> Result<std::shared_ptr<arrow::Array>> {
      return batch.column(column);
    };
  }
  // Once haste has failed, it is not tried again.
  const auto careful = std::make_shared<std::atomic<bool>>(false);
  const auto sequences = std::make_shared<Sequences>();
  return [expression = std::make_shared<const Expression>(expression), zone, &clock, careful,
          sequences](const arrow::RecordBatch& batch) -> Result<std::shared_ptr<arrow::Array>> {
    Context context{&batch, zone, clock.Now(), *sequences, *careful};
    const Interpreter interpreter(context, batch.num_rows());
    Result<Vector> result = batch.num_rows() == 0 ? Vector{} : interpreter.Evaluate(*expression);
    if (!result.ok() && !context.careful) {
      *careful = context.careful = true;
      result = interpreter.Evaluate(*expression);
    }
    ARROW_RETURN_NOT_OK(result);
    ARROW_ASSIGN_OR_RAISE(const ArrayDataPtr data, ToArrayData(*result, expression->type, batch.num_rows()));
    return arrow::MakeArray(data);
  };
}

}  // namespace aglet::sql
