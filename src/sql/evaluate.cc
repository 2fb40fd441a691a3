#include "sql/evaluate.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/compute/exec.h>
#include <arrow/compute/initialize.h>

#include <algorithm>

#include "sql/cast.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;
using arrow::Datum;
using Term = std::function<Result<Datum>(const arrow::RecordBatch&)>;  // an array, or a scalar for all rows

constexpr std::pair<Kind, const char*> kKernels[] = {{Kind::kAnd, "and_kleene"},
                                                     {Kind::kOr, "or_kleene"},
                                                     {Kind::kNot, "invert"},
                                                     {Kind::kIsNull, "is_null"},
                                                     {Kind::kIsNotNull, "is_valid"},
                                                     {Kind::kEqual, "equal"},
                                                     {Kind::kNotEqual, "not_equal"},
                                                     {Kind::kLess, "less"},
                                                     {Kind::kLessOrEqual, "less_equal"},
                                                     {Kind::kGreater, "greater"},
                                                     {Kind::kGreaterOrEqual, "greater_equal"}};

Status RegisterKernels() {
  static const Status registered = arrow::compute::Initialize();
  return registered;
}

Result<Term> CompileTerm(const Expression& expression, const absl::TimeZone& zone);

Result<Term> CompileIn(const Expression& in, const absl::TimeZone& zone) {
  ARROW_RETURN_NOT_OK(RegisterKernels());
  ARROW_ASSIGN_OR_RAISE(const Evaluator subject, Compile(in.operands[0], zone));
  std::vector<Value> values;
  for (size_t i = 1; i < in.operands.size(); ++i) values.push_back(in.operands[i].value);
  ARROW_ASSIGN_OR_RAISE(const auto set, ToArray(values, in.operands[0].type));
  const arrow::compute::SetLookupOptions options(set, arrow::compute::SetLookupOptions::EMIT_NULL);
  return [subject, options](const arrow::RecordBatch& batch) -> Result<Datum> {
    ARROW_ASSIGN_OR_RAISE(const auto array, subject(batch));
    return arrow::compute::CallFunction("is_in", {array}, &options);
  };
}

// More than two operands are folded from the left.
Result<Term> CompileCall(const Expression& call, const absl::TimeZone& zone) {
  std::vector<Term> operands;
  for (const Expression& operand : call.operands) {
    ARROW_ASSIGN_OR_RAISE(operands.emplace_back(), CompileTerm(operand, zone));
  }
  const char* kernel = std::ranges::find(kKernels, call.kind, &std::pair<Kind, const char*>::first)->second;
  return [kernel, operands = std::move(operands)](const arrow::RecordBatch& batch) -> Result<Datum> {
    ARROW_ASSIGN_OR_RAISE(Datum result, operands[0](batch));
    if (operands.size() == 1) return CallKernel(kernel, {result});
    for (size_t i = 1; i < operands.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(const Datum next, operands[i](batch));
      ARROW_ASSIGN_OR_RAISE(result, CallKernel(kernel, {result, next}));
    }
    return result;
  };
}

Result<Term> CompileTerm(const Expression& expression, const absl::TimeZone& zone) {
  switch (expression.kind) {
    case Kind::kColumn:
      return [column = expression.column](const arrow::RecordBatch& batch) -> Result<Datum> {
        return batch.column_data(column);
      };
    case Kind::kConstant: {
      ARROW_ASSIGN_OR_RAISE(const auto scalar, ToScalar(expression.value, expression.type));
      return [scalar](const arrow::RecordBatch&) -> Result<Datum> { return scalar; };
    }
    case Kind::kCast: {
      ARROW_ASSIGN_OR_RAISE(const Evaluator operand, Compile(expression.operands[0], zone));
      return [operand, from = expression.operands[0].type, to = expression.type,
              zone](const arrow::RecordBatch& batch) -> Result<Datum> {
        ARROW_ASSIGN_OR_RAISE(const auto array, operand(batch));
        return CastArray(array, from, to, zone);
      };
    }
    case Kind::kIn: return CompileIn(expression, zone);
    default: return CompileCall(expression, zone);
  }
}

}  // namespace

Result<Value> EvaluateOnce(const Expression& expression, const absl::TimeZone& zone) {
  if (expression.kind == Kind::kConstant) return expression.value;
  ARROW_ASSIGN_OR_RAISE(const Evaluator evaluator, Compile(expression, zone));
  ARROW_ASSIGN_OR_RAISE(const auto array,
                        evaluator(*arrow::RecordBatch::Make(ToArrowSchema({}), 1, arrow::ArrayVector{})));
  return ReadValue(*array, 0, expression.type);
}

Result<Evaluator> Compile(const Expression& expression, const absl::TimeZone& zone, const Clock& /*clock*/) {
  ARROW_ASSIGN_OR_RAISE(Term term, CompileTerm(expression, zone));
  return [term = std::move(term)](const arrow::RecordBatch& batch) -> Result<std::shared_ptr<arrow::Array>> {
    ARROW_ASSIGN_OR_RAISE(const Datum result, term(batch));
    if (result.is_array()) return result.make_array();
    return arrow::MakeArrayFromScalar(*result.scalar(), batch.num_rows());
  };
}

Result<Datum> CallKernel(const std::string& name, const std::vector<Datum>& arguments) {
  ARROW_RETURN_NOT_OK(RegisterKernels());
  return arrow::compute::CallFunction(name, arguments);
}

}  // namespace aglet::sql
